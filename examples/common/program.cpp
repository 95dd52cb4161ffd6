#include "program.hpp"

#include <multigrain/core/output_file.hpp>
#include <multigrain/meter/record_json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace example {
namespace {

std::map<std::string, std::string> parse(const std::vector<std::string>& words,
                                         const std::vector<Flag>& flags) {
  std::map<std::string, std::string> values;
  for (const Flag& flag : flags) values[flag.name] = flag.value;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    const std::string flag = words[i].substr(0, equals);
    if (!flag.starts_with("--") || !values.contains(flag.substr(2)))
      throw InputError("there is no flag " + flag + "; see --help");
    if (equals == std::string::npos && ++i == words.size()) throw InputError(flag + " needs a value");
    values[flag.substr(2)] = equals == std::string::npos ? words[i] : words[i].substr(equals + 1);
  }
  return values;
}

/// -1 unless `text` is a whole number from 0 to 10^9.
Index whole_number(std::string_view text) {
  Index number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() && number <= 1'000'000'000 ? number : -1;
}

}  // namespace

Program::Program(const std::vector<Flag>& flags, const std::vector<std::string>& words)
    : flags_(parse(words, flags)) {
  for (const Flag& flag : flags)
    if (flag.name == "size")
      axes_ = 1 + static_cast<int>(std::count(flag.value.begin(), flag.value.end(), 'x'));
  record_.placement =
      place(MPI_COMM_WORLD, {.device = static_cast<Device>(choice("device", {"auto", "cpu", "gpu"})),
                             .threads = static_cast<int>(count("threads"))});
  if (record_.placement.rank > 0) return;
  for (const std::string& warning : record_.placement.warnings) std::cerr << "warning: " << warning << '\n';
}

Index Program::count(const std::string& flag, Index least) const {
  const Index number = whole_number(text(flag));
  if (number < least)
    throw InputError("--" + flag + " takes a whole number from " + std::to_string(least) +
                     " to 1000000000, not '" + text(flag) + "'");
  return number;
}

halo::Triple Program::size(Index least) const {
  constexpr Index most = 100'000;
  halo::Triple cells{};
  std::istringstream parts(text("size"));
  std::string part;
  for (int axis = 0; axis < axes_; ++axis) {
    cells[axis] = std::getline(parts, part, axis + 1 < axes_ ? 'x' : '\n') ? whole_number(part) : -1;
    if (cells[axis] < least || cells[axis] > most)
      throw InputError("--size takes " + std::string("NXxNYxNZ", 3 * axes_ - 1) + ", each from " +
                       std::to_string(least) + " to " + std::to_string(most) + ", not '" + text("size") +
                       "'");
  }
  return cells;
}

int Program::choice(const std::string& flag, const std::vector<std::string_view>& words) const {
  std::string all;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (text(flag) == words[i]) return static_cast<int>(i);
    all.append(i > 0 ? ", " : "").append(words[i]);
  }
  throw InputError("--" + flag + " takes one of " + all + ", not '" + text(flag) + "'");
}

halo::ExchangeOptions Program::exchange_options() const {
  return {.variant = static_cast<halo::Variant>(choice("comm", {"sync", "async", "persistent", "auto"})),
          .transport = static_cast<halo::Transport>(choice("transport", {"staged", "direct", "ipc", "auto"})),
          .corners = false};
}

void Program::measure(const std::vector<const halo::Exchange*>& exchanges, Index steps,
                      const std::function<void(Index)>& step) {
  meter::Meter meter(MPI_COMM_WORLD, record_.placement);
  if (device() == Device::gpu) gpu::synchronize(nullptr);
  meter.start();
  for (Index n = 0; n < steps; ++n) step(n);
  if (device() == Device::gpu) gpu::synchronize(nullptr);
  meter::Activity activity;
  for (const halo::Exchange* exchange : exchanges) activity += exchange->statistics();
  record_.measurement = meter.stop(activity);
  record_.work = {static_cast<double>(steps), "cell steps"};
  for (const Index cells : size(1)) record_.work.amount *= std::max<Index>(cells, 1);
  flags_["device"] = name(device());
  flags_["comm"] = name(exchanges.front()->variant());
  flags_["transport"] = name(exchanges.front()->transport());
}

void Program::write(const std::string& flag, const std::string& content) const {
  const std::string& path = text(flag);
  agree(MPI_COMM_WORLD, [&] {
    if (path.empty() || record_.placement.rank > 0) return;
    if (path == standard_output) {
      std::cout << content << std::flush;
    } else {
      check_writable(path);
      replace_file(path, content);
    }
  });
}

void Program::report(const std::string& name, const Outcome& outcome) {
  std::ostringstream checksum;
  checksum << std::hex << std::setfill('0') << std::setw(16) << outcome.checksum;
  const double solve_s = record_.measurement.time.solve_s;
  record_.driver = name;
  record_.total_s = watch_.seconds();
  using Json = nlohmann::ordered_json;
  Json json = meter::json_of(record_);
  for (const auto& [flag, value] : flags_)
    json["config"][flag] = whole_number(value) >= 0 ? Json(whole_number(value)) : Json(value);
  Json& results = json["results"];
  for (const auto& [key, value] : outcome.results) results[key] = value;
  results["checksum"] = checksum.str();
  results["least_traffic_bytes_per_s"] = record_.work.amount * outcome.bytes_per_cell_step / solve_s;

  const auto takes_output = [](const auto& flag) { return flag.second == "-"; };
  if (record_.placement.rank == 0 && std::none_of(flags_.begin(), flags_.end(), takes_output)) {
    std::cout << name << " on " << text("device") << ", " << text("comm") << ", " << text("transport") << ": "
              << solve_s << " s\n";
    for (const auto& [key, value] : results.items()) std::cout << "  " << key << ' ' << value << '\n';
  }
  write("json", json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

int run(int argc, char** argv, const std::string& name, std::vector<Flag> flags,
        const std::function<Outcome(Program&)>& solve) {
  flags.insert(flags.end(), {{"device", "auto", "auto, cpu or gpu"},
                             {"threads", "0", "threads per rank; 0 for its share of the cores"},
                             {"comm", "persistent", "sync, async, persistent or auto"},
                             {"transport", "auto", "staged, direct, ipc or auto"},
                             {"json", "", "file for the run record; - is standard output"}});
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (std::find(words.begin(), words.end(), "--help") != words.end()) {
    std::cout << "usage: mpirun -np N " << argv[0] << " [--FLAG VALUE]...\n" << std::left;
    for (const Flag& flag : flags)
      std::cout << "  --" << std::setw(13) << flag.name << std::setw(13) << flag.value << flag.help << '\n';
    return 0;
  }
  const std::array<std::string, 2> on_cpu{"--device", "cpu"};
  if (std::search(words.begin(), words.end(), on_cpu.begin(), on_cpu.end()) == words.end() &&
      std::count(words.begin(), words.end(), "--device=cpu") == 0)
    select_gpu_before_mpi();
  const MpiSession session;
  try {
    Program program(flags, words);
    program.report(name, solve(program));
    return 0;
  } catch (const InputError& error) {
    if (rank_of(MPI_COMM_WORLD) == 0) std::cerr << name << ": " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace example
