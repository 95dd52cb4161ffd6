#include <gtest/gtest.h>
#include <multigrain/core/mpi.hpp>

#include <cfloat>
#include <cmath>
#include <random>

namespace multigrain {
namespace {

double exact_sum_of(std::initializer_list<double> terms) {
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum.value();
}

TEST(ExactSum, KeepsWhatCancellationWouldLose) {
  EXPECT_EQ(exact_sum_of({1e300, 1.5, -1e300}), 1.5);
  EXPECT_EQ(exact_sum_of({DBL_MAX, DBL_MAX, -DBL_MAX}), DBL_MAX);
  EXPECT_EQ(exact_sum_of({-1.0, -DBL_TRUE_MIN, 1.0}), -DBL_TRUE_MIN);
  EXPECT_EQ(exact_sum_of({}), 0.0);
}

TEST(ExactSum, RoundsOnceToNearest) {
  EXPECT_EQ(exact_sum_of({1.0, 0x1p-53}), 1.0);
  EXPECT_EQ(exact_sum_of({1.0, 0x1p-53, 0x1p-900}), 1.0 + 0x1p-52);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 2000; ++trial) {
    const int exponent = static_cast<int>(random() % 2000) - 1060;
    const double a = std::ldexp(uniform(random), exponent);
    const double b = std::ldexp(uniform(random), exponent + trial % 70);
    ASSERT_EQ(exact_sum_of({a, b}), a + b);
  }
}

TEST(ExactSum, PropagatesInfinityAndNan) {
  EXPECT_EQ(exact_sum_of({1.0, -INFINITY}), -INFINITY);
  EXPECT_TRUE(std::isnan(exact_sum_of({INFINITY, -INFINITY})));
  EXPECT_TRUE(std::isnan(exact_sum_of({1.0, NAN})));
}

TEST(ExactSum, MergesMillionsOfTerms) {
  ExactSum part;
  for (int i = 0; i < 3 << 20; ++i) part.add(-0.1);
  ExactSum total = part;
  total.add(part);
  EXPECT_EQ(total.value(), -0.1 * (6 << 20));
}

TEST(GlobalSum, GivesTheSameBitsOnAnyRankCount) {
  // Terms of mixed magnitude that cancel in pairs, which land on different ranks, around one small term.
  std::mt19937_64 random(2);
  std::vector<double> terms{0.1};
  for (int i = 0; i < 500; ++i) {
    terms.push_back(std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 400) - 200));
    terms.push_back(-terms.back());
  }
  ExactSum own;
  for (std::size_t i = rank_of(MPI_COMM_WORLD); i < terms.size(); i += size_of(MPI_COMM_WORLD))
    own.add(terms[i]);
  EXPECT_EQ(global_sum(MPI_COMM_WORLD, own), 0.1);
}

}  // namespace
}  // namespace multigrain
