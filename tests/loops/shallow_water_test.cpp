#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <functional>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/gpu.hpp"
#include "support/record.hpp"

namespace multigrain::test {
namespace {

Words water_command(int ranks, const std::string& flags, const Words& more = {}) {
  const Words example{program("mg-example-shallow-water"), "--json", "-", "--device", "cpu"};
  return on_ranks(ranks, example + words_of(flags) + more);
}

nlohmann::json water_results(int ranks, const std::string& flags, const Words& more = {}) {
  nlohmann::json results = record_of(water_command(ranks, flags, more))["results"];
  results.erase("least_traffic_bytes_per_s");
  return results;
}

/// Of a rising function, between 1 and 3.
double root_of(const std::function<double(double)>& f) {
  double low = 1, high = 3;
  while (high - low > 1e-12) (f((low + high) / 2) < 0 ? low : high) = (low + high) / 2;
  return low;
}

// In a basin one cell wide, the column's sides are two dams. The exact depths follow from the jump conditions
// and the Riemann invariants: Stoker's dam break, and the reflection of its bore.
TEST(ShallowWater, ABrokenDamAndItsBoreAtTheWallHaveTheExactDepths) {
  const auto jump = [](double h, double ahead) {
    return (h - ahead) * std::sqrt(9.81 * (h + ahead) / (2 * h * ahead));
  };
  const double middle =
      root_of([&](double h) { return jump(h, 1) - 2 * (std::sqrt(9.81 * 2) - std::sqrt(9.81 * h)); });
  const double at_wall = root_of([&](double h) { return jump(h, middle) - jump(middle, 1); });

  const Scratch scratch;
  water_results(2, "--size 2400x1 --steps 1600 --every 400 --output", {scratch.path("dam.nc")});
  const std::vector<double> depths = read_variable(scratch.path("dam.nc"), "h");
  ASSERT_EQ(depths.size(), 4 * 2400U);
  EXPECT_NEAR(depths[1130], middle, 1e-3);
  EXPECT_NEAR(depths[3 * 2400 + 10], at_wall, 2e-3);
}

TEST(ShallowWater, TheWallsKeepTheMass) {
  int column_cells = 0;
  for (int j = 0; j < 20; ++j)
    for (int i = 0; i < 48; ++i) column_cells += std::hypot(i - 15.5, j - 9.5) < 6 ? 1 : 0;
  const nlohmann::json results = water_results(0, "--size 48x20 --steps 500");
  EXPECT_GT(results["time_s"].get<double>() * std::sqrt(9.81), 3 * 48) << "waves should have met every wall";
  EXPECT_NEAR(results["mass_kg"].get<double>() / (1000 * (48 * 20 + column_cells)), 1, 1e-13);
}

/// Each layout does the whole run. The first also does half of it, and the last the other half from its file.
void expect_the_water_of_one_cpu_rank(const std::vector<std::pair<int, std::string>>& layouts) {
  const std::string half = "--size 131x77 --every 50 --steps 100 ", whole = half + "--steps 200 ";
  const Scratch scratch;
  const nlohmann::json expected =
      water_results(0, whole + "--threads 1 --output", {scratch.path("whole.nc")});
  for (const auto& [ranks, flags] : layouts)
    EXPECT_EQ(water_results(ranks, whole + flags), expected) << ranks << flags;

  const std::string parts = scratch.path("parts.nc");
  EXPECT_NE(water_results(layouts[0].first, half + layouts[0].second, {"--output", parts})["checksum"],
            expected["checksum"]);
  EXPECT_EQ(water_results(layouts.back().first, half + layouts.back().second,
                          {"--restart", parts, "--output", parts}),
            expected);
  EXPECT_TRUE(scratch.read("parts.nc") == scratch.read("whole.nc"));
}

TEST(ShallowWater, AnyRanksAndARestartGiveTheSameBits) {
  expect_the_water_of_one_cpu_rank({{3, "--comm sync"}, {0, "--threads 3"}, {4, "--transport direct"}});
}

TEST(GpuShallowWater, GivesTheBitsOfTheCpu) {
  MULTIGRAIN_NEED_GPU();
  expect_the_water_of_one_cpu_rank({{0, "--device gpu"}, {2, "--device gpu --transport staged"}});
}

TEST(ShallowWater, RefusesBadInputBeforeAnyStep) {
  const Scratch scratch;
  for (const Words& flags : {Words{"--size", "9x9x9"},
                             {"--every", "0"},
                             {"--restart", scratch.path("none.nc")},
                             {"--output", scratch.path("no/such.nc")}}) {
    const Outcome outcome = run(water_command(0, "--steps 1000000000", flags));
    EXPECT_EQ(outcome.status, 2) << flags[0];
    EXPECT_EQ(occurrences(outcome.err, "shallow-water: "), 1) << outcome.err;
  }
}

TEST(ShallowWater, HasTheLengthThatTheManualGives) {
  std::ifstream source(source_file("examples/shallow-water/shallow-water.cpp"));
  int lines = 0;
  for (std::string line; std::getline(source, line);) lines += line.empty() || line.starts_with("//") ? 0 : 1;
  EXPECT_EQ(lines, 35);
}

}  // namespace
}  // namespace multigrain::test
