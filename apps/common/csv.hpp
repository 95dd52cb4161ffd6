// Tables of numbers as spreadsheets save them. docs/inputs.md lists the forms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/words.hpp"

namespace multigrain::app {

inline constexpr int most_csv_lines = 10'000'000;

struct CsvRow {
  int line = 0;
  /// Its first cell was in quotes and its last was not, as R writes a row with its name.
  bool labelled = false;
  Words cells;  ///< Unquoted and trimmed, without the empty ones at the end.
};

/// Blank rows, Excel's "sep=" row, and rows that open with a spreadsheet's error such as #N/A are dropped.
struct CsvTable {
  std::string file;
  bool decimal_commas = false;
  Words header;  ///< The last row above `rows`; empty if there is none.
  std::vector<CsvRow> rows;
  std::vector<Words>
      titles;  ///< The rows above `header`. If that holds units or a note, one has the headings.
  std::vector<CsvRow> remarks;  ///< The rows that open with #, without it.
  std::vector<CsvRow> notes;    ///< Below the data, from the last up.
  Words warnings;               ///< Of rows that may be lost.
  bool header_is_remark = false;
  char separator = ',';
  /// '.' or ',' if the table shows no use of that mark but in numbers such as 7.200, and its separator goes
  /// with the other decimal mark. Otherwise 0.
  char doubtful_mark = 0;

  /// Nothing if the cell is not a number.
  [[nodiscard]] std::optional<double> to_number(const std::string& cell) const;
  /// Also reads a percentage. Throws InputError, naming the file, line and column.
  [[nodiscard]] double number(const CsvRow& row, std::size_t column) const;
  /// A warning if `doubtful_mark` may part thousands in this column, and otherwise nothing.
  [[nodiscard]] std::string check_thousands(std::size_t column) const;
  /// For headings that are numbers, and so were taken for data.
  void take_header_from_rows();
  [[noreturn]] void refuse(const CsvRow& row, const std::string& reason) const;
};

/// `file` names the text in messages. Throws InputError if no row holds numbers.
CsvTable parse_csv(const std::string& text, const std::string& file);
CsvTable read_csv(const std::string& path);

/// Users' text as one cell of a comma-separated row, which a spreadsheet will not take for a formula.
std::string csv_text(const std::string& text);

}  // namespace multigrain::app
