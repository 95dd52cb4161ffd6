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

struct RowTexts {
  std::vector<RowText> rows, remarks;
};

/// A number or a date, in any language's form.
bool is_numeral(const std::string& cell) {
  const auto is_foreign = [](char letter) {
    return letter == ';' || letter == '\t' ||
           (std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
            std::string_view("eETZ").find(letter) == nowhere);
  };
  return cell.find_first_of("0123456789") != nowhere && std::none_of(cell.begin(), cell.end(), is_foreign);
}

/// Unlike "#N/A,2.5", which is data with a fault.
bool is_remark(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::size_t end = line.find_first_of(csv_separators);
  return line.find_first_of("#0123456789", end) == nowhere || !is_error_cell(trim(line.substr(0, end)));
}

/// The next quote that is not doubled.
std::size_t matching_quote(std::string_view text, std::size_t quote) {
  std::size_t at = text.find('"', quote + 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

/// Whether the text between two quotes is rows of data, as it is between ditto marks or inch marks.
bool spans_data(std::string_view text, std::string_view separators) {
  if (text.find('\n') == nowhere) return false;
  const std::string ends = std::string(separators) + '\n';
  int numerals = 0;
  for (std::size_t end = 0; (end = text.find_first_of(ends)) != nowhere; text.remove_prefix(end + 1)) {
    if (is_numeral(std::string(text.substr(0, end))) && ++numerals == 2) return true;
    if (text[end] == '\n') numerals = 0;
  }
  return false;
}

/// The quote that ends the cell which opens at `quote`; or `quote` itself, if that is a stray one.
std::size_t closing_quote(std::string_view text, std::size_t quote, std::string_view separators) {
  const std::size_t at = matching_quote(text, quote);
  if (at == nowhere || spans_data(text.substr(quote + 1, at - quote - 1), separators)) return quote;
  const std::size_t next = text.find_first_not_of(' ', at + 1);
  return next == nowhere || text[next] == '\n' || csv_separators.find(text[next]) != nowhere ? at : quote;
}

std::string_view first_row(std::string_view text) {
  std::size_t at = 0;
  std::string_view separators = csv_separators;
  for (bool cell_opens = true; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"' && cell_opens) at = closing_quote(text, at, separators);
    if (text[at] == ' ') continue;
    cell_opens = csv_separators.find(text[at]) != nowhere;
    if (cell_opens) separators = text.substr(at, 1);
  }
  return text.substr(0, at);
}

RowTexts row_texts(std::string_view text) {
  RowTexts found;
  for (int line = 1; !text.empty(); ++line) {
    std::string_view row = text.substr(0, text.find('\n'));
    const std::string_view visible = trim(row);
    if (is_remark(visible)) {
      found.remarks.push_back(
          {line, visible.substr(std::min(visible.find_first_not_of('#'), visible.size()))});
    } else if (!visible.empty() && !(visible.size() <= 5 && lower(visible).starts_with("sep="))) {
      row = first_row(text);
      found.rows.push_back({line, row});
      line += static_cast<int>(std::count(row.begin(), row.end(), '\n'));
    }
    text.remove_prefix(std::min(row.size() + 1, text.size()));
  }
  return found;
}

/// Only a quote that opens a cell is special, so 6" stays as it is.
Words cells_of(std::string_view row, char separator) {
  Words cells(1);
  bool cell_opens = true;
  for (std::size_t at = 0; at < row.size(); ++at) {
    const char letter = row[at];
    const std::size_t closing = letter == '"' && cell_opens ? matching_quote(row, at) : nowhere;
    if (closing != nowhere) {
      for (++at; at < closing; at += row[at] == '"' ? 2 : 1) cells.back() += row[at];
    } else if (letter == separator) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
    cell_opens = letter == separator || (cell_opens && (letter == ' ' || letter == '\t'));
  }
  for (std::string& cell : cells) {
    std::replace(cell.begin(), cell.end(), '\n', ' ');
    cell = std::string(trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::vector<CsvRow> rows_of(const std::vector<RowText>& texts, char separator) {
  std::vector<CsvRow> rows;
  rows.reserve(texts.size());
  for (const auto& [line, text] : texts) {
    const bool labelled = text.starts_with('"') && !text.ends_with('"');
    if (Words cells = cells_of(text, separator); !cells.empty())
      rows.push_back({.line = line, .labelled = labelled, .cells = std::move(cells)});
  }
  return rows;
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

bool is_error_cell(std::string_view cell) {
  if (cell.size() < 2 || cell[0] != '#') return false;
  if (cell.find_first_not_of('#') == nowhere) return true;
  // Each language has its own words. All but those for #N/A end in a mark.
  for (const char* absent : {"#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#YOK", "#Н/Д"})
    if (cell == absent) return true;
  return (cell.ends_with('!') || cell.ends_with('?')) &&
         std::none_of(cell.begin(), cell.end(),
                      [](char letter) { return letter == ' ' || (letter >= 'a' && letter <= 'z'); });
}

CsvTable split_into_cells(std::string_view text, const std::string& file) {
  if (std::count(text.begin(), text.end(), '\n') > most_csv_lines)
    throw InputError(file + ": it has over " + std::to_string(most_csv_lines) + " lines; thin it out");
  for (const char separator : csv_separators) limit_values(text, separator, file);
  const RowTexts texts = row_texts(text);
  CsvTable table{.file = file, .separator = separator_of(texts.rows)};
  table.rows = rows_of(texts.rows, table.separator);
  table.remarks = rows_of(texts.remarks, table.separator);
  return table;
}

}  // namespace multigrain::app
