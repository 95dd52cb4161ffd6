// What ordinary Jacobi codes reach on the GPU at 16384 x 16384, as JSON, in updates a second. "one sweep" is
// the rate of a copy, which no kernel that does one sweep for each trip over memory can beat.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

namespace {

using namespace multigrain;
constexpr int side = 16384;

template <class Call>
double median_s(Call call) {
  std::array<double, 7> times{};
  gpu::Event start(gpu::Timing::on), end(gpu::Timing::on);
  for (double& seconds : times) {
    start.record(nullptr);
    call();
    gpu::check_launch("baseline");
    end.record(nullptr);
    end.synchronize();
    seconds = end.seconds_since(start);
  }
  std::sort(times.begin(), times.end());
  return times[3];
}

template <class Real>
__global__ void scatter_values(Real* field) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  field[i] = Real(i * 7919 % 1009) / 1009;
}

/// Temporal blocking in its usual form: a warp keeps two rows of each sweep in registers. It takes whole
/// strips away from the edges only, which favours it.
template <class Real, int depth>
struct Blocked {
  static constexpr int run = 16 / sizeof(Real);
  static constexpr int width = 32 * run - 2 * depth;
  static constexpr int rows = 128;
  struct alignas(16) Run {
    Real at[run];
  };

  static __device__ void stream(const Real* __restrict__ from, Real* __restrict__ to) {
    const int column = threadIdx.x % 32 * run;
    const Index corner =
        Index{blockIdx.y} * rows * side + (blockIdx.x * 4 + threadIdx.x / 32) * width + column;
    const auto row = [&](int y) { return *reinterpret_cast<const Run*>(from + corner + Index{y} * side); };
    Run older[depth] = {}, newer[depth] = {}, coming[2] = {row(0), row(1)};
#pragma unroll 6
    for (int y = 0; y < rows + 2 * depth; ++y) {
      Run front = coming[0];
      coming[0] = coming[1];
      coming[1] = row(y + 2);
#pragma unroll
      for (int level = 0; level < depth; ++level) {
        Real line[run + 2];
        line[0] = __shfl_up_sync(~0U, newer[level].at[run - 1], 1);
        line[run + 1] = __shfl_down_sync(~0U, newer[level].at[0], 1);
        for (int k = 0; k < run; ++k) line[k + 1] = newer[level].at[k];
        Run mean;
        for (int k = 0; k < run; ++k)
          mean.at[k] = Real(0.25) * ((older[level].at[k] + front.at[k]) + (line[k] + line[k + 2]));
        older[level] = newer[level];
        newer[level] = front;
        front = mean;
      }
      if (y >= 2 * depth && column >= depth && column < depth + width)
        *reinterpret_cast<Run*>(to + corner + Index{y - depth} * side) = front;
    }
  }
};

template <class Method, class Real>
__global__ void __launch_bounds__(128) sweep_blocked(const Real* from, Real* to) {
  Method::stream(from, to);
}

template <class Real, int depth>
double blocked_rate(const Real* from, Real* to) {
  using Method = Blocked<Real, depth>;
  const dim3 blocks((side - 2 * depth) / Method::width / 4, (side - 2 * depth - 2) / Method::rows);
  return 4.0 * blocks.x * Method::width * blocks.y * Method::rows * depth /
         median_s([&] { sweep_blocked<Method><<<blocks, 128>>>(from, to); });
}

template <class Real>
void report(const char* opening) {
  const Buffer<Real> from(Index{side} * side, Memory::device), to(from.size(), Memory::device);
  scatter_values<<<from.size() / 256, 256>>>(from.data());
  const double copy_s = median_s([&] { gpu::copy(to.data(), from.data(), from.bytes(), nullptr); });
  std::printf("%s: {\"one sweep\": %g, \"blocked\": %g}", opening, from.size() / copy_s,
              std::max(blocked_rate<Real, 8>(from.data(), to.data()),
                       blocked_rate<Real, 12>(from.data(), to.data())));
}

}  // namespace

int main() {
  report<float>("{\"single\"");
  report<double>(", \"double\"");
  std::puts("}");
}
