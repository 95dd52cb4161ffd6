// A column of water collapses in a basin with walls. docs/library/tutorial-gpu.md builds this program step by
// step.
#include <multigrain/halo/loops.hpp>
#include <multigrain/io/io.hpp>

#include "common/program.hpp"
#include "physics.hpp"

using namespace example;

Outcome solve(Program& program) {
  const Device device = program.device();
  const Index steps = program.count("steps"), every = program.count("every", 1);
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = program.size(1)}};
  const halo::Boundary walls{halo::Fill::mirror({1}), halo::Fill::mirror({2})};
  halo::Array<double> q(grid, device, {.components = 3, .boundary = walls}), next(grid, device, q.options());
  halo::Exchange exchange{grid, {q}, program.exchange_options()};

  double time_s = 0;
  const io::Variables state{{"h,hu,hv", q}, {"time_s", time_s}};
  q.fill(water::Column{grid.cells(0), grid.cells(1)});
  if (program.has("restart")) io::load(program.text("restart"), grid, state);
  std::optional<io::Output> file;
  if (program.has("output")) file = io::Output(program.text("output"), grid, {.append = time_s > 0});

  program.measure({&exchange}, steps, [&](Index step) {
    const double speed = reduce(grid.comm(), device, grid.block(), op::maximum, water::WaveSpeed<>{q});
    halo::overlap(device, grid, exchange, 1, water::Step<>{q, next, speed});
    std::swap(q, next);
    exchange.rebind(0, q.data());
    time_s += water::courant / speed;
    if (file && ((step + 1) % every == 0 || step + 1 == steps)) file->write(time_s, state);
  });

  const double volume_m3 = reduce(grid.comm(), device, grid.block(), op::exact_sum, q.component(0));
  return {72, q.checksum(), {{"mass_kg", 1000 * volume_m3}, {"time_s", time_s}}};
}

const std::vector<Flag> flags{{"size", "512x256", "cells along x and y, 1 m apart"},
                              {"steps", "400", "time steps"},
                              {"output", "", "NetCDF file for the state"},
                              {"every", "100", "steps between its records"},
                              {"restart", "", "such a file, to go on from its last record"}};

int main(int argc, char** argv) { return run(argc, argv, "shallow-water", flags, solve); }
