#include "multisplit/cli/program.hpp"

#include <fmt/format.h>

#include "multisplit/cli/driver.hpp"

namespace multigrain::multisplit {
namespace {

void declare(app::CommandLine& line, Flags& flags) {
  line.heading("The problem and its solution; these override the case file");
  line.option("size", "NXxNYxNZ", "Cells along x, y and z.", [&flags](const std::string& text) {
    const auto counts = app::parse_size(text, 3, 1, most_cells_on_an_axis);
    flags.size = {counts[0], counts[1], counts[2]};
  });
  line.option(
      "rtol", "E", "Relative tolerance (default 1e-4). Absolute tolerances change in proportion.",
      [&flags](const std::string& text) {
        flags.rtol = app::parse_positive(text);
        if (*flags.rtol < tightest_rtol || *flags.rtol > loosest_rtol)
          throw InputError(fmt::format("expected a number from {} to {}", tightest_rtol, loosest_rtol));
      });
  line.option("iteration", "sync|async",
              "Whether subdomains wait for each other within a step (default sync).",
              [&flags](const std::string& text) {
                flags.iteration = static_cast<Iteration>(app::parse_choice(text, {"sync", "async"}));
              });
  line.option("overlap", "N", "Columns of its neighbours that each subdomain also solves (default up to 2).",
              [&flags](const std::string& text) {
                flags.overlap = static_cast<int>(app::parse_count(text, 0, widest_overlap));
              });
  line.choice("compile", {"auto", "always", "never"},
              "GPU kernels for the case's rate laws (default auto: where it pays).", flags.compiling);
  line.heading("Files");
  line.file("output", "FILE.nc", "Write the concentrations at the case's output times.", flags.paths.fields);
  line.file("probes", "FILE.csv", "Write the probes' series.", flags.paths.probes);
  line.file("picture", "FILE.png", "Draw a slice of the last state.", flags.paths.picture);
  line.file("counts-from", "RECORD", "With --rehearse, take the steps and iterations of this run record.",
            flags.counts_from);
}

}  // namespace

app::Program make_program() {
  const auto flags = std::make_shared<Flags>();
  return {
      .name = "multisplit",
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
                    .idle_ranks_sleep = true,
                    .position = {.name = "TIME",
                                 .help = "stop with a checkpoint after the step that passes this model time",
                                 .whole = false}},
      .declare = [flags](app::CommandLine& line) { declare(line, *flags); },
      .read = [flags](const auto& context,
                      const auto& input) { return make_driver(context, input, *flags); }};
}

}  // namespace multigrain::multisplit
