// Finds the quotes in a CSV file: a long table with a row for each, or a matrix either way round.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "common/input/csv_numbers.hpp"
#include "pricer/files/quote_file.hpp"

namespace multigrain::pricer {
namespace {
using app::CsvRow;
using Axis = QuoteKeys::Axis;
using FileRows = std::vector<const CsvRow*>;

bool names_vols(const std::string& heading) {
  return mentions(heading, {"vol", "vols", "volatility", "volatilities", "iv", "ivol", "impvol", "impliedvol",
                            "impliedvolatility", "sigma"});
}
bool names_strikes(const std::string& heading) {
  return mentions(heading, {"strike", "strikes", "strikeprice", "k", "moneyness", "delta"});
}
bool names_expiries(const std::string& heading) {
  return mentions(heading,
                  {"expiry", "expiries", "expirydate", "expiration", "exp", "maturity", "maturities", "tenor",
                   "tenors", "term", "t", "ttm", "tte", "dte", "time", "years", "months", "days"});
}

bool has_digit(const std::string& cell) { return cell.find_first_of("0123456789") != std::string::npos; }
bool is_time(const std::string& cell) { return tenor_years(cell) || calendar_date(cell); }
/// Whether it is meant to head a row or a column of a matrix. It may yet be wrong.
bool is_label(const std::string& cell) {
  return has_digit(cell.substr(0, 2)) || is_time(cell) || app::lower(cell).starts_with("atm");
}

QuoteCells::Cell cell_at(const CsvRow& row, std::size_t column) {
  return {row.cell(column), row.line, column};
}

/// With the remarks, since NumPy writes its header as one.
FileRows rows_in_order(const app::CsvTable& table) {
  FileRows rows;
  for (const auto* part : {&table.remarks, &table.above, &table.rows, &table.below})
    for (const CsvRow& row : *part) rows.push_back(&row);
  std::ranges::sort(rows, {}, &CsvRow::line);
  return rows;
}

class QuoteFinder {
 public:
  QuoteFinder(const app::CsvTable& table, const QuoteKeys& keys, const Asset& asset)
      : table_(table), keys_(keys), asset_(asset), rows_(rows_in_order(table)) {}

  QuoteCells find() && {
    const auto is_long_header = [&](const CsvRow* row) {
      return !columns_headed(*row, expiries_).empty() && !columns_headed(*row, strikes_).empty() &&
             !columns_headed(*row, vols_).empty();
    };
    if (const auto header = std::ranges::find_if(rows_, is_long_header); header != rows_.end()) {
      read_long_table(take_header(header));
    } else if (const auto labels = matrix_header(); labels != rows_.end() && keys_.vol_column.empty()) {
      read_matrix(take_header(labels));
    } else {
      throw InputError(
          table_.file +
          ": found no headings; expected a matrix with expiries and strikes along its top and side, or "
          "columns headed expiry, strike and vol (expiry_column, strike_column and vol_column name others)");
    }
    return std::move(found_);
  }

 private:
  struct ColumnKind {
    const char* key;
    const std::string& given;
    bool (*named_by)(const std::string&);
  };

  [[nodiscard]] bool is_remark(const CsvRow* row) const {
    return std::ranges::binary_search(table_.remarks, row->line, {}, &CsvRow::line);
  }

  /// Leaves the rows below it.
  const CsvRow& take_header(FileRows::const_iterator place) {
    const CsvRow& header = **place;
    for (auto row = rows_.cbegin(); row != place; ++row)
      for (const std::string& cell : (*row)->cells) found_.titles += app::lower(cell) + ' ';
    rows_.erase(rows_.begin(), place + 1);
    std::erase_if(rows_, [&](const CsvRow* row) { return is_remark(row) || row->cells == header.cells; });
    return header;
  }

  /// R writes no cell above the rows' names.
  [[nodiscard]] std::size_t shift_below(const CsvRow& header) const {
    return !rows_.empty() && rows_[0]->labelled && rows_[0]->cells.size() == header.cells.size() + 1 ? 1 : 0;
  }

  void add(QuoteCells::Row row) {
    if (app::is_gap(row.vol.text)) return;
    if (found_.rows.size() == most_quotes)
      table_.refuse({.line = row.vol.line}, fmt::format("an asset has at most {} quotes", most_quotes));
    found_.rows.push_back(std::move(row));
  }

