// Each estimator against the derivatives of a closed form.
#include <fmt/format.h>

#include <functional>

#include "books.hpp"

namespace multigrain::pricer {
namespace {

struct Inputs {
  double spot = 100, vol = 0.2, rate = 0.05, years = 1;

  [[nodiscard]] double forward() const { return spot * std::exp((rate - 0.01) * years); }
  [[nodiscard]] double variance() const { return vol * vol * years; }
  [[nodiscard]] double discount() const { return std::exp(-rate * years); }
};
using Formula = std::function<double(const Inputs&)>;

/// `precision` bounds the standard errors, as a share of each Greek.
void expect_greeks(const Book& book, const Formula& formula, double precision,
                   PricingOptions options = sobol(1 << 16)) {
  const auto moved = [&](double Inputs::*input, double amount) {
    Inputs inputs;
    inputs.*input += amount;
    return formula(inputs);
  };
  const auto slope = [&](double Inputs::*input) { return (moved(input, 1e-5) - moved(input, -1e-5)) / 2e-5; };
  const double expected[] = {
      slope(&Inputs::spot),
      (moved(&Inputs::spot, 0.01) + moved(&Inputs::spot, -0.01) - 2 * formula({})) / 1e-4,
      slope(&Inputs::vol), slope(&Inputs::rate), -slope(&Inputs::years)};
  options.greeks = GreekSet::all();
  options.steps_per_year = 4;  // these cases leave the steps no bias
  const TradeResult result = price(book, options);
  EXPECT_TRUE(agrees(result.price, formula({})));
  for (int g = 0; g < greek_count; ++g) {
    EXPECT_TRUE(agrees(result.greeks[g][0], expected[g], 1e-7)) << "Greek " << g;
    EXPECT_LT(result.greeks[g][0].std_error, precision * std::abs(expected[g])) << "Greek " << g;
  }
}

double call_formula(const Inputs& in) { return in.discount() * black(in.forward(), 100, in.variance()); }

double digital_formula(const Inputs& in) {
  return in.discount() *
         normal_cdf((std::log(in.forward() / 120) - in.variance() / 2) / std::sqrt(in.variance()));
}

const std::string high_digital =
    "'product': 'digital', 'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 120, 'cash': 1";
const std::string still_heston =
    "'heston': {'v0': 0.04, 'kappa': 0.01, 'theta': 0.04, 'vol_of_vol': 0, 'rho': -0.5}";

TEST(Greeks, PathwiseOnesOfACallMatchBlacksFormula) {
  expect_greeks(book_of(one_asset(), call_on_a + "'product': 'vanilla'"), call_formula, 0.005);
}

TEST(Greeks, PathwiseOnesHoldInSinglePrecision) {
  expect_greeks(book_of(one_asset(), call_on_a + "'product': 'vanilla'"), call_formula, 0.02,
                {.sampling = {.single_precision = true}, .paths = 1 << 18});
}

TEST(Greeks, LikelihoodRatiosOfADigitalMatchItsFormula) {
  expect_greeks(book_of(one_asset(), high_digital), digital_formula, 0.01);
}

TEST(Greeks, DifferencesUnderHestonWithoutVolOfVolMatchBlacksFormula) {
  expect_greeks(book_of(one_asset(still_heston), call_on_a + "'product': 'vanilla'"), call_formula, 0.05);
}

TEST(Greeks, DifferencesOfADigitalUnderAFlatLocalVolatilityMatchItsFormula) {
  expect_greeks(
      book_of(one_asset("'local_vol': {'times': [0], 'spots': [100], 'values': [[0.2]]}"), high_digital),
      digital_formula, 0.3);
}

// As time passes, the part of the average that has gone by stays at today's spot.
TEST(Greeks, DifferencesOfAContinuousGeometricAverageMatchItsFormula) {
  const auto formula = [](const Inputs& in) {
    const double variance = in.vol * in.vol * std::pow(in.years, 3) / 3;
    const double drift = (in.rate - 0.01 - in.vol * in.vol / 2) * in.years * in.years / 2;
    return in.discount() * black(in.spot * std::exp(drift + variance / 2), 100, variance);
  };
  expect_greeks(
      book_of(one_asset(), call_on_a + "'product': 'asian', 'average': 'geometric', 'fixings': 'continuous'"),
      formula, 0.05);
}

// max(A, B) = B + an option to exchange B for A, which has Margrabe's formula.
TEST(Greeks, OfABestOfAndOfADigitalOnASpreadMatchTheirFormulas) {
  const auto formula = [](const Inputs& in) {
    const double variance = (in.vol * in.vol + 0.09 - 2 * 0.4 * in.vol * 0.3) * in.years;
    return 95 + black(in.spot * std::exp(-0.01 * in.years), 95, variance) - 10 * in.discount();
  };
  const std::string market =
      "'rate': 0.05, 'correlation': 0.4, 'assets': [{'name': 'A', 'spot': 100, 'dividend_yield': 0.01, "
      "'vol': 0.2}, {'name': 'B', 'spot': 95, 'vol': 0.3}]";
  expect_greeks(book_of(market,
                        "'product': 'vanilla', 'underlying': {'best_of': {'A': 1, 'B': 1}}, 'maturity': 1, "
                        "'option': 'call', 'strike': 10"),
                formula, 0.05);

  const auto chance = [](const Inputs& in) {
    const double variance = (in.vol * in.vol + 0.09 - 2 * 0.4 * in.vol * 0.3) * in.years;
    const double drift = (-0.01 - in.vol * in.vol / 2 + 0.045) * in.years;
    return in.discount() * normal_cdf((std::log(in.spot / 95) + drift) / std::sqrt(variance));
  };
  expect_greeks(book_of(market,
                        "'product': 'digital', 'underlying': {'basket': {'A': 1, 'B': -1}}, 'maturity': 1, "
                        "'option': 'call', 'strike': 0, 'cash': 1"),
                chance, 0.1);
}

// A dividend of nothing to speak of sends the same trade to the finite differences.
TEST(Greeks, TheEstimatorsAgreeOnPathDependentTrades) {
  const std::string curved = "'vol': [[0.3, 0.25], [1, 0.2]]";
  for (const char* trade :
       {"'product': 'lookback', 'monitoring': {'count': 5}",
        "'product': 'asian', 'average': 'arithmetic', 'fixings': [0, 0.2, 0.5, 0.6, 0.9]",
        "'product': 'barrier', 'knock': 'out', 'upper': 125, 'rebate': 4, 'monitoring': {'count': 4}"}) {
    const auto options = sobol(1 << 16, GreekSet::all());
    const TradeResult direct = price(book_of(one_asset(curved), call_on_a + trade), options);
    const TradeResult bumped =
        price(book_of(one_asset(curved + ", 'dividends': [[1, 1e-9]]"), call_on_a + trade), options);
    for (int g = 0; g < greek_count; ++g)
      EXPECT_TRUE(agrees(direct.greeks[g][0], bumped.greeks[g][0].value, 4 * bumped.greeks[g][0].std_error))
          << trade << g;
  }
}

TEST(Greeks, DeltasAloneAreThoseOfTheFullSetAndLeaveThePriceAlone) {
  const Book book =
      book_of(many_assets(5), underlying_of("basket", 5, 0.2) +
                                  "'product': 'asian', 'maturity': 1, 'option': 'put', 'strike': 100, "
                                  "'average': 'arithmetic', 'fixings': {'count': 9}");
  const TradeResult all = price(book, {.paths = 4096, .greeks = GreekSet::all()});
  const TradeResult deltas = price(book, {.paths = 4096, .greeks = greek_set({Greek::delta})});
  for (int i = 0; i < 5; ++i)
    EXPECT_EQ(greek(deltas, Greek::delta, i).value, greek(all, Greek::delta, i).value);
  EXPECT_EQ(all.price.value, price(book, {.paths = 4096}).price.value);
}

TEST(Greeks, AreFiniteWithoutVolatilityOrTime) {
  const PricingOptions options{.paths = 64, .greeks = GreekSet::all()};
  const TradeResult still =
      price(book_of(one_asset("'vol': 0"), call_on_a + "'product': 'vanilla'"), options);
  EXPECT_NEAR(greek(still, Greek::delta).value, std::exp(-0.01), 1e-7);
  const TradeResult today =
      price(book_of(one_asset(),
                    "'underlying': 'A', 'maturity': 0, 'option': 'call', 'strike': 90, 'product': 'vanilla'"),
            options);
  EXPECT_NEAR(today.price.value, 10, 1e-12);
  EXPECT_NEAR(greek(today, Greek::delta).value, 1, 1e-7);
  EXPECT_EQ(greek(today, Greek::theta).value, 0);
}

TEST(Greeks, BumpsStayClearOfATriggerThatIsWatchedToday) {
  const auto options = sobol(1 << 16, GreekSet::all());
  const auto knock_out = [&](const std::string& keys) {
    return price(book_of(one_asset(), call_on_a + "'product': 'barrier', 'knock': 'out', " + keys), options);
  };
  EXPECT_EQ(greek(knock_out("'lower': 100.05, 'monitoring': [0, 0.5, 1]"), Greek::delta).value, 0);
  // At maturity the call pays only above the barrier, so this is a plain call.
  EXPECT_TRUE(agrees(greek(knock_out("'lower': 99.95, 'monitoring': [0, 1]"), Greek::delta),
                     std::exp(-0.01) * normal_cdf(0.3)));

  // Merton's down-and-out call, by reflection.
  const auto formula = [](double spot) {
    return call_formula({.spot = spot}) - 99.995 / spot * call_formula({.spot = 99.995 * 99.995 / spot});
  };
  EXPECT_TRUE(agrees(greek(knock_out("'lower': 99.995, 'monitoring': 'continuous'"), Greek::gamma),
                     (formula(100.002) + formula(99.998) - 2 * formula(100)) / 4e-6, 1e-6));

  const Book expiring = book_of(one_asset(),
                                "'product': 'digital', 'underlying': 'A', 'maturity': 0, 'option': 'call', "
                                "'strike': 100.0005, 'cash': 1");
  EXPECT_EQ(greek(price(expiring, options), Greek::delta).value, 0);
}

TEST(Greeks, ABarrierThatIsTouchedTodayStaysHit) {
  const PricingOptions options{.paths = 1 << 16, .greeks = GreekSet::all()};
  for (const std::string terms :
       {"'lower': 100, 'monitoring': 'continuous'", "'lower': 80, 'upper': 100, 'monitoring': [0, 1]"}) {
    const auto knock = [&](const char* way) {
      return price(book_of(one_asset(),
                           fmt::format("{}'product': 'barrier', 'knock': '{}', {}", call_on_a, way, terms)),
                   options);
    };
    const TradeResult out = knock("out"), in = knock("in");
    EXPECT_EQ(greek(out, Greek::delta).value, 0) << terms;
    EXPECT_EQ(greek(out, Greek::gamma).value, 0) << terms;
    EXPECT_TRUE(agrees(in.price, call_formula({}))) << terms;
    EXPECT_TRUE(agrees(greek(in, Greek::delta), std::exp(-0.01) * normal_cdf(0.3))) << terms;
    EXPECT_TRUE(
        agrees(greek(in, Greek::gamma),
               (call_formula({.spot = 100.1}) + call_formula({.spot = 99.9}) - 2 * call_formula({})) / 0.01))
        << terms;
  }
}

TEST(Greeks, ThatDoNotExistAreWithheld) {
  const Book book = book_of(
      one_asset(),
      "'product': 'digital', 'underlying': 'A', 'maturity': 0, 'option': 'call', 'strike': 100, 'cash': 1");
  const TradeResult result = price(book, {.paths = 64, .greeks = GreekSet::all()});
  EXPECT_EQ(result.price.value, 1);
  EXPECT_EQ(result.failure, Failure::undefined);
  EXPECT_TRUE(std::isnan(greek(result, Greek::delta).value));
  EXPECT_EQ(greek(result, Greek::vega).value, 0);
}

}  // namespace
}  // namespace multigrain::pricer
