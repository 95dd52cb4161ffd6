// Baseline: the two workloads of compare.py as fused kernels on cuRAND's device functions, with every size
// known to the compiler. Prints "workload precision asset-steps-per-second price".
#include <curand_kernel.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/cuda_check.cuh>
#include <multigrain/core/gpu.hpp>

#include <algorithm>
#include <cstdio>

namespace {
using namespace multigrain;

constexpr int basket_assets = 40;
constexpr int partial_sums = 1024;

/// By columns, and scaled by a step's deviation.
template <class Real>
__constant__ Real cholesky[basket_assets][basket_assets];

__device__ void draw_four(curandStatePhilox4_32_10_t& state, float (&z)[4]) {
  const float4 four = curand_normal4(&state);
  z[0] = four.x, z[1] = four.y, z[2] = four.z, z[3] = four.w;
}

__device__ void draw_four(curandStatePhilox4_32_10_t& state, double (&z)[4]) {
  const double2 early = curand_normal2_double(&state);
  const double2 late = curand_normal2_double(&state);
  z[0] = early.x, z[1] = early.y, z[2] = late.x, z[3] = late.y;
}

__device__ void pay_call(double mean_ratio, double* sums) {
  double payoff = 100 * fmax(mean_ratio - 1, 0.0);
  for (int half = 16; half > 0; half /= 2) payoff += __shfl_xor_sync(~0U, payoff, half);
  if (threadIdx.x % 32 == 0) atomicAdd(sums + blockIdx.x % partial_sums, payoff);
}

template <class Real>
__global__ void asian(double* sums) {
  curandStatePhilox4_32_10_t state;
  curand_init(1, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
  Real ratio = 1;
  Real sum = 0;
  for (int fixing = 0; fixing < 256; fixing += 4) {
    Real normals[4];
    draw_four(state, normals);
    for (const Real z : normals) sum += ratio *= exp(Real(0.03 / 256) + Real(0.2 / 16) * z);
  }
  pay_call(sum / 256, sums);
}

template <class Real>
__global__ void __launch_bounds__(128) basket(double* sums) {
  curandStatePhilox4_32_10_t state;
  curand_init(1, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
  Real log_ratio[basket_assets] = {};
  Real sum = 0;
#pragma unroll 1
  for (int fixing = 0; fixing < 100; ++fixing) {
#pragma unroll
    for (int first = 0; first < basket_assets; first += 4) {
      Real normals[4];
      draw_four(state, normals);
#pragma unroll
      for (int column = first; column < first + 4; ++column) {
#pragma unroll
        for (int row = column; row < basket_assets; ++row)
          log_ratio[row] += cholesky<Real>[column][row] * normals[column - first];
      }
    }
#pragma unroll
    for (Real& x : log_ratio) sum += exp(x += Real(0.03 / 100));
  }
  pay_call(sum / (100.0 * basket_assets), sums);
}

void report(const char* name, void (*kernel)(double*), int paths, int asset_steps) {
  const Buffer<double> sums(partial_sums, Memory::device);
  gpu::Event start(gpu::Timing::on);
  gpu::Event stop(gpu::Timing::on);
  double best_s = 1e9;
  for (int trial = 0; trial < 3; ++trial) {
    gpu::zero(sums.data(), sums.bytes(), nullptr);
    start.record(nullptr);
    kernel<<<paths / 128, 128>>>(sums.data());
    gpu::check_launch(name);
    stop.record(nullptr);
    stop.synchronize();
    best_s = std::min(best_s, stop.seconds_since(start));
  }
  double on_host[partial_sums];
  gpu::copy(on_host, sums.data(), sums.bytes(), nullptr);
  gpu::synchronize(nullptr);
  double total = 0;
  for (const double sum : on_host) total += sum;
  std::printf("%s %g %g\n", name, paths / best_s * asset_steps, std::exp(-0.05) * total / paths);
}

/// For correlations that are all 1/2.
template <class Real>
void upload_cholesky() {
  Real factor[basket_assets][basket_assets] = {};
  for (int column = 0; column < basket_assets; ++column) {
    const double diagonal = std::sqrt((column + 2.0) / (2 * column + 2));
    for (int row = column; row < basket_assets; ++row)
      factor[column][row] = 0.02 * (row == column ? diagonal : diagonal / (column + 2));
  }
  gpu::check(cudaMemcpyToSymbol(cholesky<Real>, factor, sizeof factor), "cudaMemcpyToSymbol");
}
}  // namespace

int main() {
  upload_cholesky<float>();
  upload_cholesky<double>();
  report("asian single", asian<float>, 1 << 26, 256);
  report("asian double", asian<double>, 1 << 25, 256);
  report("basket single", basket<float>, 1 << 22, 100 * basket_assets);
  report("basket double", basket<double>, 1 << 22, 100 * basket_assets);
}
