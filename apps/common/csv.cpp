#include "common/csv.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <utility>

#include "common/csv_cells.hpp"
#include "common/text_file.hpp"

namespace multigrain::app {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool consists_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

std::string_view without_sign(std::string_view cell) {
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

/// Spreadsheets in some languages part thousands by no-break spaces, and have a typographic minus.
std::string in_ascii(std::string cell) {
  if (std::all_of(cell.begin(), cell.end(), [](char letter) { return (letter & 0x80) == 0; })) return cell;
  using Replacement = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] : {Replacement{"\u00A0", ""}, {"\u202F", ""}, {"−", "-"}}) {
    std::string replaced;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = cell.find(from, done)) != std::string::npos; done = at + from.size())
      replaced.append(cell, done, at - done).append(to);
    cell = replaced.append(cell, done);
  }
  return cell;
}

/// As "7.200" may mean 7200, and "0.200" or "7.2" may not.
bool may_part_thousands(std::string_view cell, char mark) {
  cell = without_sign(cell);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell[0] != '0' &&
         consists_of(cell.substr(0, at), decimal_digits) && consists_of(cell.substr(at + 1), decimal_digits);
}

/// How the numbers in some rows use a point or a comma.
struct MarkUse {
  const CsvRow* first = nullptr;
  bool surely_decimal = false;
};

MarkUse use_of(char mark, const std::vector<CsvRow>& rows) {
  const CsvTable either_mark{.decimal_commas = true};
  MarkUse use;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find(mark) == std::string::npos) continue;
      if (!either_mark.to_number(cell.substr(0, cell.size() - (cell.ends_with('%') ? 1 : 0)))) continue;
      if (use.first == nullptr) use.first = &row;
      if (!may_part_thousands(cell, mark)) return {use.first, true};
    }
  }
  return use;
}

void check_marks(CsvTable& table) {
  if (table.separator == ',') return;
  const MarkUse points = use_of('.', table.rows), commas = use_of(',', table.rows);
  if (points.first != nullptr && commas.first != nullptr)
    table.refuse(*points.first,
                 "numbers have both points and commas; save them without thousands separators");
  const bool semicolons = table.separator == ';';
  if (const MarkUse& unusual = semicolons ? points : commas;
      unusual.first != nullptr && !unusual.surely_decimal)
    table.doubtful_mark = semicolons ? '.' : ',';
}

/// A figure is a percentage, or a number with thousands separators.
enum class CellKind { word, date, figure, number };

CellKind kind_of(const CsvTable& table, const std::string& cell) {
  if (table.to_number(cell)) return CellKind::number;
  if (cell.find_first_of(decimal_digits) == std::string::npos) return CellKind::word;
  const std::string text = in_ascii(cell);
  if (consists_of(without_sign(text), "0123456789.,%' "))
    return std::count(text.begin(), text.end(), '.') == 2 ? CellKind::date : CellKind::figure;
  const bool timed = text.find(':') != std::string::npos;
  return consists_of(text, timed ? "0123456789+-/.,: TZUC" : "0123456789-/") ? CellKind::date
                                                                             : CellKind::word;
}

/// Tells data from headings, by comparison with a `typical` row of data.
struct RowShape {
  RowShape(const CsvTable& table, const CsvRow& row) {
    for (const std::string& cell : row.cells) kinds.push_back(kind_of(table, cell));
    values = static_cast<int>(std::ssize(kinds) - count(CellKind::word));
  }

  [[nodiscard]] std::ptrdiff_t count(CellKind kind) const {
    return std::count(kinds.begin(), kinds.end(), kind);
  }

  /// Errs towards data, so that a slip in the first row is reported and not taken for a heading.
  [[nodiscard]] bool may_be_data(const RowShape& typical) const {
    if (kinds.front() == CellKind::number || kinds.back() == CellKind::number) return true;
    if (kinds.size() < 2 || count(CellKind::date) > typical.count(CellKind::date)) return false;
    if (kinds.front() == CellKind::figure) return values > 1;
    return kinds.front() == typical.kinds.front() && (values > 1 || kinds.front() == CellKind::date);
  }

  /// Unlike a title such as "Loads, 2026".
  [[nodiscard]] bool surely_data(const RowShape& typical) const {
    if (values > 1 && kinds.front() != CellKind::word && kinds.front() == typical.kinds.front()) return true;
    for (std::size_t n = 0; n < typical.kinds.size(); ++n)
      if (typical.kinds[n] != CellKind::word && (n >= kinds.size() || kinds[n] != typical.kinds[n]))
        return false;
    return true;
  }

