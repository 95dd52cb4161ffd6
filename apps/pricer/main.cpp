#include "pricer/command.hpp"

int main(int argc, char** argv) {
  using namespace multigrain;
  pricer::Command command;
  return app::run_driver(
      argc, argv,
      {.name = "pricer",
       .usage = "BOOK.json [options]",
       .summary = "Prices a book of European-style exotic options by Monte Carlo, with a standard error on\n"
                  "every figure.",
       .examples =
           "  mg-pricer book.json --greeks --csv risk.csv\n"
           "  mg-pricer book.json --rng sobol --target-error 0.001\n"
           "  mpirun -np 4 mg-pricer book.json --paths 1e9 --precision single --json run.json\n"
           "  mg-pricer book.json --paths 1e11 --checkpoint book.checkpoint.nc --checkpoint-every 600\n",
       .abilities = {.exchanges_halos = false,
                     .checkpoints =
                         app::PositionUnit{
                             .name = "PATHS",
                             .help =
                                 "stop with a checkpoint after this many paths, over all trades and Greeks"}},
       .declare = [&](app::CommandLine& line) { command.declare(line); },
       .body = [&](app::Run& run) { return command.run(run); }});
}
