#include <gmock/gmock.h>
#include <multigrain/balance/splitter.hpp>

#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "support/refusal.hpp"

namespace multigrain::balance {
namespace {

using Costs = std::vector<Cost>;
using testing::ElementsAre;
using testing::HasSubstr;

/// Time or energy, worked out apart from the library.
double value_of(const Costs& costs, const std::vector<Index>& units, Objective objective) {
  std::vector<std::size_t> working;
  for (std::size_t rank = 0; rank < units.size(); ++rank)
    if (units[rank] > 0) working.push_back(rank);
  double slowest_s = 0;
  double joules = 0;
  for (const std::size_t rank : working) {
    const Cost& cost = costs[rank];
    if (units[rank] > cost.capacity) return INFINITY;
    const int borders = (rank != working.front()) + (rank != working.back());
    const double seconds = cost.fixed_s + units[rank] * cost.unit_s + borders * cost.border_s;
    slowest_s = std::max(slowest_s, seconds);
    joules += seconds * cost.busy_w;
  }
  for (const Cost& cost : costs) joules += slowest_s * cost.idle_w;
  return objective == Objective::time ? slowest_s : joules;
}

double brute_force(const Costs& costs, Index total, Index granule, Objective objective) {
  std::vector<Index> units(costs.size());
  const std::function<double(std::size_t, Index)> search = [&](std::size_t rank, Index left) -> double {
    if (rank == costs.size()) return left == 0 ? value_of(costs, units, objective) : INFINITY;
    double best = INFINITY;
    for (Index share = 0; share <= left; share += granule) {
      units[rank] = share;
      best = std::min(best, search(rank + 1, left - share));
    }
    return best;
  };
  return search(0, total);
}

void compare_with_brute_force(Objective objective) {
  std::mt19937 random(1);
  const auto real = [&](double most) {
    return random() % 4 == 0 ? 0 : std::uniform_real_distribution(0.0, most)(random);
  };
  for (int trial = 0; trial < 1500; ++trial) {
    const Index granule = 1 + random() % 3;
    const Index total = granule * (random() % 12);
    Costs costs(1 + random() % 5);
    for (Cost& cost : costs)
      cost = {real(4), 0.05 + real(2), real(3), random() % 3 == 0 ? Index(random() % 20) : unlimited,
              real(5), real(20)};
    const double best = brute_force(costs, total, granule, objective);
    const auto attempt = [&] { return split(total, costs, {.granule = granule, .objective = objective}); };
    if (std::isinf(best)) {
      EXPECT_THAT(test::refusal_of(attempt), HasSubstr("cannot hold")) << "trial " << trial;
      continue;
    }
    const Split found = attempt();
    ASSERT_EQ(found.begin(static_cast<int>(costs.size())), total) << "trial " << trial;
    EXPECT_NEAR(value_of(costs, found.units, objective), best, 1e-9 * best) << "trial " << trial;
  }
}

TEST(Splitter, FindsTheLeastTimeThatBruteForceFinds) { compare_with_brute_force(Objective::time); }
TEST(Splitter, FindsTheLeastEnergyThatBruteForceFinds) { compare_with_brute_force(Objective::energy); }

TEST(Splitter, LeavesOutADeviceWhoseGainIsWithinTheErrorAndSaysSo) {
  const Costs costs{{.unit_s = 1, .kind = 1}, {.unit_s = 99}};
  const Split found = split(10000, costs);
  EXPECT_THAT(found.units, ElementsAre(10000, 0));
  EXPECT_THAT(found.reasons, ElementsAre("", HasSubstr("1.0%")));
  EXPECT_THAT(split(10000, costs, {.least_gain = 0}).units, ElementsAre(9900, 100));
}

TEST(Splitter, PutsTheOverflowOnTheSlowDevice) {
  EXPECT_THAT(
      split(1001, Costs{{.unit_s = 1, .capacity = 905, .kind = 1}, {.unit_s = 99}}, {.granule = 10}).units,
      ElementsAre(900, 101));
}

TEST(Splitter, SharesHugeRangesAmongManyRanks) {
  for (const Objective objective : {Objective::time, Objective::energy}) {
    const Split found =
        split(Index{1000} << 30, Costs(1000, {.idle_w = 1, .busy_w = 1}), {.objective = objective});
    EXPECT_THAT(found.units, testing::Each(Index{1} << 30));
  }
}

TEST(Splitter, RefusesAGranuleThatWouldOverflow) {
  EXPECT_THAT(test::refusal_of([] { return split(5, Costs(2), {.granule = unlimited}); }),
              HasSubstr("a granule from 1 to 2^50"));
}

TEST(Splitter, RefusesCostsThatMeanNothing) {
  for (const Cost& cost : {Cost{.fixed_s = -1}, Cost{.unit_s = 0}, Cost{.unit_s = NAN}})
    EXPECT_THAT(test::refusal_of([&] { return split(5, Costs{cost}); }),
                HasSubstr("finite and not negative"));
}

}  // namespace
}  // namespace multigrain::balance
