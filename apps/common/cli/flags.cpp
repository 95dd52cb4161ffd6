#include "common/cli/flags.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/split.hpp>

#include <algorithm>
#include <filesystem>

#include "common/cli/examples.hpp"

namespace multigrain::app {
namespace {

/// A flag whose words are the names of `values`.
template <class Enum>
void named_choice(CommandLine& line, const std::string& flag, const std::vector<Enum>& values,
                  const std::string& help, Enum& target) {
  Words words;
  std::string shown;
  for (const Enum value : values) shown += (shown.empty() ? "" : "|") + words.emplace_back(name(value));
  line.option(flag, shown, help,
              [=, &target](const std::string& word) { target = values[parse_choice(word, words)]; });
}

void parse_split(const std::string& text, const Abilities& abilities, Flags& flags) {
  const std::string word = lower(text);
  if (word == "dynamic" && abilities.exchanges_halos)
    throw InputError("a grid cannot be split dynamically; choose calibrated");
  flags.sharing = word == "even"         ? Sharing::even
                  : word == "calibrated" ? Sharing::calibrated
                  : word == "dynamic"    ? Sharing::dynamic
                                         : Sharing::weights;
  if (flags.sharing != Sharing::weights) return;
  for (const std::string& part : split(text, ',')) {
    const auto weight = to_number(part);
    if (!weight)
      throw InputError(
          "expected even, calibrated, dynamic (for mg-pricer), or a weight for each rank as in 3,1, not '" +
          printable(text) + "'");
    flags.split.push_back(*weight);
  }
  split_by_weight(0, flags.split);  // refuses weights that it could not use
}

void declare_checkpoints(CommandLine& line, CheckpointOptions& options, const PositionUnit& unit) {
  line.heading("Checkpoints");
  line.file("checkpoint", "FILE",
            "write a checkpoint at the end, and on SIGTERM or SIGUSR1 (then by default INPUT.checkpoint.nc)",
            options.path);
  line.option(
      "checkpoint-every", "SECONDS", "also write it this often, by the clock",
      [&options](const std::string& text) { options.pauses.checkpoint_every_s = parse_positive(text); });
  line.option("stop-at", unit.name, unit.help, [&options, whole = unit.whole](const std::string& text) {
    options.pauses.stop_at = whole ? static_cast<double>(parse_count(text, 0)) : parse_number(text);
  });
  line.file("restart", "FILE", "go on from a checkpoint, on any ranks and device", options.restart);
}

void declare_rehearsal(CommandLine& line, RehearsalOptions& options) {
  const auto count = [](const std::string& text) { return static_cast<int>(parse_count(text, 1, 1 << 16)); };
  line.heading("Rehearsing a larger job");
  line.option("rehearse", "RANKS", "solve nothing, but time one rank's share of a job of so many ranks",
              [&options, count](const std::string& text) { options.ranks = count(text); });
  line.file("mpi-trace", "DIR", "write that job's trace here, for mg-simulate", options.trace);
  line.option("ranks-per-node", "N", "of that job; default 1",
              [&options, count](const std::string& text) { options.ranks_per_node = count(text); });
}

void check_rehearsal_flags(const Flags& flags) {
  const RehearsalOptions& options = flags.rehearsal;
  if (options.ranks == 0) {
    if (!options.trace.empty())
      throw InputError(
          "--mpi-trace goes with --rehearse; to trace a real run, start it under mg-monitor --mpi-trace");
    if (options.ranks_per_node)
      throw InputError("--ranks-per-node goes with --rehearse; in a real run the launcher places the ranks");
    return;
  }
  if (options.trace.empty() || options.trace == "-")
    throw InputError("--rehearse: name a folder for the trace with --mpi-trace");
  if (flags.sharing != Sharing::even || flags.device == Device::hybrid)
    throw InputError(
        "--rehearse: one process can stand only for like ranks; use --split even, on cpu or gpu");
  const CheckpointOptions& saves = flags.checkpoints;
  if (!saves.path.empty() || !saves.restart.empty() || saves.pauses.stop_at < HUGE_VAL)
    throw InputError("--rehearse keeps no state; drop --checkpoint, --restart and --stop-at");
  if (!flags.json.empty() || !flags.trace.empty() || !flags.cluster.empty())
    throw InputError(
        "--rehearse is not metered; drop --trace, and give --json and --cluster to mg-simulate, which "
        "replays the job");
}

}  // namespace

std::string_view name(Precision precision) { return precision == Precision::single ? "single" : "double"; }

void declare(CommandLine& line, Flags& flags, const Abilities& abilities) {
  using halo::Transport;
  using halo::Variant;
  line.input(flags.input);
  declare_checkpoints(line, flags.checkpoints, abilities.position);
  line.heading("Where and how it runs");
  named_choice(line, "device", {Device::automatic, Device::cpu, Device::gpu, Device::hybrid},
               "auto (the default) takes a GPU if every rank has one; hybrid uses GPUs and cores together",
               flags.device);
  line.option("threads", "N", "threads per rank; by default its fair share of the cores",
              [&](const std::string& text) { flags.threads = static_cast<int>(parse_count(text, 1, 4096)); });
  named_choice(line, "precision",
               abilities.single_precision ? std::vector{Precision::single, Precision::double_}
                                          : std::vector{Precision::double_},
               "default double", flags.precision);
  if (abilities.exchanges_halos) {
    named_choice(line, "comm", {Variant::sync, Variant::async, Variant::persistent, Variant::automatic},
                 "how halos are exchanged; default persistent", flags.comm);
    named_choice(line, "transport",
                 {Transport::staged, Transport::direct, Transport::ipc, Transport::automatic},
                 "how GPU halos travel; default auto", flags.transport);
  }

  line.option("stall-warning", "SECONDS",
              "after so long a wait, name the rank that is waited for; default 60",
              [&](const std::string& text) { flags.stalls.warning_s = parse_positive(text); });
  line.option("stall-limit", "SECONDS", "after so long a wait, end the job with status 1; by default never",
              [&](const std::string& text) { flags.stalls.limit_s = parse_positive(text); });

  line.heading("Sharing the work");
  line.option("split", "HOW",
              std::string("even, calibrated, ") + (abilities.exchanges_halos ? "" : "dynamic, ") +
                  "or a weight for each rank as in 3,1; default calibrated with --device hybrid, else even",
              [&flags, abilities](const std::string& text) { parse_split(text, abilities, flags); });
  line.choice("objective", {"time", "energy"}, "what a calibrated split minimises; default time",
              flags.objective);
  line.file("save-calibration", "FILE", "keep the calibration", flags.save_calibration);
  line.file("calibration", "FILE", "use a kept one, if it is from this hardware and problem",
            flags.calibration);
  line.option("gpu-memory", "SIZE", "use at most this much of each GPU, as in 16GiB",
              [&](const std::string& text) { flags.gpu_memory_bytes = parse_bytes(text); });
  declare_rehearsal(line, flags.rehearsal);
  declare_reporting(line, flags);
}

void declare_reporting(CommandLine& line, Flags& flags) {
  line.heading("Reporting");
  line.file("cluster", "FILE", "TOML file with the power of parts that have no sensor, and prices",
            flags.cluster);
  line.file("json", "FILE", "write the run record; - is standard output", flags.json);
  line.file("trace", "FILE.csv", "write power, and each GPU's clocks, memory use and utilisation, over time",
            flags.trace);
  line.option(
      "sysfs", "DIR", "read the sensors from this tree in place of /sys", [&](const std::string& path) {
        std::error_code ignored;
        if (!std::filesystem::is_directory(path, ignored))
          throw InputError("'" + printable(path) + "' is not a folder; name one that is laid out like /sys");
        flags.sysfs = path;
      });
  line.flag("quiet", "print only results, warnings and errors", flags.quiet);
  declare_information(line);
}

void declare_information(CommandLine& line) {
  line.option("help", "", "show this text", [](const std::string& /*none*/) {});
  line.option("version", "", "show the version", [](const std::string& /*none*/) {});
  line.option("examples", "", "print where the folder examples/ is", [](const std::string& /*none*/) {});
}

std::string information(const Words& arguments, const std::string& help,
                        const std::function<std::string()>& version_line) {
  const auto given = [&](const char* flag) { return std::ranges::count(arguments, flag) > 0; };
  if (given("--help") || given("-h")) return help;
  if (given("--version")) return version_line();
  if (!given("--examples")) return "";
  const std::string folder = examples_folder();
  if (folder.empty())
    throw InputError("--examples: they are not installed with this program; take examples/ from the source");
  return folder + "\n";
}

void settle(Flags& flags) {
  if (flags.checkpoints.pauses.checkpoint_every_s < HUGE_VAL && flags.checkpoints.path.empty())
    throw InputError("--checkpoint-every: name the file with --checkpoint");
  const char* needs_calibration = flags.objective == balance::Objective::energy ? "--objective energy"
                                  : !flags.calibration.empty()                  ? "--calibration"
                                  : !flags.save_calibration.empty()             ? "--save-calibration"
                                                                                : nullptr;
  if (flags.sharing == Sharing::unstated)
    flags.sharing =
        needs_calibration != nullptr || flags.device == Device::hybrid ? Sharing::calibrated : Sharing::even;
  if (needs_calibration != nullptr && flags.sharing != Sharing::calibrated)
    throw InputError(std::string(needs_calibration) + " goes with --split calibrated; drop one of them");
  check_rehearsal_flags(flags);
}

}  // namespace multigrain::app
