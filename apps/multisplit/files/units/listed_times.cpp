#include "multisplit/files/units/listed_times.hpp"

#include <algorithm>

namespace multigrain::multisplit {
namespace {

std::vector<double> each_time_of(const std::vector<app::Entry>& entries, const TimeUnits& units) {
  std::vector<double> times;
  times.reserve(entries.size());
  for (const app::Entry& entry : entries)
    times.push_back(time_of(entry, units, times.empty() ? -HUGE_VAL : times.back()));
  return times;
}

}  // namespace

double time_of(const app::Entry& entry, const TimeUnits& units, double after) {
  if (!entry.is_date()) return entry.number();
  if (!units.dated) entry.refuse("dates need an origin; set time.units, as in \"seconds since 2024-06-01\"");
  const auto [local, zone] = entry.date();
  if (!has_day(units.calendar, local)) entry.refuse("this is no day of the case's time.calendar");
  const std::vector<double> offsets = (zone.empty() ? units.zone : Zone{}).offsets_s(local);
  if (offsets.empty()) entry.refuse("this time is skipped as the clocks go forward; give it a time zone");
  double time = 0;
  for (const double offset : offsets) {
    time = (seconds_between(units.origin, local, units.calendar) - offset) / units.unit_s;
    if (time > after) break;
  }
  return time;
}

std::vector<double> times_of(const app::Entry& list, const TimeUnits& units) {
  return each_time_of(list.list(), units);
}

std::vector<double> times_of(const std::vector<app::Entry>& times, const app::Entry& table,
                             Timeline& timeline) {
  const TimeUnits& own = timeline.units();
  std::vector<double> values = each_time_of(times, own);
  if (const auto key = table.find("time_units")) {
    if (std::ranges::any_of(times, &app::Entry::is_date)) key->refuse("the times are dates; remove this");
    const std::string& text = key->text();
    key->blame([&] { timeline.convert(values, parse_time_units(text, own.calendar, own.zone)); });
  }
  return values;
}

}  // namespace multigrain::multisplit
