// Dates and clocks as people and programs write them, read by Abseil.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace multigrain::app {

struct Date {
  int year = 1970, month = 1, day = 1;
  double time_s = 0;  ///< Since that day's midnight.

  bool operator==(const Date&) const = default;
};

struct WrittenDate {
  Date local;
  std::string zone;  ///< Whatever follows the clock.
};

/// Of dates such as 01/02/2024 and 01/02/24.
enum class DateOrder { dmy, mdy, ymd };

/// A day such as 2024-07-01, 20240701, 1.7.2024, 1 Jul 2024 or July 1, 2024, and an optional clock such as
/// 13:30, 1330 or 1:30:15 PM. Without an `order`, it reads no date that needs one.
std::optional<WrittenDate> read_date(std::string_view text, std::optional<DateOrder> order = std::nullopt);
/// The same after "since", where a year may be short, as in 1-1-1, and may stand without a day or a month.
std::optional<WrittenDate> read_origin(std::string_view text);

/// "-6", "-6:00", "-600" and "-06:00" are all six hours west.
std::optional<int> read_offset_s(std::string text);

}  // namespace multigrain::app
