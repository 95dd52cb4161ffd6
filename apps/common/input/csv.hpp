// Tables as spreadsheets save them. docs/drivers/inputs.md lists the forms.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/text/words.hpp"

namespace multigrain::app {

inline constexpr int most_csv_lines = 10'000'000;

struct CsvRow {
  int line = 0;
  /// Its first cell was in quotes and its last was not, as R writes a row with its name.
  bool labelled = false;
  Words cells;  ///< Unquoted and trimmed, without the empty ones at the end.

  /// Empty beyond the last.
  [[nodiscard]] const std::string& cell(std::size_t column) const;
};

struct CsvFormat {
  std::optional<char> separator;  ///< By default, the one that parts most rows of numbers.
  /// For a table that may hold dates, which then count as data as numbers do.
  std::function<bool(const std::string&)> is_date;
};

/// Blank rows are dropped. All others are in one of the four lists, in the file's order.
struct CsvTable {
  std::string file;
  char separator = ',';
  std::vector<CsvRow> above;    ///< Titles, the header and units.
  std::vector<CsvRow> rows;     ///< The data; never empty.
  std::vector<CsvRow> below;    ///< Notes without a number or a date.
  std::vector<CsvRow> remarks;  ///< The rows that open with #, without it.

  /// The remark that NumPy writes for a header: above the data, with one word for each column.
  [[nodiscard]] const CsvRow* header_in_remarks() const;
  [[noreturn]] void refuse(const CsvRow& row, const std::string& reason) const;
  [[noreturn]] void refuse(const CsvRow& row, std::size_t column, const std::string& reason) const;
};

/// `file` names the text in messages. Throws InputError if no row holds numbers.
CsvTable parse_csv(const std::string& text, const std::string& file, const CsvFormat& format = {});
CsvTable read_csv(const std::string& path, const CsvFormat& format = {});

/// Users' text as one cell of a comma-separated row, which a spreadsheet will not take for a formula.
std::string csv_text(const std::string& text);

}  // namespace multigrain::app
