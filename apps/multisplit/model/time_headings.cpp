#include "multisplit/model/time_headings.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cctype>

namespace multigrain::multisplit {
namespace {

std::optional<TimeUnits> units_called(const std::string& word) {
  constexpr double day = 86400;
  static const std::pair<app::Words, double> others[] = {{{"ms", "msec", "millis", "milliseconds"}, 1e-3},
                                                         {{"week", "weeks"}, 7 * day},
                                                         {{"month", "months"}, 30 * day},
                                                         {{"year", "years", "yr"}, 365 * day}};
  for (const auto& [names, seconds] : others)
    if (std::count(names.begin(), names.end(), word) > 0) return TimeUnits{.unit_s = seconds};
  return to_time_units(word);
}

/// Also of a word such as "timehours".
std::optional<TimeUnits> units_in_word(const std::string& word) {
  return units_called(word.substr(word.starts_with("time") && word != "times" ? 4 : 0));
}

/// Alone, h and d are more often a level and a depth.
bool means_time(const std::string& word) {
  static const app::Words words{"t",       "time",  "times", "timestamp", "date",    "datetime",
                                "elapsed", "clock", "datum", "zeit",      "uhrzeit", "temps",
                                "heure",   "fecha", "hora",  "tiempo"};
  return std::count(words.begin(), words.end(), word) > 0 || (word.size() > 2 && units_in_word(word));
}

}  // namespace

app::Words heading_words(std::string_view heading) {
  std::string text = app::lower(heading);
  std::replace_if(
      text.begin(), text.end(),
      [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, ' ');
  app::Words words = app::split(text, ' ');
  std::erase(words, "");
  return words;
}

bool heads_times(const std::string& heading) { return app::lower(heading).starts_with("time"); }

std::optional<std::size_t> column_headed_time(const app::Words& headings) {
  const auto found = std::find_if(headings.begin(), headings.end(), heads_times);
  if (found == headings.end()) return std::nullopt;
  return found - headings.begin();
}

bool suggests_times(const std::string& heading) {
  const app::Words words = heading_words(heading);
  return heads_times(heading) || std::count(words.begin(), words.end(), "time") > 0 ||
         (!words.empty() && means_time(words[0]));
}

bool names_times(const std::string& heading) {
  const app::Words words = heading_words(heading);
  // T is more often a temperature.
  if (words.empty() || !means_time(words[0]) || (words[0] == "t" && !heading.starts_with('t'))) return false;
  return std::all_of(words.begin(), std::find(words.begin(), words.end(), "since"),
                     [](const std::string& word) {
                       return means_time(word) || units_called(word) || word == "in" || word == "utc";
                     });
}

std::optional<TimeUnits> to_time_units(std::string_view cell) {
  if (cell.size() > 2 && (cell.starts_with('(') || cell.starts_with('[')))
    cell = cell.substr(1, cell.size() - 2);
  try {
    return parse_time_units(std::string(cell));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<TimeUnits> units_in_heading(std::string_view heading) {
  const std::size_t bracket = heading.find_last_of("([");
  if (auto units = to_time_units(heading.substr(bracket == std::string_view::npos ? 0 : bracket)))
    return units;
  const app::Words words = heading_words(heading);
  // Not "year day" or "time of day".
  const auto misleads = [](const std::string& word) { return word == "of" || units_in_word(word); };
  if (!suggests_times(std::string(heading)) || std::any_of(words.begin(), words.end() - 1, misleads))
    return std::nullopt;
  return units_in_word(words.back());
}

}  // namespace multigrain::multisplit
