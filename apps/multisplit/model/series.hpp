// A value given at listed times.
#pragma once

#include <vector>

#include "common/entry.hpp"

namespace multigrain::multisplit {

struct Series {
  /// `step` is 0 before the first time and holds each value until the next. `linear` holds its end values.
  enum class Interpolation { linear, step };

  std::vector<double> times;  ///< Never falling. A time that stands twice is a jump.
  std::vector<double> values;
  Interpolation interpolation = Interpolation::linear;
  double period = 0;  ///< 0 if it does not repeat.

  [[nodiscard]] double at(double time) const;
  /// The times in [begin, end] at which it jumps or bends. Throws InputError if there are more than `most`.
  [[nodiscard]] std::vector<double> corners(double begin, double end, std::size_t most) const;
};

/// From a table with `points`, or with the `file` and `column` of a CSV table.
Series read_series(const app::Entry& entry);

}  // namespace multigrain::multisplit
