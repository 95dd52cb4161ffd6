// What a probe sees of one species, against a threshold.
#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace multigrain::multisplit {

struct Threshold {
  int probe = 0, species = 0;
  double value = 0;

  bool operator==(const Threshold&) const = default;
};

struct Exposure {
  Threshold threshold;
  double since = 0;  ///< When the count began.
  /// The first and the last time above the threshold. They are infinite if there was none.
  double arrival = HUGE_VAL, last_above = -HUGE_VAL;
  double time_above = 0;
  double peak = -HUGE_VAL, peak_time = 0;

  [[nodiscard]] bool arrived() const { return arrival != HUGE_VAL; }
  /// Takes in a time over which the concentration changes linearly.
  void add(double begin, double end, double first, double last);
};

/// As plain numbers, and back.
std::vector<double> numbers_of(std::span<const Exposure> exposures);
std::vector<Exposure> exposures_from(std::span<const double> numbers);

}  // namespace multigrain::multisplit
