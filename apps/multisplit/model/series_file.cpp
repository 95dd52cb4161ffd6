#include "multisplit/model/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/spelling.hpp"

namespace multigrain::multisplit {
namespace {

bool heads_times(const std::string& heading) { return app::lower(heading).starts_with("time"); }

std::optional<TimeUnits> to_time_units(std::string_view cell) {
  if (cell.size() > 2 && (cell.starts_with('(') || cell.starts_with('[')))
    cell = cell.substr(1, cell.size() - 2);
  try {
    return parse_time_units(std::string(cell));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The first, unless the heading of another opens with "time".
std::size_t time_column(const app::Words& headings) {
  const auto found = std::find_if(headings.begin(), headings.end(), heads_times);
  return found == headings.end() ? 0 : found - headings.begin();
}

/// Leaves the headings in `header`, and in `titles` nothing but a row of units that stood below them.
app::CsvTable read_headed(const std::string& path) {
  app::CsvTable table = app::read_csv(path);
  if (table.rows.size() > 1 && heads_times(table.rows[0].cells[0])) table.take_header_from_rows();
  const app::Words last = table.header;
  const app::Words upper = table.titles.empty() ? app::Words{} : table.titles.back();
  const std::size_t times = time_column(upper);
  table.titles.clear();
  if (upper.size() >= std::max<std::size_t>(last.size(), 2) && times < last.size() &&
      to_time_units(last[times]) && std::none_of(last.begin(), last.end(), heads_times)) {
    table.header = upper;
    table.titles = {last};
  }
  return table;
}

const app::Words& row_above_data(const app::CsvTable& table) {
  return table.titles.empty() ? table.header : table.titles[0];
}

/// A warning if the row of units, or a heading such as "time (h)", gives another unit than the case.
std::string check_time_unit(const app::CsvTable& table, std::size_t times, const TimeUnits& units) {
  const app::Words& above = row_above_data(table);
  const app::Words& first = table.rows[0].cells;
  if (times >= above.size() || times >= first.size() || !table.to_number(first[times])) return "";
  const std::string_view cell = above[times];
  const std::size_t bracket = cell.find_last_of("([");
  const auto theirs = to_time_units(cell.substr(bracket == std::string_view::npos ? 0 : bracket));
  if (!theirs || theirs->unit_s == units.unit_s) return "";
  return fmt::format("{}: its times are marked '{}', but are read as {}; convert them, or set time.units",
                     table.file, app::printable(cell), units.text);
}

std::size_t headed_column(const app::Entry& chosen, const app::CsvTable& table, app::Words& warnings) {
  if (table.header.empty()) chosen.refuse(table.file + " has no header row; give the column's number");
  const std::string& name = chosen.text();
  // What passes for units may be headings below a title, as in "hours,flow".
  const app::Words& headings =
      app::find_name(name, row_above_data(table)) ? row_above_data(table) : table.header;
  const auto found = app::find_name(name, headings);
  const std::size_t column = found ? *found : chosen.choice(headings);
  if (!found || std::count(headings.begin(), headings.end(), headings[column]) > 1)
    warnings.push_back(
        fmt::format("{}: several columns are headed '{}', and column {} is read; choose one by its number",
                    table.file, app::printable(name), column + 1));
  return column;
}

double time_in(const app::CsvTable& table, const app::CsvRow& row, std::size_t column,
               const TimeUnits& units) {
  const std::string cell = column < row.cells.size() ? row.cells[column] : "";
  if (const auto number = table.to_number(cell)) return *number;
  if (const auto date = to_date(cell, units.zone_s)) {
    if (!units.dated)
      table.refuse(row, "dates need an origin; set time.units, as in \"seconds since 2024-06-01\"");
    return seconds_between(units.origin, *date, Calendar::standard) / units.unit_s;
  }
  if (cell.find_first_of("/-.:", 1) < cell.find_last_of("/-.:") || cell.find(':') != std::string::npos)
    table.refuse(row,
                 fmt::format("column {}: expected a number, or a date with the year first as in 2024-06-01 "
                             "13:30, not '{}'",
                             column + 1, app::printable(cell)));
  return table.number(row, column);
}

/// "3600,2,5" under two headings.
void check_no_split_numbers(const app::CsvTable& table, std::size_t columns) {
  if (table.separator != ',') return;
  const auto split = std::find_if(table.rows.begin(), table.rows.end(), [&](const app::CsvRow& row) {
    return row.cells.size() > columns && table.to_number(row.cells[columns]);
  });
  if (split == table.rows.end()) return;
  for (const app::CsvRow& row : table.rows)
    for (const std::string& cell : row.cells)
      if (cell.find('.') != std::string::npos && table.to_number(cell)) return;
  table.refuse(
      *split, fmt::format("expected {} cells, not {}; if numbers hold commas, part the columns by semicolons",
                          columns, split->cells.size()));
}

/// Empty, or what loggers and spreadsheets write for a value that they lack.
bool marks_a_gap(const std::string& cell) {
  static const app::Words marks{"",       "na",      "nan", "nd",    "nv",    "nil", "none", "null",
                                "nodata", "missing", "inf", "error", "value", "ref", "div",  "num"};
  std::string letters = app::lower(cell);
  std::erase_if(letters, [](char letter) { return (letter & 0x80) == 0 && (letter < 'a' || letter > 'z'); });
  return letters == "–" || letters == "—" || std::find(marks.begin(), marks.end(), letters) != marks.end();
}

bool holds_notes(const app::CsvTable& table, std::size_t column) {
  bool words = false;
  for (const app::CsvRow& row : table.rows) {
    if (column >= row.cells.size()) continue;
    if (row.cells[column].find_first_of("0123456789") < 3) return false;
    words = words || !marks_a_gap(row.cells[column]);
  }
  return words;
}

/// The one that holds neither times nor notes.
std::size_t only_column_of_values(const app::Entry& entry, const app::CsvTable& table, std::size_t times) {
  const std::size_t beside = times == 0 ? 1 : 0;
  if (table.rows[0].cells.size() <= 2) return beside;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.rows[0].cells.size(); ++column)
    if (column != times && !holds_notes(table, column)) columns.push_back(column);
  if (columns.size() > 1)
    entry.refuse(table.file + " has several columns of values; choose one with 'column'");
  return columns.empty() ? beside : columns[0];
}

std::size_t column_of_values(const app::Entry& entry, const app::CsvTable& table, std::size_t times,
                             app::Words& warnings) {
  const auto chosen = entry.find("column");
  // Above columns that are chosen by number, the last row of words may be a title.
  const bool headed =
      table.header.size() > 1 && (!chosen || chosen->is_text() || heads_times(table.header[times]));
  const std::size_t number = chosen && !chosen->is_text() ? chosen->count(1) : 0;
  if (headed || (!chosen && table.rows[0].cells.size() <= 2))
    check_no_split_numbers(table, headed ? std::max(table.header.size(), number) : 2);
  if (!chosen) return only_column_of_values(entry, table, times);
  const std::size_t column = chosen->is_text() ? headed_column(*chosen, table, warnings) : number - 1;
  if (column == times) chosen->refuse("that column holds the times; choose another");
  return column;
}

Series series_in(const app::CsvTable& table, const app::Entry& entry, const TimeUnits& units) {
  const std::size_t times = time_column(table.header);
  Series series;
  const std::size_t column = column_of_values(entry, table, times, series.warnings);
  const std::string doubtful_times = table.check_thousands(times);
  for (const std::string& warning : {doubtful_times.empty() ? table.check_thousands(column) : doubtful_times,
                                     check_time_unit(table, times, units)})
    if (!warning.empty()) series.warnings.push_back(warning);
  for (const app::CsvRow& row : table.rows) {
    const double time = time_in(table, row, times, units);
    if (!series.add(time, table.number(row, column)))
      table.refuse(row, std::string(Series::falling_time) +
                            (doubtful_times.empty() ? "" : ", or save numbers without thousands separators"));
  }
  return series;
}

}  // namespace

Series read_series_file(const app::Entry& entry, const TimeUnits& units, SeriesFiles& files) {
  const app::Entry file = entry.at("file");
  const std::string path = file.file_path();
  if (const auto kept = files.wide.find(path); kept != files.wide.end())
    return series_in(kept->second, entry, units);
  app::CsvTable table = file.blame([&] { return read_headed(path); });
  Series series = series_in(table, entry, units);
  if (table.rows[0].cells.size() > 2) files.wide.emplace(path, std::move(table));
  return series;
}

}  // namespace multigrain::multisplit
