#include <gtest/gtest.h>

#include <numbers>

#include "jacobi/files/plate_file.hpp"
#include "jacobi/reference.hpp"
#include "support/scratch.hpp"

namespace multigrain::jacobi {
namespace {

Readings solved(const Plate& plate, double tolerance) {
  const Results results = solve(plate, {.tolerance = tolerance}, MPI_COMM_WORLD, silent);
  EXPECT_TRUE(results.converged);
  return results.readings;
}

// The expected figures are those of the exact discrete solution, to nine decimals.
TEST(Accuracy, GivesTheChargeOfTheSquareCoaxialLine) {
  const app::InputFile file = app::read_file(test::source_file("examples/jacobi/coax.toml"));
  const Readings coarse = solved(read_plate(file), 1e-11);
  EXPECT_NEAR(coarse.charges.at(0), 10.239405868, 1e-9);
  EXPECT_NEAR(coarse.probes.at(0), 0.488602378, 1e-9);
  EXPECT_NEAR(solved(read_plate(file, {513, 513}), 1e-10).charges.at(0), 10.236193407, 1e-9);
}

TEST(Accuracy, ConvergesToTheFourierSeriesAtSecondOrder) {
  constexpr double pi = std::numbers::pi;
  constexpr double x = 0.25;
  constexpr double y = 0.75;
  double series = 0;
  for (int n = 1; n < 100; n += 2)
    series += 4 / (n * pi) * std::sin(n * pi * x) * std::sinh(n * pi * y) / std::sinh(n * pi);
  std::vector<double> errors;
  for (const Index nodes : {33, 65, 129, 257})
    errors.push_back(solved({.nx = nodes, .ny = nodes, .probes = {{"p", x, y}}}, 1e-11).probes.at(0) -
                     series);
  for (std::size_t i = 1; i < errors.size(); ++i) EXPECT_NEAR(std::log2(errors[i - 1] / errors[i]), 2, 0.02);
}

std::vector<Plate> small_plates() {
  return {
      {.nx = 3, .ny = 3},
      {.nx = 41, .ny = 41},
      {.nx = 5, .ny = 200, .edges = {.left = 1e6, .bottom = -3e5}},
      {.nx = 48, .ny = 31, .edges = {.right = 1e-9}, .electrodes = {{"e", -2e-9, Circle{0.3, 0.3, 0.1}}}}};
}

TEST(ErrorBound, HoldsAtEverySweep) {
  for (const Plate& plate : small_plates()) {
    const std::vector<double> exact = exact_solution(plate);
    for (const Kernel kernel : every_kernel)
      for (const Index sweeps : {0, 1, 10, 101, 1000, 10000}) {
        Relaxation field(plate, with(kernel), MPI_COMM_WORLD);
        sweep(field, sweeps);
        EXPECT_LE(distance(field, exact), field.error_bound())
            << plate.nx << " wide, " << sweeps << " sweeps";
      }
  }
}

TEST(ErrorBound, MeetsTheToleranceByEveryMethod) {
  for (const Plate& plate : small_plates()) {
    const std::vector<double> exact = exact_solution(plate);
    for (const Kernel kernel : every_kernel) {
      const double tolerance = (kernel.single ? 1e-4 : 1e-12) * Encoding(plate, kernel.single).unit();
      Solver solver(plate, with(kernel, {.tolerance = tolerance}), MPI_COMM_WORLD, silent);
      solver.run();
      EXPECT_TRUE(solver.results().converged) << plate.nx << " wide";
      EXPECT_LE(distance(solver.field(), exact), tolerance);
    }
  }
}

TEST(ErrorBound, GivesUpOnAToleranceBeyondThePrecision) {
  const Plate plate{.nx = 41, .ny = 41};
  for (const Method method : {Method::jacobi, Method::chebyshev}) {
    const Results results =
        solve(plate, {.tolerance = 1e-12, .method = method, .single = true}, MPI_COMM_WORLD, silent);
    EXPECT_EQ(results.ending, app::Ending::broke_down);
    EXPECT_FALSE(results.converged);
    EXPECT_LT(results.error_bound, 1e-4);
  }
}

TEST(Chebyshev, NeedsSweepsInProportionToTheSide) {
  const auto sweeps = [](Index nodes) {
    return solve({.nx = nodes, .ny = nodes}, {.tolerance = 1e-8, .method = Method::chebyshev}, MPI_COMM_WORLD,
                 silent)
        .iterations;
  };
  EXPECT_LT(sweeps(257), 4.4 * sweeps(65));
}

TEST(Multigrid, IsTheDefaultAndNeedsAboutAsManyIterationsAtAnySize) {
  const auto iterations = [](Index nx, Index ny) {
    return solve({.nx = nx, .ny = ny}, {.tolerance = 1e-8, .grid_error = false}, MPI_COMM_WORLD, silent)
        .iterations;
  };
  EXPECT_LE(iterations(1000, 777), 4 * iterations(257, 257) / 3);
}

TEST(Encoding, LeavesUnreachedNodesAtZeroAndNoneDenormal) {
  const Plate plate{.nx = 9, .ny = 400, .probes = {{"far", 0.5, 1}}};
  Solver solver(plate, {.iterations = 200, .single = true}, MPI_COMM_WORLD, silent);
  solver.run();
  EXPECT_EQ(solver.results().readings.probes.at(0), 0);
  const auto* stored = static_cast<const float*>(solver.field().block().field(0));
  const BlockShape& shape = solver.field().block().shape();
  EXPECT_TRUE(std::all_of(stored, stored + shape.pitch * shape.rows,
                          [](float value) { return std::isnormal(value); }));
}

}  // namespace
}  // namespace multigrain::jacobi
