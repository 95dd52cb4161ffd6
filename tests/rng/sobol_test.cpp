// Known answers: Joe and Kuo's new-joe-kuo-6.21201 direction numbers, in Gray-code order.
#include <gtest/gtest.h>
#include <multigrain/core/error.hpp>
#include <multigrain/rng/batch.hpp>
#include <multigrain/rng/sobol.hpp>

#include <set>

namespace multigrain::rng {
namespace {

const std::vector<SobolDimension>& full_table() {
  static const auto table = sobol_table(sobol_dimensions + 10);
  return table;
}

TEST(Sobol, GivesThePublishedPoints) {
  const int eighths[8][5] = {{0, 0, 0, 0, 0}, {4, 4, 4, 4, 4}, {6, 2, 2, 2, 6}, {2, 6, 6, 6, 2},
                             {3, 3, 5, 7, 3}, {7, 7, 1, 3, 7}, {5, 1, 7, 5, 5}, {1, 5, 3, 1, 1}};
  for (int point = 0; point < 8; ++point)
    for (int d = 0; d < 5; ++d) EXPECT_EQ(full_table()[d].coordinate(point) * 0x1p-29, eighths[point][d]);

  const std::pair<int, std::uint32_t> of_point_1000[] = {
      {1, 943718400},   {2, 415236096},    {3, 2227175424},   {10, 297795584},
      {100, 801112064}, {1000, 859832320}, {3667, 3837788160}};
  for (const auto& [dimension, word] : of_point_1000)
    EXPECT_EQ(full_table()[dimension - 1].coordinate(1000), word) << dimension;
}

// The first two dimensions form a (0, m, 2)-net: every dyadic box of area 2^-m holds one of 2^m points.
TEST(Sobol, ScramblingKeepsTheNet) {
  const Sobol sobol{full_table().data(), 2, 5, 3};
  constexpr int m = 10;
  for (int x_bits = 0; x_bits <= m; ++x_bits) {
    std::set<std::pair<std::uint64_t, std::uint64_t>> boxes;
    for (int point = 0; point < 1 << m; ++point)
      boxes.emplace(std::uint64_t{sobol.coordinate(point, 0)} >> (32 - x_bits),
                    std::uint64_t{sobol.coordinate(point, 1)} >> (32 - m + x_bits));
    EXPECT_EQ(boxes.size(), 1U << m);
  }
}

// Under Owen's scramble the mean of n points has variance 1 / (12 n^3); under a mere shift, 1 / (12 n^2).
TEST(Sobol, ScramblesAreUnbiasedAndNested) {
  constexpr int points = 64;
  constexpr int scrambles = 1000;
  double sum = 0;
  double squares = 0;
  for (std::uint32_t index = 0; index < scrambles; ++index) {
    const Sobol sobol{full_table().data(), 8, 0, index};
    double error = -0.5;
    for (int point = 0; point < points; ++point) error += sobol.coordinate(point, 7) * 0x1p-32 / points;
    sum += error;
    squares += error * error;
  }
  const double variance = 1.0 / (12.0 * points * points * points);
  EXPECT_NEAR(sum / scrambles, 0, 4 * std::sqrt(variance / scrambles));
  EXPECT_NEAR(squares / scrambles / variance, 1, 0.3);
}

TEST(Sobol, SeedZeroGivesTheSamePointsAgainInEveryDimensionAndAnotherSeedOthers) {
  Sobol first{full_table().data(), 40, 0};
  const auto rebuilt = sobol_table(40);
  const Sobol second{rebuilt.data(), 40, 0};
  const Sobol other{rebuilt.data(), 40, 1};
  for (int point = 0; point < 4; ++point) {
    for (int d = 0; d < 40; ++d) {
      EXPECT_EQ(first(), second.coordinate(point, d));
      EXPECT_NE(other.coordinate(point, d), second.coordinate(point, d));
    }
  }
}

TEST(Sobol, FillsNothingWithoutADimension) {
  Sobol engine{full_table().data(), 0};
  std::vector<double> variates(4);
  EXPECT_THROW(fill_uniform(engine, std::span(variates)), InputError);
}

TEST(Sobol, GoesOnPastTheLastDimensionWithIndependentWords) {
  ASSERT_EQ(full_table().size(), sobol_dimensions);
  const Sobol sobol{full_table().data(), 5000, 1};
  constexpr int points = 4096;
  double mean = 0;
  double covariance = 0;
  for (int point = 0; point < points; ++point) {
    const double x = sobol.coordinate(point, sobol_dimensions) * 0x1p-32 - 0.5;
    mean += x / points;
    covariance += x * (sobol.coordinate(point, sobol_dimensions + 1) * 0x1p-32 - 0.5) / points;
  }
  EXPECT_NEAR(mean, 0, 4 / std::sqrt(12.0 * points));
  EXPECT_NEAR(covariance, 0, 4 / (12 * std::sqrt(points)));
}

}  // namespace
}  // namespace multigrain::rng
