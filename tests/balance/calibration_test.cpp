#include <gmock/gmock.h>
#include <multigrain/balance/calibration.hpp>
#include <multigrain/core/mpi.hpp>

#include "support/refusal.hpp"

namespace {
double simulated_s = 0;
}

// The library's clock, replaced through MPI's profiling interface by one that the kernels below advance.
extern "C" double MPI_Wtime() { return simulated_s; }

namespace multigrain::balance {
namespace {

Cost true_cost(int rank) { return {.fixed_s = 1e-4 * (rank + 1), .unit_s = 1e-6 * (1 + 3 * rank)}; }

Workload simulated_workload() {
  const int rank = rank_of(MPI_COMM_WORLD);
  return {.units = 40000,
          .granule = 8,
          .alone = [=](Index units) { return [=] { simulated_s += true_cost(rank).seconds(units, 0); }; },
          .together =
              [](const std::vector<Index>& shares) {
                double step_s = 0;
                for (int other = 0; other < std::ssize(shares); ++other)
                  step_s = std::max(step_s, true_cost(other).seconds(shares[other], 0));
                return [=] { simulated_s += step_s + 6e-4; };
              }};
}

TEST(Calibration, RecoversFixedUnitAndBorderCosts) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const std::vector<Cost> costs = calibrate(MPI_COMM_WORLD, simulated_workload());
  ASSERT_EQ(costs.size(), ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    EXPECT_NEAR(costs[rank].fixed_s, true_cost(rank).fixed_s, 1e-6);
    EXPECT_NEAR(costs[rank].unit_s, true_cost(rank).unit_s, 1e-9);
    EXPECT_NEAR(costs[rank].border_s * std::min(ranks - 1, 2), ranks > 1 ? 6e-4 : 0, 1e-6);
  }
}

TEST(Calibration, ChargesARankForItsOwnBorderIfItKnowsTheWaits) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const auto own_border_s = [=](int rank) { return rank == ranks - 1 ? 5e-3 : 0; };
  constexpr double exchange_s = 2e-4;
  double waited_s = 0;
  Workload workload = simulated_workload();
  workload.waited_s = [&] { return waited_s; };
  workload.together = [&](const std::vector<Index>& shares) {
    const auto busy_s = [&](int rank) {
      return true_cost(rank).seconds(shares[rank], 0) + own_border_s(rank);
    };
    double longest_s = 0;
    for (int rank = 0; rank < ranks; ++rank) longest_s = std::max(longest_s, busy_s(rank));
    return [&, step_s = longest_s + exchange_s, own_s = busy_s(rank_of(MPI_COMM_WORLD))] {
      simulated_s += step_s;
      waited_s += step_s - own_s;
    };
  };
  const std::vector<Cost> costs = calibrate(MPI_COMM_WORLD, workload);
  for (int rank = 0; rank < ranks; ++rank) {
    EXPECT_NEAR(costs[rank].unit_s, true_cost(rank).unit_s, 1e-9);
    EXPECT_NEAR(costs[rank].border_s * ((rank > 0) + (rank < ranks - 1)),
                ranks > 1 ? own_border_s(rank) + exchange_s : 0, 1e-6);
  }
}

TEST(Calibration, TriesNoMoreThanFitsWithMoreRanksThanWork) {
  Workload workload = simulated_workload();
  workload.units = 3;
  workload.granule = 1;
  workload.capacity = rank_of(MPI_COMM_WORLD) % 2 == 0 ? 3 : 0;
  workload.alone = [&, alone = workload.alone](Index units) {
    EXPECT_LE(units, workload.capacity);
    return alone(units);
  };
  EXPECT_EQ(split(3, calibrate(MPI_COMM_WORLD, workload)).units.front(), 3);
}

TEST(Calibration, FailsOnAllRanksIfOneRanksTrialFails) {
  Workload workload = simulated_workload();
  if (rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1)
    workload.alone = [](Index) -> Step { throw InputError("no such kernel"); };
  EXPECT_EQ(test::refusal_of([&] { return calibrate(MPI_COMM_WORLD, workload); }), "no such kernel");
}

}  // namespace
}  // namespace multigrain::balance
