// Plain CUDA, with what its documentation promises as the expected values. `mg-remote-scenarios NAME...` ends
// with "passed". The scenarios up to `fault` also pass on a local GPU, which shows that they ask for the
// right thing.
#include <cublas_v2.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

#define EXPECT(holds)                                        \
  do {                                                       \
    if (holds) break;                                        \
    std::printf("line %d: expected %s\n", __LINE__, #holds); \
    std::exit(3);                                            \
  } while (false)
#define OK(call) EXPECT((call) == 0)

__constant__ double offset = 0;

extern "C" {
__global__ void add_scaled(int n, double a, const double* x, double* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i] + offset;
}
__global__ void store(double* to, double value) { *to = value; }
__global__ void store_cluster_size([[maybe_unused]] double* to) {
#if __CUDA_ARCH__ >= 900
  *to = __clusterSizeInBlocks();
#endif
}
__global__ void pause_ms(unsigned ms) {
  for (unsigned i = 0; i < 2 * ms; ++i) __nanosleep(1000000);
}
__global__ void say(int number) { printf("the kernel says %d\n", number); }
}

namespace {

using Values = std::vector<double>;

double* on_gpu(const Values& values) {
  double* array = nullptr;
  OK(cudaMalloc(&array, 8 * values.size()));
  OK(cudaMemcpy(array, values.data(), 8 * values.size(), cudaMemcpyHostToDevice));
  OK(cudaStreamSynchronize(nullptr));
  return array;
}

Values on_host(const double* array, size_t count) {
  Values values(count);
  OK(cudaMemcpy(values.data(), array, 8 * count, cudaMemcpyDeviceToHost));
  return values;
}

Values ramp(size_t count) {
  Values values(count);
  for (size_t i = 0; i < count; ++i) values[i] = i;
  return values;
}

double* pinned(size_t count) {
  double* array = nullptr;
  OK(cudaMallocHost(&array, 8 * count));
  std::memset(array, 0, 8 * count);
  return array;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

cudaEvent_t recorded(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  OK(cudaEventRecord(event, stream));
  return event;
}

/// CUDA loads a kernel at its first launch, which may wait for all work.
void load_kernels() {
  double* x = on_gpu({0});
  store<<<1, 1>>>(x, 0);
  pause_ms<<<1, 1>>>(0);
  OK(cudaFree(x));
}

void copies() {
  for (const size_t count :
       {1, 63, 32768, 32769, 9000001}) {  // the last is more than a server stages at once
    const Values values = ramp(count);
    double *first = on_gpu(values), *second = nullptr;
    OK(cudaMalloc(&second, 8 * count));
    EXPECT(reinterpret_cast<size_t>(second) % 256 == 0);
    OK(cudaMemcpy(second, first, 8 * count, cudaMemcpyDefault));
    EXPECT(on_host(second, count) == values);
    OK(cudaFree(first));
    OK(cudaFree(second));
  }
  for (const auto& [width, height] : {std::pair<size_t, size_t>{5, 9000}, {40000, 3}}) {
    const Values wide = ramp((width + 3) * height);
    Values back((width + 1) * height, -1);
    double* block = nullptr;
    size_t pitch = 0;
    OK(cudaMallocPitch(&block, &pitch, 8 * width, height));
    OK(cudaMemcpy2D(block, pitch, wide.data(), 8 * (width + 3), 8 * width, height, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(block + 1, pitch, 0, 8, height));
    OK(cudaMemcpy2D(back.data(), 8 * (width + 1), block, pitch, 8 * width, height, cudaMemcpyDeviceToHost));
    for (size_t y = 0; y < height; ++y)
      for (size_t x = 0; x <= width; ++x)
        EXPECT(back[y * (width + 1) + x] == (x == width ? -1 : x == 1 ? 0 : wide[y * (width + 3) + x]));
  }
}

void errors() {
  double *x = on_gpu(ramp(4)), *none = nullptr;
  Values host(1 << 20);
  EXPECT(cudaMemcpy(x, host.data(), 8 * host.size(), cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaErrorInvalidValue);
  OK(cudaGetLastError());
  EXPECT(std::strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue") == 0);
  EXPECT(cudaMalloc(&none, size_t{400} << 30) == cudaErrorMemoryAllocation);
  EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice && cudaFree(host.data()) == cudaErrorInvalidValue);
  cudaGetLastError();
  for (int round = 0; round < 2; ++round) {  // a bad launch is known at once, even after good ones
    store<<<1, 1>>>(x, 7);
    OK(cudaGetLastError());
    store<<<1, 2000>>>(x, 8);
    EXPECT(cudaGetLastError() != cudaSuccess);
    store<<<0, 1>>>(x, 9);
    EXPECT(cudaGetLastError() != cudaSuccess);
    store<<<1, 1, 100 << 10>>>(x, 10);
    EXPECT(cudaGetLastError() != cudaSuccess);
  }
  EXPECT(on_host(x, 1)[0] == 7);
  const std::pair<void*, cudaMemoryType> kinds[]{{x + 2, cudaMemoryTypeDevice},
                                                 {pinned(1), cudaMemoryTypeHost},
                                                 {host.data(), cudaMemoryTypeUnregistered}};
  for (const auto& [address, kind] : kinds) {
    cudaPointerAttributes attributes{};
    OK(cudaPointerGetAttributes(&attributes, address));
    EXPECT(attributes.type == kind);
  }
}

void order() {
  load_kernels();
  const cudaStream_t first = new_stream(), second = new_stream();
  double *x = on_gpu({1}), *y = on_gpu({0}), *staged = pinned(1);
  const cudaEvent_t start = recorded(first);
  pause_ms<<<1, 1, 0, first>>>(300);
  store<<<1, 1, 0, first>>>(x, 2);
  OK(cudaMemcpyAsync(staged, x, 8, cudaMemcpyDeviceToHost, first));
  const cudaEvent_t copied = recorded(first);
  EXPECT(cudaEventQuery(copied) == cudaErrorNotReady && cudaStreamQuery(first) == cudaErrorNotReady &&
         *staged == 0);
  OK(cudaGetLastError());
  // Pinned memory is read when the stream gets there, and pageable memory before the call returns.
  OK(cudaStreamWaitEvent(second, copied));
  OK(cudaMemcpyAsync(y, staged, 8, cudaMemcpyHostToDevice, second));
  double pageable = 5;
  OK(cudaMemcpyAsync(x, &pageable, 8, cudaMemcpyHostToDevice, second));
  pageable = 6;
  OK(cudaMemcpyAsync(&pageable, y, 8, cudaMemcpyDeviceToHost, second));
  EXPECT(pageable == 2 && *staged == 2 && on_host(x, 1)[0] == 5);
  float ms = 0;
  OK(cudaEventElapsedTime(&ms, start, copied));
  EXPECT(ms > 0);

  // A query that succeeds shows the bytes, and so does a wait for the device after the stream is gone.
  OK(cudaMemcpyAsync(staged, x, 8, cudaMemcpyDeviceToHost, first));
  while (cudaStreamQuery(first) == cudaErrorNotReady) continue;
  EXPECT(*staged == 5);
  pause_ms<<<1, 1, 0, first>>>(30);
  OK(cudaMemcpyAsync(staged, y, 8, cudaMemcpyDeviceToHost, first));
  OK(cudaStreamDestroy(first));
  OK(cudaDeviceSynchronize());
  EXPECT(*staged == 2);
}

void launches() {
  constexpr int n = 1000;
  double *x = on_gpu(ramp(n)), *y = on_gpu(Values(n)), value = 0.5, scale = 1;
  OK(cudaMemcpyToSymbol(offset, &value, 8));
  for (int i = 0; i < 500; ++i) add_scaled<<<4, 256>>>(n, i, x, y);
  int count = n;
  void* arguments[]{&count, &scale, &x, &y};
  OK(cudaLaunchCooperativeKernel(add_scaled, 4, 256, arguments));
  EXPECT(cudaLaunchCooperativeKernel(add_scaled, 1 << 20, 256, arguments) ==
         cudaErrorCooperativeLaunchTooLarge);
  const Values sums = on_host(y, n);
  for (int i = 0; i < n; ++i) EXPECT(sums[i] == (499 * 250 + 1.0) * i + 501 * 0.5);
  OK(cudaMemcpyFromSymbol(&scale, offset, 8));
  EXPECT(scale == 0.5 && cudaMemcpyToSymbol(offset, &value, 8, 8) == cudaErrorInvalidValue);
  OK(cudaMemcpyToSymbol(offset, &(value = 0), 8));

  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  if (properties.major >= 9) {
    cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {4, 1, 1};
    const cudaLaunchConfig_t config{8, 1, 0, nullptr, &cluster, 1};
    OK(cudaLaunchKernelEx(&config, store_cluster_size, y));
    EXPECT(on_host(y, 1)[0] == 4);
  }
  cudaGetLastError();
  say<<<1, 1>>>(42);
  OK(cudaDeviceSynchronize());
}

void threads() {
  load_kernels();
  const cudaStream_t slow = new_stream();
  double *x = on_gpu(Values(4)), *seen = pinned(4);
  pause_ms<<<1, 1, 0, slow>>>(1000);
  const cudaEvent_t end = recorded(slow);
  std::thread waiter([&] { OK(cudaStreamSynchronize(slow)); });
  std::vector<std::thread> workers;
  for (int id = 0; id < 4; ++id)
    workers.emplace_back([=] {
      for (int round = 1; round <= 5; ++round) {
        store<<<1, 1, 0, cudaStreamPerThread>>>(x + id, 100 * id + round);
        OK(cudaMemcpyAsync(seen + id, x + id, 8, cudaMemcpyDefault, cudaStreamPerThread));
        OK(cudaStreamSynchronize(cudaStreamPerThread));
        EXPECT(seen[id] == 100 * id + round);
      }
    });
  for (std::thread& worker : workers) worker.join();
  EXPECT(cudaEventQuery(end) == cudaErrorNotReady);  // one thread's wait has not held up the others
  waiter.join();
}

void graphs() {
  const cudaStream_t stream = new_stream();
  double *x = on_gpu({0}), *y = on_gpu({0}), *host = pinned(2);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMemcpyAsync(x, host, 8, cudaMemcpyHostToDevice, stream));
  add_scaled<<<1, 1, 0, stream>>>(1, 10, x, y);
  OK(cudaMemcpyAsync(host + 1, y, 8, cudaMemcpyDeviceToHost, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  for (const auto& [given, expected] :
       {std::pair{1, 10}, {2, 30}, {4, 70}}) {  // each launch reads the host anew
    host[0] = given;
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(host[1] == expected);
  }
  OK(cudaGraphExecDestroy(executable));
}

void compiled() {
  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  char architecture[32];
  std::snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", properties.major, properties.minor);
  const char* options[]{architecture};
  nvrtcProgram program = nullptr;
  OK(nvrtcCreateProgram(&program,
                        R"(extern "C" __global__ void store(double* to, double value) { *to = value; })",
                        "store.cu", 0, nullptr, nullptr));
  OK(nvrtcCompileProgram(program, 1, options));
  double* x = on_gpu({0});
  for (double is_ptx : {1, 0}) {
    size_t bytes = 0;
    OK((is_ptx != 0 ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &bytes));
    std::vector<char> code(bytes);
    OK((is_ptx != 0 ? nvrtcGetPTX : nvrtcGetCUBIN)(program, code.data()));
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    OK(cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    EXPECT(cudaLibraryGetKernel(&kernel, library, "absent") == cudaErrorSymbolNotFound);
    OK(cudaLibraryGetKernel(&kernel, library, "store"));
    void* arguments[]{&x, &is_ptx};
    OK(cudaLaunchKernel(kernel, 1, 1, arguments));
    EXPECT(on_host(x, 1)[0] == is_ptx);
    OK(cudaLibraryUnload(library));
  }
  cudaGetLastError();
}

void blas() {
  cublasHandle_t handle = nullptr;
  cudaStream_t stream = nullptr, given_back = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, stream));
  OK(cublasGetStream(handle, &given_back));
  EXPECT(given_back == stream);
  double *x = on_gpu({1, 2, 3}), *a = on_gpu(Values(6)), *scalars = on_gpu({0, 0}), alpha = 0, dot = 0;
  for (const int next : {1, 2, 3}) OK(cublasDger(handle, 3, 2, &(alpha = next), x, 1, x, 1, a, 3));
  EXPECT(cublasDger(handle, 3, 2, &alpha, x, 1, x, 1, a, 2) == CUBLAS_STATUS_INVALID_VALUE);
  OK(cublasDdot(handle, 3, x, 1, a, 1, &dot));
  EXPECT(dot == 6 * 14);
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasDdot(handle, 3, x, 1, x, 1, scalars + 1));
  OK(cublasDger(handle, 3, 2, scalars + 1, x, 1, x, 1, a, 3));
  Values corner(4);
  OK(cublasGetMatrix(2, 2, 8, a, 3, corner.data(), 2));
  EXPECT(corner == (Values{20, 40, 40, 80}));
  OK(cublasDestroy(handle));
}

void blas_per_thread() {
  load_kernels();
  cublasHandle_t handle = nullptr;
  cudaStream_t given_back = nullptr;
  double *x = on_gpu({2, 3, 0, 0}), one = 1, product = 0;
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, cudaStreamPerThread));
  OK(cublasDger(handle, 1, 1, &one, x, 1, x + 1, 1, x + 3, 1));
  OK(cublasGetStream(handle, &given_back));
  pause_ms<<<1, 1, 0, cudaStreamPerThread>>>(200);
  std::thread([&] {  // the handle uses this thread's stream now
    OK(cublasDger(handle, 1, 1, &one, x, 1, x + 1, 1, x + 2, 1));
    OK(cudaMemcpyAsync(&product, x + 2, 8, cudaMemcpyDeviceToHost, cudaStreamPerThread));
    OK(cudaStreamSynchronize(cudaStreamPerThread));
  })
      .join();
  EXPECT(product == 6 && given_back == cudaStreamPerThread);
  OK(cublasDger(handle, 1, 1, &one, x, 1, x + 1, 1, x + 2, 1));
  EXPECT(on_host(x + 2, 1)[0] == 12);
  OK(cublasDestroy(handle));
}

void long_copy() {
  load_kernels();
  constexpr size_t count = 10 << 20;
  const cudaStream_t slow = new_stream(), other = new_stream();
  const Values values = ramp(count);
  double *x = on_gpu(values), *y = on_gpu({0}), *host = pinned(count);
  pause_ms<<<1, 1, 0, slow>>>(1000);
  const cudaEvent_t paused = recorded(slow);
  OK(cudaMemcpyAsync(host, x, 8 * count, cudaMemcpyDeviceToHost, slow));
  store<<<1, 1, 0, other>>>(y, 1);
  OK(cudaStreamSynchronize(other));
  EXPECT(cudaEventQuery(paused) == cudaErrorNotReady);
  OK(cudaStreamSynchronize(slow));
  EXPECT(Values(host, host + count) == values);
  OK(cudaFree(x));
}

void forked() {
  double* x = on_gpu({1});
  std::fflush(stdout);
  if (fork() == 0) std::exit(cudaMalloc(&x, 8) == cudaErrorInitializationError ? 0 : 3);
  int status = 0;
  wait(&status);
  EXPECT(status == 0 && on_host(x, 1)[0] == 1);
}

void reset() {
  on_gpu(ramp(1 << 20));
  alignas(4096) static char page[4096];
  OK(cudaHostRegister(page, sizeof page, 0));
  OK(cudaDeviceReset());
  OK(cudaHostRegister(page, sizeof page, 0));
  double* x = on_gpu({0});
  store<<<1, 1>>>(x, 3);
  EXPECT(on_host(x, 1)[0] == 3);
}

void fault() {
  store<<<1, 1>>>(nullptr, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress &&
         cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

void two_gpus() {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  EXPECT(count == 2);
  constexpr int n = 50000;
  double* arrays[2];
  cudaStream_t streams[2];
  for (int gpu : {0, 1}) {
    OK(cudaSetDevice(gpu));
    arrays[gpu] = on_gpu(Values(n, gpu + 1));
    streams[gpu] = new_stream();
  }
  for (int gpu : {0, 1}) {
    cudaPointerAttributes attributes{};
    OK(cudaPointerGetAttributes(&attributes, arrays[gpu]));
    EXPECT(attributes.device == gpu && on_host(arrays[gpu], n) == Values(n, gpu + 1));
  }
  pause_ms<<<1, 1, 0, streams[1]>>>(30);
  add_scaled<<<n / 250, 250, 0, streams[1]>>>(n, 3, arrays[1], arrays[1]);
  OK(cudaStreamWaitEvent(streams[0], recorded(streams[1])));
  OK(cudaMemcpyPeerAsync(arrays[0], 0, arrays[1], 1, 8 * n, streams[0]));
  OK(cudaStreamSynchronize(streams[0]));
  EXPECT(on_host(arrays[0], n) == Values(n, 8));
  store<<<1, 1>>>(arrays[0], 0);  // on the other GPU
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

void capabilities() {
  cudaDeviceProp properties{};
  int maps = 1, warp = 0;
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(cudaDeviceGetAttribute(&maps, cudaDevAttrCanMapHostMemory, 0));
  OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0));
  EXPECT(maps == 0 && warp == 32 && properties.canMapHostMemory == 0 && properties.managedMemory == 0);
}

/// Takes most of the memory, and works until something ends it.
void hold() {
  size_t free = 0, total = 0;
  double* x = nullptr;
  OK(cudaMemGetInfo(&free, &total));
  OK(cudaMalloc(&x, total / 5 * 3));
  std::printf("holding\n");
  std::fflush(stdout);
  for (;;) {
    pause_ms<<<1, 1>>>(20);
    OK(cudaDeviceSynchronize());
  }
}

/// The child stays for as long as its output is there.
void leave_child() {
  on_gpu({0});
  if (fork() == 0) {
    for (struct stat output{}; fstat(STDOUT_FILENO, &output) == 0 && output.st_nlink > 0;) usleep(20000);
    _exit(0);
  }
  raise(SIGKILL);
}

/// More than a pipe holds.
void chatter() {
  for (int i = 0; i < 6000; ++i) say<<<1, 1>>>(i);
  OK(cudaDeviceSynchronize());
  OK(cudaDeviceSynchronize());
}

void free_after_failure() {
  double* x = on_gpu({0});
  const cudaStream_t gone = new_stream();
  store<<<1, 1, 0, gone>>>(x, 1);
  OK(cudaStreamDestroy(gone));
  store<<<1, 1, 0, gone>>>(x, 2);
  EXPECT(cudaFree(x) == cudaErrorInvalidResourceHandle && cudaFree(x) == cudaErrorInvalidValue);
}

/// The kernel only passes the address on, as a number.
void harmless_host_address() {
  const double* host = pinned(1);
  double bits = 0;
  std::memcpy(&bits, &host, 8);
  store<<<1, 1>>>(on_gpu({0}), bits);
  OK(cudaDeviceSynchronize());
}

// These ignore the status, as many programs do.
void* unused = nullptr;
void managed() { cudaMallocManaged(&unused, 8); }
void mapped() { cudaHostAlloc(&unused, 8, cudaHostAllocMapped); }
void kernel_on_pinned() {
  store<<<1, 1>>>(pinned(1), 1);
  cudaDeviceSynchronize();
}
void kernel_on_registered() {
  Values host(512);
  cudaHostRegister(host.data(), 8 * host.size(), 0);
  store<<<1, 1>>>(&host[9], 1);
  cudaDeviceSynchronize();
}
void unknown_compute_type() {
  cublasHandle_t handle = nullptr;
  double *x = on_gpu({0}), one = 1;
  cublasCreate(&handle);
  cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x, CUDA_R_64F, 1, x, CUDA_R_64F, 1, &one, x,
               CUDA_R_64F, 1, static_cast<cublasComputeType_t>(CUDA_R_64F), CUBLAS_GEMM_DEFAULT);
}
void external_event() {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t event = recorded(stream);
  double *x = on_gpu({0}), *host = pinned(1);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(host, x, 8, cudaMemcpyDeviceToHost, stream);
  cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
}
void external_wait() {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t event = recorded(stream);
  double *x = on_gpu({0}), *host = pinned(1);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaStreamWaitEvent(stream, event, cudaEventWaitExternal);
  cudaMemcpyAsync(x, host, 8, cudaMemcpyHostToDevice, stream);
}
void tall_planes() {
  Values host = ramp(8);
  cudaMemcpy3DParms copy{};
  OK(cudaMalloc3D(&copy.dstPtr, {8, 2, 4}));
  copy.srcPtr = {host.data(), 8, 8, 4};
  copy.kind = cudaMemcpyHostToDevice;
  copy.extent = {8, 2, 2};
  OK(cudaMemcpy3D(&copy));
  copy.extent.height = 4;
  cudaMemcpy3D(&copy);
}
void ipc() {
  cudaIpcMemHandle_t handle{};
  cudaIpcGetMemHandle(&handle, on_gpu({0}));
}
void other_blas() { cublasDtpsv(nullptr, {}, {}, {}, 0, nullptr, nullptr, 1); }
void blas_on_host() {
  cublasHandle_t handle = nullptr;
  double dot = 0;
  cublasCreate(&handle);
  cublasDdot(handle, 1, pinned(1), 1, pinned(1), 1, &dot);
}
void driver() {
  const char* name = std::getenv("DRIVER");
  void* library = dlopen(name != nullptr ? name : "libcuda.so.1", RTLD_NOW);
  EXPECT(library != nullptr && reinterpret_cast<int (*)(int)>(dlsym(library, "cuInit"))(0) != 0);
}
void falls_back() {
  EXPECT(cudaMallocManaged(&unused, 8) == cudaErrorNotSupported &&
         cudaGetLastError() == cudaErrorNotSupported);
}

}  // namespace

