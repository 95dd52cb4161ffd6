// The solver as a library: no file, no command line, and nothing kept from one solve to the next.
#include "jacobi/solver/solver.hpp"

#include <gmock/gmock.h>
#include <omp.h>

#include "jacobi/figures.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"

namespace multigrain::jacobi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A square core of half the shield's side, of which an image draws the left half and a rectangle the right.
/// The shield's potential has the same sign, so the field is stored with an offset.
Plate coaxial_line() {
  Image left{9, 9, std::vector<std::uint8_t>(81)};
  for (Index row = 2; row <= 6; ++row)
    for (Index column = 2; column <= 4; ++column) left.at(column, row) = 1;
  return {.nx = 9,
          .ny = 9,
          .edges = {5, 5, 5, 5},
          .electrodes = {{"left", 6, left}, {"right", 6, Rectangle{0.625, 0.25, 0.75, 0.75}}},
          .probes = {{"side", 0.125, 0.5}, {"corner", 0.875, 0.875}}};
}

/// One ring of nodes is free. Less 5, its potentials from the middle of a side to a corner obey 4a = 1 + 2b,
/// 4b = 1 + a + c, 4c = 1 + b + d and 4d = 2c. So a = 22/45, b = 43/90, c = 19/45 and d = 19/90, and the
/// core's charge is 4 (5 - a - 2b - 2c) = 488/45.
void check_two_solves(Device device) {
  omp_set_num_threads(1);
  const Plate plate = coaxial_line();
  const Options options{.tolerance = 1e-12, .device = device};
  app::Observer observer;
  const Results first = solve(plate, options, MPI_COMM_WORLD, observer);
  EXPECT_TRUE(first.converged);
  EXPECT_NEAR(first.readings.probes.at(0), 5 + 22.0 / 45, 1e-12);
  EXPECT_NEAR(first.readings.probes.at(1), 5 + 19.0 / 90, 1e-12);
  EXPECT_NEAR(first.readings.charges.at(0) + first.readings.charges.at(1), 488.0 / 45, 20e-12);
  EXPECT_EQ(figures_of(solve(plate, options, MPI_COMM_WORLD, observer)), figures_of(first));
}

struct ScriptedObserver : app::Observer {
  app::Pauses planned;
  bool interrupts = false;
  std::vector<std::string> warnings;

  [[nodiscard]] app::Pauses pauses() const override { return planned; }
  bool interrupted() override { return interrupts; }
  void warn(const std::string& text) override { warnings.push_back(text); }
};

void check_stops(Device device, Method method) {
  omp_set_num_threads(1);
  ScriptedObserver observer;
  Plate plate = coaxial_line();
  plate.nx = plate.ny = 65;
  const auto run = [&] {
    return solve(plate, {.method = method, .grid_error = false, .device = device}, MPI_COMM_WORLD, observer);
  };
  const Results whole = run();
  EXPECT_EQ(whole.ending, app::Ending::finished);

  observer.planned.stop_at = 3;
  const Results stopped = run();
  EXPECT_EQ(stopped.ending, app::Ending::stopped);
  EXPECT_EQ(stopped.iterations, 3);
  EXPECT_FALSE(stopped.converged);
  observer.planned = {};
  EXPECT_EQ(figures_of(run()), figures_of(whole));

  observer.interrupts = rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1;
  const Results interrupted = run();
  EXPECT_EQ(interrupted.ending, app::Ending::interrupted);
  EXPECT_LT(interrupted.iterations, whole.iterations);
  observer.interrupts = false;
  EXPECT_EQ(figures_of(run()), figures_of(whole));
}

TEST(Solver, GivesTheExactAnswerTwiceInOneProcess) { check_two_solves(Device::cpu); }
TEST(Solver, IsStoppedByItsObserverForOneSolveOnly) {
  for (const Method method : {Method::chebyshev, Method::multigrid}) check_stops(Device::cpu, method);
}

/// Of the last rank, which interrupts from its poll number `first` on.
struct LateObserver : ScriptedObserver {
  int first = std::numeric_limits<int>::max();
  int polls = 0;

  bool interrupted() override {
    return polls++ >= first && rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1;
  }
};

Plate two_wires() {
  return {.nx = 33,
          .ny = 33,
          .electrodes = {{"a", 1, Rectangle{0.25, 0.25, 0.375, 0.75}},
                         {"b", 0, Rectangle{0.625, 0.25, 0.75, 0.75}}}};
}

