#include "common/input/written_date.hpp"

#include <absl/time/time.h>

#include <algorithm>

#include "common/text/words.hpp"

namespace multigrain::app {
namespace {

constexpr std::string_view date_digits = "0123456789";
constexpr std::string_view date_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Takes up to `most` of `letters` off the front of `text`.
std::string take_run(std::string_view& text, std::string_view letters, std::size_t most = 64) {
  const std::string_view run = text.substr(0, std::min(text.find_first_not_of(letters), most));
  text.remove_prefix(run.size());
  return std::string(run);
}

/// By the first of `formats` that fits.
std::optional<absl::Time> parse_as(std::initializer_list<const char*> formats, const std::string& text) {
  absl::Time time;
  for (const char* format : formats)
    if (absl::ParseTime(format, text, &time, nullptr)) return time;
  return std::nullopt;
}

/// Takes the three parts of a day off the front of `text`, and joins them by spaces.
std::string take_day(std::string_view& text) {
  if (std::string_view rest = text; parse_as({"%a"}, take_run(rest, date_letters))) text = rest;
  if (text.size() >= 8 && text.find_first_not_of(date_digits) >= 8) return take_run(text, date_digits, 8);
  std::string day;
  for (int part = 0; part < 3; ++part) {
    take_run(text, "-/., ", 2);
    const std::string number = take_run(text, date_digits);
    // No part has five digits, nor may one that is missing be cut from its neighbour.
    const std::string word = number.empty() ? take_run(text, date_letters) : number;
    if (word.empty() || number.size() > 4) return "";
    day += (part > 0 ? " " : "") + word;
  }
  return day;
}

std::optional<Date> read_day(const std::string& day, std::optional<DateOrder> order) {
  const auto parse = [&](std::initializer_list<const char*> formats) { return parse_as(formats, day); };
  auto time = parse({"%E4Y %m %d", "%d %b %E4Y", "%b %d %E4Y", "%E4Y %b %d"});
  if (!time)
    time = order == DateOrder::ymd ? parse({"%y %m %d", "%y %b %d"}) : parse({"%d %b %y", "%b %d %y"});
  if (!time && order == DateOrder::dmy) time = parse({"%d %m %E4Y", "%d %m %y"});
  if (!time && order == DateOrder::mdy) time = parse({"%m %d %E4Y", "%m %d %y"});
  if (!time) return std::nullopt;
  const absl::CivilDay civil = absl::ToCivilDay(*time, absl::UTCTimeZone());
  return Date{static_cast<int>(civil.year()), civil.month(), civil.day()};
}

/// Takes a clock off the front of `text`. Midnight if there is none.
std::optional<double> take_clock_s(std::string_view& text) {
  std::string_view rest = text;
  take_run(rest, "Tt_,: ", 2);
  std::string clock = take_run(rest, "0123456789:.");
  if (clock.empty()) return 0;
  text = trim(rest);
  const bool compact = clock.find(':') == std::string::npos && clock.size() > 2;
  if (compact && clock.size() != 4 && std::min(clock.find('.'), clock.size()) != 6) return std::nullopt;
  // Loggers end a day at 24:00.
  if (clock.starts_with("24") && clock.find_first_not_of("0:.", 2) == std::string::npos) return 86400;

  std::string half = lower(text.substr(0, text.find(' ')));
  std::erase(half, '.');
  const bool twelve_hours = half == "am" || half == "pm";
  if (twelve_hours) {
    clock += " " + half;
    take_run(text, "aApPmM.");
  }
  const auto time = twelve_hours ? parse_as({"%I:%M:%E*S %p", "%I:%M %p", "%I %p"}, clock)
                    : compact    ? parse_as({"%H%M", "%H%M%E*S"}, clock)
                                 : parse_as({"%H:%M:%E*S", "%H:%M", "%H"}, clock);
  if (!time) return std::nullopt;
  return absl::ToDoubleSeconds(*time - absl::UnixEpoch());
}

}  // namespace

std::optional<WrittenDate> read_date(std::string_view text, std::optional<DateOrder> order) {
  text = trim(text);
  // Dates with points have the day first wherever they are used.
  if (!order && text.find('.') <= 2) order = DateOrder::dmy;
  auto date = read_day(take_day(text), order);
  const auto clock_s = date ? take_clock_s(text) : std::nullopt;
  if (!clock_s) return std::nullopt;
  date->time_s = *clock_s;
  return WrittenDate{*date, std::string(trim(text))};
}

std::optional<WrittenDate> read_origin(std::string_view text) {
  std::string origin(trim(text));
  if (origin.starts_with('-')) return std::nullopt;
  const std::size_t year = std::min(origin.find_first_not_of(date_digits), origin.size());
  if (origin.find_first_not_of("0123456789-") == std::string::npos && year <= 4)
    for (auto parts = std::count(origin.begin(), origin.end(), '-'); parts < 2; ++parts) origin += "-1";
  if (year > 0 && year < 4 && origin[year] == '-' && origin.find_first_of(date_digits, year) == year + 1)
    origin.insert(0, 4 - year, '0');
  auto date = read_date(origin);
  // UDUNITS takes an offset without its sign.
  if (date && date->zone.find_first_of(date_digits) == 0) date->zone.insert(0, "+");
  return date;
}

std::optional<int> read_offset_s(std::string text) {
  if (text.empty() || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  if (std::min(text.find_first_not_of(date_digits, 1), text.size()) % 2 == 0) text.insert(1, "0");
  const auto midnight = parse_as({"%Ez", "%z"}, text);
  if (!midnight) return std::nullopt;
  return static_cast<int>(-absl::ToUnixSeconds(*midnight));
}

}  // namespace multigrain::app