  std::vector<CellKind> kinds;
  int values = 0;
};

std::optional<RowShape> last_with(int values, const CsvTable& table) {
  for (auto row = table.rows.rbegin(); row != table.rows.rend(); ++row)
    if (RowShape shape(table, *row); shape.values >= values) return shape;
  return std::nullopt;
}

void find_notes_below(CsvTable& table) {
  const auto is_note = [&](const CsvRow& row) {
    return RowShape(table, row).values == 0 &&
           without_sign(row.cells.front()).find_first_of(decimal_digits) != 0;
  };
  while (!table.rows.empty() && is_note(table.rows.back())) {
    table.notes.push_back(std::move(table.rows.back()));
    table.rows.pop_back();
  }
}

/// Moves the titles and headings out of `rows`.
void find_header(CsvTable& table, const RowShape& typical) {
  std::vector<CsvRow>& rows = table.rows;
  std::size_t begin = 0;
  bool headed = false;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    const RowShape shape(table, rows[n]);
    const bool opens_data = headed && shape.kinds.front() != CellKind::word;
    if (shape.may_be_data(typical) && (opens_data || shape.surely_data(typical))) break;
    const bool ends_titles = shape.values == 0 && shape.kinds.size() > 1;
    if (ends_titles || (!shape.may_be_data(typical) && n <= begin + 1)) begin = n + 1;
    headed = headed || (begin == n + 1 && shape.kinds.size() > 1);
  }
  if (begin > 0) table.header = rows[begin - 1].cells;
  for (std::size_t n = 0; n + 1 < begin; ++n) table.titles.push_back(std::move(rows[n].cells));
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(begin));
}

}  // namespace

std::optional<double> CsvTable::to_number(const std::string& cell) const {
  std::string digits = in_ascii(cell);
  if (decimal_commas) std::replace(digits.begin(), digits.end(), ',', '.');
  return app::to_number(digits);
}

double CsvTable::number(const CsvRow& row, std::size_t column) const {
  const std::string cell = column < row.cells.size() ? row.cells[column] : "";
  // An exponent keeps the bits of the same number written as a fraction, which a division would not.
  const bool percent = cell.ends_with('%');
  if (const auto value =
          to_number(percent ? std::string(trim({cell.data(), cell.size() - 1})) + "e-2" : cell))
    return *value;
  if (cell.empty()) refuse(row, fmt::format("column {}: the cell is empty; expected a number", column + 1));
  const bool grouped = consists_of(without_sign(cell), "0123456789.,' ");
  refuse(row, fmt::format("column {}: expected a number{}, not '{}'", column + 1,
                          grouped ? " without thousands separators" : "", printable(cell)));
}

std::string CsvTable::check_thousands(std::size_t column) const {
  if (doubtful_mark == 0) return "";
  const CsvRow* marked = nullptr;
  for (const CsvRow& row : rows) {
    if (column >= row.cells.size()) continue;
    const std::string_view cell = without_sign(row.cells[column]);
    if (may_part_thousands(cell, doubtful_mark)) {
      if (marked == nullptr) marked = &row;
    } else if (cell.size() > 3 && consists_of(cell, decimal_digits)) {
      return "";
    }
  }
  if (marked == nullptr) return "";
  return fmt::format(
      "{}:{}: column {}: the '{}' in {} may mark decimals or thousands, and is read as decimals; save "
      "numbers without thousands separators",
      file, marked->line, column + 1, doubtful_mark, marked->cells[column]);
}

void CsvTable::take_header_from_rows() {
  if (!header.empty()) titles.push_back(header);
  header = rows.front().cells;
  rows.erase(rows.begin());
}

void CsvTable::refuse(const CsvRow& row, const std::string& reason) const {
  throw InputError(fmt::format("{}:{}: {}", file, row.line, reason));
}

CsvTable parse_csv(const std::string& text, const std::string& file) {
  CsvTable table = split_into_cells(text, file);
  if (table.rows.empty()) throw InputError(file + ": there is nothing in it");
  table.decimal_commas = table.separator != ',' ||
                         (use_of('.', table.rows).first == nullptr && use_of(',', table.rows).surely_decimal);
  find_notes_below(table);
  auto typical = last_with(2, table);
  if (!typical) typical = last_with(1, table);
  if (typical) find_header(table, *typical);
  if (!typical || table.rows.empty())
    throw InputError(file +
                     ": no row holds numbers; part the columns by commas, semicolons or tabs, and keep units "
                     "out of the cells");
  check_marks(table);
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
