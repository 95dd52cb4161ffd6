#pragma once

#include <chrono>
#include <utility>

namespace multigrain::host {

/// Wall-clock time since it was made, or since its last lap.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return Seconds(Clock::now() - start_).count(); }

  /// Gives the same, and starts anew with no time lost between the laps.
  double lap_s() {
    const auto before = std::exchange(start_, Clock::now());
    return Seconds(start_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  Clock::time_point start_ = Clock::now();
};

}  // namespace multigrain::host
