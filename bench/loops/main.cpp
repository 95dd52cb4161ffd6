// for_each and reduce beside hand-written loops and CUB, on one rank.
//   bench-loops cpu|gpu
#include <multigrain/core/stopwatch.hpp>
#include <multigrain/halo/loops.hpp>

#include <cmath>
#include <cstdio>
#include <string>

#include "by_hand.hpp"

namespace multigrain::bench {

/// The loops take turns, so that a slow spell of the machine hits all alike. Each scores its median burst.
std::vector<double> times_s(const Executor& executor, const std::vector<Loop>& loops) {
  constexpr int rounds = 9;
  const auto burst_s = [&](const Loop& loop, int repeats) {
    loop();
    executor.wait();
    const host::Stopwatch watch;
    for (int n = 0; n < repeats; ++n) loop();
    executor.wait();
    return watch.seconds() / repeats;
  };
  const int repeats = static_cast<int>(std::clamp(2e-3 / burst_s(loops[0], 1), 2.0, 200.0));
  std::vector<std::array<double, rounds>> bursts(loops.size());
  for (int round = 0; round < rounds; ++round)
    for (std::size_t n = 0; n < loops.size(); ++n) bursts[n][round] = burst_s(loops[n], repeats);
  std::vector<double> medians;
  for (auto& times : bursts) {
    std::sort(times.begin(), times.end());
    medians.push_back(times[rounds / 2]);
  }
  return medians;
}

/// From 0 to 1, with all bits in use.
double noise(Index i, Index j, Index k) {
  return 0x1p-53 * static_cast<Index>((i + 40009 * (j + 1013 * k) + 1) * 0x9e3779b97f4a7c15ULL >> 11);
}

template <class Real>
const char* type_name = sizeof(Real) == 8 ? "double" : "float";

template <class Real, int axes, int radius>
void compare_stencil(const Executor& executor, int side) {
  const halo::Grid grid{MPI_COMM_SELF, {.cells = {side, side, axes == 3 ? side : 0}}};
  halo::Array<Real> source(grid, executor, {.width = radius}), target(grid, executor, source.options());
  source.fill([](Index i, Index j, Index k) { return noise(i, j, k); });
  const Box box = grid.block();
  const halo::View<Real> u = source, next = target;
  const auto at_once = MULTIGRAIN_KERNEL([=](Index i, Index j, Index k) {
    next(i, j, k) = Star<Real, axes, radius>::of([=](int x, int y, int z) { return u(i + x, j + y, k + z); });
  });
  const auto later = MULTIGRAIN_KERNEL([=](Index i, Index j, Index k) {
    const Real value =
        Star<Real, axes, radius>::of([=](int x, int y, int z) { return u(i + x, j + y, k + z); });
    return [=] { next(i, j, k) = value; };
  });
  std::vector<Loop> loops{[&] { for_each(executor, box, at_once); }, [&] { for_each(executor, box, later); }};

  const halo::Triple strides = source.layout().strides;
  const Sweep<Real> sweep{&u(0), &next(0), side, side, static_cast<int>(box.size(2)), strides[1], strides[2]};
  std::vector<Loop> simple{sweep_on_cpu<Real, axes, radius>(sweep)}, unrolled;
  if constexpr (gpu::built)
    if (executor.on_gpu()) {
      simple = sweeps_on_gpu<Real, axes, radius, 1>(sweep);
      unrolled = sweeps_on_gpu<Real, axes, radius, 4>(sweep);
    }
  loops.insert(loops.end(), simple.begin(), simple.end());
  loops.insert(loops.end(), unrolled.begin(), unrolled.end());

  // Each loop must give the first one's result, in an array that was cleared.
  double expected = 0;
  for (const Loop& loop : loops) {
    for_each(executor, box, MULTIGRAIN_KERNEL([=](Index i, Index j, Index k) { next(i, j, k) = 0; }));
    loop();
    const double sum = reduce(executor, box, op::exact_sum, next).value();
    if (expected == 0) expected = sum;
    if (sum != expected || sum == 0) throw Error("two loops give different results");
  }

  const std::vector<double> times = times_s(executor, loops);
  const auto by_hand = times.begin() + 2;
  const double simple_s = *std::min_element(by_hand, by_hand + std::ssize(simple));
  const double best_s = *std::min_element(by_hand, times.end());
  const double gigabytes = 2e-9 * sizeof(Real) * box.cells();
  std::printf("| %d points, %s | %d^%d | %.0f | %.0f | %.2f | %.0f | %.0f | %.2f |\n", 1 + 2 * axes * radius,
              type_name<Real>, side, axes, gigabytes / simple_s, gigabytes / times[0], simple_s / times[0],
              gigabytes / best_s, gigabytes / times[1], best_s / times[1]);
}

/// The baselines get the terms side by side. So does a kernel of one index, and one of three gets them in a
/// cube with a halo.
template <class Real>
void compare_reductions(const Executor& executor, Index side) {
  const Index count = side * side * side;
  halo::Array<Real> line({MPI_COMM_SELF, {.cells = {count}}}, executor, {.width = 0});
  halo::Array<Real> cube({MPI_COMM_SELF, {.cells = {side, side, side}}}, executor);
  const Real* const terms = line.data();
  line.fill([=](Index n) { return noise(n, 0, 0); });
  cube.fill([=](Index i, Index j, Index k) { return noise(i + side * (j + side * k), 0, 0); });
  const auto term = MULTIGRAIN_KERNEL([=](Index n) { return terms[n]; });

  const auto compare = [&](const char* name, Goal goal, const std::function<double()>& of_line,
                           const std::function<double()>& of_cube) {
    std::function<double()> baseline = reduction_on_cpu(goal, terms, count);
    if constexpr (gpu::built)
      if (executor.on_gpu()) baseline = reduction_on_gpu(goal, terms, count);
    // The baselines add floats as floats.
    const double tolerance = sizeof(Real) == 8 ? 1e-10 : 1e-2;
    if (std::abs(of_cube() / of_line() - 1) > 1e-10 || std::abs(baseline() / of_line() - 1) > tolerance)
      throw Error("two reductions give different results");
    const std::vector<double> times = times_s(executor, {baseline, of_line, of_cube});
    std::printf("| %s, %s | %ld^3 | %.1f | %.0f | %.2f | %.2f |\n", name, type_name<Real>, side,
                1e6 * times[0], 1e-9 * sizeof(Real) * count / times[0], times[0] / times[1],
                times[0] / times[2]);
  };
  compare(
      "Sum", Goal::sum, [&] { return reduce(executor, line.block(), op::sum, term); },
      [&] { return reduce(executor, cube.block(), op::sum, cube.view()); });
  compare(
      "Maximum", Goal::maximum, [&] { return reduce(executor, line.block(), op::maximum, term); },
      [&] { return reduce(executor, cube.block(), op::maximum, cube.view()); });
  compare(
      "Exact sum", Goal::sum, [&] { return reduce(executor, line.block(), op::exact_sum, term).value(); },
      [&] { return reduce(executor, cube.block(), op::exact_sum, cube.view()).value(); });
}

void compare_all(const Executor& executor) {
  const bool on_gpu = executor.on_gpu();
  std::puts(
      "| Stencil | Cells | By hand, GB/s | for_each | Ratio | Best by hand | Stores returned | Ratio |\n"
      "|---|---|---|---|---|---|---|---|");
  for (const auto& [square, cube] :
       {std::pair{8192, 384}, on_gpu ? std::pair{1024, 96} : std::pair{512, 64}}) {
    compare_stencil<double, 2, 1>(executor, square);
    compare_stencil<float, 2, 1>(executor, square);
    compare_stencil<double, 3, 1>(executor, cube);
    compare_stencil<float, 3, 4>(executor, cube);
  }
  std::printf(
      "\n| Reduction | Terms | %s, us | GB/s | Ratio on a line | In a cube |\n|---|---|---|---|---|---|\n",
      on_gpu ? "CUB" : "OpenMP");
  for (const Index side : {on_gpu ? 512 : 384, 200, 64}) {
    compare_reductions<double>(executor, side);
    compare_reductions<float>(executor, side);
  }
}

}  // namespace multigrain::bench

int main(int argc, char** argv) {
  using namespace multigrain;
  const std::string device = argc == 2 ? argv[1] : "";
  if (device != "cpu" && device != "gpu") return std::fputs("usage: bench-loops cpu|gpu\n", stderr), 2;
  const MpiSession session;
  bench::compare_all(
      place(MPI_COMM_WORLD, {.device = device == "gpu" ? Device::gpu : Device::cpu}).mine().device);
}
