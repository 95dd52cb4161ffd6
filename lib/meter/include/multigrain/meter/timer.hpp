#pragma once

#include <chrono>

namespace multigrain::meter {

/// Wall-clock time since it was made.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds the time until the end of its scope to `total_s`.
class PhaseTimer {
 public:
  explicit PhaseTimer(double& total_s) : total_s_(total_s) {}
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;
  ~PhaseTimer() { total_s_ += watch_.seconds(); }

 private:
  double& total_s_;
  Stopwatch watch_;
};

}  // namespace multigrain::meter
