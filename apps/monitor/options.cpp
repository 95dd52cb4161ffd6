#include "monitor/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/cli/shared_flags.hpp"
#include "common/input/cluster_file.hpp"
#include "common/output/power_trace.hpp"
#include "common/process/command.hpp"
#include "common/trace/archive.hpp"

namespace multigrain::monitor {
namespace {

constexpr auto usage = R"(Usage: [mpirun -np N] mg-monitor [options] -- COMMAND [ARGUMENT...]
       mg-monitor --sensors

Measures the time and energy of any program, and passes on signals and the exit status. Under mpirun
or srun each node is counted once; the ranks must share the folder of the output, or the working one.
{}
Examples:
  mg-monitor --sensors
  mg-monitor --trace power.csv -- ./train --epochs 3
  mpirun -np 64 mg-monitor --json run.json --work 2.1e15 --unit FLOP -- ./xhpl
  mpirun -np 64 mg-monitor --mpi-trace trace -- ./xhpl
)";

void declare_own(app::CommandLine& line, Options& options) {
  using Text = const std::string&;
  line.heading("What is measured");
  line.flag("sensors", "say what this node can measure, and how to enable the rest", options.lists_sensors);
  line.flag("mpi", "profile the MPI calls: their count, time and bytes, and the traffic",
            options.profiles_mpi);
  line.option("mpi-trace", "DIR", "the same, and write an OTF2 trace into this folder", [&](Text text) {
    if (text.empty() || text.starts_with('-')) throw InputError("expected the name of a folder");
    trace::require_otf2();
    options.mpi_trace = text;
    options.profiles_mpi = true;
  });
  line.choice("device", {"auto", "cpu", "gpu"},
              "auto (the default) counts the GPUs that the command may use, cpu none, and gpu needs one",
              options.flags.device);
  line.option("work", "AMOUNT", "the work that the whole job does, for work per joule",
              [&](Text text) { options.work.amount = app::parse_positive(text); });
  line.option("unit", "TEXT", "the unit of that work",
              [&](Text text) { options.work.unit = app::printable(text); });
  line.option("idle", "SECONDS", "first measure the power at rest for this long",
              [&](Text text) { options.idle_s = app::parse_positive(text); });
  line.option("interval", "SECONDS", "between readings; default 0.1", [&](Text text) {
    options.sensors.trace_s = app::parse_positive(text);
    if (options.sensors.trace_s < 0.01 || options.sensors.trace_s > 3600)
      throw InputError("expected 0.01 to 3600");
  });
  line.file("nvml", "FILE", "NVIDIA's management library, where the loader does not find it",
            options.sensors.nvml_library);
}

Options read_arguments(const app::Words& arguments) {
  Options options{.sensors = {.trace_s = app::trace_interval_s}, .work = {NAN, "units"}};
  app::CommandLine line;
  declare_own(line, options);
  app::declare_reporting(line, options.flags);

  const auto divider = std::find(arguments.begin(), arguments.end(), "--");
  options.information = app::information({arguments.begin(), divider}, fmt::format(usage, line.help()),
                                         [] { return fmt::format("mg-monitor {}\n", version); });
  if (!options.information.empty()) return options;

  const std::string no_command = "expected a command after --, as in: mg-monitor -- ./program; see --help";
  if (!arguments.empty() && !arguments.front().starts_with('-')) throw InputError(no_command);
  options.shared_flags =
      app::shared_flags(line.parse({arguments.begin(), divider}), {"device", "sysfs", "nvml", "quiet"});
  if (divider != arguments.end()) options.command.assign(divider + 1, arguments.end());
  if (options.lists_sensors && !options.command.empty())
    throw InputError("give --sensors or a command, not both");
  if (!options.lists_sensors && options.command.empty()) throw InputError(no_command);
  if (const std::string launcher = app::launcher_in(options.command);
      options.profiles_mpi && !launcher.empty())
    throw InputError(fmt::format("to profile MPI, put the launcher first: {} ... mg-monitor --mpi -- PROGRAM",
                                 app::printable(launcher)));
  options.sensors.sysfs = options.flags.sysfs;
  if (!options.flags.cluster.empty())
    options.site = app::read_site(app::read_toml(app::read_file(options.flags.cluster)));
  return options;
}

}  // namespace

Options parse_options(const app::Words& arguments) {
  try {
    return read_arguments(arguments);
  } catch (const InputError& error) {
    return {.error = error.what()};
  }
}

}  // namespace multigrain::monitor
