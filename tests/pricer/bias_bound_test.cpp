#include "pricer/estimate/bias_bound.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace multigrain::pricer {
namespace {

/// Of a figure whose bias is 1 / steps^order, seen from 2 to 32 steps.
BiasBound of_order(double order, double noise, bool resolved = true) {
  BiasBound bound;
  for (double steps = 2; steps <= 32; steps *= 2)
    bound.add(steps, {std::pow(steps / 2, -order) - std::pow(steps, -order), noise}, resolved);
  return bound;
}

TEST(BiasBound, GivesABiasOfFirstOrderAtCoarserAndFinerSteps) {
  const BiasBound bound = of_order(1, 1e-9);
  for (const double steps : {1, 3, 8, 32, 500}) EXPECT_NEAR(bound.at(steps) * steps, 1, 1e-6) << steps;
  EXPECT_EQ(bound.stalls(), 0);
}

TEST(BiasBound, CoversASlowerOrder) {
  for (const double steps : {4, 32, 500})
    EXPECT_NEAR(of_order(0.5, 1e-9).at(steps) * std::sqrt(steps), 1, 1e-6) << steps;
}

TEST(BiasBound, DoesNotCountOnASecondOrderBeyondWhatWasSeen) {
  EXPECT_GT(of_order(2, 1e-9).at(512), 4 * std::pow(512, -2));
}

TEST(BiasBound, NoiseDoesNotMakeAFirstOrderSchemeLookFaster) {
  // Of a bias of 1 / steps. The second change is two errors too small.
  BiasBound bound = BiasBound::of_first_order();
  bound.add(2, {0.5, 0.04}, true);
  bound.add(4, {0.25 - 0.08, 0.04}, true);
  for (const double steps : {8, 16, 32}) bound.add(steps, {1 / steps, 0.04}, true);
  EXPECT_GT(bound.at(256) * 256, 0.6);
}

TEST(BiasBound, IsNoSmallerThanTheNoiseUntilTheStepsResolveTheModel) {
  EXPECT_LT(of_order(1, 0.2).at(32), 0.1);
  EXPECT_GT(of_order(1, 0.2, false).at(32), 0.2);
}

TEST(BiasBound, AChangeThatPassesThroughZeroLeavesABias) {
  BiasBound bound;
  bound.add(2, {1, 1e-6}, true);
  bound.add(4, {0, 1e-6}, true);
  EXPECT_GT(bound.at(4), 0.1);
}

TEST(BiasBound, CountsHalvingsThatGainNothing) {
  BiasBound bound;
  for (const double steps : {2, 4, 8}) bound.add(steps, {1, 1e-3}, true);
  EXPECT_EQ(bound.stalls(), 2);
}

}  // namespace
}  // namespace multigrain::pricer
