// Dielectrics, charge, insulating edges and floating electrodes, against solutions that are known on the
// grid.
#include <gmock/gmock.h>
#include <malloc.h>
#include <omp.h>

#include "jacobi/files/checkpoint.hpp"
#include "jacobi/reference.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::jacobi {
namespace {

using testing::HasSubstr;

constexpr auto insulating = std::nullopt;
constexpr std::array all_methods{Method::jacobi, Method::chebyshev, Method::multigrid};

Results on_its_grid(const Plate& plate, Options options = {}) {
  options.tolerance = 1e-10;
  options.grid_error = false;
  Results results = solve(plate, options, MPI_COMM_WORLD, silent);
  EXPECT_TRUE(results.converged) << results.error_bound;
  return results;
}

TEST(Dielectrics, InLayersAreCapacitorsInSeriesWhereverTheyMeet) {
  const double series = 2 / (0.23 / 4.4 + 0.48 / 2.2 + 0.29);
  const Plate upright{.nx = 15,
                      .ny = 8,
                      .width = 2,
                      .edges = {insulating, insulating, 0, 1},
                      .dielectrics = {{2.2, Rectangle{0, 0, 2, 0.71}}, {4.4, Rectangle{-1, -1, 3, 0.23}}}};
  const Plate lying{.nx = 8,
                    .ny = 15,
                    .edges = {0, 1, insulating, insulating},
                    .dielectrics = {{2.2, Rectangle{0.23, 0, 0.71, 2}}, {4.4, polygon_of({0, 0, 0.23, 2})}}};
  for (const Method method : all_methods) {
    EXPECT_NEAR(on_its_grid(upright, {.method = method}).readings.edge_charges[3], series, 1e-8);
    EXPECT_NEAR(on_its_grid(lying, {.method = method}).readings.edge_charges[1], series, 1e-8);
  }
}

TEST(Dielectrics, SideBySideAreCapacitorsInParallel) {
  const Plate upright{.nx = 9,
                      .ny = 9,
                      .edges = {insulating, insulating, 0, 1},
                      .dielectrics = {{1e4, Rectangle{0.31, 0, 0.33, 1}}}};
  const Plate lying{.nx = 9,
                    .ny = 9,
                    .edges = {0, 1, insulating, insulating},
                    .dielectrics = {{1e4, Rectangle{0, 0.31, 1, 0.33}}}};
  EXPECT_NEAR(on_its_grid(upright).readings.edge_charges[3], 200.98, 1e-6);
  EXPECT_NEAR(on_its_grid(lying).readings.edge_charges[1], 200.98, 1e-6);
}

TEST(Dielectrics, ThatEndAtAnElectrodeLeaveNoVacuumBeforeItsNodes) {
  const Plate plate{.nx = 11,
                    .ny = 11,
                    .edges = {insulating, insulating, 0, insulating},
                    .electrodes = {{"lid", 1, Rectangle{0, 0.75, 1, 1}}},
                    .dielectrics = {{1000, Rectangle{0, 0, 1, 0.75}}}};
  EXPECT_NEAR(on_its_grid(plate).readings.charges[0], 1000 / 0.8, 1e-4);  // the lid's first nodes are at 0.8
}

// The potential is a parabola, which the scheme reproduces. By Gauss's law each edge holds half the charge.
TEST(Charge, BetweenTwoEdgesGivesAParabolaAtAnyScale) {
  for (const double density : {3.0, -4e20, 1e-20}) {
    const Plate plate{.nx = 17,
                      .ny = 5,
                      .width = 2,
                      .edges = {0, 0, insulating, insulating},
                      .probes = {{"p", 0.5, 0.1}},
                      .dielectrics = {{5, Rectangle{0, 0, 2, 1}}},
                      .charges = {{density, Rectangle{0, 0, 2, 1}}}};
    for (const Method method : all_methods) {
      const Results results = solve(plate, {.method = method, .grid_error = false}, MPI_COMM_WORLD, silent);
      EXPECT_TRUE(results.converged);
      EXPECT_NEAR(results.readings.probes[0] / density, 0.5 * 1.5 / 2 / 5, 1e-6);
      EXPECT_NEAR(results.readings.edge_charges[0] / density, -0.5, 1e-5);
    }
  }
}

// By Gauss's law the edges hold the opposite of density times area.
TEST(Charge, HasItsWholeTotalAtAnySizeAndPlace) {
  for (const double radius : {1e-5, 0.001, 0.0075, 0.01, 0.04, 0.3})
    for (const Point centre : {Point{0.5, 0.5}, {0.525, 0.475}, {0.513, 0.541}}) {
      Polygon polygon;
      for (int i = 0; i < 24; ++i)
        polygon.corners.push_back({centre.x + radius * std::cos(0.1 + i * M_PI / 12),
                                   centre.y + radius * std::sin(0.1 + i * M_PI / 12)});
      for (const auto& [shape, total] : {std::pair<Shape, double>{Circle{centre.x, centre.y, radius}, M_PI},
                                         {polygon, 12 * std::sin(M_PI / 12)}}) {
        const Plate plate{.nx = 21, .ny = 21, .edges = {}, .charges = {{1 / (radius * radius), shape}}};
        const auto edges = on_its_grid(plate).readings.edge_charges;
        EXPECT_NEAR(edges[0] + edges[1] + edges[2] + edges[3], -total, 1e-7) << radius;
      }
    }
}

// By symmetry each edge holds a quarter of the charge.
TEST(Dielectrics, WithARoundBorderFavourNeitherAxis) {
  const Plate plate{.nx = 65,
                    .ny = 65,
                    .edges = {},
                    .electrodes = {{"core", 1, Rectangle{0.4375, 0.4375, 0.5625, 0.5625}}},
                    .dielectrics = {{4, Circle{0.5, 0.5, 0.4}}}};
  const Readings readings = on_its_grid(plate).readings;
  for (const double edge : readings.edge_charges) EXPECT_NEAR(edge / readings.charges[0], -0.25, 1e-4);
}

TEST(InsulatingEdge, GivesHalfOfASymmetricPlate) {
  const Plate whole{
      .nx = 41, .ny = 21, .width = 10, .edges = {}, .electrodes = {{"strip", 1, Rectangle{4, 1, 6, 1}}}};
  const Plate half{.nx = 21,
                   .ny = 21,
                   .width = 5,
                   .edges = {.left = insulating},
                   .electrodes = {{"strip", 1, Rectangle{0, 1, 1, 1}}}};
  EXPECT_NEAR(2 * on_its_grid(half).readings.charges[0], on_its_grid(whole).readings.charges[0], 1e-8);
}

// The figure is from a direct solve with the electrode's nodes as one unknown.
TEST(FloatingElectrode, TakesThePotentialAtWhichItHasNoCharge) {
  const Plate plate{
      .nx = 65,
      .ny = 65,
      .edges = {},
      .electrodes = {{"driven", 1, Circle{0.3, 0.5, 0.1}}, {"floating", 0, Circle{0.7, 0.5, 0.1}, true}}};
  const Results results = on_its_grid(plate);
  EXPECT_NEAR(results.figures.potentials[1].value, 0.258696, 1e-6);
  EXPECT_NEAR(results.readings.charges[1], 0, 1e-8);
}

TEST(FloatingElectrode, BetweenTwoPlatesIsOneConductorIfItsPartsTouchAndShortensTheGap) {
  const Plate plate{.nx = 11,
                    .ny = 11,
                    .edges = {insulating, insulating, 1000, insulating},
                    .electrodes = {{"lid", 1001, Rectangle{0, 1, 1, 1}},
                                   {"low", 0, Rectangle{0, 0.2, 1, 0.3}, true},
                                   {"high", 0, polygon_of({0, 0.3, 1, 0.4}), true}}};
  const Figures figures = on_its_grid(plate, {.capacitance = true}).figures;
  EXPECT_NEAR(figures.potentials[1].value, 1000.25, 1e-9);
  EXPECT_EQ(figures.potentials[2].value, figures.potentials[1].value);
  EXPECT_THAT(figures.capacitance.names, testing::ElementsAre("lid", "low + high"));
  EXPECT_NEAR(figures.capacitance.matrix[1].value, -1 / 0.6, 1e-9);
  EXPECT_NEAR(figures.capacitance.matrix[3].value, 1 / 0.6 + 1 / 0.2, 1e-9);
  EXPECT_NEAR(figures.capacitance.lines.at(0).impedance_ohm.value, 376.730313668 * 0.8, 1e-6);
}

std::vector<Plate> awkward_plates() {
  return {mixed_plate(23, 17),
          {.nx = 19, .ny = 19, .dielectrics = {{1e4, Circle{0.5, 0.5, 0.2}}}},
          {.nx = 60,
           .ny = 4,
           .edges = {insulating, insulating, insulating, insulating},
           .electrodes = {{"pin", -2, Circle{0, 0, 0}}, {"bar", 0, Rectangle{0.5, 0, 0.6, 1}, true}},
           .charges = {{40, Rectangle{0.9, 0, 1, 1}}}}};
}

TEST(ErrorBound, HoldsAtEveryStepWithAllKindsOfMaterial) {
  for (const Plate& plate : awkward_plates()) {
    const std::vector<double> exact = exact_solution(plate);
    for (const Method method : all_methods)
      for (const bool single : {false, true})
        for (const Index steps : {0, 1, 3, 40, 3000}) {
          Solver solver(plate, {.iterations = steps, .method = method, .single = single}, MPI_COMM_WORLD,
                        silent);
          solver.run();
          const double error = distance(solver.field(), exact);
          EXPECT_LE(error, solver.results().error_bound) << plate.nx << " wide, " << steps << " steps";
        }
  }
}

TEST(Methods, AllMeetTheToleranceWithAllKindsOfMaterial) {
  for (const Plate& plate : awkward_plates())
    for (const Method method : all_methods) {
      if (method == Method::jacobi && plate.nx == 19) continue;  // it would take 10^4 times the usual sweeps
      Solver solver(plate, {.tolerance = 1e-8, .method = method}, MPI_COMM_WORLD, silent);
      EXPECT_EQ(solver.run(), app::Ending::finished) << plate.nx << " wide";
      EXPECT_LE(distance(solver.field(), exact_solution(plate)), 1e-8) << plate.nx << " wide";
    }
}

TEST(Materials, OfAllKindsHoldUnder100BytesANodeWithMultigridAndACheckpoint) {
  const auto allocated = [] {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
  };
  const test::Scratch folder;
  omp_set_num_threads(1);
  const double before = allocated();
  Solver solver(mixed_plate(1025, 1025), {.tolerance = 1e-3}, MPI_COMM_WORLD, silent);
  EXPECT_EQ(solver.run(), app::Ending::finished);
  write_checkpoint({folder.path("c.nc")}, solver.field(), solver.state());
  EXPECT_LT((allocated() - before) / (1025 * 1025), 100);
}

TEST(Materials, ThatLeaveNoAnswerAreRefused) {
  const auto refusal = [](Plate plate, bool capacitance = false) {
    plate.nx = plate.ny = 11;
    return test::refusal_of(
        [&] { return solve(plate, {.capacitance = capacitance}, MPI_COMM_WORLD, silent); });
  };
  const Circle disc{0.5, 0.5, 0.2};
  EXPECT_THAT(refusal({.edges = {insulating, insulating, insulating, insulating},
                       .electrodes = {{"e", 0, disc, true}}}),
              HasSubstr("no fixed potential"));
  EXPECT_THAT(refusal({.electrodes = {{"e", 0, Circle{0.5, 0.5, 0.2, true}, true}}}),
              HasSubstr("no fixed potential"));
  EXPECT_THAT(refusal({.dielectrics = {{0, disc}}}), HasSubstr("must be positive"));
  EXPECT_THAT(refusal({.dielectrics = {{2, Circle{3, 3, 1}}}}), HasSubstr("dielectric[0] covers no area"));
  EXPECT_THAT(refusal({.charges = {{2, Rectangle{0, 0.5, 1, 0.5}}}}), HasSubstr("charge[0] covers no area"));
  EXPECT_THAT(refusal({.electrodes = {{"e", 0, Circle{0, 0.5, 0.2}, true}}}),
              HasSubstr("so it cannot float"));
  const Electrode touching{"f", 2, Circle{0.75, 0.5, 0.05}};
  EXPECT_THAT(refusal({.electrodes = {{"e", 0, disc, true}, touching}}), HasSubstr("neither can float"));
  EXPECT_THAT(refusal({.electrodes = {{"e", 1, disc}, touching}}, true), HasSubstr("is infinite"));
  const Rectangle post{0.4, 0, 0.6, 0.1};
  EXPECT_THAT(refusal({.electrodes = {{"e", 2, disc}, {"post", 1, post}}}, true),
              HasSubstr("'post' touches an edge at another potential"));
  EXPECT_THAT(refusal({.electrodes = {{"post", 0, post}}}, true), HasSubstr("no capacitance to give"));
  EXPECT_THAT(refusal({}, true), HasSubstr("no capacitance to give"));
  EXPECT_THAT(refusal({.electrodes = {{"e", 1, Rectangle{0.2, 0.49, 0.8, 0.49}},
                                      {"f", 1, Rectangle{0.4, 0.52, 0.6, 0.52}}}},
                      true),
              HasSubstr("finer than the grid"));
}

}  // namespace
}  // namespace multigrain::jacobi
