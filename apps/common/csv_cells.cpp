#include "common/csv_cells.hpp"

#include <algorithm>
#include <cctype>

#include "common/input_limits.hpp"

namespace multigrain::app {
namespace {

constexpr std::string_view csv_separators = ";\t,";  // from the surest sign to the weakest
constexpr std::size_t nowhere = std::string_view::npos;

/// The text of one row, which is more than a line if a cell in quotes holds line breaks.
struct RowText {
  int line;
  std::string_view text;
};

bool is_remark(std::string_view line) {
  line = trim(line);
  return line.empty() || line.starts_with('#') || (line.size() <= 5 && lower(line).starts_with("sep="));
}

/// The quote that ends the cell which opens at `quote`; or `quote` itself, if that is a stray one.
std::size_t closing_quote(std::string_view text, std::size_t quote) {
  std::size_t at = text.find('"', quote + 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  if (at == nowhere) return quote;
  const std::size_t next = text.find_first_not_of(' ', at + 1);
  return next == nowhere || text[next] == '\n' || csv_separators.find(text[next]) != nowhere ? at : quote;
}

std::string_view first_row(std::string_view text) {
  std::size_t at = 0;
  for (bool cell_opens = true; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"' && cell_opens) at = closing_quote(text, at);
    if (text[at] != ' ') cell_opens = csv_separators.find(text[at]) != nowhere;
  }
  return text.substr(0, at);
}

std::vector<RowText> row_texts(std::string_view text) {
  std::vector<RowText> rows;
  for (int line = 1; !text.empty(); ++line) {
    std::string_view row = text.substr(0, text.find('\n'));
    if (!is_remark(row)) {
      row = first_row(text);
      rows.push_back({line, row});
      line += static_cast<int>(std::count(row.begin(), row.end(), '\n'));
    }
    text.remove_prefix(std::min(row.size() + 1, text.size()));
  }
  return rows;
}

Words cells_of(std::string_view row, char separator) {
  Words cells(1);
  bool quoted = false;
  char previous = 0;
  for (const char letter : row) {
    if (letter == '"') {
      if (!quoted && previous == '"') cells.back() += '"';
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter == '\n' ? ' ' : letter;
    }
    previous = letter;
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// A number or a date, in any language's form.
bool is_numeral(const std::string& cell) {
  const auto is_foreign = [](char letter) {
    return letter == ';' || letter == '\t' ||
           (std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
            std::string_view("eETZ").find(letter) == nowhere);
  };
  return cell.find_first_of("0123456789") != nowhere && std::none_of(cell.begin(), cell.end(), is_foreign);
}

/// Goes by the last row of numbers, since titles and notes may hold any punctuation.
char separator_of(const std::vector<RowText>& rows) {
  for (const int numerals : {2, 1}) {
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      for (const char separator : csv_separators) {
        if (trim(row->text).find(separator) == nowhere) continue;
        const Words cells = cells_of(row->text, separator);
        if (std::count_if(cells.begin(), cells.end(), is_numeral) >= numerals) return separator;
      }
    }
  }
  return ',';
}

}  // namespace

CsvTable split_into_cells(std::string_view text, const std::string& file) {
  if (std::count(text.begin(), text.end(), '\n') > most_csv_lines)
    throw InputError(file + ": it has over " + std::to_string(most_csv_lines) + " lines; thin it out");
  for (const char separator : csv_separators) limit_values(text, separator, file);
  const std::vector<RowText> rows = row_texts(text);
  CsvTable table{.file = file, .separator = separator_of(rows)};
  table.rows.reserve(rows.size());
  for (const auto& [line, row] : rows)
    if (Words cells = cells_of(row, table.separator); !cells.empty())
      table.rows.push_back({.line = line, .cells = std::move(cells)});
  return table;
}

}  // namespace multigrain::app
