// The keys of an asset's implied volatilities.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "common/input/csv_keys.hpp"
#include "pricer/files/book_file.hpp"
#include "pricer/files/choice_names.hpp"
#include "pricer/files/quote_file.hpp"
#include "pricer/surface/fit.hpp"

namespace multigrain::pricer {
namespace {
using app::Entry;

QuoteKeys read_quote_keys(const Entry& entry) {
  QuoteKeys keys;
  if (const auto key = entry.find("ticker")) keys.ticker = key->text();
  if (const auto key = entry.find("rows"))
    keys.rows = static_cast<QuoteKeys::Axis>(key->choice({"expiries", "strikes"}));
  if (const auto key = entry.find("expiry_column")) keys.expiry_column = key->text();
  if (const auto key = entry.find("strike_column")) keys.strike_column = key->text();
  if (const auto key = entry.find("vol_column")) keys.vol_column = key->text();
  if (const auto key = entry.find("strike_unit"))
    keys.strike_unit = static_cast<QuoteKeys::StrikeUnit>(key->choice(
        {"price", "percent_of_spot", "fraction_of_spot", "percent_of_forward", "fraction_of_forward"}));
  if (const auto key = entry.find("expiry_unit"))
    keys.expiries_per_year = std::array{1, 12, 365}.at(key->choice({"years", "months", "days"}));
  if (const auto key = entry.find("vol_unit"))
    keys.vols_in_percent = key->choice({"fraction", "percent"}) == 1;
  if (const auto key = entry.find("decimal")) keys.decimal = key->choice({".", ","}) == 0 ? '.' : ',';
  if (const auto key = entry.find("today")) {
    keys.today = calendar_date(key->text());
    if (!keys.today) key->refuse("expected a date such as 2027-01-04");
  }
  return keys;
}

std::vector<Quote> read_quote_file(const Entry& entry, const Asset& asset, const Curve& rate,
                                   BookFile& book) {
  if (entry.is_table())
    entry.allow_only({"file", "fit", "fit_tolerance", "ticker", "rows", "expiry_column", "strike_column",
                      "vol_column", "strike_unit", "expiry_unit", "vol_unit", "today", "separator",
                      "decimal"});
  const Entry file = entry.is_table() ? entry.at("file") : entry;
  QuoteKeys keys = entry.is_table() ? read_quote_keys(entry) : QuoteKeys{};
  for (const auto& [name, number] : book.asset_numbers) keys.assets.push_back(app::lower(name));
  const app::CsvFormat format{.separator = entry.is_table() ? app::given_separator(entry) : std::nullopt};
  const std::string& path = book.inputs.emplace_back(file.file_path());
  return file.blame([&] {
    const app::CsvTable table = app::read_csv(path, format);
    return quotes_in(find_quote_cells(table, keys, asset), table, keys, asset, rate);
  });
}

std::vector<Quote> read_listed_quotes(const Entry& entry, const Asset& asset, const Curve& rate) {
  entry.allow_only({"expiries", "strikes", "values", "fit", "fit_tolerance", "strike_unit", "file"});
  const auto unit = read_quote_keys(entry).strike_unit.value_or(QuoteKeys::StrikeUnit::price);
  const std::vector<Entry> expiries = entry.at("expiries").list();
  const std::vector<Entry> strikes = entry.at("strikes").list();
  const std::vector<Entry> rows = entry.at("values").list();
  const bool own_strikes = !strikes.empty() && strikes[0].is_list();
  const std::string one_each = fmt::format("expected {} rows, one for each expiry", expiries.size());
  if (rows.size() != expiries.size()) entry.at("values").refuse(one_each);
  if (own_strikes && strikes.size() != expiries.size()) entry.at("strikes").refuse(one_each);

  std::vector<Quote> quotes;
  for (std::size_t e = 0; e < expiries.size(); ++e) {
    const auto expiry = expiries[e].is_text() ? tenor_years(expiries[e].text()) : expiries[e].number();
    if (!expiry) expiries[e].refuse(R"(expected years, or a tenor such as "3M")");
    const std::string name =
        expiries[e].is_text() ? app::printable(expiries[e].text()) : fmt::format("{}", *expiry);
    const std::vector<double> numbers = (own_strikes ? strikes[e] : entry.at("strikes")).numbers();
    const std::vector<Entry> vols = rows[e].list();
    if (vols.size() != numbers.size())
      rows[e].refuse(
          fmt::format("expected {} volatilities, one for each strike, with null for a gap", numbers.size()));
    for (std::size_t k = 0; k < vols.size(); ++k) {
      if (vols[k].is_null()) continue;
      if (quotes.size() == most_quotes)
        vols[k].refuse(fmt::format("an asset has at most {} quotes", most_quotes));
      quotes.push_back({.expiry = *expiry,
                        .strike = strike_price(numbers[k], unit, *expiry, asset, rate),
                        .vol = vols[k].number(),
                        .name = fmt::format("expiry {}, strike {}", name, numbers[k])});
      vols[k].blame([&] { check_quote(quotes.back()); });
    }
  }
  if (quotes.empty()) entry.refuse("expected at least one quote");
  return quotes;
}

/// Sorts them. A quote may stand twice, as for a call and a put, if it has one volatility.
void put_in_order(std::vector<Quote>& quotes) {
  constexpr int most_expiries = 200;
  const auto place = [](const Quote& quote) { return std::tuple(quote.expiry, quote.strike); };
  std::ranges::stable_sort(quotes, {}, place);
  int expiries = 1;
  for (std::size_t q = 1; q < quotes.size(); ++q) {
    const Quote& before = quotes[q - 1];
    if (place(quotes[q]) == place(before) && quotes[q].vol != before.vol)
      throw InputError(fmt::format("the quote at {} stands twice, as {:g}% and {:g}%; keep one", before.name,
                                   100 * before.vol, 100 * quotes[q].vol));
    if (quotes[q].expiry == before.expiry) continue;
    if (quotes[q].expiry - before.expiry < 1e-5)
      throw InputError(fmt::format(
          "the quotes at {} and at {} expire within minutes of each other; write their expiry in one way",
          before.name, quotes[q].name));
    if (++expiries > most_expiries)
      throw InputError(fmt::format("an asset has at most {} expiries", most_expiries));
  }
  const auto same_place = [&](const Quote& a, const Quote& b) { return place(a) == place(b); };
  quotes.erase(std::unique(quotes.begin(), quotes.end(), same_place), quotes.end());
}
}  // namespace

ImpliedSurface read_implied_surface(const Entry& entry, const Asset& asset, const Curve& rate,
                                    BookFile& book) {
  const Entry source = entry.at("implied_vol");
  if (!source.is_text() && !source.is_table())
    source.refuse(
        "expected {expiries, strikes, values} or the path of a CSV file; one volatility goes in vol");
  const auto inside_or_beside = [&](const char* key) {
    const auto inside = source.is_table() ? source.find(key) : std::nullopt;
    if (inside && entry.find(key)) inside->refuse("this key stands beside implied_vol too; give it once");
    return inside ? inside : entry.find(key);
  };
  Asset quoted = asset;
  ImpliedSurface& surface = quoted.implied.emplace();
  surface.quotes = source.is_text() || source.find("file") ? read_quote_file(source, asset, rate, book)
                                                           : read_listed_quotes(source, asset, rate);
  if (const auto fit = inside_or_beside("fit"))
    surface.model = static_cast<FittedModel>(fit->choice(fit_names));
  if (surface.model == FittedModel::heston) surface.tolerance = 0.01;
  if (const auto tolerance = inside_or_beside("fit_tolerance")) {
    surface.tolerance = tolerance->positive();
    if (surface.tolerance >= 0.1)
      tolerance->refuse("expected less than 0.1; write 0.1 volatility points as 0.001");
  }
  source.blame([&] {
    put_in_order(surface.quotes);
    check_quotes(quoted, rate);
  });
  return surface;
}

}  // namespace multigrain::pricer
