#include <gtest/gtest.h>
#include <multigrain/rng/batch.hpp>

#include "exact.hpp"

namespace multigrain::rng {
namespace {

template <class Real>
class Distributions : public testing::Test {};
using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Distributions, Precisions);

TYPED_TEST(Distributions, ExtremeWordsGiveFiniteVariates) {
  for (const std::uint32_t a : {0U, ~0U}) {
    EXPECT_GT(uniform<TypeParam>(a), 0);
    EXPECT_LT(uniform<TypeParam>(a), 1);
    EXPECT_NEAR(normal_quantile<TypeParam>(a), a == 0 ? -6.33796 : 6.33796, 1e-5);
    for (const std::uint32_t b : {0U, ~0U}) {
      EXPECT_GT(fine_uniform(a, b), 0);
      EXPECT_LT(fine_uniform(a, b), 1);
      const auto pair = normal_pair<TypeParam>(a, b);
      EXPECT_NEAR(pair.first, a == 0 ? 6.76371 : 0, 1e-4);
      EXPECT_NEAR(pair.second, 0, 1e-4);
    }
  }
}

TYPED_TEST(Distributions, ExpAndLogAreWithinAFewRoundings) {
  const double epsilon = std::numeric_limits<TypeParam>::epsilon();
  for (int i = -8000; i <= 8000; ++i) {
    const TypeParam x = i * TypeParam(0.01);
    const TypeParam power = lanes::exp(x);
    ASSERT_NEAR(power / std::exp(static_cast<long double>(x)), 1, 2 * epsilon) << x;
    ASSERT_NEAR(lanes::log(power), std::log(static_cast<long double>(power)), 2 * epsilon * std::abs(x)) << x;
  }
  EXPECT_TRUE(std::isfinite(lanes::log(TypeParam(0))));
  EXPECT_LT(lanes::exp(TypeParam(-1e30)), 1e-37);
}

TYPED_TEST(Distributions, TheQuantileIsAccurateIntoBothTails) {
  for (int i = 0; i < 3200; ++i) {
    const auto word = static_cast<std::uint32_t>(std::exp2(i / 100.0)) - 1;
    const TypeParam z = normal_quantile<TypeParam>(word);
    ASSERT_LT(exact::quantile_error(word, z), exact::quantile_tolerance<TypeParam>) << word;
    ASSERT_EQ(normal_quantile<TypeParam>(~word), -z);
  }
}

TYPED_TEST(Distributions, TheTailHasASmallRelativeError) {
  for (int i = -700; i <= 700; ++i) {
    const TypeParam z = i * TypeParam(0.01);
    ASSERT_NEAR(normal_tail(z) / exact::normal_tail(z), 1, sizeof z == 4 ? 2e-6 : 1e-13) << z;
  }
}

TYPED_TEST(Distributions, BatchesFollowTheDefinitions) {
  std::vector<TypeParam> variates(20001);
  Philox batch{1, 2};
  Philox single = batch;
  fill_normal(batch, std::span(variates));
  for (std::size_t i = 0; i < variates.size(); i += 2) {
    const std::uint32_t radius_word = single();
    const auto pair = exact::normal_pair(radius_word, single());
    ASSERT_NEAR(variates[i], pair.first, exact::pair_tolerance<TypeParam>(pair));
    if (i + 1 == variates.size()) break;
    ASSERT_NEAR(variates[i + 1], pair.second, exact::pair_tolerance<TypeParam>(pair));
  }
  fill_uniform(batch, std::span(variates));
  for (const TypeParam u : variates) ASSERT_NEAR(u, (single() + 0.5) * 0x1p-32, sizeof u == 4 ? 0x1p-24 : 0);

  const auto table = sobol_table(3);
  Sobol points{table.data(), 3};
  Sobol words = points;
  fill_normal(points, std::span(variates));
  for (const TypeParam z : variates)
    ASSERT_LT(exact::quantile_error(words(), z), exact::quantile_tolerance<TypeParam>);
}

TYPED_TEST(Distributions, NormalsHaveTheRightMoments) {
  std::vector<TypeParam> variates(1 << 20);
  Mrg32k3a engine{7};
  fill_normal(engine, std::span(variates));
  const double n = variates.size();
  double moments[3] = {};
  for (const double z : variates) {
    moments[0] += z / n;
    moments[1] += z * z / n;
    moments[2] += z * z * z * z / n;
  }
  EXPECT_NEAR(moments[0], 0, 4 * std::sqrt(1 / n));
  EXPECT_NEAR(moments[1], 1, 4 * std::sqrt(2 / n));
  EXPECT_NEAR(moments[2], 3, 4 * std::sqrt(96 / n));
}

}  // namespace
}  // namespace multigrain::rng
