#include <gtest/gtest.h>

#include "specimen.hpp"
#include "support/refusal.hpp"

namespace multigrain::multigrid::test {
namespace {

class MultigridRefuses : public ::testing::Test {
 protected:
  template <class Attempt>
  static void expect_refusal(Attempt attempt, const std::string& words) {
    const std::string message = multigrain::test::refusal_of(attempt);
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }

  Specimen specimen{problems::make("microstrip", 140, 70)};
  problems::Arrays& arrays = specimen.arrays;
  bool last_rank = specimen.grid.rank() == specimen.grid.size() - 1;
  Index inner = specimen.grid.owned().size(0) + 1;  ///< A free node.
};

TEST_F(MultigridRefuses, AWeightThatIsNegativeOrNotFiniteOnAnyRankUntilItIsMended) {
  Solver solver(specimen.grid, arrays.matrix());
  for (const double weight : {-1.0, std::nan(""), HUGE_VAL}) {
    if (last_rank) arrays.north[inner] = weight;
    expect_refusal([&] { solver.update(arrays.matrix()); }, "every weight must be");
    expect_refusal([&] { return specimen.solve(solver, {}); }, "call update()");
  }
  arrays.north[inner] = 1;
  solver.update(arrays.matrix());
  EXPECT_EQ(specimen.solve(solver, {.reduction = 1e-9}).result.ending, Ending::converged);
}

TEST_F(MultigridRefuses, ALastLevelOfNoNodes) {
  expect_refusal([&] { return Solver(specimen.grid, arrays.matrix(), {.direct_nodes = 0}); }, "direct_nodes");
}

TEST_F(MultigridRefuses, AGuessThatIsNotFinite) {
  if (last_rank) arrays.u[inner] = NAN;
  expect_refusal([&] { return specimen.solve({}); }, "must be finite");
}

TEST_F(MultigridRefuses, AMissingArrayOrAShortPitch) {
  Solver solver(specimen.grid, arrays.matrix());
  expect_refusal([&] { solver.copy_solution({arrays.u.data()}); }, "before the first solve");
  expect_refusal([&] { return solver.solve({last_rank ? nullptr : arrays.u.data()}, {}, {}); }, "u is null");
  expect_refusal([&] { return solver.solve({arrays.u.data(), last_rank ? 2 : 0}, {}, {}); }, "a pitch of 2");
}

TEST_F(MultigridRefuses, AGoalThatIsNegativeOrDiffersByRank) {
  expect_refusal([&] { return specimen.solve({.scaled = -1}); }, "0 or more");
  if (specimen.grid.size() > 1)
    expect_refusal([&] { return specimen.solve({.largest = last_rank ? 1.0 : 2.0}); }, "the same on all");
}

TEST_F(MultigridRefuses, AGridOrADeviceThatItCannotServe) {
  expect_refusal(
      [] {
        return Solver({MPI_COMM_WORLD, {.cells = {9, 9}, .periodic = {true}}}, {});
      },
      "not periodic");
  expect_refusal([] { return Solver({MPI_COMM_WORLD, {.cells = {9, 9, 9}}}, {}); }, "two axes");
  expect_refusal([&] { return Solver(specimen.grid, {}, {.device = Device::hybrid}); }, "cpu or gpu");
}

}  // namespace
}  // namespace multigrain::multigrid::test
