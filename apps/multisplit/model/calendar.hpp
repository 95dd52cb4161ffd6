// The model's time axis, in the words of the CF conventions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace multigrain::multisplit {

/// `standard` is Julian before 15 October 1582, and Gregorian from then on.
enum class Calendar { standard, proleptic_gregorian, julian, no_leap, all_leap, days_360 };

/// From a `calendar` attribute, which may be empty. Throws InputError.
Calendar parse_calendar(const std::string& text);

struct Date {
  int year = 1970, month = 1, day = 1;
  double time_s = 0;  ///< Since that day's midnight in UTC.

  bool operator==(const Date&) const = default;
};

/// "2024-06-01", "2024-06-01 12:00" or "2024-06-01T12:00:30+02:00"; nothing if it is no such date. One
/// that names no zone is `zone_s` ahead of UTC.
std::optional<Date> to_date(std::string_view text, double zone_s = 0);

double seconds_between(const Date& from, const Date& to, Calendar calendar);

struct TimeUnits {
  double unit_s = 1;
  bool dated = false;
  double origin_s = 0;  ///< Since 1970, if dated.
  std::string text = "seconds";
  Date origin;
  double zone_s = 0;  ///< How far the origin's zone is ahead of UTC.

  /// A time in `other` units, in these. Origins count only if both have one; both are dates of `calendar`.
  [[nodiscard]] double from(const TimeUnits& other, double time,
                            Calendar calendar = Calendar::standard) const {
    const double shift_s = dated && other.dated ? seconds_between(origin, other.origin, calendar) : 0;
    return (time * other.unit_s + shift_s) / unit_s;
  }
};

/// "hours", or "hours since 2024-06-01 12:00:00". Throws InputError.
TimeUnits parse_time_units(const std::string& text);

}  // namespace multigrain::multisplit
