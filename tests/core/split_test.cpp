#include <gtest/gtest.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/split.hpp>

#include <cmath>

namespace multigrain {
namespace {

TEST(SplitByWeight, FollowsTheWeightsAndAddsUp) {
  EXPECT_EQ(split_by_weight(100, std::vector{3.0, 0.0, 1.0, 0.0}), (std::vector<Index>{75, 0, 25, 0}));
  EXPECT_EQ(split_by_weight(10, std::vector{1.0, 1.0, 1.0}), (std::vector<Index>{3, 4, 3}));
  const Index large = Index{1} << 60;
  EXPECT_EQ(split_by_weight(2 * large + 2, std::vector{0.1, 0.1}),
            (std::vector<Index>{large + 1, large + 1}));
}

TEST(SplitByWeight, RefusesWeightsThatMeanNothing) {
  for (const auto& weights : std::vector<std::vector<double>>{{}, {0, 0}, {2, -1}, {1, NAN}, {1, INFINITY}})
    EXPECT_THROW(split_by_weight(10, weights), InputError);
}

}  // namespace
}  // namespace multigrain
