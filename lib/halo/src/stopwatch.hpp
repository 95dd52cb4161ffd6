#pragma once

#include <chrono>
#include <utility>

namespace multigrain::halo::detail {

class Stopwatch {
 public:
  /// The time since the last lap, or since construction.
  double lap_s() {
    const auto before = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace multigrain::halo::detail
