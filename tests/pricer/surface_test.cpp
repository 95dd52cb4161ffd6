// Fits to implied volatilities, judged by Black's formula and the pricer's own paths.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <functional>

#include "pricer/surface/fit.hpp"
#include "quoted_markets.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {
using testing::AllOf;
using testing::HasSubstr;
using OfTime = std::function<double(double)>;

std::string quotes_from_heston() {
  return "'spot': 100, 'dividend_yield': 0.015, 'implied_vol': '" +
         test::source_file("tests/pricer/heston_surface.csv") + "'";
}

std::string index_quotes() {
  return "'spot': 100, 'implied_vol': '" + test::source_file("examples/pricer/index_vols.csv") + "'";
}

/// At 10, 25, 50, 75 and 90 delta from overnight on, with an event in the second week. The carry is 8%.
std::string currency_quotes() {
  const std::vector<double> expiries{1 / 365.0, 7 / 365.0, 14 / 365.0, 1 / 12.0, 0.25, 1};
  const std::array at_the_money{0.13, 0.09, 0.115, 0.1, 0.102, 0.11};
  const std::array d1{1.28, 0.6745, 0.0, -0.6745, -1.28};
  const std::array smile{-0.004, -0.006, 0.0, 0.015, 0.036};
  app::Words strikes, vols;
  for (std::size_t e = 0; e < expiries.size(); ++e) {
    std::vector<double> own_strikes, own_vols;
    for (std::size_t k = 0; k < d1.size(); ++k) {
      const double deviation = own_vols.emplace_back(at_the_money[e] + smile[k]) * std::sqrt(expiries[e]);
      own_strikes.push_back(18 * std::exp(0.08 * expiries[e] + deviation * (deviation / 2 - d1[k])));
    }
    strikes.push_back(fmt::format("{}", own_strikes));
    vols.push_back(fmt::format("{}", own_vols));
  }
  return fmt::format(
      "'spot': 18, 'dividend_yield': 0.02, 'implied_vol': {{'expiries': {}, 'strikes': [{}], 'values': "
      "[{}]}}",
      expiries, fmt::join(strikes, ","), fmt::join(vols, ","));
}

double vol_of_call(double price, double forward, double strike, double years) {
  double low = 0, high = 2;
  for (int i = 0; i < 50; ++i) {
    const double middle = (low + high) / 2;
    (black(forward, strike, middle * middle * years) < price ? low : high) = middle;
  }
  return low;
}

/// Prices each quote from 10 to 90 delta up to a year, where it is out of the money.
void expect_repriced(const Market& market, const OfTime& forward_at, const OfTime& discount_at,
                     std::size_t least_count) {
  const ImpliedSurface& surface = market.assets[0].implied.value();
  EXPECT_TRUE(surface.fits());
  Book book{market};
  std::vector<Quote> quotes;
  for (const Quote& quote : surface.quotes) {
    const double deviation = quote.vol * std::sqrt(quote.expiry), forward = forward_at(quote.expiry);
    const double delta = normal_cdf(std::log(forward / quote.strike) / deviation + deviation / 2);
    EXPECT_EQ(quote.central, delta >= 0.1 && delta <= 0.9) << quote.name;
    if (!quote.central || quote.expiry > 1) continue;
    quotes.push_back(quote);
    book.trades.push_back(make_trade(
        market, {.id = quote.name,
                 .product = "vanilla",
                 .weights = {{0, 1}},
                 .maturity = quote.expiry,
                 .keys = {{"option", quote.strike < forward ? "put" : "call"}, {"strike", quote.strike}}}));
  }
  ASSERT_GE(quotes.size(), least_count);
  const BookResult result = price_all(book, sobol(1 << 15));
  for (std::size_t q = 0; q < quotes.size(); ++q) {
    const Quote& quote = quotes[q];
    const double forward = forward_at(quote.expiry);
    const double call =
        result.trades[q].price.value / discount_at(quote.expiry) + std::max(forward - quote.strike, 0.0);
    EXPECT_NEAR(vol_of_call(call, forward, quote.strike, quote.expiry), quote.vol, 0.001) << quote.name;
  }
}

OfTime growing(double start, double rate) {
  return [=](double years) { return start * std::exp(rate * years); };
}

