// Shares a kernel of one's own between GPUs and cores: the area of the Mandelbrot set, from scattered points.
// It does the job twice, with a calibrated split and with the queue.
//   mpirun -np 2 --bind-to none mg-example-mandelbrot [POINTS]
#include <multigrain/balance/balance.hpp>
#include <multigrain/core/loops/reduce.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

using namespace multigrain;

/// Points are spread evenly over [-2, 0.5] x [0, 1.25] by two irrational steps.
MULTIGRAIN_INLINE bool is_inside(Index point) {
  const double cx = -2 + 2.5 * 0x1p-64 * static_cast<double>(point * 0xC13FA9A902A6328FULL);
  const double cy = 1.25 * 0x1p-64 * static_cast<double>(point * 0x91E10DA5C79E7B1DULL);
  double x = 0;
  double y = 0;
  for (int step = 0; step < 1000; ++step) {
    const double xx = x * x, yy = y * y;
    if (xx + yy > 4) return false;
    y = 2 * x * y + cy;
    x = xx - yy + cx;
  }
  return true;
}

Index count_inside(Device device, Index begin, Index end) {
  constexpr Traversal costly{.depth = 1, .parallel_from = 256};
  return reduce<costly>(device, {{begin}, {end}}, op::sum,
                        MULTIGRAIN_KERNEL([](Index point) { return is_inside(point); }));
}

void report(const char* method, Index count, Index points) {
  global_sum(MPI_COMM_WORLD, std::span(&count, 1));
  if (rank_of(MPI_COMM_WORLD) == 0)
    std::printf("%s: area %.6f\n", method, 6.25 * static_cast<double>(count) / static_cast<double>(points));
}

}  // namespace

int main(int argc, char** argv) {
  const MpiSession session;
  const Index points = std::max(argc > 1 ? std::atoll(argv[1]) : 2'000'000, 1LL);
  const Slot slot = place(MPI_COMM_WORLD, {.device = Device::hybrid}).mine();

  const auto costs = balance::calibrate(
      MPI_COMM_WORLD,
      {.units = points,
       .alone = [&](Index units) { return [&, units] { count_inside(slot.device, 0, units); }; },
       .kind = static_cast<int>(slot.device)});
  const balance::Split split = balance::split(points, costs);
  std::printf("rank %d (%s): %lld points %s\n", slot.rank, name(slot.device).data(),
              static_cast<long long>(split.units[slot.rank]), split.reasons[slot.rank].c_str());
  report("calibrated", count_inside(slot.device, split.begin(slot.rank), split.begin(slot.rank + 1)), points);

  Index count = 0;
  balance::WorkQueue queue(MPI_COMM_WORLD);
  queue.run(points, slot.device == Device::gpu ? 1 << 18 : 256 * slot.threads,
            [&](Index begin, Index end) { count += count_inside(slot.device, begin, end); });
  report("queue", count, points);
}
