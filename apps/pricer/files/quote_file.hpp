// Implied volatilities as a book or a desk's CSV file states them. docs/drivers/pricer-market.md lists the
// forms.
#pragma once

#include <chrono>

#include "common/input/csv.hpp"
#include "common/input/entry.hpp"
#include "pricer/book/market.hpp"

namespace multigrain::pricer {

struct BookFile;

/// Reads the keys `implied_vol`, `fit` and `fit_tolerance` of an asset whose other keys are read. The quotes
/// are checked, but not yet fitted. `book` has all assets' names, and a file's path is added to its inputs.
ImpliedSurface read_implied_surface(const app::Entry& entry, const Asset& asset, const Curve& rate,
                                    BookFile& book);

// The steps of that.

/// What a book may say of a file. Without a key, the file must settle the matter itself.
struct QuoteKeys {
  enum class Axis { expiries, strikes };
  enum class StrikeUnit { price, percent_of_spot, fraction_of_spot, percent_of_forward, fraction_of_forward };

  std::optional<std::string> ticker;
  app::Words assets;  ///< Of the book, in lower case.
  std::optional<Axis> rows;
  std::string expiry_column, strike_column, vol_column;
  std::optional<StrikeUnit> strike_unit;
  std::optional<double> expiries_per_year;
  std::optional<bool> vols_in_percent;
  std::optional<std::chrono::sys_days> today;
  std::optional<char> decimal;
};

/// A file's quotes as text, whatever their layout.
struct QuoteCells {
  struct Cell {
    std::string text;
    int line;
    std::size_t column;
  };
  struct Row {
    Cell expiry, strike, vol;
  };
  std::vector<Row> rows;  ///< Without the gaps.
  /// In lower case: what heads each of the three, and all that stands above the table.
  std::string expiry_heading, strike_heading, vol_heading, titles;
};

QuoteCells find_quote_cells(const app::CsvTable& table, const QuoteKeys& keys, const Asset& asset);

/// `table` is the file, whose rows are not used.
std::vector<Quote> quotes_in(const QuoteCells& cells, const app::CsvTable& table, const QuoteKeys& keys,
                             const Asset& asset, const Curve& rate);

/// The years of "3M", "1Y6M", "2 weeks" or "ON".
std::optional<double> tenor_years(std::string_view text);
/// A day that app::read_date() takes, with no time of day.
std::optional<std::chrono::sys_days> calendar_date(const std::string& text);
/// The strike as a price.
double strike_price(double number, QuoteKeys::StrikeUnit unit, double expiry, const Asset& asset,
                    const Curve& rate);
/// Throws InputError for a figure that is out of range.
void check_quote(const Quote& quote);

/// Whether a heading holds one of `words` as a whole word. The heading is in lower case.
bool mentions(const std::string& heading, std::initializer_list<std::string_view> words);

inline constexpr std::size_t most_quotes = 10'000;

}  // namespace multigrain::pricer
