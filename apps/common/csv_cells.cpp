#include "common/csv_cells.hpp"

#include <fmt/format.h>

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
  std::vector<RowText> rows, remarks, errors;
  int doubtful_quote_line = 0;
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

/// As "#N/A,2.5" does, where a spreadsheet shows an error in place of the first value.
bool opens_with_error(std::string_view line) {
  const std::size_t end = line.find_first_of(csv_separators);
  if (end == nowhere) return false;
  const std::string_view cell = trim(line.substr(0, end)), rest = line.substr(end + 1);
  // Hashes stand for a number that does not fit, but also frame a title.
  if (cell.find_first_not_of('#') == nowhere)
    return cell.size() > 2 && is_numeral(std::string(rest.substr(0, rest.find(line[end]))));
  // Each language has its own words. All but those for #N/A end in a mark.
  for (const char* absent : {"#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#YOK", "#Н/Д"})
    if (cell == absent) return true;
  return (cell.ends_with('!') || cell.ends_with('?')) &&
         std::none_of(cell.begin(), cell.end(),
                      [](char letter) { return letter == ' ' || (letter >= 'a' && letter <= 'z'); });
}

/// The next quote that is not doubled.
std::size_t matching_quote(std::string_view text, std::size_t quote) {
  std::size_t at = text.find('"', quote + 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

/// The quote that ends the cell which opens at `quote`; or `quote` itself, if that is a stray one.
std::size_t closing_quote(std::string_view text, std::size_t quote) {
  const std::size_t at = matching_quote(text, quote);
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

/// Only a quote that opens a cell or a word is special, so 6" stays as it is.
Words cells_of(std::string_view row, char separator) {
  Words cells(1);
  bool word_opens = true;
  for (std::size_t at = 0; at < row.size(); ++at) {
    const char letter = row[at];
    const std::size_t closing = letter == '"' && word_opens ? matching_quote(row, at) : nowhere;
    if (closing != nowhere) {
      for (++at; at < closing; at += row[at] == '"' ? 2 : 1) cells.back() += row[at];
    } else if (letter == separator) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
    word_opens = letter == separator || letter == ' ' || letter == '\t';
  }
  for (std::string& cell : cells) {
    std::replace(cell.begin(), cell.end(), '\n', ' ');
    cell = std::string(trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// What quotes hold that open in one line and close in another.
enum class Quoted { text, maybe_rows, rows_with_ditto_marks };

/// They may be stray ones if both lines, read alone, have numbers in the same columns.
Quoted quoted_in(std::string_view row) {
  if (row.find('\n') == nowhere) return Quoted::text;
  for (const char separator : csv_separators) {
    const Words first = cells_of(row.substr(0, row.find('\n')), separator);
    const Words last = cells_of(row.substr(row.rfind('\n') + 1), separator);
    int shared = 0;
    for (std::size_t n = 0; n < std::min(first.size(), last.size()); ++n)
      if (is_numeral(first[n]) && is_numeral(last[n])) ++shared;
    if (shared < 2) continue;
    const auto has_ditto = [](const Words& cells) {
      return std::count(cells.begin(), cells.end(), "\"") > 0;
    };
    return has_ditto(first) && has_ditto(last) ? Quoted::rows_with_ditto_marks : Quoted::maybe_rows;
  }
  return Quoted::text;
}

RowTexts row_texts(std::string_view text) {
  RowTexts found;
  for (int line = 1; !text.empty(); ++line) {
    std::string_view row = text.substr(0, text.find('\n'));
    const std::string_view visible = trim(row);
    if (visible.starts_with('#') && opens_with_error(visible)) {
      found.errors.push_back({line, visible});
    } else if (visible.starts_with('#')) {
      found.remarks.push_back(
          {line, visible.substr(std::min(visible.find_first_not_of('#'), visible.size()))});
    } else if (!visible.empty() && !(visible.size() <= 5 && lower(visible).starts_with("sep="))) {
      const std::string_view whole = first_row(text);
      const Quoted quoted = quoted_in(whole);
      if (quoted != Quoted::rows_with_ditto_marks) row = whole;
      if (quoted == Quoted::maybe_rows && found.doubtful_quote_line == 0) found.doubtful_quote_line = line;
      found.rows.push_back({line, row});
      line += static_cast<int>(std::count(row.begin(), row.end(), '\n'));
    }
    text.remove_prefix(std::min(row.size() + 1, text.size()));
  }
  return found;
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

Words lost_rows(const RowTexts& texts, const std::string& file) {
  Words warnings;
  if (!texts.errors.empty()) {
    const auto& [line, text] = texts.errors[0];
    const std::size_t more = texts.errors.size() - 1;
    warnings.push_back(fmt::format("{}:{}: this row opens with '{}' and is passed over{}; mend or remove it",
                                   file, line,
                                   printable(std::string(text.substr(0, text.find_first_of(csv_separators)))),
                                   more > 0 ? fmt::format(", with {} more like it", more) : ""));
  }
  if (texts.doubtful_quote_line > 0)
    warnings.push_back(fmt::format(
        "{}:{}: a cell in quotes takes in lines that look like rows; if they are, remove the quote", file,
        texts.doubtful_quote_line));
  return warnings;
}

}  // namespace

CsvTable split_into_cells(std::string_view text, const std::string& file) {
  if (std::count(text.begin(), text.end(), '\n') > most_csv_lines)
    throw InputError(file + ": it has over " + std::to_string(most_csv_lines) + " lines; thin it out");
  for (const char separator : csv_separators) limit_values(text, separator, file);
  const RowTexts texts = row_texts(text);
  CsvTable table{.file = file, .separator = separator_of(texts.rows)};
  table.rows = rows_of(texts.rows, table.separator);
  table.remarks = rows_of(texts.remarks, table.separator);
  table.warnings = lost_rows(texts, file);
  return table;
}

}  // namespace multigrain::app
