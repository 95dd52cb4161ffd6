// A GPU made of host memory, for a server on a machine without one. It stands in for the runtime, the driver,
// cuBLAS and NVML, as far as the scenarios use them, and runs their kernels by name. Work happens some time
// after it is issued, and only when somebody looks, so that a missing wait shows. Every address is checked.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "remote/protocol/address_ranges.hpp"

namespace {

using multigrain::remote::extent_of;
using multigrain::remote::from_word;
using multigrain::remote::to_word;
using multigrain::remote::Word;

constexpr Word memory_bytes = 256 << 20;

double now_s() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Step {
  std::function<void()> run;
  double seconds;
};
struct Stream {
  bool blocking = true;
  double busy_until_s = 0;
  bool captures = false;
  std::vector<Step> captured = {};
};
struct Range {
  Word bytes;
};
struct Blas {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
};

struct State {
  std::map<Word, Range> reachable;
  Word used_bytes = 0;
  std::map<cudaStream_t, Stream> streams{{nullptr, {}}};
  std::map<cudaEvent_t, double> events;
  std::map<void*, std::vector<Step>> graphs;
  std::map<cublasHandle_t, Blas> blas;
  std::multimap<double, std::function<void()>> due;
  Word last_handle = 100;
  cudaError_t ruin = cudaSuccess;
} state;

double offset_variable = 0;

template <class Handle>
Handle new_handle() {
  return from_word<Handle>(++state.last_handle);
}

template <class T>
bool reaches(const T* address, Word bytes) {
  if (bytes == 0 || multigrain::remote::range_holding(state.reachable, to_word(address), bytes) != nullptr)
    return true;
  state.ruin = cudaErrorIllegalAddress;
  return false;
}

bool reaches_doubles(const double* address, long count) {
  return count >= 0 && to_word(address) % 8 == 0 && reaches(address, 8 * count);
}

cudaError_t status_at(double time_s) {
  const double seen_s = now_s();
  while (!state.due.empty() && state.due.begin()->first <= seen_s)
    state.due.extract(state.due.begin()).mapped()();
  return state.ruin != cudaSuccess ? state.ruin : time_s <= seen_s ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t wait_until(double time_s) {
  while (status_at(time_s) == cudaErrorNotReady) usleep(50);
  return state.ruin;
}

/// The default stream and the blocking ones wait for each other.
double free_at_s(cudaStream_t stream) {
  double time_s = 0;
  for (const auto& [handle, other] : state.streams)
    if (handle == stream || (stream == nullptr && other.blocking) ||
        (handle == nullptr && state.streams[stream].blocking))
      time_s = std::max(time_s, other.busy_until_s);
  return time_s;
}

cudaError_t issue(cudaStream_t handle, const std::function<void()>& run, double seconds = 20e-6) {
  Stream& stream = state.streams[handle];
  if (stream.captures) {
    stream.captured.push_back({run, seconds});
  } else {
    stream.busy_until_s = std::max(free_at_s(handle), now_s()) + seconds;
    state.due.emplace(stream.busy_until_s, run);
  }
  return state.ruin;
}

template <class T>
T argument(void** arguments, int index) {
  T value;
  std::memcpy(&value, arguments[index], sizeof value);
  return value;
}

struct Kernel {
  std::string name;
  std::vector<std::pair<std::size_t, std::size_t>> arguments;
  Step (*prepare)(void** arguments, const cudaLaunchConfig_t& config);
};

const std::vector<Kernel> kernels{
    {"add_scaled",
     {{0, 4}, {8, 8}, {16, 8}, {24, 8}},
     [](void** given, const cudaLaunchConfig_t&) -> Step {
       return {[n = argument<int>(given, 0), a = argument<double>(given, 1), x = argument<double*>(given, 2),
                y = argument<double*>(given, 3)] {
                 if (!reaches_doubles(x, n) || !reaches_doubles(y, n)) return;
                 for (int i = 0; i < n; ++i) y[i] += a * x[i] + offset_variable;
               },
               20e-6};
     }},
    {"store",
     {{0, 8}, {8, 8}},
     [](void** given, const cudaLaunchConfig_t&) -> Step {
       return {[to = argument<double*>(given, 0), value = argument<double>(given, 1)] {
                 if (reaches_doubles(to, 1)) *to = value;
               },
               20e-6};
     }},
    {"store_cluster_size",
     {{0, 8}},
     [](void** given, const cudaLaunchConfig_t& config) -> Step {
       unsigned size = 1;
       for (const cudaLaunchAttribute& one : std::span(config.attrs, config.numAttrs))
         if (one.id == cudaLaunchAttributeClusterDimension) size = one.val.clusterDim.x;
       return {[to = argument<double*>(given, 0), size] {
                 if (reaches_doubles(to, 1)) *to = size;
               },
               20e-6};
     }},
    {"pause_ms",
     {{0, 4}},
     [](void** given, const cudaLaunchConfig_t&) -> Step {
       return {[] {}, 1e-3 * (argument<unsigned>(given, 0) % 1024)};
     }},
    {"say", {{0, 4}}, [](void** given, const cudaLaunchConfig_t&) -> Step {
       return {[number = argument<int>(given, 0)] { std::printf("the kernel says %d\n", number); }, 20e-6};
     }}};

CUresult page_bytes(std::size_t* bytes, const void*, int) {
  *bytes = 2 << 20;
  return CUDA_SUCCESS;
}

CUresult reserve(Word* address, std::size_t bytes, std::size_t, Word wanted, Word) {
  *address = multigrain::remote::reserve_addresses(wanted, bytes) ? wanted : 0;
  return CUDA_SUCCESS;
}

CUresult unreserve(void* address, std::size_t bytes) { return static_cast<CUresult>(munmap(address, bytes)); }
CUresult create(Word*, std::size_t bytes) {
  return state.used_bytes + bytes > memory_bytes ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}
CUresult succeed() { return CUDA_SUCCESS; }

CUresult map(void* address, std::size_t bytes) {
  state.used_bytes += (state.reachable[to_word(address)] = {bytes}).bytes;
  return static_cast<CUresult>(mprotect(address, bytes, PROT_READ | PROT_WRITE));
}

CUresult unmap(void* address, std::size_t bytes) {
  state.used_bytes -= state.reachable.erase(to_word(address)) * bytes;
  return static_cast<CUresult>(mprotect(address, bytes, PROT_NONE));
}

CUresult argument_of(const Kernel* kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  if (index >= kernel->arguments.size()) return CUDA_ERROR_INVALID_VALUE;
  std::tie(*offset, *bytes) = kernel->arguments[index];
  return CUDA_SUCCESS;
}

/// Each server of a test has another name.
unsigned char own_number() {
  const char* text = std::getenv("STAND_IN_NUMBER");
  return text != nullptr ? std::atoi(text) : 0;
}

/// Runs `use` with the scalar, which is read now or when the stream gets there.
cublasStatus_t with_scalar(cublasHandle_t handle, const double* scalar,
                           const std::function<void(double)>& use) {
  const Blas& blas = state.blas[handle];
  if (blas.mode == CUBLAS_POINTER_MODE_HOST)
    issue(blas.stream, [use, value = *scalar] { use(value); });
  else
    issue(blas.stream, [=] { use(reaches_doubles(scalar, 1) ? *scalar : 0); });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int) {
  return std::snprintf(text, length, "0000:00:00.0"), cudaSuccess;
}
const char* cudaGetErrorName(cudaError_t status) {
  return status == cudaErrorInvalidValue ? "cudaErrorInvalidValue" : "cudaErrorOther";
}
const char* cudaGetErrorString(cudaError_t) { return "the stand-in's error"; }

cudaError_t cudaSetDevice(int device) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);  // so that what falls through to the real runtime fails
  state = {};
  return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {.name = "Stand-in", .totalGlobalMem = memory_bytes};
  properties->uuid.bytes[15] = static_cast<char>(own_number());
  properties->major = 9;
  properties->canMapHostMemory = properties->managedMemory = 1;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return *value = attribute == cudaDevAttrWarpSize ? 32 : 1, cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return *free = (*total = memory_bytes) - state.used_bytes, cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*) {
  const auto entry = [](auto* pointer) { return reinterpret_cast<void*>(pointer); };
  static const std::map<std::string, void*> functions{{"cuMemGetAllocationGranularity", entry(page_bytes)},
                                                      {"cuMemAddressReserve", entry(reserve)},
                                                      {"cuMemAddressFree", entry(unreserve)},
                                                      {"cuMemCreate", entry(create)},
                                                      {"cuMemRelease", entry(succeed)},
                                                      {"cuMemMap", entry(map)},
                                                      {"cuMemUnmap", entry(unmap)},
                                                      {"cuMemSetAccess", entry(succeed)},
                                                      {"cuKernelGetParamInfo", entry(argument_of)}};
  return *function = functions.at(name), cudaSuccess;
}

