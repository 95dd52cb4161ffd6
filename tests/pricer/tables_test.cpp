// How the kernels find the rows of their tables.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "books.hpp"
#include "pricer/engine/step_records.hpp"
#include "pricer/plan/job_builder.hpp"

namespace multigrain::pricer {
namespace {

std::vector<double> sums_of(const Job& job) { return moment_sums_of(job, *make_cpu_engine(), 1024); }

// Short tables are looked up in one to four blocks of registers, and long ones in memory.
TEST(LocalVolTable, MoreSpotsOnTheSameLinesGiveTheSamePrice) {
  const auto sum_on = [](int columns, bool single) {
    std::vector<double> spots, early, late;
    for (int k = 0; k <= columns; ++k) {
      const double spot = spots.emplace_back(60 + 80.0 * k / columns);
      early.push_back(0.2 + 0.004 * std::abs(spot - 100));
      late.push_back(0.25 + 0.003 * std::max(120 - spot, 0.0));
    }
    const Book book = book_of(fmt::format("'rate': 0.03, 'assets': [{{'name': 'A', 'spot': 100, 'local_vol': "
                                          "{{'times': [0, 1], 'spots': {}, "
                                          "'values': [{}, {}]}}}}]",
                                          spots, early, late),
                              call_on_a + "'product': 'vanilla'");
    const Group group = group_trades(book)[0];
    return sums_of(price_job(group, make_grid(group, 30), {.single_precision = single}))[0];
  };
  const double expected = sum_on(400, false);
  for (const int columns : {4, 16, 20, 32, 36, 64, 68, 128, 132}) {
    EXPECT_NEAR(sum_on(columns, false), expected, 1e-12 * expected) << columns;
    EXPECT_NEAR(sum_on(columns, true), expected, 1e-5 * expected) << columns;
  }
}

/// The sum of the payoffs of a call on a basket of `count` assets with that model, on antithetic paths.
double basket_sum(int count, const std::string& model, bool single) {
  std::vector<std::string> assets;
  for (int i = 0; i < count; ++i)
    assets.push_back(fmt::format("{{'name': 'S{}', 'spot': 100, {}}}", i, model));
  const Book book =
      book_of(fmt::format("'rate': 0.03, 'correlation': 0.4, 'assets': [{}]", fmt::join(assets, ", ")),
              underlying_of("basket", count, 1.0 / count) +
                  "'product': 'vanilla', 'maturity': 1, 'option': 'call', 'strike': 100");
  const Group group = group_trades(book)[0];
  return sums_of(price_job(group, make_grid(group, 11), {.single_precision = single}))[0];
}

std::string table_of(const char* spots, const char* vols) {
  return fmt::format("'local_vol': {{'times': [0], 'spots': [{}], 'values': [[{}]]}}", spots, vols);
}

// The spots are even, even in their logarithms, or neither.
TEST(LocalVolTable, PricesBeyondItsSpotsHaveTheVolatilityAtItsEnd) {
  const double expected = basket_sum(1, "'vol': 0.3", false);
  for (const std::string& table :
       {table_of("1, 2, 3", "0.9, 0.1, 0.3"), table_of("1, 2, 4", "0.9, 0.1, 0.3"),
        table_of("0, 2, 2.5", "0.9, 0.1, 0.3"), table_of("1e4, 2e4, 3e4", "0.3, 0.1, 0.9"),
        table_of("1e4, 2e4, 4e4", "0.3, 0.1, 0.9"), table_of("1e4, 2e4, 9e4", "0.3, 0.1, 0.9")}) {
    EXPECT_NEAR(basket_sum(1, table, false), expected, 1e-12 * expected) << table;
    EXPECT_NEAR(basket_sum(1, table, true), expected, 1e-5 * expected) << table;
  }
}

// Lognormal assets have a kernel in which each path draws all its own normals.
TEST(AntitheticPaths, ThatDrawByTurnsGetTheNormalsOfThoseThatDoNot) {
  for (const int assets : {1, 2, 3}) {
    const double expected = basket_sum(assets, "'vol': 0.3", false);
    EXPECT_NEAR(basket_sum(assets, table_of("100", "0.3"), false), expected, 1e-12 * expected) << assets;
  }
}

// With more than most_coarse_walks, each walks the random numbers anew.
TEST(CoarseWalks, ThatFollowTheBaseGiveTheBitsOfWalksOfTheirOwn) {
  const Book book = book_of(
      one_asset("'heston': {'v0': 0.04, 'kappa': 1, 'theta': 0.04, 'vol_of_vol': 0.7, 'rho': -0.6}, "
                "'jumps': {'intensity': 2, 'mean': -0.1, 'stdev': 0.1}"),
      call_on_a +
          "'product': 'barrier', 'lower': 80, 'knock': 'out', 'rebate': 1, 'monitoring': 'continuous'");
  const Group group = group_trades(book)[0];
  const Grid grid = make_grid(group, 2, 16);
  std::vector<Blend> blends{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
  const std::vector<double> following = sums_of(price_job(group, grid, {}, blends));
  blends.push_back({0, 0, 0, 0, 1});
  std::vector<double> on_their_own = sums_of(price_job(group, grid, {}, blends));
  on_their_own.resize(following.size());
  EXPECT_EQ(following, on_their_own);
}

TEST(StepRecords, OfFourStepsLieInARowAndAreSharedAsAWhole) {
  const std::vector<int> watched(14);
  StepRecords records(watched);
  records.begin_scenario();
  const auto place = records.add("place", 64, StepRecords::Read::always, [](int step) { return step % 8; });
  const std::vector<std::byte> bytes = records.bytes(4);
  const auto read = [&](std::size_t offset) {
    int value = 0;
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  };
  const auto start = [&](std::size_t step) { return read(step / 4 * 4) + step % 4 * records.record_bytes(); };
  for (std::size_t step = 0; step < watched.size(); ++step) EXPECT_EQ(read(start(step) + place), step % 8);
  EXPECT_EQ(start(8), start(0));
}

TEST(StepRecords, HoldEachStepsRowsAndAreSharedByStepsThatHaveTheSame) {
  const std::vector<int> watched{0, 0, 1, 0, 0};
  const std::array lengths{0.5, 0.5, 0.5, 0.25, 0.5};
  StepRecords records(watched);
  records.begin_scenario();
  const auto length =
      records.add("length", 64, StepRecords::Read::always, [&](int step) { return lengths.at(step); });
  const auto date =
      records.add("date", 128, StepRecords::Read::where_watched, [](int step) { return 10 + step; });
  EXPECT_EQ(records.add("a twin's date", 128, StepRecords::Read::where_watched, [](int) { return 0; }), date);

  const std::vector<std::byte> bytes = records.bytes(1);
  const auto read = [&](std::size_t offset, auto value) {
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  };
  const auto start = [&](std::size_t step) { return read(4 * step, std::uint32_t{}); };
  for (std::size_t step = 0; step < watched.size(); ++step) {
    EXPECT_EQ(read(start(step), 0), watched[step]);
    EXPECT_EQ(read(start(step) + length, 0.0), lengths.at(step));
  }
  EXPECT_EQ(read(start(2) + date, 0), 12);
  EXPECT_EQ(start(1), start(0));
  EXPECT_EQ(start(4), start(0));
}

}  // namespace
}  // namespace multigrain::pricer
