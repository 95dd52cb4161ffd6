#include "jacobi/cli/program.hpp"

#include <multigrain/core/error.hpp>

#include "jacobi/cli/driver.hpp"
#include "jacobi/model/plate.hpp"

namespace multigrain::jacobi {
namespace {

void declare(app::CommandLine& line, Flags& flags) {
  using Text = const std::string&;
  Options& options = flags.options;
  const auto only_goal = [&options] {
    if (options.iterations && options.tolerance)
      throw InputError("give --iterations or --tolerance, not both");
  };
  line.heading("The solve");
  line.option("size", "NXxNY", "nodes along x and y, in place of the plate's", [&](Text text) {
    flags.size = app::parse_size(text, 2, Plate::fewest_nodes, Plate::most_nodes);
  });
  line.option("iterations", "N", "do exactly N sweeps, or up to N iterations of multigrid",
              [&, only_goal](Text text) {
                options.iterations = app::parse_count(text, 0);
                only_goal();
              });
  line.option(
      "tolerance", "E",
      "iterate until every node is provably within E of the exact discrete solution; the default is about a "
      "millionth of the potentials' span",
      [&, only_goal](Text text) {
        options.tolerance = app::parse_positive(text);
        only_goal();
      });
  line.choice("method", {method_names.begin(), method_names.end()},
              "default: a restart's own; jacobi with --iterations; else multigrid", options.method);
  line.option("depth", "K|auto",
              "sweeps for each halo exchange and pass over memory, unless by multigrid; default auto",
              [&](Text text) {
                if (app::lower(text) != "auto")
                  options.depth = static_cast<int>(app::parse_count(text, 1, Options::most_depth));
              });
  line.flag("capacitance",
            "find the electrodes' capacitance matrix, and the impedance of the lines that they form",
            options.capacitance);
  line.flag("no-grid-error", "do not estimate the grid's own error, which takes solves on other grids",
            flags.no_grid_error);
  line.file("output", "FILE.nc", "write the potential and the electric field as NetCDF", flags.output);
  line.file("picture", "FILE.png", "draw the field with equipotential lines", flags.picture);
}

}  // namespace

app::Program make_program() {
  const auto flags = std::make_shared<Flags>();
  return {.name = "jacobi",
          .usage = "[PLATE.toml] [options]",
          .summary =
              "Finds the electric field on a plate with electrodes, dielectrics and charge. Without a "
              "file, the\n"
              "top edge of 1025 x 1025 nodes is at 1 and the others are at 0.",
          .examples =
              "  mg-jacobi examples/jacobi/coax.toml --tolerance 1e-9 --picture coax.png\n"
              "  mg-jacobi examples/jacobi/microstrip.toml --capacitance\n"
              "  mpirun -np 4 mg-jacobi --size 8192x8192 --iterations 1000 --comm async --json run.json\n"
              "  mpirun -np 1 --bind-to none mg-jacobi --device gpu --precision single --iterations 1e5\n"
              "  mg-jacobi plate.toml --checkpoint plate.checkpoint.nc --checkpoint-every 600\n",
          .abilities = {.position = {.name = "SWEEP",
                                     .help = "stop with a checkpoint after this sweep or iteration"}},
          .declare = [flags](app::CommandLine& line) { declare(line, *flags); },
          .read = [flags](const auto& context,
                          const auto& input) { return make_driver(context, input, *flags); }};
}

}  // namespace multigrain::jacobi
