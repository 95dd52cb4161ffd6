// Times lib/multigrid: bench-multigrid cpu|gpu REPEATS PROBLEM[,PROBLEM...] SIZE...
// It prints a row of a table for each problem and size. The arrays are on the device before the clock starts.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/stopwatch.hpp>

#include <cstring>

#include "cases.hpp"

namespace {

using namespace multigrain;
using namespace multigrain::multigrid;

template <class T>
Buffer<T> on_device(const std::vector<T>& values, Device device) {
  Buffer<T> copy(std::ssize(values), device == Device::gpu ? Memory::device : Memory::host);
  if (device == Device::cpu) {
    std::ranges::copy(values, copy.data());
  } else {
    gpu::copy(copy.data(), values.data(), copy.bytes(), nullptr);
    gpu::synchronize(nullptr);
  }
  return copy;
}

bench::Measurement measure(const halo::Grid& grid, problems::Arrays& arrays, const Goal& goal,
                           Device device) {
  const auto east = on_device(arrays.east, device);
  const auto north = on_device(arrays.north, device);
  const auto fixed = on_device(arrays.fixed, device);
  const auto f = on_device(arrays.f, device);
  const auto u = on_device(arrays.u, device);

  barrier(grid.comm());
  host::Stopwatch stopwatch;
  Solver solver(grid, {{east.data(), 0, 1}, {north.data(), 0, 1}, {fixed.data()}}, {.device = device});
  const double set_up_s = stopwatch.lap_s();
  const Result result = solver.solve({u.data()}, {f.data()}, goal);
  const double solve_s = stopwatch.lap_s();

  solver.copy_solution({arrays.u.data()});
  auto bytes = static_cast<double>(solver.statistics().bytes);
  global_sum(grid.comm(), {&bytes, 1});
  return {set_up_s, solve_s, result.iterations, result.residual.largest, bytes};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_cases(argc, argv, "cpu|gpu", [](const std::string& choice) -> bench::Method {
    if (choice != "cpu" && choice != "gpu") throw InputError("the device is cpu or gpu, not " + choice);
    const Device device = choice == "gpu" ? Device::gpu : Device::cpu;
    if (device == Device::gpu) gpu::select(0);
    return [=](const halo::Grid& grid, problems::Arrays& arrays, const Goal& goal) {
      return measure(grid, arrays, goal, device);
    };
  });
}
