// Decays a field for ten more steps at each run. It adds each to waves.nc, and goes on from restart.nc, on
// any number of ranks.
#include <multigrain/io/io.hpp>

#include <cstdio>
#include <filesystem>

int main() {
  using namespace multigrain;
  const MpiSession mpi;
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {64, 32}}};
  std::vector<double> h(halo::layout(grid).elements, 1.0);
  int step = 0;

  const io::Variables state{{"h", h}, {"step", step}};
  const bool restart = on_any_rank(grid.comm(), std::filesystem::exists("restart.nc"));
  if (restart) io::load("restart.nc", grid, state);
  io::Output output{
      "waves.nc", grid, {.spacing = {0.5, 0.5}, .attributes = {{"h:units", "m"}}, .append = restart}};
  for (const int last = step + 10; step < last;) {
    for (double& value : h) value /= 2;
    output.write(0.1 * ++step, state);
  }
  io::save("restart.nc", grid, state);
  if (grid.rank() == 0) std::printf("step %d: h = 1/%.0f\n", step, 1 / h[halo::layout(grid)(0, 0)]);
}