int main(int argc, char** argv) {
#define NAMED(scenario) \
  std::pair { #scenario, scenario }
  // clang-format off
  const std::pair<const char*, void (*)()> scenarios[]{
      NAMED(copies), NAMED(errors), NAMED(order), NAMED(launches), NAMED(threads), NAMED(graphs), NAMED(compiled),
      NAMED(blas), NAMED(blas_per_thread), NAMED(long_copy), NAMED(forked), NAMED(reset), NAMED(fault),
      NAMED(two_gpus), NAMED(capabilities), NAMED(hold), NAMED(leave_child), NAMED(chatter), NAMED(free_after_failure),
      NAMED(harmless_host_address), NAMED(managed), NAMED(mapped), NAMED(kernel_on_pinned), NAMED(kernel_on_registered),
      NAMED(unknown_compute_type), NAMED(external_event), NAMED(external_wait), NAMED(ipc), NAMED(other_blas),
      NAMED(blas_on_host), NAMED(tall_planes), NAMED(driver), NAMED(falls_back)};
  // clang-format on
  for (int i = 1; i < argc; ++i) {
    bool found = false;
    for (const auto& [name, scenario] : scenarios)
      if (std::strcmp(name, argv[i]) == 0) found = true, scenario();
    EXPECT(found);
  }
  std::printf("passed\n");
}
