#include <gtest/gtest.h>

#include <numbers>

#include "specimen.hpp"

namespace multigrain::multigrid::test {
namespace {

using Fixed = std::optional<double>;
using std::numbers::pi;

TEST(Multigrid, FindsAHarmonicPolynomialOnGridsOfAnyShape) {
  const auto saddle = [](Index x, Index y) { return static_cast<double>(x * x - y * y + 3 * x * y) * 1e-4; };
  for (const auto& [nx, ny] : {std::pair<Index, Index>{3, 3}, {16, 17}, {130, 67}, {3, 400}, {301, 4}}) {
    Problem problem{nx, ny};
    problem.fixed = [&](Index x, Index y) {
      return x == 0 || y == 0 || x == problem.nx - 1 || y == problem.ny - 1 ? Fixed(saddle(x, y)) : Fixed();
    };
    const Solution solution = Specimen(problem).solve({.largest = 1e-13});
    EXPECT_EQ(solution.result.ending, Ending::converged) << nx << " x " << ny;
    EXPECT_LE(solution.result.iterations, 10) << nx << " x " << ny;
    EXPECT_LT(largest_difference(problem, solution.u, saddle), 1e-11) << nx << " x " << ny;
  }
}

TEST(Multigrid, DividesAPotentialAmongLayersAsResistorsInSeriesDo) {
  const auto weight = [](Index x, Index) { return x >= 37 && x < 102 ? 1e4 : 1.0; };
  const auto resistance = [&](Index to) {
    double sum = 0;
    for (Index x = 0; x < to; ++x) sum += 1 / weight(x, 0);
    return sum;
  };
  const Problem problem{150, 70, weight, weight,
                        [](Index x, Index) { return x % 149 == 0 ? Fixed(x / 149) : Fixed(); }};
  const Solution solution = Specimen(problem).solve({.scaled = 1e-15});
  EXPECT_LE(solution.result.iterations, 14);
  EXPECT_LT(largest_difference(problem, solution.u,
                               [&](Index x, Index) { return resistance(x) / resistance(149); }),
            1e-10);
}

TEST(Multigrid, FindsACosineWithNoFluxThroughAnyEdgeAndReportsTheImbalance) {
  const auto mode = [](Index x, Index y) {
    return std::cos(pi * (static_cast<double>(x) + 0.5) / 140) *
           std::cos(2 * pi * (static_cast<double>(y) + 0.5) / 91);
  };
  const double eigenvalue = 4 - 2 * std::cos(pi / 140) - 2 * std::cos(2 * pi / 91);
  Problem problem{140, 91};
  problem.fixed = [](Index, Index) { return Fixed(); };
  problem.f = [&](Index x, Index y) { return eigenvalue * mode(x, y) + 0.25; };
  const Solution solution = Specimen(problem).solve({.largest = 1e-14});
  EXPECT_EQ(solution.result.ending, Ending::converged);
  EXPECT_EQ(solution.statistics.floating_pieces, 1);
  EXPECT_NEAR(solution.result.imbalance, 0.25, 1e-15);
  EXPECT_LT(largest_difference(problem, solution.u, mode), 1e-11);
}

TEST(Multigrid, GivesEachLakeAMeanOfZero) {
  const Problem problem = problems::make("lakes", 201, 150);
  const Solution solution = Specimen(problem).solve({.largest = 1e-10});
  const auto pieces = floating_pieces_of(problem);
  ASSERT_GT(pieces.size(), 10U);
  EXPECT_EQ(solution.statistics.floating_pieces, std::ssize(pieces));
  EXPECT_LT(residual_of(problem, solution.u).largest, 1e-10);
  for (const auto& piece : pieces) {
    double sum = 0;
    for (const Index node : piece) sum += solution.u[node];
    EXPECT_NEAR(sum / static_cast<double>(piece.size()), 0, 1e-12);
  }
}

TEST(Multigrid, SolvesSeededRandomProblemsToTheResidualThatItReports) {
  for (Index seed = 0; seed < 24; ++seed) {
    const Problem problem = random_problem(seed, 160);
    const Solution solution = Specimen(problem).solve({.largest = 1e-6});
    EXPECT_EQ(solution.result.ending, Ending::converged) << "seed " << seed;
    // The mean that a floating piece loses is rounded.
    EXPECT_LE(residual_of(problem, solution.u).largest, solution.result.residual.largest + 1e-15)
        << "seed " << seed;
  }
}

TEST(Multigrid, StallsAtRoundingWithTrueBoundsOnTheResidual) {
  for (const char* name : {"microstrip", "inclusions"}) {
    const Problem problem = problems::make(name, 130, 101);
    const Solution solution = Specimen(problem).solve({});
    const Residual exact = residual_of(problem, solution.u);
    EXPECT_EQ(solution.result.ending, Ending::stalled) << name;
    EXPECT_LT(solution.result.iterations, 30) << name;
    EXPECT_LE(exact.largest, solution.result.residual.largest) << name;
    EXPECT_LE(exact.scaled, solution.result.residual.scaled) << name;
    EXPECT_LT(solution.result.residual.scaled, 1e-15) << name;
  }
}

TEST(Multigrid, NeedsAtMostAThirdMoreIterationsOnALargerGrid) {
  for (const char* name : {"coax", "microstrip", "lines", "points", "flat", "tall"}) {
    const auto iterations = [&](Index nx, Index ny) {
      const Result result = Specimen(problems::make(name, nx, ny)).solve({.reduction = 1e-12}).result;
      EXPECT_EQ(result.ending, Ending::converged) << name;
      return result.iterations;
    };
    const int small = iterations(65, 65);
    EXPECT_LE(small, 9) << name;
    EXPECT_LE(3 * iterations(500, 377), 4 * small) << name;
  }
}

TEST(Multigrid, KeepsItsPaceOnJumpsStretchedCellsAndRaggedBanks) {
  for (const char* name : {"inclusions", "stretched", "river", "lakes"}) {
    const Result result = Specimen(problems::make(name, 300, 211)).solve({.reduction = 1e-9}).result;
    EXPECT_EQ(result.ending, Ending::converged) << name;
    EXPECT_LE(result.iterations, 18) << name;
  }
}

TEST(Multigrid, ScalesWithTheWeightsAndTheValues) {
  const Problem problem = problems::make("microstrip", 90, 70);
  Specimen scaled(problem);
  for (double& weight : scaled.arrays.east) weight *= 0x1p-300;
  for (double& weight : scaled.arrays.north) weight *= 0x1p-300;
  for (double& value : scaled.arrays.u) value *= 0x1p200;
  std::vector<double> u = scaled.solve({.reduction = 1e-12}).u;
  for (double& value : u) value *= 0x1p-200;
  EXPECT_LT(residual_of(problem, u).largest, 1e-11);
}

TEST(Multigrid, LeavesDryNodesAloneWhateverTheyHold) {
  const Problem problem = problems::make("river", 120, 100);
  Specimen specimen(problem);
  const Solution clean = specimen.solve({.reduction = 1e-8});
  const halo::Box block = specimen.grid.owned();
  for (Index k = 0; k < block.cells(); ++k)
    if (block.begin[1] + k / block.size(0) < 3) specimen.arrays.u[k] = specimen.arrays.f[k] = NAN;
  std::vector<double> u = specimen.solve({.reduction = 1e-8}).u;
  EXPECT_TRUE(std::all_of(u.begin(), u.begin() + 360, [](double value) { return std::isnan(value); }));
  std::fill_n(u.begin(), 360, 0);
  EXPECT_TRUE(same_bits(u, clean.u));
}

TEST(Multigrid, HoldsLessThan100BytesANode) {
  Problem problem = problems::make("microstrip", 700, 600);
  problem.f = [](Index, Index) { return 1; };
  if (rank_of(MPI_COMM_WORLD) != 0) return;
  EXPECT_LT(Specimen(problem, MPI_COMM_SELF).solve({.max_iterations = 0}).statistics.bytes, 100 * 700 * 600);
}

}  // namespace
}  // namespace multigrain::multigrid::test
