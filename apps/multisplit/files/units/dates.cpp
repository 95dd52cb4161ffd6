#include "multisplit/files/units/dates.hpp"

#include <absl/strings/ascii.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "common/text/words.hpp"

namespace multigrain::multisplit {
namespace {

/// In the order of `Calendar`, each with CF's name first.
const std::array<app::Words, 6> calendar_names{
    {{"standard", "gregorian", ""},
     {"proleptic_gregorian", "gregorian_proleptic", "iso8601"},
     {"julian", "365.25_day", "365.25_days_per_year", "365.25_days_in_every_year"},
     {"noleap", "no_leap", "365_day", "365_days", "365"},
     {"all_leap", "allleap", "366_day", "366_days", "366"},
     {"360_day", "360_days", "360", "thirty_day_months", "360.0_days_in_every_year"}}};

/// Of the first day of a month, which may be the 13th. Gregorian and Julian numbers are 0 in 1970.
int month_start(int year, int month, Calendar calendar) {
  if (calendar == Calendar::proleptic_gregorian)
    return static_cast<int>(absl::CivilDay(year, month, 1) - absl::CivilDay(1970, 1, 1));
  if (calendar == Calendar::days_360) return 360 * year + 30 * month;
  constexpr std::array before_month{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  const int without_leap_days = 365 * year + before_month.at(month - 1);
  const int februaries = year + (month > 2 ? 1 : 0);  // that have ended since year 0 began
  if (calendar == Calendar::no_leap) return without_leap_days;
  if (calendar == Calendar::all_leap) return without_leap_days + februaries;
  return without_leap_days + (februaries + 3) / 4 - 719'530;
}

}  // namespace

std::optional<Zone> Zone::named(std::string_view name) {
  // The database of zones cannot be searched by abbreviation.
  static const std::map<std::string, const char*> abbreviations{
      {"z", "+0"},     {"utc", "+0"},   {"gmt", "+0"},   {"ut", "+0"},    {"wet", "+0"}, {"west", "+1"},
      {"cet", "+1"},   {"cest", "+2"},  {"eet", "+2"},   {"eest", "+3"},  {"jst", "+9"}, {"awst", "+8"},
      {"aest", "+10"}, {"aedt", "+11"}, {"nzst", "+12"}, {"nzdt", "+13"}, {"est", "-5"}, {"edt", "-4"},
      {"cdt", "-5"},   {"mst", "-7"},   {"mdt", "-6"},   {"pst", "-8"},   {"pdt", "-7"}, {"akst", "-9"},
      {"akdt", "-8"},  {"hst", "-10"}};
  std::string word = app::lower(app::trim(name));
  if (const auto found = abbreviations.find(word); found != abbreviations.end()) word = found->second;
  if (word.starts_with("utc") || word.starts_with("gmt")) word = app::trim(word.substr(3));
  if (word.ends_with(" utc")) word.resize(word.size() - 4);
  Zone zone;
  if (const auto offset = app::read_offset_s(word)) {
    zone.zone_ = absl::FixedTimeZone(*offset);
    return zone;
  }
  // The library would take any other name for the path of a file.
  const bool area_and_place = !name.empty() && absl::ascii_isalpha(name[0]) &&
                              name.find('/') != std::string::npos &&
                              name.find_first_of(".:") == std::string::npos;
  if (area_and_place && absl::LoadTimeZone(std::string(name), &zone.zone_)) return zone;
  return std::nullopt;
}

std::vector<double> Zone::offsets_s(const Date& local) const {
  const absl::CivilSecond clock(local.year, local.month, local.day, 0, 0, static_cast<int>(local.time_s));
  const absl::TimeZone::TimeInfo found = zone_.At(clock);
  if (found.kind == absl::TimeZone::TimeInfo::SKIPPED) return {};
  std::vector<double> offsets{static_cast<double>(zone_.At(found.pre).offset)};
  if (found.pre != found.post) offsets.push_back(zone_.At(found.post).offset);
  return offsets;
}

Calendar parse_calendar(const std::string& text) {
  std::string name = app::lower(app::trim(text));
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  app::Words known;
  for (const app::Words& names : calendar_names) {
    if (std::count(names.begin(), names.end(), name) > 0) return static_cast<Calendar>(known.size());
    known.push_back(names[0]);
  }
  throw InputError("the calendar '" + app::printable(text) + "' is not known; " + app::suggest(name, known));
}

std::string calendar_name(Calendar calendar) { return calendar_names.at(static_cast<int>(calendar))[0]; }

int day_number(const Date& date, Calendar calendar) {
  if (calendar != Calendar::standard)
    return std::min(month_start(date.year, date.month, calendar) + date.day - 1,
                    month_start(date.year, date.month + 1, calendar));
  constexpr Date reform{1582, 10, 15};
  if (std::tie(date.year, date.month, date.day) >= std::tie(reform.year, reform.month, reform.day))
    return day_number(date, Calendar::proleptic_gregorian);
  return std::min(day_number(date, Calendar::julian), day_number(reform, Calendar::proleptic_gregorian));
}

Date day_numbered(int number, Calendar calendar) {
  // The last day with that number, by bisection among a million years of twelve months of 31 days.
  const auto day_at = [](int place) { return Date{place / 372, place / 31 % 12 + 1, place % 31 + 1}; };
  int low = 0, high = 372 * 1'000'000;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (day_number(day_at(middle), calendar) <= number ? low : high) = middle;
  }
  return day_at(low);
}

bool has_day(Calendar calendar, const Date& date) {
  const Date next{date.year, date.month, date.day + 1};
  return day_number(next, calendar) > day_number(date, calendar);
}

double seconds_between(const Date& from, const Date& to, Calendar calendar) {
  return day_s * (day_number(to, calendar) - day_number(from, calendar)) + (to.time_s - from.time_s);
}

}  // namespace multigrain::multisplit
