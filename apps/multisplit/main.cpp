#include "multisplit/command.hpp"

int main(int argc, char** argv) {
  using namespace multigrain;
  multisplit::Command command;
  return app::run_driver(
      argc, argv,
      {.name = "multisplit",
       .usage = "CASE.toml [options]",
       .summary =
           "Advection, diffusion and stiff reaction of chemical species in three dimensions, by implicit\n"
           "steps and a multisplitting Newton method.",
       .examples =
           "  mg-multisplit examples/multisplit/river.toml --output river.nc --picture river.png\n"
           "  mpirun -np 4 mg-multisplit examples/multisplit/puff.toml --probes puff.csv --iteration async\n"
           "  mg-multisplit examples/multisplit/diurnal-3d.toml --size 256x256x64 --device gpu\n"
           "  mg-multisplit case.toml --restart case.checkpoint.nc --checkpoint case.checkpoint.nc\n",
       .abilities = {.single_precision = false,
                     .checkpoints =
                         app::PositionUnit{
                             .name = "TIME",
                             .help = "stop with a checkpoint after the step that passes this model time",
                             .whole = false}},
       .declare = [&](app::CommandLine& line) { command.declare(line); },
       .body = [&](app::Run& run) { return command.run(run); }});
}
