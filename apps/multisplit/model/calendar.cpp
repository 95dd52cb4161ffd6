#include "multisplit/model/calendar.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>

#include "common/words.hpp"

namespace multigrain::multisplit {
namespace {

constexpr double day_s = 86400;

std::chrono::year_month_day gregorian(const Date& date) {
  return std::chrono::year(date.year) / date.month / date.day;
}

/// Consecutive within a calendar. Gregorian and Julian numbers of one day agree, and are 0 in 1970.
int day_number(const Date& date, Calendar calendar) {
  if (calendar == Calendar::standard) {
    const bool early = std::tie(date.year, date.month, date.day) < std::tuple(1582, 10, 15);
    calendar = early ? Calendar::julian : Calendar::proleptic_gregorian;
  }
  if (calendar == Calendar::proleptic_gregorian)
    return static_cast<int>(std::chrono::sys_days(gregorian(date)).time_since_epoch().count());
  if (calendar == Calendar::days_360) return 360 * date.year + 30 * date.month + date.day;
  constexpr std::array before_month{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const int without_leap_days = 365 * date.year + before_month.at(date.month - 1) + date.day;
  const int februaries = date.year + (date.month > 2 ? 1 : 0);  // that have ended since year 0 began
  if (calendar == Calendar::no_leap) return without_leap_days;
  if (calendar == Calendar::all_leap) return without_leap_days + februaries;
  return without_leap_days + (februaries + 3) / 4 - 719'531;
}

/// Takes the parts of a date, in lower case, off the front of a text.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  std::optional<Date> date() {
    skip_spaces();
    Date date{.year = whole(4)};
    date.month = take('-') ? whole(2) : -1;
    date.day = take('-') ? whole(2) : -1;
    if (std::min({date.year, date.month, date.day}) < 0 || !gregorian(date).ok()) return std::nullopt;
    skip_spaces();
    run_of("t_", 1);
    date.time_s = clock_s();
    date.time_s -= zone_s();
    return sound_ ? std::optional(date) : std::nullopt;
  }

  [[nodiscard]] std::string_view rest() const { return app::trim(rest_); }

 private:
  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }
  std::string_view run_of(std::string_view letters, std::size_t most) {
    const std::string_view run = rest_.substr(0, std::min(rest_.find_first_not_of(letters), most));
    rest_.remove_prefix(run.size());
    return run;
  }
  /// -1 if no digit stands there.
  int whole(std::size_t digits) {
    return static_cast<int>(app::to_number(run_of("0123456789", digits)).value_or(-1));
  }
  double checked(double value, double most) {
    sound_ = sound_ && value >= 0 && value <= most;
    return value;
  }

  double clock_s() {
    const int hour = whole(2);
    if (hour < 0) return 0;
    double seconds = 3600 * checked(hour, 24);
    if (take(':')) seconds += 60 * checked(whole(2), 59);
    if (take(':')) seconds += checked(app::to_number(run_of("0123456789.", 30)).value_or(-1), 61);
    return seconds;
  }

  /// "-6", "-6:00", "-600" and "utc-0600" are all six hours west.
  double zone_s() {
    skip_spaces();
    if (rest_.starts_with("utc") || rest_.starts_with("gmt")) rest_.remove_prefix(3);
    take('z');
    skip_spaces();
    const double sign = take('-') ? -1 : 1;
    take('+');
    const std::string_view digits = run_of("0123456789", 4);
    const int number = static_cast<int>(app::to_number(digits).value_or(0));
    const int minutes = digits.size() > 2 ? number % 100 : take(':') ? whole(2) : 0;
    return sign * (3600 * checked(digits.size() > 2 ? number / 100 : number, 24) + 60 * checked(minutes, 59));
  }

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace

Calendar parse_calendar(const std::string& text) {
  using enum Calendar;
  if (app::trim(text).empty()) return standard;
  constexpr std::array calendars{
      standard, standard, proleptic_gregorian, julian, no_leap, no_leap, no_leap, all_leap,
      all_leap, days_360};
  return calendars.at(
      app::parse_choice(text, {"standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "no_leap",
                               "365_day", "all_leap", "366_day", "360_day"}));
}

std::optional<Date> to_date(std::string_view text) {
  const std::string words = app::lower(app::trim(text));
  if (words.find('-') != 4) return std::nullopt;  // 01-02-03 could be any of three days
  DateScanner scanner(words);
  const auto date = scanner.date();
  return scanner.rest().empty() ? date : std::nullopt;
}

double seconds_between(const Date& from, const Date& to, Calendar calendar) {
  return day_s * (day_number(to, calendar) - day_number(from, calendar)) + (to.time_s - from.time_s);
}

TimeUnits parse_time_units(const std::string& text) {
  const std::string words = app::lower(app::trim(text));
  constexpr std::string_view link = " since ";
  const std::size_t since = words.find(link);
  const std::string unit(app::trim(words.substr(0, since)));
  const std::array<std::pair<app::Words, double>, 7> known{{{{"seconds", "second", "secs", "sec", "s"}, 1},
                                                            {{"minutes", "minute", "mins", "min"}, 60},
                                                            {{"hours", "hour", "hrs", "hr", "h"}, 3600},
                                                            {{"days", "day", "d"}, day_s},
                                                            {{"milliseconds"}, 1e-3},
                                                            {{"microseconds"}, 1e-6},
                                                            {{"nanoseconds"}, 1e-9}}};
  TimeUnits units{.unit_s = 0, .dated = since != std::string::npos};
  for (const auto& [names, seconds] : known) {
    if (std::find(names.begin(), names.end(), unit) != names.end() && (seconds >= 1 || units.dated))
      units = {seconds, units.dated, 0, names[0]};
  }
  // Words after the date, such as the name of a zone, have no effect.
  const auto origin =
      units.dated ? DateScanner(std::string_view(words).substr(since + link.size())).date() : Date{};
  if (units.unit_s == 0 || !origin) {
    throw InputError(
        "expected seconds, minutes, hours or days, as in \"hours since 2024-06-01 00:00:00\", not '" +
        app::printable(text) + "'");
  }
  units.origin = *origin;
  units.origin_s = seconds_between({}, *origin, Calendar::proleptic_gregorian);
  if (units.dated) units.text += app::trim(text).substr(since);
  return units;
}

}  // namespace multigrain::multisplit
