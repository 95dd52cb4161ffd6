// The resistance of a square sheet with a round inclusion that conducts a thousand times better. Its left
// edge is held at 0 and its right edge at 1, and no current leaves through the other two.
//   mpirun -np 2 mg-example-poisson [NODES [cpu|gpu]]
#include <multigrain/core/error.hpp>
#include <multigrain/multigrid/multigrid.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

using namespace multigrain;

int main(int argc, char** argv) try {
  const MpiSession session;
  const Index n = argc > 1 ? std::atoll(argv[1]) : 513;
  if (n < 3) throw InputError("give 3 or more nodes a side");
  const Device device = argc > 2 && argv[2] == name(Device::gpu) ? Device::gpu : Device::cpu;
  if (argc > 2 && argv[2] != name(device)) throw InputError("the device is cpu or gpu");
  place(MPI_COMM_WORLD, {.device = device});

  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {n, n}}};
  const halo::Box block = grid.owned();
  const auto conductivity = [side = static_cast<double>(n - 1)](double x, double y) {
    return std::hypot(x / side - 0.5, y / side - 0.5) < 0.25 ? 1000.0 : 1.0;
  };
  std::vector<double> east, north, u;
  std::vector<std::uint8_t> fixed;
  for (Index y = block.begin[1]; y < block.end[1]; ++y)
    for (Index x = block.begin[0]; x < block.end[0]; ++x) {
      const double width = y == 0 || y == n - 1 ? 0.5 : 1;  // a link along an edge has half a cell
      east.push_back(width * conductivity(x + 0.5, y));
      north.push_back(conductivity(x, y + 0.5));
      fixed.push_back(x == 0 || x == n - 1);
      u.push_back(x == n - 1 ? 1 : 0);
    }

  multigrid::Solver solver{grid, {{east.data()}, {north.data()}, {fixed.data()}}, {.device = device}};
  const multigrid::Result result = solver.solve({u.data()}, {}, {.scaled = 1e-13});
  if (result.ending != multigrid::Ending::converged) throw Error("the solve has not converged");

  ExactSum current;  // into the left edge
  if (block.begin[0] <= 1 && 1 < block.end[0])
    for (Index at = 1 - block.begin[0], y = block.begin[1]; y < block.end[1]; at += block.size(0), ++y)
      current.add((y == 0 || y == n - 1 ? 0.5 : 1) * u[at]);
  const double resistance = 1 / global_sum(grid.comm(), current);
  if (grid.rank() == 0) std::printf("resistance %.3f, after %d iterations\n", resistance, result.iterations);
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
