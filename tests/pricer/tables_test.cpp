// How the kernels find the rows of their tables.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "books.hpp"
#include "pricer/engine/step_records.hpp"
#include "pricer/plan/job_builder.hpp"

namespace multigrain::pricer {
namespace {

std::vector<double> sums_of(const Job& job) {
  const auto engine = make_cpu_engine();
  MomentSums sums(job.plan);
  engine->begin(job);
  engine->simulate({0, tiles_for(job.plan, 1024), 1024});
  engine->collect(sums);
  std::vector<double> values;
  for (const ExactSum& sum : sums.values) values.push_back(sum.value());
  return values;
}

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

  const std::vector<std::byte> bytes = records.bytes();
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
