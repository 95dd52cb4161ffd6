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

/// As "timezone" and "time zone" have "zone".
bool follows_time(const std::string& heading, std::string_view word) {
  return heads_times(heading) && app::lower(heading).find(word) <= 5;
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
  std::optional<std::size_t> steps;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    if (!heads_times(headings[column]) || follows_time(headings[column], "zone")) continue;
    if (!follows_time(headings[column], "step")) return column;
    if (!steps) steps = column;
  }
  return steps;
}

bool suggests_times(const std::string& heading) {
  static const app::Words openers{"t",       "date",  "datetime", "elapsed", "clock", "datum", "zeit",
                                  "uhrzeit", "temps", "heure",    "fecha",   "hora",  "tiempo"};
  const app::Words words = heading_words(heading);
  if (words.empty() || follows_time(heading, "zone")) return false;
  // Alone, h and d are more often a level and a depth.
  return heads_times(heading) || std::count(words.begin(), words.end(), "time") > 0 ||
         std::count(openers.begin(), openers.end(), words[0]) > 0 ||
         (words[0].size() > 2 && units_called(words[0]));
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
  for (std::size_t n = 0; n < words.size(); ++n) {
    if (n > 0 && words[n - 1] == "of") continue;  // "time of day"
    const bool joined = words[n].starts_with("time") && words[n] != "times";
    if (auto units = units_called(words[n].substr(joined ? 4 : 0))) return units;
  }
  return std::nullopt;
}

}  // namespace multigrain::multisplit
