#include "jacobi/job.hpp"

int main(int argc, char** argv) {
  using namespace multigrain;
  jacobi::Options options;
  return app::run_driver(
      argc, argv,
      {.name = "jacobi",
       .usage = "[PLATE.toml] [options]",
       .summary =
           "Solves Laplace's equation on a plate with fixed edges and electrodes. Without a file, the top\n"
           "edge of 1025 x 1025 nodes is at 1 and the others are at 0.",
       .examples =
           "  mg-jacobi examples/jacobi/coax.toml --tolerance 1e-9 --picture coax.png\n"
           "  mpirun -np 4 mg-jacobi --size 8192x8192 --iterations 1000 --comm async --json run.json\n"
           "  mpirun -np 1 --bind-to none mg-jacobi --device gpu --precision single --iterations 1e5\n"
           "  mg-jacobi plate.toml --checkpoint plate.checkpoint.nc --checkpoint-every 600\n",
       .abilities = {.checkpoints = app::PositionUnit{.name = "SWEEP",
                                                      .help = "stop with a checkpoint after this sweep"}},
       .declare = [&](app::CommandLine& line) { declare(line, options); },
       .body = [&](app::Run& run) { return run_job(run, options); }});
}
