// Trades on which plain Monte Carlo is confidently wrong. Values without a formula here are from Fourier
// inversion or from the pricing equation on a fine grid.
#include <gmock/gmock.h>

#include "books.hpp"
#include "closed_forms.hpp"
#include "support/refusal.hpp"

namespace multigrain::pricer {
namespace {

std::string asset_a(const std::string& model, const std::string& rate = "0.03",
                    const std::string& spot = "100") {
  return "'rate': " + rate + ", 'assets': [{'name': 'A', 'spot': " + spot + ", " + model + "}]";
}

std::string vanilla(const std::string& option, const std::string& years, const std::string& strike = "100") {
  return "'product': 'vanilla', 'underlying': 'A', 'option': '" + option + "', 'maturity': " + years +
         ", 'strike': " + strike;
}

std::string exchange(const std::string& option, const std::string& years) {
  return "'product': 'vanilla', 'underlying': {'basket': {'A': 1, 'B': -1}}, 'strike': 0, 'option': '" +
         option + "', 'maturity': " + years;
}

/// The error must cover the truth, and be at most `precision` times it.
void expect_honest(const Estimate& estimate, double truth, double precision, double accuracy = 0) {
  EXPECT_TRUE(agrees(estimate, truth, accuracy));
  EXPECT_LT(estimate.std_error, precision * std::abs(truth));
}

const std::string steep_wing =
    "'local_vol': {'times': [0], 'spots': [50, 100, 200, 400], 'values': [[0.3, 0.2, 0.8, 2]]}";
const GreekSet gamma_alone = greek_set({Greek::gamma});

TEST(HeavyTails, ACallUnderLargeJumps) {
  const Book book = book_of(asset_a("'vol': 0.2, 'jumps': {'intensity': 1, 'mean': 0.5, 'stdev': 0.8}"),
                            vanilla("call", "5"));
  expect_honest(price(book, {}).price, 89.470, 1e-3, 5e-4);
}

TEST(HeavyTails, ACallUnderASteepWingOfLocalVolatility) {
  expect_honest(price(book_of(asset_a(steep_wing), vanilla("call", "10")), {.paths = 1 << 16}).price, 45.222,
                5e-3);
}

TEST(HeavyTails, APutOnASpreadWithAWildShortLeg) {
  const Book book = book_of(
      "'rate': 0.03, 'correlation': 0, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.2}, {'name': 'B', "
      "'spot': 100, 'vol': 2}]",
      exchange("put", "10"));
  expect_honest(price(book, {}).price, black(100, 100, 40.4), 2e-3);
}

TEST(HeavyTails, ACallWhoseHestonPriceHasNoVariance) {
  const Book book =
      book_of(asset_a("'heston': {'v0': 0.04, 'kappa': 0.3, 'theta': 0.04, 'vol_of_vol': 1.5, 'rho': 0.9}"),
              vanilla("call", "5"));
  expect_honest(price(book, {.paths = 1 << 16}).price, 16.1615, 1e-2);
}

TEST(HeavyTails, ABasketCallWithOneWildAsset) {
  double truth = 0;  // by quadrature over A, given which B has Black's price
  for (int i = -800; i <= 800; ++i) {
    const double z = i / 100.0;
    const double left = 100 - 50 * std::exp(std::sqrt(0.2) * z - 0.1);
    truth += std::exp(-z * z / 2) / std::sqrt(2 * M_PI) / 100 * (left > 0 ? black(50, left, 5) : 50 - left);
  }
  const Book book = book_of(
      "'rate': 0, 'correlation': 0, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.2}, {'name': 'B', 'spot': "
      "100, 'vol': 1}]",
      "'product': 'vanilla', 'underlying': {'basket': {'A': 0.5, 'B': 0.5}}, 'maturity': 5, 'option': "
      "'call', 'strike': 100");
  expect_honest(price(book, {.paths = 1 << 18}).price, truth, 5e-3);
  expect_honest(price(book, sobol(1 << 18)).price, truth, 5e-3, 1e-5);
}

// With a strike of 0, the price is the mean of the forwards.
TEST(HeavyTails, AnAverageOfAWildAsset) {
  const Book book =
      book_of(asset_a("'vol': 2", "0"),
              "'product': 'asian', 'underlying': 'A', 'maturity': 10, 'option': 'call', 'strike': 0, "
              "'average': 'arithmetic', 'fixings': {'count': 10}");
  expect_honest(price(book, {.paths = 1 << 16}).price, 100, 1e-2);
}

// Goldman, Sosin and Gatto (1979), without a rate.
TEST(HeavyTails, TheMaximumOfAWildAsset) {
  const Book book =
      book_of(asset_a("'vol': 2", "0"),
              "'product': 'lookback', 'underlying': 'A', 'maturity': 4, 'option': 'call', 'strike': "
              "100, 'monitoring': 'continuous'");
  const double truth = black(100, 100, 16) + 400 * (2 * normal_cdf(2) + std::exp(-2) / std::sqrt(2 * M_PI));
  expect_honest(price(book, {.paths = 1 << 16}).price, truth, 1e-2);
}

TEST(RarePayoffs, ADigitalThatNoPlainPathReaches) {
  const Book book = book_of(
      asset_a("'vol': 0.2"),
      "'product': 'digital', 'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 300, 'cash': 1e9");
  expect_honest(price(book, {}).price, 25.412, 5e-3);
}

TEST(RarePayoffs, ACrashThatFewPathsMeet) {
  const Book book =
      book_of(asset_a("'vol': 0.05, 'jumps': {'intensity': 1e-6, 'mean': -1, 'stdev': 0.1}", "0"),
              vanilla("put", "1", "60"));
  const double truth = 100 * merton_price({.call = false, .strike = 0.6}, 0.05, {1e-6, -1, 0.1});
  expect_honest(price(book, {.paths = 1 << 16}).price, truth, 0.03);
}

TEST(StepBias, APutUnderASteepWingOfLocalVolatility) {
  expect_honest(price(book_of(asset_a(steep_wing), vanilla("put", "10")), {.paths = 1 << 17}).price, 19.304,
                2e-3);
}

TEST(StepBias, APriceAndGammaAtANotchOfLocalVolatility) {
  const Book book =
      book_of(asset_a("'local_vol': {'times': [0], 'spots': [99, 100, 101], 'values': [[0.2, 0.15, 0.2]]}"),
              vanilla("call", "1"));
  const TradeResult result = price(book, {.paths = 1 << 16, .greeks = gamma_alone});
  expect_honest(result.price, 9.2580, 2e-3);
  expect_honest(greek(result, Greek::gamma), 0.0342, 0.03, 5e-5);
}

// All seeds share their steps, so the mean over seeds shows the bias.
TEST(StepBias, OfADeltaAtAKinkOfLocalVolatilityIsWithinItsError) {
  const Book book =
      book_of(asset_a("'local_vol': {'times': [0], 'spots': [60, 80, 100], 'values': [[0.32, 0.26, 0.2]]}"),
              vanilla("call", "0.5"));
  PricingOptions options{.paths = 1 << 18, .greeks = greek_set({Greek::delta})};
  constexpr int seeds = 8;
  double mean_in_errors = 0;
  for (options.sampling.seed = 1; options.sampling.seed <= seeds; ++options.sampling.seed) {
    const Estimate delta = greek(price(book, options), Greek::delta);
    mean_in_errors += (delta.value - 0.54983) / delta.std_error / seeds;
  }
  EXPECT_LT(std::abs(mean_in_errors), 1.3);
}

// The value is from Euler steps at 2,000 a year, with a standard error of 0.006.
TEST(StepBias, TwoCloselyCorrelatedHestonAssets) {
  const std::string model =
      "'spot': 100, 'heston': {'v0': 0.03, 'kappa': 1.5, 'theta': 0.05, 'vol_of_vol': 0.9, 'rho': -0.75}}";
  const Book book = book_of("'rate': 0.03, 'correlation': 0.95, 'assets': [{'name': 'A', " + model +
                                ", {'name': 'B', " + model + "]",
                            exchange("call", "1"));
  expect_honest(price(book, {.paths = 1 << 17}).price, 5.320, 6e-3, 0.006);
}

TEST(StepBias, IsInTheErrorWhenTheStepsAreGiven) {
  const TradeResult result =
      price(book_of(asset_a(steep_wing), vanilla("put", "10")), {.paths = 1 << 17, .steps_per_year = 2});
  EXPECT_EQ(result.steps, 20);
  EXPECT_GT(std::abs(result.price.value - 19.304), 0.3);
  expect_honest(result.price, 19.304, 0.3);
}

TEST(Rounding, AnHourToMaturityInSinglePrecision) {
  PricingOptions options = sobol(default_paths, GreekSet::all());
  options.sampling.single_precision = true;
  const TradeResult result = price(
      book_of(asset_a("'vol': 0.12", "0.05", "5800"), vanilla("call", "0.00011415525114155251", "5802")),
      options);
  expect_honest(result.price, 2.086871, 1e-4, 5e-7);
  expect_honest(greek(result, Greek::gamma), 0.05181317, 2e-3);
}

TEST(Bumps, GammaAMinuteFromMaturity) {
  const Book book =
      book_of(asset_a("'vol': 0.12", "0.05", "5800"), vanilla("put", "1.902587519025875e-06", "5800"));
  expect_honest(greek(price(book, {.greeks = GreekSet::all()}), Greek::gamma), 0.41555, 7e-3);
}

TEST(Bumps, GammaOfARebateOverThirtyYears) {
  const Book book =
      book_of(asset_a("'vol': 0.2, 'dividend_yield': 0.12", "0.12"),
              "'product': 'barrier', 'underlying': 'A', 'maturity': 30, 'option': 'call', 'strike': "
              "1e5, 'knock': 'out', 'monitoring': 'continuous', 'lower': 70, 'rebate': 10");
  expect_honest(greek(price(book, {.greeks = gamma_alone}), Greek::gamma), 0.0029416, 2e-3);
}

Book autocallable(const std::string& levels) {
  return book_of(
      asset_a("'vol': 0.25, 'dividend_yield': 0.02"),
      "'product': 'autocallable', 'underlying': 'A', 'maturity': 3, 'notional': 100, 'observations': "
      "{'count': 3}, 'redemptions': [108, 116, 124], " +
          levels);
}

TEST(Autocallable, OnAPriceNeedsItsInitialFixing) {
  const std::string fractions = "'autocall_level': 1, 'protection_level': 0.6";
  for (const std::string& levels :
       {fractions, std::string("'autocall_level': 100, 'protection_level': 60"),
        std::string("'initial': {'A': 100}, 'autocall_level': 100, 'protection_level': 60")})
    EXPECT_THAT(test::refusal_of([&] { return autocallable(levels); }), testing::HasSubstr("initial"));
  expect_honest(price(autocallable("'initial': {'A': 100}, " + fractions), {}).price, 94.829, 1e-3, 5e-4);
}

}  // namespace
}  // namespace multigrain::pricer