TEST(Surface, ALocalVolatilityRepricesQuotesFromHeston) {
  const Market market = market_from(market_with(quotes_from_heston()));
  expect_repriced(market, growing(100, 0.015), growing(1, -0.03), 24);
  EXPECT_LT(std::abs(market.assets[0].implied.value().worst_central().error), 5e-5);
  EXPECT_LE(market.assets[0].local_vol.value().spots.size(), 40);
}

TEST(Surface, ALocalVolatilityRepricesAnIndexWithCurvesAndCashDividends) {
  const Market market = market_from(market_with(
      index_quotes() +
          ", 'dividend_yield': [[0.5, 0.01], [2, 0.02]], 'dividends': [[0.1, 0.5], [0.5, 2], [1.2, 2]]",
      "[[0.5, 0.02], [2, 0.05]]"));
  const auto interest = [](double t) { return t < 0.5 ? 0.02 * t : 0.01 + 0.06 * (t - 0.5); };
  const auto growth = [&](double t) {
    return std::exp(interest(t) - (t < 0.5 ? 0.01 * t : 0.005 + 0.035 / 1.5 * (t - 0.5)));
  };
  const auto forward = [&](double t) {
    return growth(t) * (100 - (t >= 0.1 ? 0.5 / growth(0.1) : 0) - (t >= 0.5 ? 2 / growth(0.5) : 0));
  };
  expect_repriced(
      market, forward, [&](double t) { return std::exp(-interest(t)); }, 30);
}

TEST(Surface, ALocalVolatilityRepricesACurrencyFromOvernightOn) {
  expect_repriced(market_from(market_with(currency_quotes(), "0.1")), growing(18, 0.08), growing(1, -0.1),
                  30);
}

// A smooth skew, with every other quote a quarter of a point too high or too low.
TEST(Surface, NoisyQuotesAreMissedRatherThanMetByATableThatPathsCannotFollow) {
  const Market market = market_from(market_with(
      "'spot': 100, 'implied_vol': {'expiries': [0.25, 1], 'strikes': [85, 90, 95, 100, 105, 110, 115, 120], "
      "'values': [[0.2525, 0.2305, 0.2185, 0.1975, 0.1895, 0.1745, 0.1725, 0.1635], "
      "[0.2235, 0.2195, 0.2055, 0.2025, 0.1905, 0.1895, 0.1785, 0.1785]]}"));
  for (const std::vector<double>& row : market.assets[0].local_vol.value().values)
    for (std::size_t i = 1; i < row.size(); ++i) EXPECT_LT(std::abs(std::log(row[i] / row[i - 1])), 0.4);
  const ImpliedSurface& surface = market.assets[0].implied.value();
  EXPECT_LT(std::abs(surface.worst_central().error), 0.0025);
  Book book{market};
  for (const double strike : {85, 90, 95, 100, 105, 110, 115})
    book.trades.push_back(make_trade(market, {.id = std::to_string(strike),
                                              .product = "vanilla",
                                              .weights = {{0, 1}},
                                              .maturity = 0.25,
                                              .keys = {{"option", "call"}, {"strike", strike}}}));
  const BookResult result = price_all(book, sobol(1 << 14));
  EXPECT_EQ(result.ending, app::Ending::broke_down) << "the quotes are missed, and that must show";
  for (std::size_t q = 0; q < book.trades.size(); ++q) {
    const Quote& quote = surface.quotes[q];
    const double call = black(100 * std::exp(0.0075), quote.strike, quote.fitted_vol * quote.fitted_vol / 4);
    EXPECT_TRUE(agrees(result.trades[q].price, std::exp(-0.0075) * call)) << quote.name;
  }
}

TEST(Surface, QuotesWithoutASmileGiveTheForwardVolatilities) {
  const Market market =
      market_from(market_with("'spot': 100, 'implied_vol': {'expiries': [0.5, '1Y'], 'strikes': [85, 100, "
                              "115], 'values': [[0.3, 0.3, 0.3], "
                              "[0.25, null, 0.25]]}"));
  const LocalVol& table = market.assets[0].local_vol.value();
  for (const double spot : {70, 100, 130}) {
    for (const double time : {0.0, 0.499}) EXPECT_NEAR(table.at(time, spot), 0.3, 5e-4);
    for (const double time : {0.501, 3.0}) EXPECT_NEAR(table.at(time, spot), std::sqrt(0.035), 1e-3);
  }
}

