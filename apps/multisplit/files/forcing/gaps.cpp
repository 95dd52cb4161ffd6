#include "multisplit/files/forcing/gaps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace multigrain::multisplit {
namespace {

/// Nines, the codes of loggers, the ends of the integer types, and the huge fill values of Fortran programs
/// and GIS.
bool is_usual_gap_code(double value) {
  const double size = std::abs(value);
  if (size < 99) return false;
  const auto is_near = [&](double code) { return std::abs(size - code) <= 1e-7 * code; };
  if (size < 999) return value < 0 && (size == 99 || size == 888 || is_near(99.9) || is_near(99.99));
  for (const double code : {-6999, -7777, -7999, -8888})
    if (value == code) return true;
  const double power = std::pow(10, std::round(std::log10(size)));
  if (size < 1e10)
    return (power < 2e7 &&
            (size == power - 1 || is_near(power - 0.1) || is_near(power - 0.01) || is_near(power - 0.001))) ||
           size == 99'999'999 || size == 999'999'999 || size == 32767 || value == -32768 ||
           size == 2147483647 || value == -2147483648.0;
  return is_near(1e20) || (size > 9e29 && (is_near(power) || is_near(9.96921e36) || size > 3.4e38));
}

}  // namespace

std::optional<GapCodes> read_gap_codes(const app::Entry& source) {
  const auto key = source.find("missing");
  if (!key) return std::nullopt;
  GapCodes codes;
  for (const app::Entry& code : key->is_list() ? key->list() : std::vector{*key}) {
    if (const auto number = code.is_text() ? app::to_number(code.text()) : code.number())
      codes.numbers.push_back(*number);
    else
      codes.words.push_back(app::lower(app::trim(code.text())));
  }
  return codes;
}

std::vector<double> find_gap_codes(std::span<const double> values) {
  if (std::none_of(values.begin(), values.end(), is_usual_gap_code)) return {};
  double least = 0, largest = 0;
  for (const double value : values) {
    if (is_usual_gap_code(value)) continue;
    least = std::fmin(least, value);
    largest = std::fmax(largest, std::abs(value));
  }
  std::vector<double> codes;
  for (const double value : values) {
    const bool apart = (value < 0 && least == 0) || (largest > 0 && std::abs(value) > 10 * largest);
    if (apart && is_usual_gap_code(value) && std::find(codes.begin(), codes.end(), value) == codes.end())
      codes.push_back(value);
  }
  return codes;
}

std::string key_for(const GapCodes& codes) {
  app::Words items;
  for (const double number : codes.numbers) items.push_back(fmt::format("{}", number));
  for (const std::string& word : codes.words) items.push_back('"' + app::printable(word) + '"');
  return fmt::format("missing = [{}]", fmt::join(items, ", "));
}

std::string undeclared_gap_codes(const GapCodes& codes) {
  return fmt::format("{} is a usual code for a gap; set {} to bridge it, or missing = [] if it is a value",
                     codes.numbers.at(0), key_for(codes));
}

bool holds_beyond(const app::Entry& source) {
  const auto key = source.find("beyond");
  return key && key->choice({"refuse", "hold"}) == 1;
}

void check_covers(double first, double last, const app::Entry& source, const Timeline& timeline, double end) {
  // Times in single precision are a little off.
  const double start = timeline.start(), slack = 1e-6 * (timeline.end() - start);
  const bool late = first > start + slack;
  if ((!late && last >= end - slack) || holds_beyond(source)) return;
  const TimeUnits& units = timeline.units();
  const bool misses = first > end || last < start;
  source.refuse(fmt::format(
      "{}its {} do not cover the run from {} to {}{}; {}, or set beyond = \"hold\" to hold its end values",
      source.find("file") ? source.at("file").file_path() + ": " : "", units.dated ? "dates" : "times",
      units.describe(late ? start : std::max(last, start)), units.describe(late ? std::min(first, end) : end),
      misses ? ", for they " + (late ? "begin at " + units.describe(first) : "end at " + units.describe(last))
             : "",
      misses ? "give their unit and origin with 'time_units'" : "shorten the run"));
}

void check_covers(const Series& series, const app::Entry& source, const Timeline& timeline, double end) {
  const bool steps = series.interpolation == Series::Interpolation::step;
  double first = series.times.front(), last = series.times.back();
  if (source.find("points") || series.period > 0 || (first == last && (!steps || first <= timeline.end())))
    return;
  if (first <= timeline.end() && last >= timeline.start()) {
    if (steps || series.values.front() == 0) first = -HUGE_VAL;
    if (steps || series.values.back() == 0) last = HUGE_VAL;
  }
  check_covers(first, last, source, timeline, end);
}

}  // namespace multigrain::multisplit
