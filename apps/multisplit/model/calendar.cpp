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
  /// `zone_s` holds unless the text names a zone, whose offset must then have a sign. Without `zone_s`, the
  /// zone is UTC and the sign may be left out, as in the units of a NetCDF file.
  explicit DateScanner(std::string_view text, std::optional<double> zone_s = std::nullopt)
      : rest_(text), zone_s_(zone_s.value_or(0)), needs_sign_(zone_s.has_value()) {}

  std::optional<Date> date() {
    skip_spaces();
    Date date{.year = whole(4)};
    date.month = take('-') ? whole(2) : -1;
    date.day = take('-') ? whole(2) : -1;
    if (std::min({date.year, date.month, date.day}) < 0 || !gregorian(date).ok()) return std::nullopt;
    skip_spaces();
    run_of("t_", 1);
    date.time_s = clock_s();
    take_zone();
    date.time_s -= zone_s_;
    return sound_ ? std::optional(date) : std::nullopt;
  }

  [[nodiscard]] std::string_view rest() const { return app::trim(rest_); }
  [[nodiscard]] double zone_s() const { return zone_s_; }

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
    const std::size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    const bool compact = digits == 4 || digits == 6;  // 0115 or 011530
    const int hour = whole(2);
    if (hour < 0) return 0;
    double seconds = 3600 * checked(hour, 24);
    if (compact || take(':')) seconds += 60 * checked(whole(2), 59);
    if (digits == 6 || take(':'))
      seconds += checked(app::to_number(run_of("0123456789.", 30)).value_or(-1), 61);
    return seconds;
  }

  /// "-6", "-6:00", "-600" and "utc-0600" are all six hours west.
  void take_zone() {
    skip_spaces();
    const bool named = rest_.starts_with("utc") || rest_.starts_with("gmt");
    if (named) rest_.remove_prefix(3);
    if (take('z') || named) zone_s_ = 0;
    skip_spaces();
    const double sign = take('-') ? -1 : take('+') || !needs_sign_ ? 1 : 0;
    if (sign == 0) return;
    const std::string_view digits = run_of("0123456789", 4);
    if (needs_sign_ && digits.empty()) sound_ = false;
    const int number = static_cast<int>(app::to_number(digits).value_or(0));
    const int minutes = digits.size() > 2 ? number % 100 : take(':') ? whole(2) : 0;
    zone_s_ =
        sign * (3600 * checked(digits.size() > 2 ? number / 100 : number, 24) + 60 * checked(minutes, 59));
  }

  std::string_view rest_;
  double zone_s_;
  bool needs_sign_;
  bool sound_ = true;
};

}  // namespace

Calendar parse_calendar(const std::string& text) {
  using enum Calendar;
  if (app::trim(text).empty()) return standard;
  for (const char* synonym : {"iso8601", "gregorian_proleptic"})
    if (app::lower(app::trim(text)) == synonym) return proleptic_gregorian;
  constexpr std::array calendars{
      standard, standard, proleptic_gregorian, julian, no_leap, no_leap, no_leap, all_leap,
      all_leap, days_360};
  return calendars.at(
      app::parse_choice(text, {"standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "no_leap",
                               "365_day", "all_leap", "366_day", "360_day"}));
}

std::optional<Date> to_date(std::string_view text, double zone_s) {
  const std::string words = app::lower(app::trim(text));
  if (words.find('-') != 4) return std::nullopt;  // 01-02-03 could be any of three days
  DateScanner scanner(words, zone_s);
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
  DateScanner scanner(units.dated ? std::string_view(words).substr(since + link.size()) : "");
  const auto origin = units.dated ? scanner.date() : Date{};
  if (units.unit_s == 0 || !origin) {
    throw InputError(
        "expected seconds, minutes, hours or days, as in \"hours since 2024-06-01 00:00:00\", not '" +
        app::printable(text) + "'");
  }
  units.origin = *origin;
  units.zone_s = scanner.zone_s();
  units.origin_s = seconds_between({}, *origin, Calendar::proleptic_gregorian);
  if (units.dated) units.text += app::trim(text).substr(since);
  return units;
}

}  // namespace multigrain::multisplit
