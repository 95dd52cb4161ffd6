// Turns the cells of a file of quotes into years, prices and fractions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/input/csv_numbers.hpp"
#include "common/input/written_date.hpp"
#include "pricer/files/quote_file.hpp"
#include "pricer/surface/smile.hpp"

namespace multigrain::pricer {
namespace {
using StrikeUnit = QuoteKeys::StrikeUnit;
using QuoteCell = QuoteCells::Cell;
using QuoteRow = QuoteCells::Row;

/// Of a time; longer cells are none.
constexpr std::size_t longest_label = 32;

bool holds_any(const std::string& text, std::initializer_list<const char*> phrases) {
  return std::ranges::any_of(phrases,
                             [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

bool says_percent(const std::string& heading) {
  return holds_any(heading, {"%", "percent", "per cent", "pct"});
}

/// Years for "y", "yr" or "years", and so on.
std::optional<double> units_per_year(const std::string& word) {
  if (mentions(word, {"y", "yr", "yrs", "year", "years"})) return 1;
  if (mentions(word, {"m", "mo", "mos", "mth", "mths", "month", "months"})) return 12;
  if (mentions(word, {"w", "wk", "wks", "week", "weeks"})) return 365.0 / 7;
  if (mentions(word, {"d", "day", "days", "dte"})) return 365;
  return std::nullopt;
}

class QuoteReader {
 public:
  QuoteReader(const QuoteCells& cells, const app::CsvTable& table, const QuoteKeys& keys)
      : cells_(cells), table_(table), keys_(keys) {}

  std::vector<Quote> read(const Asset& asset, const Curve& rate) {
    strike_decimal_ = keys_.decimal ? *keys_.decimal : decimal_of_strikes();
    const double per_year = expiries_per_year();
    const StrikeUnit unit = strike_unit();
    const bool in_percent = vols_in_percent();
    std::vector<Quote> quotes;
    for (const QuoteRow& row : cells_.rows) {
      const double expiry = years(row.expiry, per_year);
      // A percent sign keeps the bits of the same number written as a fraction.
      const double vol = in_percent && !row.vol.text.ends_with('%') ? number(row.vol, "%") : number(row.vol);
      quotes.push_back({.expiry = expiry,
                        .strike = strike(row.strike, unit, expiry, asset, rate),
                        .vol = vol,
                        .name = fmt::format("expiry {}, strike {}", app::printable(row.expiry.text),
                                            app::printable(row.strike.text))});
      try {
        check_quote(quotes.back());
      } catch (const InputError& error) {
        refuse(row.vol, error.what());
      }
    }
    return quotes;
  }

 private:
  [[noreturn]] void refuse(const QuoteCell& cell, const std::string& reason) const {
    table_.refuse({.line = cell.line}, cell.column, reason);
  }

  [[nodiscard]] double number(const QuoteCell& cell, const char* suffix = "") const {
    const char decimal = keys_.decimal.value_or(app::decimal_mark(cell.text));
    const auto value = app::cell_number(cell.text + suffix, decimal);
    if (value) return *value;
    if (*suffix != 0) return number(cell) / 100;
    refuse(cell, fmt::format("expected a number, not '{}'", app::printable(cell.text)));
  }

  /// Only a strike can have thousands. The volatilities beside it are evidence.
  [[nodiscard]] char decimal_of_strikes() const {
    const std::size_t column = cells_.rows[0].strike.column;
    app::CsvTable strikes{.file = table_.file, .separator = table_.separator};
    for (const QuoteRow& row : cells_.rows) {
      app::Words texts(column);
      texts.insert(texts.end(), {row.strike.text, row.vol.text});
      strikes.rows.push_back({.line = row.strike.line, .cells = std::move(texts)});
    }
    return app::decimal_mark(strikes, column);
  }

  /// For bare numbers. They are years, unless they could well be a count of days or months.
  [[nodiscard]] double expiries_per_year() const {
    if (keys_.expiries_per_year) return *keys_.expiries_per_year;
    if (const auto stated = units_per_year(cells_.expiry_heading)) return *stated;
    const QuoteCell* latest = nullptr;
    for (const QuoteRow& row : cells_.rows) {
      if (!app::is_numeral(row.expiry.text) || calendar_date(row.expiry.text)) continue;
      const double count = number(row.expiry);
      if (count != std::floor(count)) return 1;
      if (latest == nullptr || count > number(*latest)) latest = &row.expiry;
    }
    if (latest != nullptr && number(*latest) > 5)
      refuse(*latest,
             fmt::format(R"(the expiry {} has no unit; set expiry_unit to "years", "months" or "days", )"
                         "or write a date as 2027-03-19",
                         app::printable(latest->text)));
    return 1;
  }

  [[nodiscard]] double years(const QuoteCell& cell, double per_year) const {
    if (const auto tenor = tenor_years(cell.text)) return *tenor;
    if (const auto date = calendar_date(cell.text)) {
      if (!keys_.today)
        refuse(cell, R"(this expiry is a date; give the day of the quotes, as in "today": "2027-01-04")");
      return static_cast<double>((*date - *keys_.today).count()) / 365;
    }
    if (!app::is_numeral(cell.text) || cell.text.ends_with('%'))
      refuse(cell, fmt::format("expected an expiry such as 0.25, 3M or 2027-03-19, not '{}'",
                               app::printable(cell.text)));
    return number(cell) / per_year;
  }

  [[nodiscard]] StrikeUnit strike_unit() const {
    const std::string& heading = cells_.strike_heading;
    const QuoteCell& first = cells_.rows[0].strike;
    if (keys_.strike_unit) return *keys_.strike_unit;
    if (mentions(heading, {"delta", "log", "ln"}) ||
        holds_any(cells_.titles, {"by delta", "in delta", "log-money", "log money"}))
      refuse(first,
             "strikes are not read as deltas or logarithms; give them as prices, or in percent of the spot");
    const std::string words = heading + ' ' + cells_.titles;
    const bool of_forward = holds_any(words, {"of forward", "of the forward", "of fwd", "% forward", "% fwd",
                                              "k/f", "forward moneyness", "fwd moneyness"}) ||
                            mentions(heading, {"forward", "fwd"});
    const bool has_sign =
        std::ranges::any_of(cells_.rows, [](const QuoteRow& row) { return row.strike.text.ends_with('%'); });
    const bool percent =
        has_sign || says_percent(heading) ||
        holds_any(words, {"% of spot", "% of the spot", "% spot", "percent of ", "% of f", "% of the f"});
    if (!percent && !of_forward && !holds_any(words, {"moneyness", "k/s", "fraction of spot"}) &&
        !mentions(heading, {"spot"}))
      return StrikeUnit::price;

    // A ratio to the spot is around 1 or around 100.
    const auto is_large = [&](const QuoteRow& row) {
      return app::cell_number(row.strike.text, strike_decimal_) > 10.0;
    };
    const bool hundreds = percent || std::ranges::any_of(cells_.rows, is_large);
    if (of_forward) return hundreds ? StrikeUnit::percent_of_forward : StrikeUnit::fraction_of_forward;
    return hundreds ? StrikeUnit::percent_of_spot : StrikeUnit::fraction_of_spot;
  }

  [[nodiscard]] double strike(const QuoteCell& cell, StrikeUnit unit, double expiry, const Asset& asset,
                              const Curve& rate) const {
    const bool of_spot = unit == StrikeUnit::percent_of_spot || unit == StrikeUnit::fraction_of_spot;
    const StrikeUnit fraction = of_spot ? StrikeUnit::fraction_of_spot : StrikeUnit::fraction_of_forward;
    const std::string word = app::lower(cell.text);
    if (word == "atmf") return strike_price(1, StrikeUnit::fraction_of_forward, expiry, asset, rate);
    if (word == "atm" && unit != StrikeUnit::price) return strike_price(1, fraction, expiry, asset, rate);
    const bool has_sign = word.ends_with('%');
    const auto value =
        app::cell_number(app::trim(word.substr(0, word.size() - (has_sign ? 1 : 0))), strike_decimal_);
    if (!value)
      refuse(cell, fmt::format("expected a strike as a price or in percent, not '{}'; deltas are not read",
                               app::printable(cell.text)));
    if (!has_sign) return strike_price(*value, unit, expiry, asset, rate);
    if (unit == StrikeUnit::price) refuse(cell, R"(this strike is in percent, but strike_unit is "price")");
    return strike_price(*value, of_spot ? StrikeUnit::percent_of_spot : StrikeUnit::percent_of_forward,
                        expiry, asset, rate);
  }

  /// For bare numbers. All up to 1 are fractions. One above 10 is beyond the limit for a fraction.
  [[nodiscard]] bool vols_in_percent() const {
    if (keys_.vols_in_percent) return *keys_.vols_in_percent;
    const QuoteCell* greatest = nullptr;
    double least = HUGE_VAL;
    for (const QuoteRow& row : cells_.rows) {
      if (row.vol.text.ends_with('%')) continue;
      if (number(row.vol) > 0) least = std::min(least, number(row.vol));
      if (greatest == nullptr || number(row.vol) > number(*greatest)) greatest = &row.vol;
    }
    if (greatest == nullptr) return false;
    const bool stated =
        (says_percent(cells_.vol_heading) && cells_.vol_heading != cells_.strike_heading) ||
        holds_any(cells_.titles, {"vol in %", "vols in %", "volatility in %", "volatilities in %", "vol (%)",
                                  "vols (%)", "volatility (%)", "volatilities (%)"});
    if (number(*greatest) <= 1 && !stated) return false;
    if (number(*greatest) > 1 && (stated || (least > 1 && number(*greatest) > 10))) return true;
    refuse(
        *greatest,
        fmt::format(R"(the volatility {} may be in percent or not; set vol_unit to "percent" or "fraction")",
                    app::printable(greatest->text)));
  }

  const QuoteCells& cells_;
  const app::CsvTable& table_;
  const QuoteKeys& keys_;
  char strike_decimal_ = '.';
};
}  // namespace

std::optional<double> tenor_years(std::string_view text) {
  const std::string tenor = app::lower(app::trim(text));
  if (tenor == "on" || tenor == "o/n") return 1.0 / 365;
  if (tenor.empty() || tenor.size() > longest_label) return std::nullopt;
  double years = 0;
  for (std::size_t at = 0; at < tenor.size();) {
    const std::size_t unit = tenor.find_first_not_of("0123456789., ", at);
    if (unit == std::string::npos) return std::nullopt;
    const std::size_t end = std::min(tenor.find_first_of("0123456789", unit), tenor.size());
    const std::string digits(app::trim(tenor.substr(at, unit - at)));
    const std::string word(app::trim(tenor.substr(unit, end - unit)));
    const auto count = app::cell_number(digits, app::decimal_mark(digits));
    const auto per_year = units_per_year(word);
    if (!count || !per_year || word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)
      return std::nullopt;
    years += *count / *per_year;
    at = end;
  }
  return years;
}

std::optional<std::chrono::sys_days> calendar_date(const std::string& text) {
  if (text.size() > longest_label) return std::nullopt;
  const auto written = app::read_date(text);
  if (!written || written->local.time_s != 0 || !written->zone.empty()) return std::nullopt;
  return std::chrono::year(written->local.year) / written->local.month / written->local.day;
}

double strike_price(double number, StrikeUnit unit, double expiry, const Asset& asset, const Curve& rate) {
  if (unit == StrikeUnit::price) return number;
  const bool of_spot = unit == StrikeUnit::percent_of_spot || unit == StrikeUnit::fraction_of_spot;
  const bool percent = unit == StrikeUnit::percent_of_spot || unit == StrikeUnit::percent_of_forward;
  return number * (of_spot ? asset.spot : ForwardUnits(asset, rate, expiry).forward()) / (percent ? 100 : 1);
}

void check_quote(const Quote& quote) {
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("the quote at {}: {}", quote.name, reason));
  };
  if (quote.expiry < 1e-4 || quote.expiry > 100)
    refuse(fmt::format("an expiry lies between 0.0001 and 100 years from today, not {:g}", quote.expiry));
  if (!(quote.strike > 0)) refuse("a strike must be above 0");
  if (quote.vol < 1e-3 || quote.vol > 10)
    refuse(
        fmt::format("a volatility lies between 0.1% and 1000%, not {:g}%; write 20% as 0.2, and leave a "
                    "missing quote empty",
                    100 * quote.vol));
}

std::vector<Quote> quotes_in(const QuoteCells& cells, const app::CsvTable& table, const QuoteKeys& keys,
                             const Asset& asset, const Curve& rate) {
  if (cells.rows.empty()) throw InputError(table.file + ": there is no quote below the headings");
  return QuoteReader(cells, table, keys).read(asset, rate);
}

}  // namespace multigrain::pricer