TEST(Surface, AQuantoIsFittedInItsOwnCurrency) {
  const Market at_home = market_from(market_with(quotes_from_heston()));
  const Market abroad = market_from(market_with(
      quotes_from_heston() + ", 'quanto': {'foreign_rate': 0.03, 'fx_vol': 0.2, 'correlation': 0.5}",
      "0.09"));
  EXPECT_EQ(abroad.assets[0].local_vol.value().values, at_home.assets[0].local_vol.value().values);
}

TEST(Surface, HestonIsRecoveredFromItsQuotes) {
  const Heston model =
      market_from(market_with(quotes_from_heston() + ", 'fit': 'heston'")).assets[0].heston.value();
  EXPECT_NEAR(model.v0, 0.035, 1e-6);
  EXPECT_NEAR(model.kappa, 1.8, 1e-4);
  EXPECT_NEAR(model.theta, 0.05, 1e-6);
  EXPECT_NEAR(model.vol_of_vol, 0.55, 1e-5);
  EXPECT_NEAR(model.rho, -0.68, 1e-5);
}

// The quotes are from Merton's series, with a volatility of 20%.
TEST(Surface, HestonLeavesToTheJumpsWhatTheyExplain) {
  app::Words rows;
  for (const double years : {0.25, 1.0}) {
    std::vector<double> vols;
    for (const double strike : {80, 90, 100, 110, 120}) {
      double call = 0;
      for (int n = 0; n < 20; ++n)
        call +=
            std::exp(-years) * std::pow(years, n) / std::tgamma(n + 1) *
            black(100 * std::exp(-0.095 * n - years * std::expm1(-0.095)), strike, 0.04 * years + 0.01 * n);
      vols.push_back(vol_of_call(call, 100, strike, years));
    }
    rows.push_back(fmt::format("{}", vols));
  }
  const Asset asset =
      market_from(
          market_with(
              fmt::format("'spot': 100, 'jumps': {{'intensity': 1, 'mean': -0.1, 'stdev': 0.1}}, "
                          "'implied_vol': {{'fit': 'heston', 'expiries': [0.25, 1], 'strikes': [80, 90, "
                          "100, 110, 120], 'values': [{}]}}",
                          fmt::join(rows, ",")),
              "0"))
          .assets[0];
  EXPECT_NEAR(asset.variance(0, 1), 0.04, 1e-4);
  EXPECT_LT(std::abs(asset.implied.value().worst_central().error), 5e-5);
}

std::vector<double> fitted_numbers(Asset asset, const Curve& rate, std::size_t quote, double bump) {
  asset.implied.value().quotes[quote].vol += bump;
  fit_to_quotes(asset, rate);
  if (const auto& model = asset.heston)
    return {model->v0, model->kappa, model->theta, model->vol_of_vol, model->rho};
  std::vector<double> numbers;
  for (const auto& row : asset.local_vol.value().values)
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

// Heston misses the index's quotes, so there the residuals' own curvature counts.
TEST(Surface, TheJacobianPredictsRefitsOfMovedQuotes) {
  for (const std::string& keys :
       {quotes_from_heston(), index_quotes() + ", 'dividends': [[0.3, 1]]",
        quotes_from_heston() + ", 'fit': 'heston'", index_quotes() + ", 'fit': 'heston'"}) {
    const Market market = market_from(market_with(keys));
    const Asset& asset = market.assets[0];
    const auto jacobian = quote_jacobian(asset, market.rate);
    ASSERT_EQ(jacobian.size(), asset.implied.value().quotes.size());
    for (const std::size_t quote : {std::size_t{2}, std::size_t{19}, std::size_t{45}, jacobian.size() - 2}) {
      constexpr double bump = 1e-6;
      const std::vector<double> up = fitted_numbers(asset, market.rate, quote, bump);
      const std::vector<double> down = fitted_numbers(asset, market.rate, quote, -bump);
      ASSERT_EQ(jacobian[quote].size(), up.size());
      double largest = 0, worst = 0;
      for (std::size_t p = 0; p < up.size(); ++p) {
        const double slope = (up[p] - down[p]) / (2 * bump);
        largest = std::max(largest, std::abs(slope));
        worst = std::max(worst, std::abs(jacobian[quote][p] - slope));
      }
      EXPECT_LT(worst, 0.01 * largest) << keys << ", quote " << quote;
    }
  }
}

TEST(Surface, FitsHaveTheSameBitsOnAnyThreads) {
  Market market = market_from(market_with(index_quotes()));
  const LocalVol alone = market.assets[0].local_vol.value();
  market.assets[0].local_vol.reset();
  market.assets.resize(3, market.assets[0]);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(3);
  fit_to_quotes(market);
  omp_set_num_threads(threads);
  for (const Asset& asset : market.assets) EXPECT_EQ(asset.local_vol.value().values, alone.values);
}

std::string two_smiles(const std::string& values, const std::string& more = "") {
  return market_with(
      "'spot': 100, 'implied_vol': {'expiries': ['6M', '7M'], 'strikes': [90, 95, 100, 105, 110], "
      "'values': " +
          values + "}" + more,
      "0");
}

TEST(Surface, ArbitrageIsRefusedByName) {
  EXPECT_THAT(why_refused(two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.2], [0.2, 0.2, 0.22, 0.2, 0.2]]")),
              AllOf(HasSubstr("market.assets[0].implied_vol"),
                    HasSubstr("butterfly arbitrage: the quote at expiry 7M, strike 100 (22%)"),
                    HasSubstr("strike 95"), HasSubstr("strike 105"), HasSubstr("fit_tolerance")));
  EXPECT_THAT(why_refused(two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.4], [null, null, null, null, null]]")),
              HasSubstr("call spread arbitrage: the quote at expiry 6M, strike 110"));
  EXPECT_THAT(why_refused(two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.2], [null, null, 0.182, null, null]]")),
              AllOf(HasSubstr("calendar arbitrage: the quote at expiry 6M, strike 100"),
                    HasSubstr("expiry 7M, strike 100 (18.2%)")));
}

