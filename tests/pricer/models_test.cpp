// Combinations of model, underlying and product that the reference books lack.
#include "books.hpp"

namespace multigrain::pricer {
namespace {

const std::string forward_on_a =
    "'product': 'vanilla', 'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 0";
const std::string wild_heston =
    "'heston': {'v0': 0.04, 'kappa': 0.5, 'theta': 0.04, 'vol_of_vol': 1, 'rho': -0.9}";

TEST(Models, CurvesHaveConstantForwardsBetweenTheirPoints) {
  const Book book = book_of(
      "'rate': [[0.5, 0.02], [2, 0.05]], 'assets': [{'name': 'A', 'spot': 100, 'vol': [[0.5, 0.3], [1.5, "
      "0.2]]}]",
      call_on_a + "'product': 'vanilla'");
  const double growth = 0.01 + (0.1 - 0.01) / 3;
  EXPECT_TRUE(agrees(price(book, sobol(1 << 16)).price,
                     std::exp(-growth) * black(100 * std::exp(growth), 100, (0.045 + 0.06) / 2)));
}

TEST(Models, TwoVolatilityCurvesCovaryPieceByPiece) {
  const Book book = book_of(
      "'rate': 0, 'correlation': 0.8, 'assets': [{'name': 'A', 'spot': 100, 'vol': [[0.5, 0.4], [1, 0.3]]}, "
      "{'name': 'B', 'spot': 100, 'vol': 0.2}]",
      "'product': 'vanilla', 'underlying': {'basket': {'A': 1, 'B': -1}}, 'maturity': 1, 'option': 'call', "
      "'strike': 0");
  const double covariance = 0.8 * 0.2 * (0.4 + std::sqrt(0.02)) / 2;
  EXPECT_TRUE(agrees(price(book, sobol(1 << 16)).price, black(100, 100, 0.09 + 0.04 - 2 * covariance)));
}

TEST(Models, ACashDividendDropsThePrice) {
  double expected = 0;  // by quadrature over the price just before it
  for (int i = -800; i <= 800; ++i) {
    const double z = i / 100.0;
    const double after = std::max(100 * std::exp(0.01 + std::sqrt(0.02) * z) - 8, 1e-9);
    expected +=
        std::exp(-z * z / 2 - 0.05) / std::sqrt(2 * M_PI) / 100 * black(after * std::exp(0.02), 100, 0.02);
  }
  const Book book =
      book_of(one_asset("'vol': 0.2, 'dividends': [[0.5, 8], [3, 8]]"), call_on_a + "'product': 'vanilla'");
  EXPECT_TRUE(agrees(price(book, sobol(1 << 16)).price, expected));
}

TEST(Models, ADividendCanKnockOutAndTheRebateIsPaidThen) {
  const Book book = book_of(
      one_asset("'vol': 0.01, 'dividends': [[0.25, 30]]"),
      call_on_a +
          "'product': 'barrier', 'knock': 'out', 'lower': 80, 'rebate': 5, 'monitoring': 'continuous'");
  EXPECT_TRUE(agrees(price(book, {.paths = 1024}).price, 5 * std::exp(-0.05 * 0.25)));
}

TEST(Models, EveryModelKeepsTheForward) {
  const std::string jumps = ", 'jumps': {'intensity': 20, 'mean': -0.02, 'stdev': 0.05}";
  const std::string skew =
      "'local_vol': {'times': [0, 1], 'spots': [80, 120], 'values': [[0.3, 0.1], [0.4, 0.2]]}";
  for (const std::string& model : {wild_heston + jumps, skew + jumps, "'vol': 0.1" + jumps}) {
    PricingOptions options = sobol(1 << 16);
    options.steps_per_year = 4;
    EXPECT_TRUE(agrees(price(book_of(one_asset(model), forward_on_a), options).price, 100 * std::exp(-0.01)))
        << model;
  }
}

TEST(Models, PathsThatLeaveALocalVolatilityTableTakeItsEdge) {
  const Book book = book_of(
      one_asset(
          "'local_vol': {'times': [0, 1e-6], 'spots': [1e-9, 2e-9], 'values': [[0.9, 0.3], [0.9, 0.3]]}"),
      call_on_a + "'product': 'vanilla'");
  EXPECT_TRUE(
      agrees(price(book, sobol(1 << 14)).price, std::exp(-0.05) * black(100 * std::exp(0.04), 100, 0.09)));
}

// Even spots, spots that are even in their logarithm, and any others are each looked up in their own way.
TEST(Models, PointsOnALocalVolatilitysOwnLinesChangeNothing) {
  const auto price_with = [](const LocalVol& table, const std::vector<double>& spots) {
    LocalVol finer{table.times, spots, {}};
    for (const double time : table.times) {
      finer.values.emplace_back();
      for (const double spot : spots) finer.values.back().push_back(table.at(time, spot));
    }
    Book book = book_of(one_asset(), call_on_a + "'product': 'vanilla'");
    book.market.assets[0].local_vol = finer;
    return price(book, {.sampling = {.reduce_variance = false}, .paths = 4096, .steps_per_year = 20})
        .price.value;
  };
  for (const std::vector<double>& spots :
       {std::vector{60.0, 90.0, 120.0, 150.0}, {64.0, 80.0, 100.0, 125.0}}) {
    const LocalVol table{{0, 1}, spots, {{0.35, 0.25, 0.2, 0.24}, {0.3, 0.27, 0.15, 0.2}}};
    std::vector<double> more = spots;
    more.insert(more.end(), {0, 71.3, 400});
    for (int k = 1; k <= 40; ++k) more.push_back(104 + k * 1e-3);
    std::ranges::sort(more);
    EXPECT_NEAR(price_with(table, more), price_with(table, spots), 1e-9);
  }
}

// The digital put at 0 pays only if a price is negative or not a number.
TEST(Models, HestonWithoutFellersConditionKeepsPricesPositive) {
  const Book book = book_of(
      one_asset(wild_heston),
      "'product': 'digital', 'underlying': 'A', 'maturity': 10, 'option': 'put', 'strike': 0, 'cash': 1");
  EXPECT_EQ(price(book, {.sampling = {.single_precision = true}, .paths = 1 << 14}).price.value, 0);
}

TEST(Models, HestonGivesTheSameBitsInBatchesOfAnySizeAndOrder) {
  const Book call = book_of(one_asset(wild_heston), call_on_a + "'product': 'vanilla'");
  const Group group = group_trades(call)[0];
  const Job job = price_job(group, make_grid(group, 16), {});
  const auto engine = make_engine(Device::cpu);
  const auto in_batches_of = [&](Index tiles) {
    engine->begin(job);
    for (Index end = 120; end > 0; end -= tiles) engine->simulate({end - tiles, end, 120 * tile_paths});
    MomentSums sums(job.plan);
    engine->collect(sums);
    return summarise(job, sums, 0, 120 * tile_paths).value;
  };
  EXPECT_EQ(in_batches_of(120), in_batches_of(3));
}

TEST(Models, HestonAssetsHaveTheBooksCorrelation) {
  const std::string model =
      "'spot': 100, 'heston': {'v0': 0.04, 'kappa': 1, 'theta': 0.04, 'vol_of_vol': 1e-5, 'rho': -0.8}}";
  const Book book = book_of(
      "'rate': 0, 'correlation': 0.9, 'assets': [{'name': 'A', " + model + ", {'name': 'B', " + model + "]",
      "'product': 'vanilla', 'underlying': {'basket': {'A': 1, 'B': -1}}, 'maturity': 1, 'option': 'call', "
      "'strike': 0");
  PricingOptions options = sobol(1 << 14);
  options.steps_per_year = 32;
  EXPECT_TRUE(agrees(price(book, options).price, black(100, 100, 0.008), 1e-4));
}

// A basket or a worst-of of two identical assets is one asset, whose bridge is exact.
TEST(Models, ABasketsBridgeHasItsVariance) {
  const std::string identical =
      "'rate': 0.05, 'correlation': 1, 'assets': [{'name': 'S0', 'spot': 100, 'dividend_yield': 0.01, 'vol': "
      "0.2}, {'name': 'S1', 'spot': 100, 'dividend_yield': 0.01, 'vol': 0.2}]";
  const std::string barrier = "'product': 'barrier', 'knock': 'out', 'lower': 90, 'monitoring': 'continuous'";
  const Estimate alone = price(book_of(one_asset(), call_on_a + barrier), sobol(1 << 16)).price;
  PricingOptions options = sobol(1 << 15);
  options.steps_per_year = 4;
  const std::string terms = "'maturity': 1, 'option': 'call', 'strike': 100, " + barrier;
  for (const std::string& underlying : {underlying_of("basket", 2, 0.5), underlying_of("worst_of", 2, 1)})
    EXPECT_TRUE(agrees(price(book_of(identical, underlying + terms), options).price, alone.value,
                       4 * alone.std_error));
}

TEST(Models, TradesThatSharePathsKeepTheirOwnDatesAndMaturities) {
  const Book book =
      book_from("{'market': {" + one_asset() + "}, 'trades': [{'id': 'a', " + call_on_a +
                "'product': 'asian', 'average': 'geometric', 'fixings': {'count': 12}}, "
                "{'id': 'v', 'product': 'vanilla', 'underlying': 'A', 'maturity': 0.5, 'option': 'call', "
                "'strike': 90}, "
                "{'id': 'g', " +
                call_on_a + "'product': 'asian', 'average': 'geometric', 'fixings': {'count': 6}}]}");
  EXPECT_EQ(group_trades(book).size(), 1U);
  const BookResult result = price_all(book, sobol(1 << 15));
  EXPECT_TRUE(agrees(result.trades[0].price, geometric_asian(12)));
  EXPECT_TRUE(agrees(result.trades[1].price, std::exp(-0.025) * black(100 * std::exp(0.02), 90, 0.02)));
  EXPECT_TRUE(agrees(result.trades[2].price, geometric_asian(6)));
}

TEST(Models, AHundredAssetsRunPastSobolsLastDimension) {
  const Book book =
      book_of(many_assets(100), underlying_of("basket", 100, 0.01) +
                                    "'product': 'asian', 'maturity': 1, 'option': 'call', 'strike': 0, "
                                    "'average': 'arithmetic', 'fixings': {'count': 40}");
  double expected = 0;
  for (int k = 1; k <= 40; ++k) expected += 149.5 * std::exp(0.05 * (k / 40.0 - 1)) / 40;
  EXPECT_TRUE(agrees(price(book, sobol(4096)).price, expected));
}

// A volatility that depends on time alone gives Black's price, with the integral of its square.
TEST(Models, ABriefSpikeOfLocalVolatilityCounts) {
  const Book book = book_of(
      one_asset("'local_vol': {'times': [0.28, 0.3, 0.32], 'spots': [100], 'values': [[0.2], [1], [0.2]]}"),
      call_on_a + "'product': 'vanilla'");
  const double variance = 0.96 * 0.04 + 0.04 * (0.04 + 0.2 + 1) / 3;
  const Estimate estimate = price(book, {.paths = 4096}).price;
  EXPECT_TRUE(agrees(estimate, std::exp(-0.05) * black(100 * std::exp(0.04), 100, variance)));
  EXPECT_LT(estimate.std_error, 0.05);
}

TEST(Models, ALocalVolatilityThatVariesOnlyInAWingIsNotExact) {
  const Book book =
      book_of(one_asset("'local_vol': {'times': [0], 'spots': [55, 65], 'values': [[0.8, 0.2]]}"),
              call_on_a + "'product': 'vanilla'");
  EXPECT_EQ(price(book, {.paths = 64, .steps_per_year = 200}).steps, 200);
  const TradeResult chosen = price(book, {.paths = 4096});
  const Estimate fine = price(book, {.paths = 1 << 16, .steps_per_year = 1000}).price;
  EXPECT_GT(chosen.step_bias, 0);
  EXPECT_TRUE(agrees(chosen.price, fine.value, 2 * fine.std_error));
}

// The price is from the sine series of the density between two absorbing barriers.
TEST(Models, FewStepsPerYearDoNotLetAStepSpanTwoBarriers) {
  const Book book =
      book_of("'rate': 0.05, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.3}]",
              "'product': 'barrier', 'underlying': 'A', 'maturity': 0.1, 'option': 'call', 'strike': 100, "
              "'knock': 'out', 'lower': 95, 'upper': 105, 'monitoring': 'continuous'");
  EXPECT_TRUE(agrees(price(book, {.paths = 1 << 17, .steps_per_year = 12}).price, 0.01292, 1e-5));
}

}  // namespace
}  // namespace multigrain::pricer
