// What the shallow-water baselines share. Their formulas are the example's own.
#pragma once

#include <multigrain/core/mpi.hpp>

#include <cstdio>
#include <cstdlib>

#include "shallow-water/physics.hpp"

namespace multigrain::bench {

/// From the command line: NX NY STEPS.
struct Basin {
  Index nx, ny, steps;

  Basin(int argc, char** argv) {
    if (argc < 4) throw InputError("give NX NY STEPS");
    nx = std::atoll(argv[1]), ny = std::atoll(argv[2]), steps = std::atoll(argv[3]);
  }
};

/// Collective. Calls `step`, which returns the highest wave speed, and prints the keys of a run record that
/// bench/compare_water.py reads. `volume_m3` gives this rank's part.
template <class Step, class Volume>
void run_and_report(const Basin& basin, const Step& step, const Volume& volume_m3) {
  double time_s = 0;
  barrier(MPI_COMM_WORLD);
  const double start_s = MPI_Wtime();
  for (Index n = 0; n < basin.steps; ++n) time_s += water::courant / step();
  const double solve_s = global_max(MPI_COMM_WORLD, MPI_Wtime() - start_s);
  double mass_kg = 1000 * volume_m3();
  global_sum(MPI_COMM_WORLD, std::span(&mass_kg, 1));
  if (rank_of(MPI_COMM_WORLD) == 0)
    std::printf(R"({"time": {"solve_s": %g}, "results": {"mass_kg": %.17g, "time_s": %.17g}})", solve_s,
                mass_kg, time_s);
}

}  // namespace multigrain::bench
