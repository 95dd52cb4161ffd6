#include <multigrain/core/error.hpp>

#include <cstdlib>

#include "common/program/program.hpp"
#include "linpack/cli/driver.hpp"

namespace multigrain::linpack {
namespace {

void declare(app::CommandLine& line, Flags& flags) {
  using Text = const std::string&;
  line.heading("The solve");
  line.option("size", "N",
              "the order of the matrix; by default the file's list, or the most that memory holds",
              [&](Text text) { flags.size = app::parse_count(text, 1, Problem::largest_n); });
  line.option("block", "NB",
              "the side of a block; by default the file's list, or one that suits N and the device",
              [&](Text text) { flags.block = app::parse_count(text, 1, Problem::largest_nb); });
  line.option("grid", "PxQ", "process rows and columns; by default the file's list, or a grid of all ranks",
              [&](Text text) {
                const std::vector<Index> sides = app::parse_size(text, 2, 1, Problem::longest_side);
                flags.grid = {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
              });
  line.file("blas", "LIBRARY", "the CPU's BLAS; default libopenblas.so.0, or else libblas.so.3", flags.blas);

  const std::string even = "blocks are dealt evenly to all ranks, so nothing is calibrated; drop the flag";
  line.option("split", "even", "the only split of a block-cyclic matrix", [even](Text text) {
    if (app::lower(text) != "even") throw InputError(even);
  });
  line.refuse({"objective", "calibration", "save-calibration"}, even);
  line.refuse({"checkpoint", "checkpoint-every", "stop-at", "restart"},
              "a Linpack is timed in one piece, and keeps no checkpoint; drop the flag");
  line.refuse({"comm", "transport"}, "a Linpack exchanges no halos; drop the flag");
}

}  // namespace
}  // namespace multigrain::linpack

int main(int argc, char** argv) {
  using namespace multigrain;
  // The benchmark's rules ask for true double precision, and this variable overrides a handle's math mode.
  setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "0", 1);
  // The threads are the solver's own, so OpenBLAS need not start any.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  linpack::Flags flags;
  return app::run_program(
      argc, argv,
      {.name = "linpack",
       .usage = "[HPL.dat] [options]",
       .summary =
           "Runs the Linpack benchmark: solves a random dense system by LU with partial pivoting. Without a\n"
           "file or --size, it reads HPL.dat in the working folder; if there is none, it fills the memory.",
       .examples = "  mg-linpack --size 10000\n"
                   "  mpirun -np 2 mg-linpack examples/linpack/HPL.dat\n"
                   "  mpirun -np 8 mg-linpack --device gpu --grid 2x4 --json run.json\n",
       .abilities = {.exchanges_halos = false, .single_precision = false},
       .declare = [&](app::CommandLine& line) { linpack::declare(line, flags); },
       .read = [&](const auto& context, const auto& input) { return make_driver(context, input, flags); }});
}
