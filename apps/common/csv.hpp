// Tables of numbers as spreadsheets save them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/words.hpp"

namespace multigrain::app {

struct CsvRow {
  int line = 0;
  Words cells;  ///< Unquoted and trimmed, without the empty ones at the end.
};

/// Cells are parted by commas, semicolons or tabs; with the last two, numbers may have decimal commas.
/// Blank rows, rows that open with #, and Excel's "sep=" row are dropped.
struct CsvTable {
  std::string file;
  bool decimal_commas = false;
  Words header;  ///< The last row above `rows`; empty if there is none. Titles above it are dropped.
  std::vector<CsvRow> rows;  ///< From the first row that opens or ends with a number.

  /// Nothing if the cell is not a number.
  [[nodiscard]] std::optional<double> to_number(const std::string& cell) const;
  /// Throws InputError, naming the file, line and column.
  [[nodiscard]] double number(const CsvRow& row, std::size_t column) const;
  [[noreturn]] void refuse(const CsvRow& row, const std::string& reason) const;
};

/// `file` names the text in messages. Throws InputError if no row holds numbers.
CsvTable parse_csv(const std::string& text, const std::string& file);
CsvTable read_csv(const std::string& path);

/// Users' text as one cell of a comma-separated row, which a spreadsheet will not take for a formula.
std::string csv_text(const std::string& text);

}  // namespace multigrain::app
