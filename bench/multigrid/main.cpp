// Times lib/multigrid as it cuts the largest residual by 10^11, or with a source by 10^7: the solution then
// grows with the number of nodes, and so does its rounding. The methods are `cpu` and `gpu`. The caller's
// arrays are on the device before the clock starts; the solver's own allocations are timed.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/stopwatch.hpp>

#include "cases.hpp"

namespace {

using namespace multigrain;
using namespace multigrain::multigrid;

template <class T>
Buffer<T> copy_for(Device device, const std::vector<T>& values) {
  Buffer<T> copy(std::ssize(values), device == Device::gpu ? Memory::device : Memory::host);
  if (device == Device::cpu) {
    std::ranges::copy(values, copy.data());
  } else {
    gpu::copy(copy.data(), values.data(), copy.bytes(), nullptr);
    gpu::synchronize(nullptr);
  }
  return copy;
}

void time_solver(const bench::Case& c, const problems::Arrays& arrays, const std::string& method) {
  if (method != "cpu" && method != "gpu") throw InputError("the method is cpu or gpu, not " + method);
  const Device device = method == "gpu" ? Device::gpu : Device::cpu;
  if (device == Device::gpu) gpu::select(c.grid.rank() % std::max(gpu::count(), 1));
  const auto east = copy_for(device, arrays.east);
  const auto north = copy_for(device, arrays.north);
  const auto fixed = copy_for(device, arrays.fixed);
  const auto f = copy_for(device, arrays.f);
  Result result;
  double bytes = 0;
  const auto measure = [&] {
    const auto u = copy_for(device, arrays.u);
    barrier(c.grid.comm());
    host::Stopwatch stopwatch;
    Solver solver(c.grid, {{east.data(), 0, 1}, {north.data(), 0, 1}, {fixed.data()}}, {.device = device});
    const double set_up_s = stopwatch.lap_s();
    result = solver.solve({u.data()}, {f.data()}, {.reduction = c.problem.f ? 1e-7 : 1e-11});
    bytes = static_cast<double>(solver.statistics().bytes);
    return bench::Timing{set_up_s, stopwatch.lap_s(), result.iterations};
  };
  bench::report(c, method, measure, [&] {
    global_sum(c.grid.comm(), {&bytes, 1});
    return std::vector{result.residual.largest, bytes / static_cast<double>(c.problem.nx * c.problem.ny)};
  });
}

}  // namespace

int main(int argc, char** argv) {
  const MpiSession session;
  return bench::run_cases(argc, argv, "Residual | Bytes a node", [](const bench::Case& c) {
    const problems::Arrays arrays(c.problem, c.grid.owned());
    for (const std::string& method : c.methods) time_solver(c, arrays, method);
  });
}
