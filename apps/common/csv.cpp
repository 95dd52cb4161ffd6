#include "common/csv.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>

#include "common/text_file.hpp"

namespace multigrain::app {
namespace {

Words cells_of(std::string_view line, char separator) {
  Words cells(1);
  bool quoted = false;
  char previous = 0;
  for (const char letter : line) {
    if (letter == '"') {
      if (!quoted && previous == '"') cells.back() += '"';
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
    previous = letter;
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_remark(std::string_view line) {
  line = trim(line);
  return line.empty() || line.starts_with('#') || (line.size() <= 5 && lower(line).starts_with("sep="));
}

/// Goes by the last row, since a title may hold any punctuation.
char separator_of(const Words& lines) {
  const auto last = std::find_if_not(lines.rbegin(), lines.rend(), is_remark);
  for (const char separator : {';', '\t'})
    if (last != lines.rend() && trim(*last).find(separator) != std::string::npos) return separator;
  return ',';
}

/// Beside "1,5", a cell such as "7.200" may well mean 7200.
void check_one_decimal_mark(const CsvTable& table) {
  const auto first_with = [&](char mark) {
    return std::find_if(table.rows.begin(), table.rows.end(), [&](const CsvRow& row) {
      return std::any_of(row.cells.begin(), row.cells.end(), [&](const std::string& cell) {
        return cell.find(mark) != std::string::npos && table.to_number(cell);
      });
    });
  };
  if (const auto pointed = first_with('.');
      pointed != table.rows.end() && first_with(',') != table.rows.end())
    table.refuse(*pointed, "numbers have both points and commas; save them without thousands separators");
}

}  // namespace

std::optional<double> CsvTable::to_number(const std::string& cell) const {
  std::string digits = cell;
  if (decimal_commas) std::replace(digits.begin(), digits.end(), ',', '.');
  return app::to_number(digits);
}

double CsvTable::number(const CsvRow& row, std::size_t column) const {
  const std::string cell = column < row.cells.size() ? row.cells[column] : "";
  if (const auto value = to_number(cell)) return *value;
  refuse(row, fmt::format("column {}: expected a number{}, not '{}'", column + 1,
                          cell.find(',') == std::string::npos ? "" : " without thousands separators",
                          printable(cell)));
}

void CsvTable::refuse(const CsvRow& row, const std::string& reason) const {
  throw InputError(fmt::format("{}:{}: {}", file, row.line, reason));
}

CsvTable parse_csv(const std::string& text, const std::string& file) {
  const Words lines = split(text, '\n');
  const char separator = separator_of(lines);
  CsvTable table{.file = file, .decimal_commas = separator != ','};
  for (int i = 0; i < std::ssize(lines); ++i) {
    const Words cells = is_remark(lines[i]) ? Words{} : cells_of(lines[i], separator);
    if (cells.empty()) continue;
    // A row that opens or ends with a number is data, so that a slip in it is reported. The exception is a
    // title such as "Loads, 2026", which the header below it gives away.
    const bool wordy = !table.to_number(cells.front()) && !table.to_number(cells.back());
    const bool below_title =
        table.header.empty() && table.rows.size() == 1 && !table.to_number(table.rows[0].cells.front());
    if (wordy && (table.rows.empty() || below_title)) {
      table.header = cells;
      table.rows.clear();
    } else {
      table.rows.push_back({.line = i + 1, .cells = cells});
    }
  }
  if (table.rows.empty())
    throw InputError(file + ": no row holds numbers; part the columns by commas, semicolons or tabs");
  if (table.decimal_commas) check_one_decimal_mark(table);
  return table;
}

CsvTable read_csv(const std::string& path) { return parse_csv(read_text(path), path); }

std::string csv_text(const std::string& text) {
  const std::string_view visible = trim(text);
  const bool formula =
      !visible.empty() && std::string_view("=+-@").find(visible.front()) != std::string::npos;
  if (!formula && text.find_first_of(",;\"\n\r\t") == std::string::npos) return text;
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace multigrain::app
