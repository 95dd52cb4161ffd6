// Features that are finer than the grid.
#include <gmock/gmock.h>

#include <numbers>
#include <random>

#include "jacobi/reference.hpp"

namespace multigrain::jacobi {
namespace {

std::vector<std::pair<Index, Index>> nodes_of(const Plate& plate) {
  std::vector<std::pair<Index, Index>> nodes;
  const std::vector<Label> labels = all_labels(plate);
  for (Index i = 0; i < std::ssize(labels); ++i)
    if (labels[i] >= 0) nodes.emplace_back(i % plate.nx, i / plate.nx);
  return nodes;
}

/// Whether a chain of free neighbours leads from the middle of the plate to an edge.
bool leaks(const Plate& plate) {
  std::vector<Label> labels = all_labels(plate);
  for (std::vector<Index> front{plate.ny / 2 * plate.nx + plate.nx / 2}; !front.empty();) {
    const Index node = front.back();
    front.pop_back();
    if (labels[node] == edge_node) return true;
    if (std::exchange(labels[node], off_plate) == free_node)
      front.insert(front.end(), {node - 1, node + 1, node - plate.nx, node + plate.nx});
  }
  return false;
}

Image blank(Index width, Index height) { return {width, height, std::vector<std::uint8_t>(width * height)}; }

class ClosedShield : public testing::Test {
 protected:
  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  Index count(Index low, Index high) { return std::uniform_int_distribution(low, high)(random_); }
  Plate bare_plate() {
    const Index side = count(17, 60);
    return {.nx = side, .ny = side};
  }

