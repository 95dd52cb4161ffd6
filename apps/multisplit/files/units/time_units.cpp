// The time axes of cases and files.
#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>

#include "common/text/words.hpp"
#include "multisplit/files/units/units.hpp"

namespace multigrain::multisplit {
namespace {

/// The day that holds the moment `seconds` after the origin.
int day_after(const TimeUnits& units, double seconds) {
  constexpr double most_days = 3e8;
  const double days = std::floor((units.origin.time_s + seconds) / day_s);
  return day_number(units.origin, units.calendar) +
         static_cast<int>(std::isnan(days) ? 0 : std::clamp(days, -most_days, most_days));
}

std::string day_text(const Date& day) {
  return fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day);
}

/// On the clock of the origin's zone.
std::string date_text(const TimeUnits& units, double seconds) {
  const double local_s = std::round((seconds + units.zone_s) * 1e6) / 1e6;
  const int day = day_after(units, local_s);
  const double clock_s =
      units.origin.time_s + local_s - day_s * (day - day_number(units.origin, units.calendar));
  const double second = std::round(std::fmod(clock_s, 60) * 1e6) / 1e6;
  return fmt::format("{} {:02.0f}:{:02.0f}:{}{}", day_text(day_numbered(day, units.calendar)),
                     std::floor(clock_s / 3600), std::floor(std::fmod(clock_s, 3600) / 60),
                     second < 10 ? "0" : "", second);
}

/// Where the origin's date begins and the unit ends. UDUNITS has several words for "since".
std::optional<std::pair<std::size_t, std::size_t>> find_since(const std::string& text) {
  const std::string words = app::lower(text);
  for (const std::string_view link : {" since ", " after ", " from ", " ref ", "@"})
    if (const std::size_t at = words.find(link); at != std::string::npos) return {{at, at + link.size()}};
  return std::nullopt;
}

void set_unit(TimeUnits& units, const std::string& word) {
  const auto to_seconds = conversion(word, "seconds");
  if (!to_seconds || to_seconds->offset != 0 || to_seconds->scale < 0)
    throw InputError(fmt::format(
        "expected a unit of time, as in \"hours\" or \"hours since 2024-06-01 00:00:00\", not '{}'",
        app::printable(word)));
  units.unit = word;
  units.unit_s = to_seconds->scale;
  const std::pair<const char*, double> usual[] = {
      {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", day_s}};
  for (const auto& [name, seconds] : usual)
    if (units.unit_s == seconds) units.unit = name;
  if (!units.dated || units.unit_s < 28 * day_s || std::fmod(units.unit_s, day_s) == 0) return;
  // To UDUNITS a month is 30.44 days, which is seldom what a file means by it.
  if (units.calendar != Calendar::days_360)
    throw InputError(fmt::format("'{}' since a date have no fixed length; count days", app::printable(word)));
  units.unit_s = 30 * day_s * std::round(units.unit_s / (30.44 * day_s));
  units.unit = fmt::format("{} days", units.unit_s / day_s);
}

/// Also on a last day of February that the Gregorian calendar lacks.
auto read_origin_in_any_calendar(std::string text) {
  const std::size_t late = std::min(text.find("-02-29"), text.find("-02-30"));
  if (late == std::string::npos || late != text.find('-')) return app::read_origin(text);
  const int day = text[late + 4] == '2' ? 29 : 30;
  auto origin = app::read_origin(text.replace(late + 4, 2, "28"));
  if (origin) origin->local.day = day;
  return origin;
}

void set_origin(TimeUnits& units, const std::string& text) {
  const auto origin = read_origin_in_any_calendar(text);
  if (!origin || !has_day(units.calendar, origin->local))
    throw InputError(
        fmt::format("expected a date of the {} calendar, as in \"hours since 2024-06-01 00:00:00\", not '{}'",
                    calendar_name(units.calendar), app::printable(text)));
  const auto zone = origin->zone.empty() ? units.zone : Zone::named(origin->zone);
  if (!zone)
    throw InputError(
        fmt::format("the time zone '{}' is not known, or has several meanings; write an offset such "
                    "as -06:00, or a name such as America/Chicago",
                    app::printable(origin->zone)));
  const std::vector<double> offsets = zone->offsets_s(origin->local);
  if (offsets.size() != 1)
    throw InputError(
        fmt::format("the clocks change at '{}'; give its offset, as in -06:00", app::printable(text)));
  units.zone = *zone;
  units.zone_s = offsets[0];
  units.origin = origin->local;
  units.origin.time_s -= units.zone_s;
}

}  // namespace

std::string TimeUnits::text() const {
  if (!dated) return unit;
  const long minutes = std::lround(std::abs(zone_s) / 60);
  const std::string offset =
      fmt::format(" {}{:02}:{:02}", zone_s < 0 ? '-' : '+', minutes / 60, minutes % 60);
  return unit + " since " + date_text(*this, 0) + (zone_s != 0 ? offset : "");
}

std::string TimeUnits::describe(double time) const {
  constexpr double ten_millennia_s = 3652425 * day_s;
  return dated && std::abs(time * unit_s) < ten_millennia_s ? date_text(*this, time * unit_s)
                                                            : fmt::format("{:.10g} {}", time, unit);
}

bool TimeUnits::same_as(const TimeUnits& other) const {
  return unit_s == other.unit_s && dated == other.dated &&
         (!dated || (calendar == other.calendar && seconds_between(origin, other.origin, calendar) == 0));
}

TimeUnits parse_time_units(const std::string& text, Calendar calendar, const Zone& zone) {
  const auto since = find_since(text);
  TimeUnits units{.dated = since.has_value(), .zone = zone, .calendar = calendar};
  set_unit(units, std::string(app::trim(since ? text.substr(0, since->first) : text)));
  if (since) set_origin(units, text.substr(since->second));
  return units;
}

bool has_origin(const std::string& time_units) { return find_since(time_units).has_value(); }

void Timeline::convert(std::vector<double>& times, const TimeUnits& theirs) {
  if (theirs.dated && units_.dated && theirs.calendar != units_.calendar)
    return convert_calendar(times, theirs);
  if (theirs.dated && !units_.dated) {
    if (!first_dated_) first_dated_ = theirs;
    if (theirs.calendar != first_dated_->calendar ||
        seconds_between(theirs.origin, first_dated_->origin, theirs.calendar) != 0)
      throw InputError(
          fmt::format("its times are {} ({}), and another file's {} ({}); give time.units an origin, as in "
                      "\"{} since {}\"",
                      theirs.text(), calendar_name(theirs.calendar), first_dated_->text(),
                      calendar_name(first_dated_->calendar), units_.unit, first_dated_->describe(0)));
  }
  const double shift_s =
      theirs.dated && units_.dated ? seconds_between(units_.origin, theirs.origin, units_.calendar) : 0;
  if (shift_s == 0 && theirs.unit_s == units_.unit_s) return;
  for (double& time : times) time = (time * theirs.unit_s + shift_s) / units_.unit_s;
}

/// Dates are matched within the run. Times before and after it keep their distance from its nearer end, so
/// that a day which only one calendar has does not matter there.
void Timeline::convert_calendar(std::vector<double>& times, const TimeUnits& theirs) const {
  const Calendar own = units_.calendar;
  const Date first = day_numbered(day_after(units_, start_ * units_.unit_s), own);
  const Date last =
      day_numbered(day_after(units_, std::max(end_ * units_.unit_s - 1e-3, start_ * units_.unit_s)), own);
  const int their_first = day_number(first, theirs.calendar) - (has_day(theirs.calendar, first) ? 0 : 1);
  const int their_last = day_number(last, theirs.calendar);
  const int between_origins = day_number(theirs.origin, theirs.calendar) - day_number(units_.origin, own);
  for (double& time : times) {
    const int their_day = std::clamp(day_after(theirs, time * theirs.unit_s), their_first, their_last);
    const Date date = day_numbered(their_day, theirs.calendar);
    if (!has_day(own, date))
      throw InputError(fmt::format("the case's calendar has no {}; set time.calendar = \"{}\"",
                                   day_text(date), calendar_name(theirs.calendar)));
    const double shift_s = day_s * (between_origins + day_number(date, own) - their_day) +
                           (theirs.origin.time_s - units_.origin.time_s);
    time = (time * theirs.unit_s + shift_s) / units_.unit_s;
  }
}

}  // namespace multigrain::multisplit
