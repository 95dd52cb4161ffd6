// Normal variates per second, drawn and summed in registers, beside cuRAND's device functions.
#include <curand_kernel.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/rng/distributions.hpp>
#include <multigrain/rng/mrg32k3a.hpp>
#include <multigrain/rng/sobol.hpp>

#include <cstdio>
#include <memory>

namespace {
using namespace multigrain;
using namespace multigrain::rng;

constexpr int threads = 1 << 22;
constexpr std::uint32_t draws = 1024;

/// `sum_of(thread)` adds up `draws` variates.
template <class Real, class Sum>
__global__ void run(Sum sum_of, Real* sums) {
  const std::uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  sums[thread] = sum_of(thread);
}

template <class Real, class Sum>
void report(const char* name, Sum sum_of) {
  const Buffer<Real> sums(threads, Memory::device);
  gpu::Event start(gpu::Timing::on);
  gpu::Event stop(gpu::Timing::on);
  for (int trial = 0; trial < 2; ++trial) {  // the first loads the kernel
    start.record(nullptr);
    run<<<threads / 256, 256>>>(sum_of, sums.data());
    gpu::check_launch(name);
    stop.record(nullptr);
    stop.synchronize();
  }
  std::printf("%-14s %s %7.0f G normals/s\n", name, sizeof(Real) == 4 ? "single" : "double",
              1e-9 * threads * draws / stop.seconds_since(start));
}

template <class Real>
__device__ Real pair_sum(std::uint32_t a, std::uint32_t b) {
  const Pair<Real> pair = normal_pair<Real>(a, b);
  return pair.first + pair.second;
}

template <class Real>
void report_all(const MrgStreams* streams, const SobolDimension* table) {
  const PhiloxKey key{1};
  report<Real>("philox", [=] __device__(std::uint32_t thread) {
    Real sum = 0;
    for (std::uint32_t n = 0; n < draws / 4; ++n) {
      const auto [word] = philox(Block<std::uint32_t>{{n, 0, thread, 0}}, key);
      sum += pair_sum<Real>(word[0], word[1]) + pair_sum<Real>(word[2], word[3]);
    }
    return sum;
  });
  report<Real>("mrg32k3a", [=] __device__(std::uint32_t thread) {
    Mrg32k3a engine{streams->start(thread)};
    Real sum = 0;
    for (std::uint32_t n = 0; n < draws / 2; ++n) {
      const std::uint32_t first = mrg_word(engine());
      sum += pair_sum<Real>(first, mrg_word(engine()));
    }
    return sum;
  });
  report<Real>("sobol", [=] __device__(std::uint32_t thread) {
    const Sobol sobol{table, draws, 1};
    Real sum = 0;
    for (std::uint32_t d = 0; d < draws; ++d) sum += normal_quantile<Real>(sobol.coordinate(thread, d));
    return sum;
  });
  report<Real>("cuRAND Philox", [] __device__(std::uint32_t thread) {
    curandStatePhilox4_32_10_t state;
    curand_init(1, thread, 0, &state);
    Real sum = 0;
    for (std::uint32_t n = 0; n < draws / 4; ++n) {
      if constexpr (sizeof(Real) == 4) {
        const float4 z = curand_normal4(&state);
        sum += z.x + z.y + z.z + z.w;
      } else {
        const double2 y = curand_normal2_double(&state);
        const double2 z = curand_normal2_double(&state);
        sum += y.x + y.y + z.x + z.y;
      }
    }
    return sum;
  });
}
}  // namespace

int main() {
  if (gpu::count() == 0) {
    std::fprintf(stderr, "%s\n", gpu::absence_reason().c_str());
    return 1;
  }
  const Buffer<MrgStreams> streams(1, Memory::device);
  const Buffer<SobolDimension> table(draws, Memory::device);
  gpu::copy(streams.data(), std::make_unique<MrgStreams>(1).get(), streams.bytes(), nullptr);
  gpu::copy(table.data(), sobol_table(draws).data(), table.bytes(), nullptr);
  report_all<float>(streams.data(), table.data());
  report_all<double>(streams.data(), table.data());
}
