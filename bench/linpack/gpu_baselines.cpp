// bench-linpack-gpu [N]: the rates of cuBLAS's DGEMM, and of cuSOLVER's LU of order N, as JSON in GFLOP/s.
// Each is the best over the library's ways to do it, on random data and after a warm-up.
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/stopwatch.hpp>

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

namespace {

using namespace multigrain;

void succeed(int status) {
  if (status != 0) throw std::runtime_error("a CUDA library failed with status " + std::to_string(status));
}

/// Columns are windows into one random sequence, at random places far enough apart to be independent.
void fill_randomly(const Buffer<double>& matrix, Index n) {
  std::mt19937_64 engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same matrix each time
  std::uniform_real_distribution<double> uniform(-0.5, 0.5);
  constexpr Index spacing = 97;
  std::vector<double> sequence(n + spacing * n);
  for (double& value : sequence) value = uniform(engine);
  std::vector<Index> starts(n);
  for (Index j = 0; j < n; ++j) starts[j] = j * spacing;
  std::ranges::shuffle(starts, engine);
  const Buffer<double> source(std::ssize(sequence), Memory::device);
  gpu::copy(source.data(), sequence.data(), source.bytes(), nullptr);
  for (Index j = 0; j < n; ++j)
    gpu::copy(matrix.data() + j * n, source.data() + starts[j], n * sizeof(double), nullptr);
  gpu::synchronize(nullptr);
}

double gflops_of(double operations, const auto& work) {
  gpu::synchronize(nullptr);
  const host::Stopwatch watch;
  work();
  gpu::synchronize(nullptr);
  return 1e-9 * operations / watch.seconds();
}

double dgemm_gflops() {
  constexpr int n = 16384, repeats = 2;
  const Buffer<double> a(Index{n} * n, Memory::device), c(a.size(), Memory::device);
  fill_randomly(a, n);
  cublasHandle_t handle = nullptr;
  succeed(cublasCreate(&handle));
  const double one = 1, zero = 0;
  double best = 0;
  for (const auto& forms :
       {std::pair{CUBLAS_OP_N, CUBLAS_OP_N}, {CUBLAS_OP_N, CUBLAS_OP_T}, {CUBLAS_OP_T, CUBLAS_OP_N}}) {
    const auto multiply = [&](int times) {
      for (int i = 0; i < times; ++i)
        succeed(cublasDgemm(handle, forms.first, forms.second, n, n, n, &one, a.data(), n, a.data(), n, &zero,
                            c.data(), n));
    };
    multiply(1);
    best = std::max(best, gflops_of(2.0 * n * n * n * repeats, [&] { multiply(repeats); }));
  }
  succeed(cublasDestroy(handle));
  return best;
}

double lu_gflops(Index n) {
  const Buffer<double> a(n * n, Memory::device);
  const Buffer<std::int64_t> pivots(n, Memory::device);
  const Buffer<int> info(1, Memory::device);
  cusolverDnHandle_t handle = nullptr;
  cusolverDnParams_t settings = nullptr;
  succeed(cusolverDnCreate(&handle));
  succeed(cusolverDnCreateParams(&settings));
  double best = 0;
  // The first is also the warm-up.
  for (const cusolverAlgMode_t algorithm : {CUSOLVER_ALG_0, CUSOLVER_ALG_1, CUSOLVER_ALG_0}) {
    succeed(cusolverDnSetAdvOptions(settings, CUSOLVERDN_GETRF, algorithm));
    std::size_t device_bytes = 0, host_bytes = 0;
    succeed(cusolverDnXgetrf_bufferSize(handle, settings, n, n, CUDA_R_64F, a.data(), n, CUDA_R_64F,
                                        &device_bytes, &host_bytes));
    const Buffer<char> on_device(static_cast<Index>(device_bytes), Memory::device);
    std::vector<char> on_host(host_bytes);
    fill_randomly(a, n);
    const auto order = static_cast<double>(n);
    best = std::max(
        best, gflops_of(2 * order * order * order / 3, [&] {
          succeed(cusolverDnXgetrf(handle, settings, n, n, CUDA_R_64F, a.data(), n, pivots.data(), CUDA_R_64F,
                                   on_device.data(), device_bytes, on_host.data(), host_bytes, info.data()));
        }));
    int singular_at = 0;
    gpu::copy(&singular_at, info.data(), sizeof singular_at, nullptr);
    gpu::synchronize(nullptr);
    succeed(singular_at);
  }
  succeed(cusolverDnDestroyParams(settings));
  succeed(cusolverDnDestroy(handle));
  return best;
}

}  // namespace

int main(int argc, char** argv) try {
  const Index n = argc > 1 ? std::stoll(argv[1]) : 40960;
  const double dgemm = dgemm_gflops();
  std::printf("{\"dgemm\": %.0f, \"cusolver\": %.0f}\n", dgemm, lu_gflops(n));
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-linpack-gpu: %s\n", error.what());
  return 1;
}