cudaError_t cudaMallocHost(void** address, size_t bytes) {
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return state.reachable[to_word(*address)] = {bytes}, cudaSuccess;
}

cudaError_t cudaFreeHost(void* address) {
  return munmap(address, state.reachable.extract(to_word(address)).mapped().bytes), cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind, cudaStream_t stream) {
  if (width == 0 || to_pitch < width || from_pitch < width) return cudaErrorInvalidPitchValue;
  return issue(stream, [=] {
    if (!reaches(to, extent_of(to_pitch, width, height)) ||
        !reaches(from, extent_of(from_pitch, width, height)))
      return;
    for (size_t row = 0; row < height; ++row)
      std::memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                   width);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  if (width == 0 || pitch < width) return cudaErrorInvalidValue;
  return issue(stream, [=] {
    if (!reaches(to, extent_of(pitch, width, height))) return;
    for (size_t row = 0; row < height; ++row) std::memset(static_cast<char*>(to) + row * pitch, value, width);
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return state.streams[*stream = new_handle<cudaStream_t>()] = {.blocking = flags == 0}, cudaSuccess;
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return stream != nullptr ? cudaSuccess : cudaErrorInvalidResourceHandle;
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return state.streams[stream].captures ? cudaErrorStreamCaptureUnsupported : status_at(free_at_s(stream));
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_until(free_at_s(stream)); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  double& busy_until_s = state.streams[stream].busy_until_s;
  return busy_until_s = std::max(busy_until_s, state.events[event]), cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return *event = new_handle<cudaEvent_t>(), cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return state.events.erase(event), cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return state.events[event] = std::max(free_at_s(stream), now_s()), cudaSuccess;
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return status_at(state.events[event]); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return wait_until(state.events[event]); }
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return *ms = static_cast<float>(1e3 * (state.events[end] - state.events[start])), cudaEventQuery(end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return state.streams[stream].captures = true, cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return *status =
             state.streams[stream].captures ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone,
         cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  state.streams[stream].captures = false;
  return state.graphs[*graph = new_handle<cudaGraph_t>()].swap(state.streams[stream].captured), cudaSuccess;
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  return state.graphs[*executable = new_handle<cudaGraphExec_t>()] = state.graphs[graph], cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  if (state.streams[stream].captures) return cudaErrorStreamCaptureUnsupported;
  for (const Step& step : state.graphs[executable]) issue(stream, step.run, step.seconds);
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return state.graphs.erase(graph), cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return state.graphs.erase(executable), cudaSuccess;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void*, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return *library = new_handle<cudaLibrary_t>(), cudaSuccess;
}
cudaError_t cudaLibraryUnload(cudaLibrary_t) { return cudaSuccess; }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* found, cudaLibrary_t, const char* name) {
  for (const Kernel& kernel : kernels)
    if (kernel.name == name) return *found = from_word<cudaKernel_t>(to_word(&kernel)), cudaSuccess;
  return cudaErrorSymbolNotFound;
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t, const char*) {
  *address = &offset_variable;
  return state.reachable[to_word(*address)] = {*bytes = sizeof offset_variable}, cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  if (config->blockDim.x > 1024 || config->gridDim.x == 0 || config->dynamicSmemBytes > 48 << 10)
    return cudaErrorInvalidValue;
  for (const cudaLaunchAttribute& one : std::span(config->attrs, config->numAttrs))
    if (one.id == cudaLaunchAttributeCooperative && config->gridDim.x > 1000)
      return cudaErrorCooperativeLaunchTooLarge;
  const Step step = static_cast<const Kernel*>(kernel)->prepare(arguments, *config);
  return issue(config->stream, step.run, step.seconds);
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return *handle = new_handle<cublasHandle_t>(), CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return state.blas.erase(handle), CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return state.blas[handle].stream = stream, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return *stream = state.blas[handle].stream, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return state.blas[handle].mode = mode, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return *mode = state.blas[handle].mode, CUBLAS_STATUS_SUCCESS;
}

// Strides are taken to be 1.
cublasStatus_t cublasDger_v2(cublasHandle_t handle, int m, int n, const double* alpha, const double* x, int,
                             const double* y, int, double* a, int leading) {
  if (m < 0 || n < 0 || leading < std::max(m, 1)) return CUBLAS_STATUS_INVALID_VALUE;
  return with_scalar(handle, alpha, [=](double scale) {
    if (!reaches_doubles(x, m) || !reaches_doubles(y, n) ||
        !reaches_doubles(a, long{leading} * n % (1L << 60)) || long{leading} * n > 1L << 30)
      return;
    for (int j = 0; j < n; ++j)
      for (int i = 0; i < m; ++i) a[i + j * leading] += scale * x[i] * y[j];
  });
}

cublasStatus_t cublasDdot_v2(cublasHandle_t handle, int n, const double* x, int, const double* y, int,
                             double* result) {
  const Blas& blas = state.blas[handle];
  const auto dot = [=] {
    double sum = 0;
    if (reaches_doubles(x, n) && reaches_doubles(y, n))
      for (int i = 0; i < n; ++i) sum += x[i] * y[i];
    return sum;
  };
  if (blas.mode == CUBLAS_POINTER_MODE_HOST)
    *result = (cudaStreamSynchronize(blas.stream), dot());
  else
    issue(blas.stream, [=] {
      if (reaches_doubles(result, 1)) *result = dot();
    });
  return CUBLAS_STATUS_SUCCESS;
}

// It draws 300 W.
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByUUID(const char*, void** card) { return *card = &state, 0; }
int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
  return *millijoules = static_cast<unsigned long long>(3e5 * now_s()), 0;
}
}