// The total variance stays level at 0.2 sqrt(6 / 7) = 0.18516.
TEST(Surface, ArbitrageWithinTheToleranceIsFitted) {
  const Market market =
      market_from(two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.2], [null, null, 0.1848, null, null]]"));
  EXPECT_TRUE(market.assets[0].implied.value().fits());
  EXPECT_GE(market.assets[0].implied.value().quotes.back().fitted_vol, 0.185);
  const Market lenient = market_from(
      two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.2], [null, null, 0.182, null, null]]", ", 'fit_tolerance': 0.005"));
  EXPECT_TRUE(lenient.assets[0].implied.value().fits());
}

TEST(Surface, WhatCannotBeFittedIsRefused) {
  const std::string flat = "[[0.2, 0.2, 0.2, 0.2, 0.2], [0.2, 0.2, 0.2, 0.2, 0.2]]";
  const std::vector<std::pair<std::string, std::string>> cases{
      {two_smiles(flat, ", 'jumps': {'intensity': 1, 'mean': 0, 'stdev': 0.1}"), "beside jumps"},
      {two_smiles(flat, ", 'fit': 'heston', 'dividends': [[0.2, 1]]"), "beside cash dividends"},
      {two_smiles(flat, ", 'dividends': [[0.2, 100]]"), "over 90% of the spot"},
      {two_smiles(flat, ", 'vol': 0.2"), "exactly one of"},
      {two_smiles(flat, ", 'fit': 'sabr'"), "local_vol, heston"},
      {two_smiles(flat, ", 'fit_tolerance': 0.1"), "as 0.001"},
      {two_smiles("[[0.2, 0.2, 0.2, 0.2, 0.2]]"), "expected 2 rows"},
      {two_smiles("[[0.2], [0.2]]"), "expected 5 volatilities"},
      {two_smiles("[[20, 20, 20, 20, 20], [20, 20, 20, 20, 20]]"), "write 20% as 0.2"},
      {market_with("'spot': 100, 'vol': 0.2, 'fit': 'heston'"), "goes with implied_vol"},
      {market_with(
           "'spot': 1, 'implied_vol': {'expiries': [1], 'strikes': [1, 1e9], 'values': [[0.2, 0.2]]}"),
       "factor of a million"},
      {market_with("'spot': 100, 'implied_vol': 0.2"), "one volatility goes in vol"},
      {market_with("'spot': 5000, 'implied_vol': {'expiries': [1], 'strikes': [100], 'values': [[0.2]]}"),
       "strike_unit"}};
  for (const auto& [market, cause] : cases) EXPECT_THAT(why_refused(market), HasSubstr(cause)) << market;
}

}  // namespace
}  // namespace multigrain::pricer
