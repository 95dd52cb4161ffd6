// What the example programs share around their numerics: flags, placement, failure and the run record.
#pragma once

#include <multigrain/halo/halo.hpp>
#include <multigrain/meter/record.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace example {

using namespace multigrain;

struct Flag {
  std::string name;
  std::string value;  ///< The default.
  std::string help;
};

struct Outcome {
  int bytes_per_cell_step = 0;  ///< The least memory traffic that the kernels could cause.
  std::uint64_t checksum = 0;
  std::vector<std::pair<std::string, double>> results;
};

class Program {
 public:
  /// Collective. `words` are those of the command line.
  Program(const std::vector<Flag>& flags, const std::vector<std::string>& words);

  [[nodiscard]] Device device() const { return record_.placement.mine().device; }
  /// The flag --size, which has as many axes as its default.
  [[nodiscard]] halo::Triple size(Index least) const;
  [[nodiscard]] Index count(const std::string& flag, Index least = 0) const;
  [[nodiscard]] bool has(const std::string& flag) const { return !text(flag).empty(); }
  [[nodiscard]] const std::string& text(const std::string& flag) const { return flags_.at(flag); }
  /// Puts what was chosen in the place of the flag's value, for the run record.
  void note(const std::string& flag, const std::string& chosen) { flags_.at(flag) = chosen; }
  /// The position of the flag's value among `words`.
  [[nodiscard]] int choice(const std::string& flag, const std::vector<std::string_view>& words) const;
  [[nodiscard]] halo::ExchangeOptions exchange_options() const;

  /// Calls `step(0)` to `step(steps - 1)`, and measures them and the traffic of the exchanges that they use.
  void measure(const std::vector<const halo::Exchange*>& exchanges, Index steps,
               const std::function<void(Index)>& step);
  /// Collective. Rank 0 writes `content` to the file that the flag names, if it names one.
  void write(const std::string& flag, const std::string& content) const;
  void report(const std::string& name, const Outcome& outcome);

 private:
  host::Stopwatch watch_;
  std::map<std::string, std::string> flags_;
  int axes_ = 0;
  meter::Record record_;
};

/// All of main(). Returns 2 for bad input, and ends the job with 1 on a failure.
int run(int argc, char** argv, const std::string& name, std::vector<Flag> flags,
        const std::function<Outcome(Program&)>& solve);

}  // namespace example
