#include "multisplit/files/forcing/series_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/input/csv_keys.hpp"
#include "common/input/csv_numbers.hpp"
#include "multisplit/files/forcing/gaps.hpp"
#include "multisplit/files/forcing/series_table.hpp"
#include "multisplit/files/units/listed_times.hpp"

namespace multigrain::multisplit {
namespace {

constexpr const char* falling_time = "this time is before the one above it; sort the rows by time";

bool is_word(const std::string& cell) { return cell.find_first_of("0123456789") == std::string::npos; }

/// All that seems to mark gaps in a column, so that the key in a message leaves none to be read as a value.
GapCodes apparent_gap_codes(const app::CsvTable& table, std::size_t column) {
  constexpr std::size_t most_words = 10;
  GapCodes codes;
  std::vector<double> numbers;
  for (const app::CsvRow& row : table.rows) {
    const std::string& cell = row.cell(column);
    if (const auto number = app::cell_number(cell, app::decimal_mark(cell))) numbers.push_back(*number);
    if (is_word(cell) && !app::is_gap(cell) && codes.words.size() < most_words &&
        std::count(codes.words.begin(), codes.words.end(), cell) == 0)
      codes.words.push_back(cell);
  }
  codes.numbers = find_gap_codes(numbers);
  return codes;
}

/// Those with a time and a value, if the case lists the words that mark gaps.
std::vector<const app::CsvRow*> rows_without_gaps(const app::CsvTable& table, const SeriesColumns& columns,
                                                  const std::optional<GapCodes>& codes) {
  const auto refuse = [&](const app::CsvRow& row, std::size_t column) {
    const std::string& cell = row.cell(column);
    table.refuse(row, column,
                 fmt::format("expected a number, not {}; set {} to bridge such gaps",
                             cell.empty() ? "an empty cell" : "'" + app::printable(cell) + "'",
                             key_for(apparent_gap_codes(table, columns.values))));
  };
  std::vector<const app::CsvRow*> rows;
  for (const app::CsvRow& row : table.rows) {
    bool whole = true;
    for (const std::size_t column : {columns.time, columns.clock.value_or(columns.time), columns.values}) {
      const std::string& cell = row.cell(column);
      if (app::is_gap(cell) && !codes) refuse(row, column);
      if (codes &&
          (app::is_gap(cell) || std::count(codes->words.begin(), codes->words.end(), app::lower(cell)) > 0))
        whole = false;
    }
    if (whole && is_word(row.cell(columns.values))) refuse(row, columns.values);
    if (whole) rows.push_back(&row);
  }
  return rows;
}

/// In the notes, or beside the first value.
app::Words mentioned_rates(const SeriesHeader& header, const app::CsvRow& first) {
  // Each column of a wide file asks, and parsing a number as a unit is slow.
  app::Words cells = first.cells;
  std::erase_if(cells, [](const std::string& cell) { return app::is_numeral(cell); });
  std::string text = fmt::to_string(fmt::join(cells, ","));
  for (const app::CsvRow& note : header.notes) text += fmt::format(",{}", fmt::join(note.cells, ","));
  return rates_in(text);
}

StatedSeries series_in(const app::CsvTable& table, const app::Entry& entry, Timeline& timeline) {
  const SeriesHeader header = find_series_header(table, named_headings(entry));
  const SeriesColumns columns = find_series_columns(table, header, entry);
  const auto codes = read_gap_codes(entry);
  const auto rows = rows_without_gaps(table, columns, codes);
  if (rows.empty()) entry.refuse(table.file + " has nothing but gaps in that column");
  const std::vector<double> times = read_series_times(table, rows, header, columns, entry, timeline);
  const std::vector<double> values = read_series_numbers(table, rows, columns.values, entry);

  StatedSeries series;
  series.units = header.unit_of(columns.values);
  if (series.units.empty()) series.mentioned_units = mentioned_rates(header, *rows[0]);
  const std::string cure =
      entry.find("time_column") ? "" : ", or set 'time_column' if the times are in another column";
  for (std::size_t n = 0; n < rows.size(); ++n) {
    if (codes && std::count(codes->numbers.begin(), codes->numbers.end(), values[n]) > 0) continue;
    if (!series.add(times[n], values[n])) table.refuse(*rows[n], falling_time + cure);
    // A jump takes two rows. A third tells of a station's number, or of a date whose clock is elsewhere.
    if (n > 1 && times[n] == times[n - 2] && (values[n] != values[n - 1] || table.rows[0].cells.size() > 2))
      table.refuse(*rows[n],
                   "this is the third value at one time; keep two for a jump, or name the times "
                   "with 'time_column', as in [\"date\", \"hour\"]");
  }
  if (series.times.empty()) entry.refuse(table.file + " has nothing but gaps in that column");
  if (rows.size() > 1 && times.front() == times.back() && !entry.find("time_column") &&
      !heads_times(header.headings.cell(columns.time)) && table.rows[0].cells.size() > 2)
    entry.refuse(fmt::format("{}: column {} does not advance; choose the times with 'time_column'",
                             table.file, columns.time + 1));
  if (const auto found = codes ? std::vector<double>{} : find_gap_codes(values); !found.empty())
    table.refuse(*rows[std::find(values.begin(), values.end(), found[0]) - values.begin()], columns.values,
                 undeclared_gap_codes({.numbers = found}));
  return series;
}

StatedSeries read_series_file(const app::Entry& entry, Timeline& timeline, SeriesFiles& files) {
  const app::Entry file = entry.at("file");
  const std::pair key{file.file_path(), app::given_separator(entry)};
  if (const auto kept = files.wide.find(key); kept != files.wide.end())
    return series_in(kept->second, entry, timeline);
  app::CsvTable table = file.blame([&] {
    const auto [text, is_new] = files.texts.try_emplace(key.first);
    if (is_new) text->second = app::text_of(app::read_file(key.first));
    return app::parse_csv(text->second, key.first, {key.second, is_date});
  });
  StatedSeries series = series_in(table, entry, timeline);
  if (table.rows[0].cells.size() > 2) files.wide.emplace(key, std::move(table));
  return series;
}

/// Of times and values that the case lists.
StatedSeries listed_series(const app::Entry& entry, const std::vector<app::Entry>& times,
                           const std::vector<app::Entry>& values, Timeline& timeline) {
  for (const char* key : {"time_zone", "date_order", "separator", "decimal"})
    if (const auto unused = entry.find(key)) unused->refuse("this key goes with a 'file'");
  const std::vector<double> converted = times_of(times, entry, timeline);
  const auto codes = read_gap_codes(entry);
  StatedSeries series;
  for (std::size_t n = 0; n < times.size(); ++n) {
    if (values[n].is_null() && !codes) values[n].refuse("expected a number; set missing = [] to bridge gaps");
    if (values[n].is_null() || (codes && std::ranges::count(codes->numbers, values[n].number()) > 0))
      continue;
    if (!series.add(converted[n], values[n].number())) times[n].refuse(falling_time);
  }
  return series;
}

StatedSeries read_points(const app::Entry& entry, Timeline& timeline) {
  if (const auto unused = entry.find("missing"))
    unused->refuse("this key goes with a 'file' or with 'values'");
  const app::Entry points = entry.at("points");
  std::vector<app::Entry> times, values;
  for (const app::Entry& point : points.list()) {
    const std::vector<app::Entry> pair = point.list();
    if (pair.size() != 2) point.refuse(fmt::format("expected 2 numbers, not {}", pair.size()));
    times.push_back(pair[0]);
    values.push_back(pair[1]);
  }
  if (times.empty()) points.refuse("expected at least one [time, value]");
  return listed_series(entry, times, values, timeline);
}

/// They are held to what a table's columns are.
StatedSeries read_columns(const app::Entry& entry, Timeline& timeline) {
  const std::vector<app::Entry> times = entry.at("time").list(), values = entry.at("values").list();
  if (times.size() != values.size())
    entry.at("time").refuse(
        fmt::format("expected {} times, one for each value, not {}", values.size(), times.size()));
  StatedSeries series = listed_series(entry, times, values, timeline);
  if (series.times.empty()) entry.at("values").refuse("expected at least one value that is no gap");
  if (const auto found = entry.find("missing") ? std::vector<double>{} : find_gap_codes(series.values);
      !found.empty())
    entry.at("values").refuse(undeclared_gap_codes({.numbers = found}));
  return series;
}

}  // namespace

StatedSeries read_series(const app::Entry& entry, Timeline& timeline, SeriesFiles& files) {
  entry.allow_only(series_keys);
  const bool listed = entry.find("points").has_value();
  if (listed && entry.find("file")) entry.refuse("give 'points' or 'file', not both");
  const bool columns = entry.find("values") || entry.find("time");
  if (columns && listed) entry.refuse("give 'points', or 'time' and 'values', not both");
  if (columns && entry.find("file"))
    entry.refuse(
        "'time' and 'values' stand in place of a 'file'; choose its columns with 'time_column' and 'column'");
  StatedSeries series = listed    ? read_points(entry, timeline)
                        : columns ? read_columns(entry, timeline)
                                  : read_series_file(entry, timeline, files);
  if (const auto kind = entry.find("interpolation"))
    series.interpolation = static_cast<Series::Interpolation>(kind->choice({"linear", "step"}));
  if (const auto period = entry.find("period")) {
    series.period = period->positive();
    if (series.period * (1 + 1e-12) < series.times.back() - series.times.front())
      period->refuse("the listed times span more than this period");
  }
  return series;
}

}  // namespace multigrain::multisplit
