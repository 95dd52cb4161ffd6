#include "multisplit/model/calendar.hpp"

#include <multigrain/core/error.hpp>

#include <array>
#include <chrono>
#include <cstdio>

#include "common/words.hpp"

namespace multigrain::multisplit {

TimeUnits parse_time_units(const std::string& text) {
  const std::string words = app::lower(app::trim(text));
  const std::size_t since = words.find(" since ");
  const std::string unit(app::trim(words.substr(0, since)));
  const std::array<std::pair<app::Words, double>, 4> known{{{{"seconds", "second", "sec", "s"}, 1},
                                                            {{"minutes", "minute", "min"}, 60},
                                                            {{"hours", "hour", "hr", "h"}, 3600},
                                                            {{"days", "day", "d"}, 86400}}};
  TimeUnits units{.unit_s = 0, .dated = since != std::string::npos};
  for (const auto& [names, seconds] : known) {
    for (const std::string& name : names)
      if (name == unit) units = {seconds, units.dated, 0, names[0]};
  }

  int year = 1970, hour = 0, minute = 0, zone_hours = 0, zone_minutes = 0;
  unsigned month = 1, day = 1;
  double second = 0;
  char zone_sign = '+';
  const bool has_date =
      !units.dated ||
      std::sscanf(words.c_str() + since + 7, "%4d-%2u-%2u%*[ t]%2d:%2d:%lf %c%2d:%2d", &year, &month, &day,
                  &hour, &minute, &second, &zone_sign, &zone_hours, &zone_minutes) >= 3;
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  if (units.unit_s == 0 || !has_date || !date.ok()) {
    throw InputError(
        "expected seconds, minutes, hours or days, as in \"hours since 2024-06-01 00:00:00\", not '" +
        app::printable(text) + "'");
  }
  units.origin_s = 86400.0 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
                   3600.0 * hour + 60.0 * minute + second -
                   (zone_sign == '-' ? -60.0 : 60.0) * (60 * zone_hours + zone_minutes);
  if (units.dated) units.text += app::trim(text).substr(since);
  return units;
}

}  // namespace multigrain::multisplit