  /// A heading is of the first kind that it names, so "vol by strike" heads volatilities.
  [[nodiscard]] std::vector<std::size_t> columns_headed(const CsvRow& row, const ColumnKind& kind) const {
    std::vector<std::size_t> columns;
    for (std::size_t c = 0; c < row.cells.size(); ++c) {
      const std::string heading = app::lower(row.cells[c]);
      const ColumnKind* named = nullptr;
      for (const ColumnKind* other : {&expiries_, &strikes_, &vols_})
        if (other->named_by(heading)) named = other;
      if (kind.given.empty() ? named == &kind : heading == app::lower(kind.given)) columns.push_back(c);
    }
    return columns;
  }

  [[nodiscard]] std::size_t only_column(const CsvRow& header, const ColumnKind& kind) const {
    std::vector<std::size_t> columns = columns_headed(header, kind);
    // An option chain lists deltas beside its strikes.
    const auto is_delta = [&](std::size_t column) {
      return mentions(app::lower(header.cells[column]), {"delta"});
    };
    if (!std::ranges::all_of(columns, is_delta)) std::erase_if(columns, is_delta);
    if (columns.size() > 1)
      table_.refuse(header, fmt::format("both '{}' and '{}' could be meant; name one in {}",
                                        app::printable(header.cells[columns[0]]),
                                        app::printable(header.cells[columns[1]]), kind.key));
    return columns[0];
  }

  /// A file that lists several assets gives each its own rows. A lone ticker may be spelt unlike the asset's
  /// name, but may not be that of another asset.
  void keep_own_rows(const CsvRow& header, std::size_t shift) {
    const auto heading = std::ranges::find_if(header.cells, [](const std::string& cell) {
      static const std::set<std::string> words{"asset", "underlying", "underlier", "ticker",
                                               "name",  "symbol",     "pair"};
      return words.contains(app::lower(cell));
    });
    if (heading == header.cells.end()) return;
    const auto name_in = [column = heading - header.cells.begin() + shift](const CsvRow* row) {
      return app::lower(row->cell(column));
    };
    std::set<std::string> names;
    for (const CsvRow* row : rows_) names.insert(name_in(row));
    const std::string own = keys_.ticker.value_or(asset_.name);
    const auto is_asset = [&](const std::string& name) { return std::ranges::count(keys_.assets, name) > 0; };
    if (names.size() <= 1 && !keys_.ticker && std::ranges::none_of(names, is_asset)) return;
    if (names.contains("") || !names.contains(app::lower(own)))
      table_.refuse(header, fmt::format("the column '{}' must name an asset in every row, and '{}' in some; "
                                        "the key ticker chooses another name",
                                        app::printable(*heading), app::printable(own)));
    std::erase_if(rows_, [&](const CsvRow* row) { return name_in(row) != app::lower(own); });
  }

  void read_long_table(const CsvRow& header) {
    const std::size_t shift = shift_below(header);
    const std::size_t expiry = only_column(header, expiries_) + shift;
    const std::size_t strike = only_column(header, strikes_) + shift;
    const std::size_t vol = only_column(header, vols_) + shift;
    // Units may stand in a row below the headings.
    const bool has_units = !rows_.empty() && std::ranges::none_of(rows_[0]->cells, has_digit);
    const auto heading = [&](std::size_t column) {
      return app::lower(header.cell(column - shift) + ' ' + (has_units ? rows_[0]->cell(column) : ""));
    };
    found_.expiry_heading = heading(expiry);
    found_.strike_heading = heading(strike);
    found_.vol_heading = heading(vol);
    std::erase_if(rows_, [&](const CsvRow* row) {
      return !has_digit(row->cell(vol)) && !(is_label(row->cell(expiry)) && is_label(row->cell(strike)));
    });
    keep_own_rows(header, shift);
    for (const CsvRow* row : rows_) add({cell_at(*row, expiry), cell_at(*row, strike), cell_at(*row, vol)});
  }

