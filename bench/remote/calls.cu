// What single calls cost, and how fast copies go. Run it as it is, and under mg-remote.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

__global__ void store(double* to, double value) { *to = value; }

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// For each of `count` calls, with one wait for the GPU at the end. The median of five, after one to warm up.
template <class Call>
double seconds_each(int count, const Call& call) {
  std::vector<double> times;
  for (int round = 0; round < 6; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) call();
    check(cudaDeviceSynchronize());
    if (round > 0)
      times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
                      count);
  }
  std::sort(times.begin(), times.end());
  return times[2];
}

}  // namespace

int main(int argc, char** argv) {
  const size_t bytes = (argc > 1 ? std::atol(argv[1]) : 128) << 20;
  double *on_gpu = nullptr, *pinned = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&on_gpu, bytes));
  check(cudaMallocHost(&pinned, bytes));
  check(cudaStreamCreate(&stream));
  std::fill_n(pinned, bytes / sizeof(double), 1.0);
  const auto launch = [&] {
    store<<<1, 1, 0, stream>>>(on_gpu, 1);
    check(cudaGetLastError());
  };
  const auto fetch = [&](size_t size) {
    check(cudaMemcpyAsync(pinned, on_gpu, size, cudaMemcpyDeviceToHost, stream));
  };
  const auto wait = [&] { check(cudaStreamSynchronize(stream)); };

  std::printf("a launch in a run of them   %8.2f us\n", 1e6 * seconds_each(10000, launch));
  std::printf("a launch and a wait         %8.2f us\n", 1e6 * seconds_each(500, [&] { launch(), wait(); }));
  std::printf("the same, with 8 bytes back %8.2f us\n",
              1e6 * seconds_each(500, [&] { launch(), fetch(8), wait(); }));
  std::printf("a copy to the GPU           %8.2f GB/s\n",
              1e-9 * bytes / seconds_each(1, [&] {
                check(cudaMemcpyAsync(on_gpu, pinned, bytes, cudaMemcpyHostToDevice, stream));
              }));
  std::printf("a copy from the GPU         %8.2f GB/s\n",
              1e-9 * bytes / seconds_each(1, [&] { fetch(bytes); }));
}