 private:
  std::mt19937 random_{7};
};

TEST_F(ClosedShield, OfRectanglesStaysClosed) {
  for (int trial = 0; trial < 300; ++trial) {
    Plate plate = bare_plate();
    const double wall = trial % 3 == 0 ? 0 : between(0, 0.03);
    const Rectangle box{between(0.001, 0.3), between(0.001, 0.3), between(0.7, 0.999), between(0.7, 0.999)};
    plate.electrodes = {{"", 1, Rectangle{box.x0, box.y0, box.x1, box.y0 + wall}},
                        {"", 1, Rectangle{box.x0, box.y1 - wall, box.x1, box.y1}},
                        {"", 1, Rectangle{box.x0, box.y0, box.x0 + wall, box.y1}}};
    EXPECT_TRUE(leaks(plate));
    plate.electrodes.push_back({"", 1, Rectangle{box.x1 - wall, box.y0, box.x1, box.y1}});
    EXPECT_FALSE(leaks(plate)) << "trial " << trial;
  }
}

TEST_F(ClosedShield, OfOneThinPolygonStaysClosed) {
  for (int trial = 0; trial < 500; ++trial) {
    Plate plate = bare_plate();
    const Index sides = count(3, 9);
    const double turn = trial % 4 == 0 ? std::numbers::pi / sides : between(0, 1);
    const double outer = between(0.3, 0.45);
    Polygon ring;
    for (const double radius : {outer, outer - between(0, 0.02)})
      for (Index corner = 0; corner <= sides; ++corner) {
        const double angle = turn + 2 * std::numbers::pi * corner / sides;
        ring.corners.push_back({0.5 + radius * std::cos(angle), 0.5 + radius * std::sin(angle)});
      }
    plate.electrodes = {{"", 1, ring}};
    EXPECT_FALSE(leaks(plate)) << "trial " << trial;
  }
}

TEST_F(ClosedShield, OfCirclesThatOnlyTouchStaysClosed) {
  for (int trial = 0; trial < 1000; ++trial) {
    Plate plate = bare_plate();
    const Index beads = trial % 2 == 0 ? 4 * count(2, 6) : count(8, 400);
    const double turn = trial % 4 == 0 ? std::numbers::pi / beads : between(0, 1);
    const Circle ring{between(0.45, 0.55), between(0.45, 0.55), between(0.25, 0.3)};
    for (Index bead = 0; bead < beads; ++bead) {
      const double angle = turn + 2 * std::numbers::pi * bead / beads;
      plate.electrodes.push_back(
          {"", 1,
           Circle{ring.x + ring.radius * std::cos(angle), ring.y + ring.radius * std::sin(angle),
                  ring.radius * std::sin(std::numbers::pi / beads)}});
    }
    EXPECT_FALSE(leaks(plate)) << "trial " << trial;
  }
}

TEST_F(ClosedShield, InAnImageOfAnyResolutionStaysClosed) {
  for (int trial = 0; trial < 300; ++trial) {
    Plate plate = bare_plate();
    Image image = blank(count(15, trial % 3 == 0 ? 60 : 500), count(15, trial % 4 == 0 ? 60 : 500));
    const double phase = between(0, 7);
    for (int step = 0; step < 8000; ++step) {  // a wavy line, one pixel wide
      const double angle = 2 * std::numbers::pi * step / 8000;
      const double radius = 0.36 + 0.12 * std::sin(5 * angle + phase);
      image.at(static_cast<Index>(image.width * (0.5 + radius * std::cos(angle))),
               static_cast<Index>(image.height * (0.5 + radius * std::sin(angle)))) = 1;
    }
    plate.electrodes = {{"", 1, image}};
    EXPECT_FALSE(leaks(plate)) << "trial " << trial;
    EXPECT_EQ(all_labels(plate)[plate.ny / 2 * plate.nx + plate.nx / 2], free_node);
  }
}

TEST_F(ClosedShield, WithWallsOfTwoPixelsHasItsOwnPotentialInside) {
  Image image = blank(1000, 1000);
  for (Index along = 301; along < 699; ++along)
    for (const Index wall : {301, 302, 697, 698}) image.at(along, wall) = image.at(wall, along) = 1;
  const Plate plate{
      .nx = 201, .ny = 201, .edges = {}, .electrodes = {{"box", 1, image}}, .probes = {{"inside", 0.5, 0.5}}};
  EXPECT_NEAR(solve(plate, {.tolerance = 1e-9}, MPI_COMM_WORLD, silent).readings.probes.at(0), 1, 1e-9);
}

/// On a plate of 11 by 11 nodes that are 1 apart.
auto nodes_of(const Shape& shape) {
  return nodes_of(Plate{.nx = 11, .ny = 11, .width = 10, .electrodes = {{"", 1, shape}}});
}

TEST(ThinFeature, TakesTheNearestNodesButNoEdgeThatItDoesNotTouch) {
  using testing::ElementsAre;
  using testing::Pair;
  EXPECT_THAT(nodes_of(Rectangle{1.5, 3.6, 3.5, 3.7}), ElementsAre(Pair(2, 4), Pair(3, 4)));
  EXPECT_THAT(nodes_of(Rectangle{9.8, 0.1, 9.9, 0.2}), ElementsAre(Pair(9, 1)));
  EXPECT_THAT(nodes_of(Circle{4.3, 6.8, 0.01}), ElementsAre(Pair(4, 7)));
  EXPECT_THAT(nodes_of(Rectangle{-0.4, 1, -0.3, 5}), ElementsAre());
  EXPECT_THAT(nodes_of(Circle{10.3, 5.5, 0.1}), ElementsAre());
  Image speck = blank(100, 100);
  speck.at(43, 22) = 1;
  EXPECT_THAT(nodes_of(speck), ElementsAre(Pair(4, 8)));
}

TEST(ThinFeature, AddsNoNodeToAShapeThatTheGridResolves) {
  const Circle circle{5.5, 5, 3.01};  // its top and bottom dip across a link
  for (const auto& [x, y] : nodes_of(circle))
    EXPECT_LE(std::hypot(x - circle.x, y - circle.y), circle.radius);
  Image block = blank(100, 100);
  for (Index row = 22; row < 58; ++row)
    for (Index column = 13; column < 49; ++column) block.at(column, row) = 1;
  EXPECT_EQ(nodes_of(block), nodes_of(Rectangle{1.3, 4.2, 4.9, 7.8}));
}

TEST(Shapes, AreInContactOnlyWhereTheyAreDrawnSo) {
  Image left = blank(100, 100);
  left.at(43, 50) = 1;
  Image right = blank(200, 200);
  right.at(90, 100) = 1;
  // Each of the first three touches the others, and none of the last three, which likewise touch.
  const Plate plate{.nx = 11,
                    .ny = 11,
                    .electrodes = {{"", 0, left},
                                   {"", 0, Rectangle{0.1, 0.1, 0.43, 0.9}},
                                   {"", 0, Circle{0.335, 0.495, 0.1}},
                                   {"", 0, right},
                                   {"", 0, Rectangle{0.455, 0.1, 0.9, 0.9}},
                                   {"", 0, Circle{0.55, 0.497, 0.1}}}};
  for (Label a = 0; a < 6; ++a)
    for (Label b = 0; b < 6; ++b) EXPECT_EQ(plate.in_contact(a, b), a / 3 == b / 3) << a << ", " << b;
}

}  // namespace
}  // namespace multigrain::jacobi
