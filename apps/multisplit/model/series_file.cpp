#include "multisplit/model/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/spelling.hpp"

namespace multigrain::multisplit {
namespace {

bool heads_times(const std::string& heading) { return app::lower(heading).starts_with("time"); }

bool is_unit_of_time(std::string_view cell) {
  if (cell.size() > 2 && (cell.starts_with('(') || cell.starts_with('[')))
    cell = cell.substr(1, cell.size() - 2);
  try {
    parse_time_units(std::string(cell));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The first, unless the heading of another opens with "time".
std::size_t time_column(const app::Words& headings) {
  const auto found = std::find_if(headings.begin(), headings.end(), heads_times);
  return found == headings.end() ? 0 : found - headings.begin();
}

/// Leaves the headings in `header`, and in `upper_header` nothing but a row of units that stood below them.
app::CsvTable read_headed(const std::string& path) {
  app::CsvTable table = app::read_csv(path);
  if (table.rows.size() > 1 && heads_times(table.rows[0].cells[0])) table.take_header_from_rows();
  const app::Words& last = table.header;
  const std::size_t times = time_column(table.upper_header);
  const bool has_units = table.upper_header.size() >= std::max<std::size_t>(last.size(), 2) &&
                         times < last.size() && is_unit_of_time(last[times]) &&
                         std::none_of(last.begin(), last.end(), heads_times);
  if (has_units)
    std::swap(table.header, table.upper_header);
  else
    table.upper_header.clear();
  return table;
}

std::size_t headed_column(const app::Entry& chosen, const app::CsvTable& table) {
  if (table.header.empty()) chosen.refuse(table.file + " has no header row; give the column's number");
  const std::string& name = chosen.text();
  // What passes for units may be headings below a title, as in "hours,flow".
  for (const app::Words* headings : {&table.upper_header, &table.header}) {
    const auto column = app::find_name(name, *headings);
    if (column && std::count(headings->begin(), headings->end(), (*headings)[*column]) == 1) return *column;
  }
  const int first = chosen.choice(table.header);
  chosen.refuse(fmt::format("several columns of {} have this heading; give the number of one, such as {}",
                            table.file, first + 1));
}

double time_in(const app::CsvTable& table, const app::CsvRow& row, std::size_t column,
               const TimeUnits& units) {
  const std::string cell = column < row.cells.size() ? row.cells[column] : "";
  if (const auto number = table.to_number(cell)) return *number;
  if (const auto date = to_date(cell)) {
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
void check_no_split_number(const app::CsvTable& table, const app::CsvRow& row, std::size_t columns) {
  if (table.separator != ',' || row.cells.size() <= columns || !table.to_number(row.cells[columns])) return;
  const auto has_point = [](const std::string& cell) { return cell.find('.') != std::string::npos; };
  if (std::none_of(row.cells.begin(), row.cells.end(), has_point))
    table.refuse(row, fmt::format("expected {} cells, not {}; if numbers hold commas, part the columns by "
                                  "semicolons",
                                  columns, row.cells.size()));
}

/// The one beside the times that holds more than words.
std::size_t only_column_of_values(const app::Entry& entry, const app::CsvTable& table, std::size_t times) {
  const std::size_t beside = times == 0 ? 1 : 0;
  if (table.rows[0].cells.size() <= 2) return beside;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.rows[0].cells.size(); ++column) {
    const auto holds_value = [&](const app::CsvRow& row) {
      return column < row.cells.size() && row.cells[column].find_first_of("0123456789") < 3;
    };
    if (column != times && std::any_of(table.rows.begin(), table.rows.end(), holds_value))
      columns.push_back(column);
  }
  if (columns.size() > 1)
    entry.refuse(table.file + " has several columns of values; choose one with 'column'");
  return columns.empty() ? beside : columns[0];
}

std::size_t column_of_values(const app::Entry& entry, const app::CsvTable& table, std::size_t times) {
  const auto chosen = entry.find("column");
  // Above columns that are chosen by number, the last row of words may be a title.
  const bool headed =
      table.header.size() > 1 && (!chosen || chosen->is_text() || heads_times(table.header[times]));
  const std::size_t number = chosen && !chosen->is_text() ? chosen->count(1) : 0;
  if (headed || (!chosen && table.rows[0].cells.size() <= 2)) {
    const std::size_t columns = headed ? std::max(table.header.size(), number) : 2;
    for (const app::CsvRow& row : table.rows) check_no_split_number(table, row, columns);
  }
  if (!chosen) return only_column_of_values(entry, table, times);
  const std::size_t column = chosen->is_text() ? headed_column(*chosen, table) : number - 1;
  if (column == times) chosen->refuse("that column holds the times; choose another");
  return column;
}

Series series_in(const app::CsvTable& table, const app::Entry& entry, const TimeUnits& units) {
  const std::size_t times = time_column(table.header);
  const std::size_t column = column_of_values(entry, table, times);
  Series series{.warning = table.check_thousands(times)};
  if (std::string doubt = table.check_thousands(column); series.warning.empty())
    series.warning = std::move(doubt);
  for (const app::CsvRow& row : table.rows) {
    const double time = time_in(table, row, times, units);
    if (!series.add(time, table.number(row, column))) table.refuse(row, Series::falling_time);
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
