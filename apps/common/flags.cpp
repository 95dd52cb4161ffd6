#include "common/flags.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/split.hpp>

#include <filesystem>

#include "common/output_file.hpp"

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

Device parse_device(const std::string& word) {
  if (lower(word) == "hybrid")
    throw InputError("this release cannot mix CPU and GPU ranks; choose cpu or gpu");
  return static_cast<Device>(parse_choice(word, {"auto", "cpu", "gpu"}));
}

std::vector<double> parse_split(const std::string& text) {
  if (lower(text) == "even") return {};
  if (lower(text) == "calibrated") throw InputError("this release cannot calibrate; give weights, as in 3,1");
  std::vector<double> weights;
  for (const std::string& word : split(text, ',')) {
    const auto weight = to_number(word);
    if (!weight)
      throw InputError("expected even, or a weight for each rank as in 3,1, not '" + printable(text) + "'");
    weights.push_back(*weight);
  }
  split_by_weight(0, weights);  // refuses weights that it could not use
  return weights;
}

bool same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
  return fs::weakly_canonical(fs::absolute(a), ignored) == fs::weakly_canonical(fs::absolute(b), ignored);
}

}  // namespace

std::string_view name(Precision precision) { return precision == Precision::single ? "single" : "double"; }

void declare(CommandLine& line, Flags& flags, const Abilities& abilities) {
  using halo::Transport;
  using halo::Variant;
  line.input(flags.input);
  line.heading("Where and how it runs");
  line.option("device", "auto|cpu|gpu", "auto (the default) takes a GPU if every rank has one",
              [&](const std::string& word) { flags.device = parse_device(word); });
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
  line.option("split", "even|W0,W1,...", "each rank's share of the work; default even",
              [&](const std::string& text) { flags.split = parse_split(text); });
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
  // The driver looks for these two before it parses anything.
  line.option("help", "", "show this text", [](const std::string& /*none*/) {});
  line.option("version", "", "show the version", [](const std::string& /*none*/) {});
}

void check_files(const Flags& flags, Words outputs, Words inputs) {
  if (flags.json != "-") outputs.push_back(flags.json);
  outputs.push_back(flags.trace);
  inputs.insert(inputs.end(), {flags.input, flags.cluster});
  std::erase(outputs, "");
  std::erase(inputs, "");
  for (const std::string& output : outputs) {
    check_writable(output);
    for (const std::string& taken : inputs)
      if (same_file(output, taken))
        throw InputError(output + ": this run already reads or writes that file; choose another name");
    inputs.push_back(output);
  }
}

}  // namespace multigrain::app
