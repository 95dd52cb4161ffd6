// The model's time axis, in the words of the CF conventions.
#pragma once

#include <string>

namespace multigrain::multisplit {

struct TimeUnits {
  double unit_s = 1;
  bool dated = false;
  double origin_s = 0;  ///< Since 1970, if dated.
  std::string text = "seconds";

  /// A time in `other` units, in these. Origins count only if both have one.
  [[nodiscard]] double from(const TimeUnits& other, double time) const {
    return (time * other.unit_s + (dated && other.dated ? other.origin_s - origin_s : 0)) / unit_s;
  }
};

/// "hours", or "hours since 2024-06-01 12:00:00". Throws InputError.
TimeUnits parse_time_units(const std::string& text);

}  // namespace multigrain::multisplit
