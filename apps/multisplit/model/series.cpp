#include "multisplit/model/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/csv.hpp"

namespace multigrain::multisplit {
namespace {

constexpr const char* falling_time = "this time is before the one above it; sort the rows by time";

/// The first, unless the heading of another opens with "time".
std::size_t time_column(const app::CsvTable& table) {
  const auto found = std::find_if(table.header.begin(), table.header.end(), [](const std::string& heading) {
    return app::lower(heading).starts_with("time");
  });
  return found == table.header.end() ? 0 : found - table.header.begin();
}

void read_rows(const app::Entry& entry, Series& series) {
  const app::Entry file = entry.at("file");
  const app::CsvTable table = file.blame([&] { return app::read_csv(file.file_path()); });
  const std::size_t times = time_column(table);
  std::size_t column = times == 0 ? 1 : 0;
  if (const auto chosen = entry.find("column"); chosen && chosen->is_text() && table.header.empty())
    chosen->refuse(table.file + " has no header row; give the column's number");
  else if (chosen)
    column = chosen->is_text() ? chosen->choice(table.header) : chosen->count(1) - 1;
  else if (table.rows[0].cells.size() > 2)
    entry.refuse(table.file + " has several columns of values; choose one with 'column'");
  if (column == times) entry.at("column").refuse("that column holds the times; choose another");
  for (const app::CsvRow& row : table.rows) {
    const double time = table.number(row, times);
    if (!series.times.empty() && time < series.times.back()) table.refuse(row, falling_time);
    series.times.push_back(time);
    series.values.push_back(table.number(row, column));
  }
}

}  // namespace

double Series::at(double time) const {
  if (period > 0) time -= period * std::floor((time - times.front()) / period);
  const auto next =
      static_cast<std::size_t>(std::upper_bound(times.begin(), times.end(), time) - times.begin());
  if (next == 0) return interpolation == Interpolation::step && period == 0 ? 0 : values.front();
  const bool beyond = next == times.size();
  if (interpolation == Interpolation::step || (beyond && period == 0)) return values[next - 1];
  const double span = (beyond ? times.front() + period : times[next]) - times[next - 1];
  const double change = values[beyond ? 0 : next] - values[next - 1];
  return values[next - 1] + (span > 0 ? change * (time - times[next - 1]) / span : 0);
}

std::vector<double> Series::corners(double begin, double end, std::size_t most) const {
  const double first = period > 0 ? std::floor((begin - times.front()) / period) : 0;
  const double repeats = period > 0 ? std::ceil((end - begin) / period) + 1 : 1;
  if (repeats * static_cast<double>(times.size()) > static_cast<double>(most))
    throw InputError(fmt::format("a series switches more than {} times; shorten the run", most));
  std::vector<double> found;
  for (int repeat = 0; repeat < static_cast<int>(repeats); ++repeat) {
    for (const double listed : times) {
      const double time = listed + (first + repeat) * period;
      if (time >= begin && time <= end) found.push_back(time);
    }
  }
  return found;
}

Series read_series(const app::Entry& entry) {
  entry.allow_only({"points", "file", "column", "interpolation", "period"});
  Series series;
  if (const auto points = entry.find("points")) {
    if (entry.find("file")) entry.refuse("give 'points' or 'file', not both");
    for (const app::Entry& point : points->list()) {
      const auto pair = point.numbers(2);
      if (!series.times.empty() && pair[0] < series.times.back()) point.refuse(falling_time);
      series.times.push_back(pair[0]);
      series.values.push_back(pair[1]);
    }
    if (series.times.empty()) points->refuse("expected at least one [time, value]");
  } else {
    read_rows(entry, series);
  }
  if (const auto kind = entry.find("interpolation"))
    series.interpolation = static_cast<Series::Interpolation>(kind->choice({"linear", "step"}));
  if (const auto period = entry.find("period")) {
    series.period = period->positive();
    if (series.period < series.times.back() - series.times.front())
      period->refuse("the listed times span more than this period");
  }
  return series;
}

}  // namespace multigrain::multisplit
