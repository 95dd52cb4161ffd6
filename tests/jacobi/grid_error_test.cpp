// Extrapolated figures and their stated errors, against the solutions of the continuous problems. Each plate
// is solved on a grid whose nodes meet its shapes, and on one whose nodes do not.
#include <gmock/gmock.h>

#include "jacobi/reference.hpp"
#include "support/refusal.hpp"

namespace multigrain::jacobi {
namespace {

/// `plate` gives the proportions. `cells` are along x.
Figures figures_with(Index cells, Plate plate, bool capacitance = true) {
  plate.ny = (plate.ny - 1) * cells / (plate.nx - 1) + 1;
  plate.nx = cells + 1;
  return solve(plate, {.capacitance = capacitance}, MPI_COMM_WORLD, silent).figures;
}

/// `exact` has seven digits or more.
void expect_to_hold(const Figure& figure, double exact) {
  ASSERT_TRUE(figure.estimate) << exact;
  const Estimate estimate = figure.estimate.value_or(Estimate{});
  const double rounding = 5e-7 * std::abs(exact);
  EXPECT_NEAR(figure.value, exact, estimate.grid_error + rounding);
  EXPECT_NEAR(estimate.extrapolated, exact, estimate.extrapolated_error + rounding);
  EXPECT_LT(estimate.extrapolated_error, 2e-3 * std::abs(exact));
}

// Capacitors in series.
TEST(GridError, HoldsForALayeredCapacitor) {
  const Plate plate{.nx = 5,
                    .ny = 3,
                    .width = 2,
                    .edges = {std::nullopt, std::nullopt, 0, 1},
                    .probes = {{"p", 1, 0.75}},
                    .dielectrics = {{4.4, Rectangle{0, 0, 2, 0.25}}, {2.2, Rectangle{0, 0.25, 2, 0.75}}}};
  for (const Index cells : {16, 22}) {
    const Figures figures = figures_with(cells, plate);
    expect_to_hold(figures.capacitance.matrix.at(0), 3.744680851);
    expect_to_hold(figures.probes.at(0), 0.5319148936);
  }
}

// Gauss's law.
TEST(GridError, HoldsForARoundCoaxialLineWithTwoDielectrics) {
  const Plate plate{
      .nx = 3,
      .ny = 3,
      .width = 4.2,
      .edges = {},
      .electrodes = {{"core", 1, Circle{2.1, 2.1, 0.5}}, {"shield", 0, Circle{2.1, 2.1, 2, true}}},
      .dielectrics = {{2.2, Circle{2.1, 2.1, 2}}, {10, Circle{2.1, 2.1, 1}}}};
  const Capacitance found = figures_with(101, plate).capacitance;
  expect_to_hold(found.matrix.at(0), 16.3462169);
  ASSERT_EQ(found.lines.size(), 1);
  expect_to_hold(found.lines[0].impedance_ohm, 43.76830545);
  expect_to_hold(found.lines[0].effective_permittivity, 3.606557377);
}

// Cohn's conformal map, for a strip that is half as wide as the planes are apart.
TEST(GridError, HoldsForAStripline) {
  const Plate plate{.nx = 19,
                    .ny = 3,
                    .width = 9,
                    .edges = {},
                    .electrodes = {{"strip", 1, Rectangle{4.25, 0.5, 4.75, 0.5}}}};
  for (const Index cells : {144, 189})
    expect_to_hold(figures_with(cells, plate).capacitance.lines.at(0).impedance_ohm, 100.4324508);
}

// Cohn's maps for the two modes.
TEST(GridError, HoldsForCoupledStriplines) {
  const Plate plate{.nx = 13,
                    .ny = 3,
                    .width = 6,
                    .edges = {},
                    .electrodes = {{"a", 1, Rectangle{2.375, 0.5, 2.875, 0.5}},
                                   {"b", 0, Rectangle{3.125, 0.5, 3.625, 0.5}}},
                    .dielectrics = {{2.2, Rectangle{0, 0, 6, 1}}}};
  for (const Index cells : {96, 138}) {
    const Figures figures = figures_with(cells, plate);
    expect_to_hold(figures.charges.at(4), 75.90106498 / 8.8541878128);
    expect_to_hold(figures.capacitance.matrix.at(1), -11.95990554 / 8.8541878128);
    expect_to_hold(figures.capacitance.modes.at(0).impedance_ohm, 77.37668694);
    expect_to_hold(figures.capacitance.modes.at(1).impedance_ohm, 56.31118172);
  }
}

// By Galerkin's method, with a Fourier series across the box and Chebyshev polynomials on the strip.
TEST(GridError, HoldsForAShieldedMicrostrip) {
  const Plate plate{.nx = 5,
                    .ny = 3,
                    .width = 10,
                    .edges = {},
                    .electrodes = {{"strip", 1, Rectangle{4, 1, 6, 1}}},
                    .dielectrics = {{4.4, Rectangle{0, 0, 10, 1}}}};
  for (const Index cells : {80, 74}) {
    const Capacitance found = figures_with(cells, plate).capacitance;
    expect_to_hold(found.matrix.at(0), 14.30331);
    expect_to_hold(found.lines.at(0).effective_permittivity, 3.224174);
    expect_to_hold(found.lines.at(0).impedance_ohm, 47.2937);
  }
}

// A Fourier series; and by symmetry each edge holds a quarter of the charge.
TEST(GridError, HoldsForAUniformlyChargedSquare) {
  const Plate plate{.nx = 3,
                    .ny = 3,
                    .edges = {},
                    .probes = {{"centre", 0.5, 0.5}, {"off", 0.25, 0.25}},
                    .charges = {{1, Rectangle{0, 0, 1, 1}}}};
  for (const Index cells : {32, 37}) {
    const Figures figures = figures_with(cells, plate, false);
    expect_to_hold(figures.probes.at(0), 0.07367135328);
    expect_to_hold(figures.probes.at(1), 0.04528615811);
    expect_to_hold(figures.charges.at(0), -0.25);
  }
}

// A square core of half the shield's side has 10.2340926 (Bowman's conformal map), however the two are
// turned.
TEST(GridError, HoldsForSlantedPolygons) {
  const auto square = [](double radius, bool inverted) {
    Polygon polygon{.inverted = inverted};
    for (const double angle : {0.3, 0.3 + M_PI / 2, 0.3 + M_PI, 0.3 - M_PI / 2})
      polygon.corners.push_back({0.5 + radius * std::cos(angle), 0.5 + radius * std::sin(angle)});
    return polygon;
  };
  const Plate plate{.nx = 3,
                    .ny = 3,
                    .edges = {},
                    .electrodes = {{"core", 1, square(0.24, false)}, {"shield", 0, square(0.48, true)}}};
  expect_to_hold(figures_with(90, plate, false).charges.at(4), 10.2340926);
}

// Two circles, one off the other's centre, have 2 pi / acosh((a^2 + b^2 - d^2) / 2ab).
TEST(GridError, HoldsForAWireThatIsThinnerThanACell) {
  const Plate plate{
      .nx = 3,
      .ny = 3,
      .edges = {},
      .electrodes = {{"wire", 1, Circle{0.613, 0.5, 0.006}}, {"shield", 0, Circle{0.5, 0.5, 0.45, true}}}};
  const double exact =
      2 * M_PI / std::acosh((0.006 * 0.006 + 0.45 * 0.45 - 0.113 * 0.113) / (2 * 0.006 * 0.45));
  expect_to_hold(figures_with(40, plate, false).charges.at(4), exact);
}

// By Gauss's law the shield holds all the charge, and outside a central charge q the potential is
// q ln(R / r) / 2 pi.
TEST(GridError, HoldsForAChargeThatIsFarSmallerThanACell) {
  const double radius = 2e-5;
  const double charge = 1e9 * M_PI * radius * radius;
  const Plate plate{.nx = 3,
                    .ny = 3,
                    .edges = {},
                    .electrodes = {{"shield", 0, Circle{0.51, 0.52, 0.45, true}}},
                    .probes = {{"p", 0.31, 0.52}},
                    .charges = {{1e9, Circle{0.51, 0.52, radius}}}};
  const Figures figures = figures_with(40, plate, false);
  expect_to_hold(figures.charges.at(4), -charge);
  expect_to_hold(figures.probes.at(0), charge * std::log(0.45 / 0.2) / (2 * M_PI));
}

/// A round line from radius 0.15 to 0.45, with a ring at 0.25, and its capacitance by Gauss's law.
std::pair<Plate, double> line_with_a_ring(double thickness, double ring, double filling) {
  const double in_ring = std::log((0.25 + thickness) / 0.25);
  return {{.nx = 3,
           .ny = 3,
           .edges = {},
           .electrodes = {{"core", 1, Circle{0.5, 0.5, 0.15}}, {"shield", 0, Circle{0.5, 0.5, 0.45, true}}},
           .dielectrics = {{filling, Circle{0.5, 0.5, 0.45}},
                           {ring, Circle{0.5, 0.5, 0.25 + thickness}},
                           {filling, Circle{0.5, 0.5, 0.25}}}},
          2 * M_PI / (in_ring / ring + (std::log(3.0) - in_ring) / filling)};
}

TEST(GridError, HoldsForAThinRing) {
  const auto [plate, exact] = line_with_a_ring(0.008, 1e4, 1);
  const Estimate estimate = figures_with(200, plate, false).charges.at(4).estimate.value_or(Estimate{});
  EXPECT_NEAR(estimate.extrapolated, exact, estimate.extrapolated_error);
  EXPECT_LT(estimate.extrapolated_error, 0.01 * exact);
}

TEST(GridError, IsNotGivenForARingThatNoFittedGridResolves) {
  const auto [plate, exact] = line_with_a_ring(0.0008, 1, 2.2);
  const Figure charge = figures_with(128, plate, false).charges.at(4);
  EXPECT_FALSE(charge.estimate);
  // The electrodes' borders are each up to half a cell off.
  EXPECT_NEAR(charge.value / exact, 1, 0.5 / 128 * (1 / 0.15 + 1 / 0.45) / std::log(3.0));
}

// It needs 1.5 cells: 150 along the plate, or the next multiple of 64.
TEST(CurvedBarrier, ThatWouldLeakIsRefusedWithASizeThatHoldsIt) {
  const auto [plate, exact] = line_with_a_ring(0.01, 1, 1e4);
  EXPECT_THAT(
      test::refusal_of([&, &coarse = plate] { return figures_with(64, coarse, false); }),
      testing::AllOf(testing::HasSubstr("dielectric[1] is 0.01 thick"), testing::HasSubstr("193x193")));
  const Figure charge = figures_with(192, plate, false).charges.at(4);
  EXPECT_NEAR(charge.value, exact, charge.estimate.value_or(Estimate{}).grid_error);
}

// On 2048 cells it would be tight, but a third too thin, and no grid of that size could tell.
TEST(CurvedBarrier, WhoseErrorCannotBeStatedIsRefused) {
  const Plate plate = line_with_a_ring(0.0008, 1, 1e4).first;
  EXPECT_THAT(test::refusal_of([&] { return figures_with(2048, plate, false); }),
              testing::HasSubstr("4097x4097"));
}

TEST(CurvedBarrier, IsRefusedForOneNarrowPlaceButNotWhereItsBordersTouch) {
  const auto with_gap = [](double gap) {
    return Plate{.nx = 1025,
                 .ny = 1025,
                 .dielectrics = {{1e4, Rectangle{0, 0, 1, 1}},
                                 {1, Circle{0.5, 0.5, 0.35 + gap}},
                                 {1e4, Circle{0.62, 0.66, 0.15}}}};
  };
  EXPECT_THAT(test::refusal_of([&] { check_plate(with_gap(0.0003)); }), testing::HasSubstr("would leak"));
  Plate touching = with_gap(0);
  touching.nx = touching.ny = 2049;
  EXPECT_NO_THROW(check_plate(touching));
}

TEST(GridError, IsNotGivenForAChargeThatHasNoLimit) {
  const Plate touching{.nx = 3, .ny = 3, .edges = {}, .electrodes = {{"e", 1, Rectangle{0.4, 0, 0.6, 0.5}}}};
  EXPECT_FALSE(figures_with(40, touching, false).charges.at(4).estimate);
}

}  // namespace
}  // namespace multigrain::jacobi
