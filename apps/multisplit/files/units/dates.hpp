// Time zones, and the calendars of CF.
#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/input/written_date.hpp"

namespace multigrain::multisplit {

using app::Date;
using app::DateOrder;
using app::read_date;
using app::read_origin;
using app::WrittenDate;

class Zone {
 public:
  /// "Z", "UTC", "-05:00", "UTC+2", "EST" or "America/New_York". Nothing for an abbreviation that stands for
  /// several zones, such as CST or IST.
  static std::optional<Zone> named(std::string_view name);

  /// How far its clocks are ahead of UTC when they show `local`, in the order in which they do: twice as they
  /// go back, and never in the hour that they skip.
  [[nodiscard]] std::vector<double> offsets_s(const Date& local) const;

 private:
  absl::TimeZone zone_ = absl::UTCTimeZone();
};

inline constexpr double day_s = 86400;

/// `standard` is Julian before 15 October 1582, and Gregorian from then on.
enum class Calendar { standard, proleptic_gregorian, julian, no_leap, all_leap, days_360 };

/// By its name in CF or in an ocean model's output. Empty is `standard`. Throws InputError.
Calendar parse_calendar(const std::string& text);
/// As CF spells it.
std::string calendar_name(Calendar calendar);

/// Consecutive within a calendar. A day that it lacks, such as 30 February, has the number of the next one.
int day_number(const Date& date, Calendar calendar);
Date day_numbered(int number, Calendar calendar);
bool has_day(Calendar calendar, const Date& date);

double seconds_between(const Date& from, const Date& to, Calendar calendar);

}  // namespace multigrain::multisplit