TEST(Solver, HeedsAnInterruptionDuringTheSolvesForItsConductors) {
  omp_set_num_threads(1);
  for (const bool floats : {false, true}) {
    Plate plate = two_wires();
    plate.electrodes[1].floating = floats;
    LateObserver observer;
    observer.first = 2;
    Solver solver(plate, {.capacitance = true}, MPI_COMM_WORLD, observer);
    EXPECT_EQ(observer.polls, 3);
    EXPECT_EQ(solver.knows_potentials(), !floats);
    EXPECT_EQ(solver.run(), app::Ending::interrupted);
    const Results results = solver.results();
    EXPECT_FALSE(results.converged);
    EXPECT_TRUE(results.figures.capacitance.matrix.empty());
    EXPECT_TRUE(std::isnan(results.figures.potentials.at(1).value));
    EXPECT_EQ(std::isinf(results.error_bound), floats);
    EXPECT_GT(results.error_bound, 0.5);  // the field is still 0 beside the wire at 1
  }
}

TEST(Solver, KeepsItsFieldButGivesNoEstimateIfTheGridErrorIsInterrupted) {
  omp_set_num_threads(1);
  LateObserver observer;
  const Results plain = solve(two_wires(), {.grid_error = false}, MPI_COMM_WORLD, observer);
  observer.first = std::exchange(observer.polls, 0) + 5;
  const Results results = solve(two_wires(), {}, MPI_COMM_WORLD, observer);
  EXPECT_LE(observer.polls, observer.first + 3);
  EXPECT_TRUE(results.converged);
  EXPECT_EQ(results.readings.checksum, plain.readings.checksum);
  EXPECT_FALSE(results.figures.charges.back().estimate);
  EXPECT_THAT(observer.warnings, ElementsAre(HasSubstr("the grid's error is not estimated")));
}

TEST(Solver, TellsItsObserverOfAnElectrodeThatCoversAnother) {
  Plate plate = coaxial_line();
  plate.electrodes.push_back({"pin", 0, Circle{0.375, 0.5, 0.01}});
  ScriptedObserver observer;
  solve(plate, {.iterations = 0}, MPI_COMM_WORLD, observer);
  EXPECT_THAT(observer.warnings, ElementsAre(HasSubstr("electrode[2] 'pin' covers part of an earlier one")));
}

TEST(Solver, RefusesOnEveryRankWhatItCannotSolve) {
  app::Observer observer;
  const auto refusal = [&](const Plate& plate, const Options& options = {}) {
    return test::refusal_of([&] { return solve(plate, options, MPI_COMM_WORLD, observer); });
  };
  const auto holding = [](const Shape& shape) {
    return Plate{.nx = 9, .ny = 9, .electrodes = {{"e", 1, shape}}};
  };
  EXPECT_THAT(refusal({.nx = 2}), HasSubstr("plate: a side needs from 3"));
  EXPECT_THAT(refusal({.width = 0}), HasSubstr("the width"));
  EXPECT_THAT(refusal({.edges = {.left = NAN}}), HasSubstr("potentials must be finite"));
  EXPECT_THAT(refusal({.probes = {{"p", 0.5, 1.5}}}), HasSubstr("probes must lie on it"));
  EXPECT_THAT(refusal(holding(Circle{0.5, 0.5, -1})), HasSubstr("sizes of at least 0"));
  EXPECT_THAT(refusal(holding(Image{4, 4, {1}})), HasSubstr("all its pixels"));
  EXPECT_THAT(refusal(holding(Circle{5, 5, 1})), HasSubstr("electrode[0] 'e' holds no node"));
  EXPECT_THAT(refusal({}, {.iterations = 1, .tolerance = 1}), HasSubstr("not both"));
  EXPECT_THAT(refusal({}, {.depth = 257}), HasSubstr("at most 256"));
}

TEST(GpuSolver, GivesTheExactAnswerTwiceInOneProcess) {
  MULTIGRAIN_NEED_GPU();
  check_two_solves(Device::gpu);
}
TEST(GpuSolver, IsStoppedByItsObserverForOneSolveOnly) {
  MULTIGRAIN_NEED_GPU();
  for (const Method method : {Method::chebyshev, Method::multigrid}) check_stops(Device::gpu, method);
}

}  // namespace
}  // namespace multigrain::jacobi