  /// The first row of labels that is about as wide as the widest.
  [[nodiscard]] FileRows::const_iterator matrix_header() const {
    const auto labels_in = [](const CsvRow* row) { return std::ranges::count_if(row->cells, is_label); };
    std::ptrdiff_t most = 0;
    for (const CsvRow* row : rows_)
      if (!is_remark(row)) most = std::max(most, labels_in(row));
    return std::ranges::find_if(rows_, [&](const CsvRow* row) {
      const std::ptrdiff_t labels = labels_in(row);
      return labels >= std::max<std::ptrdiff_t>(most - 3, (most + 1) / 2) && labels > (most > 2 ? 1 : 0) &&
             row->cells.size() > 1;
    });
  }

  /// The column of a matrix's row labels: the first that is headed as an axis, or else the first in use.
  [[nodiscard]] std::size_t side_column(const CsvRow& header, std::size_t shift) const {
    const auto axis = std::ranges::find_if(header.cells, [](const std::string& cell) {
      return !is_label(cell) && (names_expiries(app::lower(cell)) || names_strikes(app::lower(cell)));
    });
    if (shift == 0 && axis != header.cells.end()) return axis - header.cells.begin();
    std::size_t first = header.cells.size() - 1;
    for (const CsvRow* row : rows_)
      if (row->cells.size() > 1)
        first = std::min<std::size_t>(
            first, std::ranges::find_if_not(row->cells, &std::string::empty) - row->cells.begin());
    return first;
  }

  /// Numbers under a heading that is not understood may be quotes, so they are not passed over.
  void check_other_columns(const CsvRow& header, std::size_t shift, std::size_t side) const {
    for (const CsvRow* row : rows_) {
      for (std::size_t c = side + 1; c < row->cells.size(); ++c) {
        const std::string heading = app::lower(header.cell(c - shift));
        if (is_label(heading) || !app::is_numeral(row->cells[c]) || names_expiries(heading) ||
            names_strikes(heading) ||
            mentions(heading, {"forward", "fwd", "impfwd", "spot", "rate", "yield", "dividend", "dividends",
                               "discount", "date"}))
          continue;
        if (heading.empty()) table_.refuse(*row, c, "this number has no heading above it");
        table_.refuse(header, c - shift,
                      fmt::format("'{}' is no expiry or strike; correct it, or remove its column",
                                  app::printable(header.cell(c - shift))));
      }
    }
  }

  void read_matrix(const CsvRow& header) {
    const std::size_t shift = shift_below(header);
    const std::size_t labels = side_column(header, shift);
    const std::string corner = shift == 0 ? app::lower(header.cell(labels)) : "";
    if ((app::is_numeral(corner) && app::to_number(corner) != 0.0) || tenor_years(corner))
      table_.refuse(
          header,
          "expected headings above this row: expiry, strike and vol, or a matrix's, which are strikes "
          "such as 4500 or 90%, or expiries such as 3M or 2027-03-19");
    std::vector<QuoteCells::Cell> top, side;
    for (std::size_t c = 0; c < header.cells.size(); ++c)
      if (c + shift != labels && is_label(header.cells[c]))
        top.push_back({header.cells[c], header.line, c + shift});
    std::erase_if(rows_, [&](const CsvRow* row) {
      return !is_label(row->cell(labels)) &&
             std::ranges::none_of(top, [&](const auto& label) { return has_digit(row->cell(label.column)); });
    });
    if (top.empty() || rows_.empty()) return;
    check_other_columns(header, shift, labels);
    for (const CsvRow* row : rows_) side.push_back(cell_at(*row, labels));

    const Axis axis = keys_.rows ? *keys_.rows : axis_of_rows(header, corner, top, side);
    describe_axes(corner, axis);
    for (std::size_t r = 0; r < rows_.size(); ++r)
      for (const QuoteCells::Cell& label : top)
        add({axis == Axis::expiries ? side[r] : label, axis == Axis::expiries ? label : side[r],
             cell_at(*rows_[r], label.column)});
  }

