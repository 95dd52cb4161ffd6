#include "multisplit/model/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/spelling.hpp"
#include "multisplit/model/time_column.hpp"
#include "multisplit/model/time_headings.hpp"

namespace multigrain::multisplit {
namespace {

/// NumPy writes its header as a remark. Unlike one in prose, that has single words or opens with the times.
void find_header_among_remarks(app::CsvTable& table) {
  const app::CsvRow& first = table.rows[0];
  const auto is_word = [](std::string_view cell) {
    return app::trim(cell.substr(0, cell.find_first_of("(["))).find(' ') == std::string_view::npos;
  };
  for (const app::CsvRow& remark : table.remarks) {
    const app::Words& cells = remark.cells;
    if (remark.line > first.line || cells.size() != first.cells.size() || table.to_number(cells.back()))
      continue;
    if (!heads_times(cells[0]) && !std::all_of(cells.begin(), cells.end(), is_word)) continue;
    table.titles = {table.header};
    table.header = cells;
    table.header_is_remark = true;
  }
}

/// R writes no heading above the names of its rows, which are their numbers in quotes.
bool lacks_heading_of_row_names(const app::CsvTable& table) {
  int number = 0;
  for (const app::CsvRow& row : table.rows) {
    if (!row.labelled || row.cells.size() != table.header.size() + 1 ||
        row.cells[0] != std::to_string(++number))
      return false;
  }
  return table.header.size() > 1 && table.to_number(table.rows[0].cells.back());
}

/// Leaves the headings in `header`, and in `titles` nothing but a row of units that stood below them.
app::CsvTable read_headed(const std::string& path) {
  app::CsvTable table = app::read_csv(path);
  if (table.rows.size() > 1 && heads_times(table.rows[0].cells[0])) table.take_header_from_rows();
  if (table.header.size() < 2) find_header_among_remarks(table);
  if (lacks_heading_of_row_names(table)) table.header.insert(table.header.begin(), "");
  const app::Words last = table.header;
  const app::Words upper = table.titles.empty() ? app::Words{} : table.titles.back();
  const std::size_t times = column_headed_time(upper).value_or(0);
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

/// A warning if the row of units, or a heading such as "time_h", gives another unit or origin than the case.
std::string check_time_unit(const app::CsvTable& table, const TimeColumn& times, const TimeUnits& units) {
  const app::Words& above = row_above_data(table);
  const app::Words& first = table.rows[0].cells;
  if (times.clock || times.column >= std::min(above.size(), first.size()) ||
      !table.to_number(first[times.column]))
    return "";
  const std::string& cell = above[times.column];
  const bool title = above.size() == 1 && !heads_times(cell) && !cell.ends_with(')') && !cell.ends_with(']');
  const auto theirs = title ? to_time_units(cell) : units_in_heading(cell);
  if (!theirs) return "";
  const bool shifted =
      theirs->dated && units.dated && theirs->origin_s + theirs->zone_s != units.origin_s + units.zone_s;
  if (theirs->unit_s == units.unit_s && !shifted) return "";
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

/// The one that `chosen` gives by its heading or number.
std::size_t chosen_column(const app::Entry& chosen, const app::CsvTable& table, app::Words& warnings) {
  return chosen.is_text() ? headed_column(chosen, table, warnings) : chosen.count(1) - 1;
}

TimeColumn chosen_times(const app::Entry& chosen, const app::CsvTable& table, app::Words& warnings) {
  if (!chosen.is_list()) return chosen_time_column(table, chosen_column(chosen, table, warnings));
  const std::vector<app::Entry> pair = chosen.list();
  if (pair.size() != 2) chosen.refuse("expected one column, or two for the date and the clock");
  return {.column = chosen_column(pair[0], table, warnings),
          .clock = chosen_column(pair[1], table, warnings)};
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
    const std::string& cell = row.cells[column];
    const bool inches = cell.find('"') != std::string::npos;
    if (cell.find_first_of("0123456789") < 3 && !inches) return false;
    words = words || !marks_a_gap(cell);
  }
  return words;
}

/// The one that holds neither times, labels nor notes.
std::size_t only_column_of_values(const app::Entry& entry, const app::CsvTable& table,
                                  const TimeColumn& times) {
  std::size_t beside = 0;
  while (times.uses(beside)) ++beside;
  if (table.rows[0].cells.size() <= 2) return beside;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.rows[0].cells.size(); ++column)
    if (!times.uses(column) && !holds_notes(table, column)) columns.push_back(column);
  while (columns.size() > 1 && columns[0] < times.column && holds_labels(table, columns[0]))
    columns.erase(columns.begin());
  if (columns.size() > 1)
    entry.refuse(table.file + " has several columns of values; choose one with 'column'");
  return columns.empty() ? beside : columns[0];
}

void check_width(const app::Entry& entry, const app::CsvTable& table, std::size_t last_read) {
  const auto chosen = entry.find("column");
  // Above columns that are chosen by number, the last row of words may be a title.
  const bool named = chosen && chosen->is_text();
  const bool headed = table.header.size() > 1 &&
                      (named || (!table.header_is_remark && (!chosen || column_headed_time(table.header))));
  if (headed || (!chosen && table.rows[0].cells.size() <= 2))
    check_no_split_numbers(table, std::max(headed ? table.header.size() : 2, last_read + 1));
}

Series series_in(const app::CsvTable& table, const app::Entry& entry, const TimeUnits& units) {
  Series series;
  series.warnings = table.warnings;
  std::optional<std::size_t> chosen;
  if (const auto key = entry.find("column")) chosen = chosen_column(*key, table, series.warnings);
  const auto time_key = entry.find("time_column");
  const TimeColumn times =
      time_key ? chosen_times(*time_key, table, series.warnings) : find_time_column(table, chosen, units);
  check_width(entry, table, std::max(chosen.value_or(0), times.column));
  if (chosen && times.uses(*chosen))
    entry.at("column").refuse("that column holds the times; choose another, or set 'time_column'");
  const std::size_t column = chosen ? *chosen : only_column_of_values(entry, table, times);

  const std::string doubtful_times = table.check_thousands(times.column);
  for (const std::string& warning :
       {times.warning, doubtful_times.empty() ? table.check_thousands(column) : doubtful_times,
        check_time_unit(table, times, units)})
    if (!warning.empty()) series.warnings.push_back(warning);
  const char* other_cure = !doubtful_times.empty() ? ", or save numbers without thousands separators"
                           : time_key              ? ""
                                      : ", or set 'time_column' if the times are in another column";
  for (const app::CsvRow& row : table.rows) {
    const double time = times.time_in(table, row, units);
    if (!series.add(time, table.number(row, column)))
      table.refuse(row, std::string(Series::falling_time) + other_cure);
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