  /// A corner may describe both axes, as in "expiry (days) \ strike (%)", or the volatilities.
  void describe_axes(const std::string& corner, Axis rows) {
    const std::size_t slash = corner.find(corner.find('\\') != std::string::npos ? '\\' : '|');
    app::Words parts{corner.substr(0, slash)};
    if (slash != std::string::npos) parts.push_back(corner.substr(slash + 1));
    for (const std::string& part : parts) {
      if (names_vols(part)) found_.vol_heading = part;
      if (names_strikes(part)) found_.strike_heading = part;
      if (names_expiries(part)) found_.expiry_heading = part;
    }
    std::string& side = rows == Axis::expiries ? found_.expiry_heading : found_.strike_heading;
    if (side.empty() && !names_vols(parts[0]) && !names_strikes(parts[0]) && !names_expiries(parts[0]))
      side = parts[0];
  }

  /// By the labels' own form, else by the only way in which the numbers make sense, else by a corner that
  /// names both axes. One word in the corner may head its row as well as its column.
  [[nodiscard]] Axis axis_of_rows(const CsvRow& header, const std::string& corner,
                                  const std::vector<QuoteCells::Cell>& top,
                                  const std::vector<QuoteCells::Cell>& side) const {
    const auto any = [](const auto& cells, auto test) {
      return std::ranges::any_of(cells, test, &QuoteCells::Cell::text);
    };
    const auto is_relative = [](const std::string& text) {
      return text.ends_with('%') || app::lower(text).starts_with("atm");
    };
    if (any(side, is_relative) != any(top, is_relative))
      return any(top, is_relative) ? Axis::expiries : Axis::strikes;
    if (any(side, is_time) != any(top, is_time)) return any(side, is_time) ? Axis::expiries : Axis::strikes;

    const bool relative = keys_.strike_unit
                              ? *keys_.strike_unit != QuoteKeys::StrikeUnit::price
                              : mentions(corner + ' ' + found_.titles, {"moneyness", "spot", "forward"});
    const auto is_near_the_money = [&](const std::string& text) {
      for (const char decimal : {'.', ','})
        for (const double money : {asset_.spot, relative ? 1 : asset_.spot, relative ? 100 : asset_.spot})
          if (const double x = app::cell_number(text, decimal).value_or(0); x > money / 2 && x < 2 * money)
            return true;
      return false;
    };
    const double latest =
        100 * keys_.expiries_per_year.value_or(mentions(corner, {"days", "dte", "months"}) ? 365 : 1);
    const auto is_too_late = [&](const std::string& text) {
      return app::cell_number(text, app::decimal_mark(text)).value_or(0) > latest;
    };
    const bool expiries_fit = any(top, is_near_the_money) && !any(side, is_too_late);
    const bool strikes_fit = any(side, is_near_the_money) && !any(top, is_too_late);
    if (expiries_fit != strikes_fit) return expiries_fit ? Axis::expiries : Axis::strikes;

    const std::size_t slash = corner.find_first_of("\\|/");
    if (slash != std::string::npos) {
      const std::string first = corner.substr(0, slash), second = corner.substr(slash + 1);
      if (names_expiries(first) && names_strikes(second)) return Axis::expiries;
      if (names_strikes(first) && names_expiries(second)) return Axis::strikes;
    }
    table_.refuse(header, fmt::format(R"({}; set "rows": "expiries" or "rows": "strikes"{})",
                                      "the numbers do not show which side of the matrix holds the expiries",
                                      expiries_fit ? "" : ", and strike_unit if the strikes are not prices"));
  }

  const app::CsvTable& table_;
  const QuoteKeys& keys_;
  const Asset& asset_;
  const ColumnKind expiries_{"expiry_column", keys_.expiry_column, names_expiries};
  const ColumnKind strikes_{"strike_column", keys_.strike_column, names_strikes};
  const ColumnKind vols_{"vol_column", keys_.vol_column, names_vols};
  FileRows rows_;
  QuoteCells found_;
};
}  // namespace

bool mentions(const std::string& heading, std::initializer_list<std::string_view> words) {
  const auto is_letter = [](char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; };
  for (auto at = heading.begin(); (at = std::find_if(at, heading.end(), is_letter)) != heading.end();) {
    const auto end = std::find_if_not(at, heading.end(), is_letter);
    if (std::ranges::count(words, std::string_view(at, end)) > 0) return true;
    at = end;
  }
  return false;
}

QuoteCells find_quote_cells(const app::CsvTable& table, const QuoteKeys& keys, const Asset& asset) {
  return QuoteFinder(table, keys, asset).find();
}

}  // namespace multigrain::pricer
