#include <gtest/gtest.h>

#include <cmath>

#include "grid/process_grid.hpp"
#include "random_case.hpp"
#include "refusal.hpp"

namespace multigrain::halo {
namespace {

TEST(Box, SpansOneCellOnTheAxesThatAreLeftOut) {
  constexpr Box wall{{-1, 0}, {0, 16}};
  EXPECT_EQ(wall.cells(), 16);
  EXPECT_TRUE(wall.contains({-1, 15}));
  EXPECT_EQ((Box{{2}, {5}}).cells(), 3);
  EXPECT_EQ((Box{.end = {4, 3}}), Grid(MPI_COMM_SELF, {.cells = {4, 3}}).block());
  const auto [x, y, z] = wall.end;
  EXPECT_EQ((Triple{x, y, z}), (Triple{0, 16, 1}));
}

TEST(Box, IsEmptyByDefaultOrWhereAnAxisIsGivenAsEmpty) {
  EXPECT_TRUE(Box{}.empty());
  EXPECT_TRUE((Box{{0, 0, 0}, {4, 4, 0}}).empty());
  EXPECT_TRUE((Box{.end = Triple{4, 4, 0}}).empty());
}

TEST(Grid, SplitsEvenlyWithTheLongerBlocksFirst) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const Grid grid(MPI_COMM_WORLD, {.cells = {5, 3 * ranks + ranks / 2}, .ranks = {1, 0}});
  EXPECT_EQ(grid.dimensions(), 2);
  EXPECT_EQ(grid.ranks(1), ranks);
  const Index begin = 3 * grid.rank() + std::min(grid.rank(), ranks / 2);
  EXPECT_EQ(grid.owned(), (Box{{0, begin, 0}, {5, begin + (grid.rank() < ranks / 2 ? 4 : 3), 1}}));
}

TEST(Grid, TakesGivenBlockSizesInRankOrder) {
  GridOptions options;
  for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) {
    options.blocks[0].push_back(rank + 1);
    options.cells[0] += rank + 1;
  }
  const Grid grid(MPI_COMM_WORLD, options);
  EXPECT_EQ(grid.owned().begin[0], grid.rank() * (grid.rank() + 1) / 2);
  EXPECT_EQ(grid.owned().size(0), grid.rank() + 1);
}

TEST(Grid, InteriorAndRimShareOutTheBlockByWhoNeedsAHalo) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    const Grid grid = RandomCase(seed, Memory::host).grid;
    const Box& owned = grid.owned();
    const Index width = seed % 4;
    for (Index n = 0; n < owned.cells(); ++n) {
      const Triple cell{n % owned.size(0), n / owned.size(0) % owned.size(1),
                        n / owned.size(0) / owned.size(1)};
      bool needs_halo = false;
      for (int axis = 0; axis < 3; ++axis)
        for (const Index at : {cell[axis] - width, cell[axis] + width}) {
          const Index beside = at < 0 ? owned.begin[axis] - 1 : owned.end[axis];
          needs_halo |= (at < 0 || at >= owned.size(axis)) &&
                        (grid.periodic(axis) || (beside >= 0 && beside < grid.cells(axis)));
        }
      int in_rim = 0;
      for (const Box& box : grid.rim(width)) in_rim += box.contains(cell) ? 1 : 0;
      EXPECT_EQ(in_rim, needs_halo ? 1 : 0);
      EXPECT_EQ(grid.interior(width).contains(cell), !needs_halo);
    }
    Index cells = grid.interior(width).cells();
    for (const Box& box : grid.rim(width)) cells += box.cells();
    EXPECT_EQ(cells, owned.cells());
  }
}

TEST(Grid, RefusesWhatCannotBeBuiltOnEveryRank) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const int rank = rank_of(MPI_COMM_WORLD);
  const auto made = [](const GridOptions& options) { return [=] { Grid(MPI_COMM_WORLD, options); }; };
  EXPECT_THAT(made({}), is_refused_with("axis 0 has 0 cells"));
  EXPECT_THAT(made({.cells = {4, 0, 4}}), is_refused_with("axis 1 has 0 cells"));
  EXPECT_THAT(made({.cells = {1L << 40, 1L << 40}}), is_refused_with("over 2^60"));
  EXPECT_THAT(made({.cells = {9, 9}, .ranks = {ranks + 1, 0}}), is_refused_with("cannot be made of"));
  EXPECT_THAT(made({.cells = {9}, .ranks = {0, 2}}), is_refused_with("which the grid lacks"));
  EXPECT_THAT(made({.cells = {99}, .blocks = {std::vector<Index>(ranks, 1)}}),
              is_refused_with("add up to its 99"));
  if (ranks > 1) {
    EXPECT_THAT(made({.cells = {9 + rank}}), is_refused_with("rank 1 differs"));
  }
}

TEST(Grid, RefusesBoxesThatDoNotTileIt) {
  const Index ranks = size_of(MPI_COMM_WORLD);
  const Index first = 2 * rank_of(MPI_COMM_WORLD);
  const auto adopted = [](Index cells, Index begin, Index end) {
    return [=] { Grid(MPI_COMM_WORLD, {.cells = {cells}}, Box{{begin}, {end}}); };
  };
  EXPECT_THAT(adopted(2 * ranks + 3, first, first + 2), is_refused_with("3 cells belong to no rank"));
  EXPECT_THAT(adopted(2 * ranks - 1, first, first + 2), is_refused_with("reaches outside"));
  if (ranks > 1) {
    EXPECT_THAT(adopted(2 * ranks + 1, first, first + 3), is_refused_with("overlaps that of rank 1"));
  }
}

/// The extent, in blocks, of the part of the process grid that node 0 holds.
std::array<int, 3> extent_of_first_node(const detail::ProcessGrid& grid, const std::vector<int>& nodes) {
  std::array<int, 3> extent{};
  for (std::size_t rank = 0; rank < nodes.size(); ++rank)
    for (int axis = 0; axis < 3 && nodes[rank] == 0; ++axis)
      extent[axis] = std::max(extent[axis], grid.coordinates[rank][axis] + 1);
  return extent;
}

TEST(ProcessGrid, GivesEachNodeACompactPartHoweverRanksAreDealtOut) {
  for (const bool round_robin : {false, true}) {
    std::vector<int> nodes(64);
    for (int rank = 0; rank < 64; ++rank) nodes[rank] = round_robin ? rank % 8 : rank / 8;
    const auto grid = detail::choose_process_grid({.cells = {256, 256, 256}}, 3, nodes);
    EXPECT_EQ(grid.ranks, (std::array{4, 4, 4}));
    EXPECT_EQ(extent_of_first_node(grid, nodes), (std::array{2, 2, 2}));
  }
}

TEST(ProcessGrid, KeepsBlocksCompactWhereTheLastNodeIsNotFull) {
  for (const auto& [ranks, on_a_node] : {std::pair{100'000, 128}, {1000, 128}, {1000, 48}, {4096, 56}}) {
    std::vector<int> nodes(ranks);
    for (int rank = 0; rank < ranks; ++rank) nodes[rank] = rank / on_a_node;
    const auto [x, y, z] = detail::choose_process_grid({.cells = {3001, 3001, 3001}}, 3, nodes).ranks;
    // A block's surface is in proportion to x + y + z, which is least for a cube.
    EXPECT_LT(x + y + z, 1.5 * 3 * std::cbrt(ranks)) << x << " x " << y << " x " << z;
  }
}

TEST(ProcessGrid, CutsBetweenNodesAcrossTheLongAxis) {
  const std::vector<int> nodes{0, 0, 1, 1};
  const auto grid = detail::choose_process_grid({.cells = {120, 100, 1}}, 2, nodes);
  EXPECT_EQ(grid.ranks, (std::array{2, 2, 1}));
  EXPECT_EQ(extent_of_first_node(grid, nodes), (std::array{1, 2, 1}));
}

TEST(ProcessGrid, AvoidsEmptyBlocksAndCutsThroughPeriodicAxes) {
  const std::vector<int> nodes(2);
  EXPECT_EQ(detail::choose_process_grid({.cells = {60, 100, 1}, .periodic = {false, true}}, 2, nodes).ranks,
            (std::array{2, 1, 1}));
  EXPECT_EQ(detail::choose_process_grid({.cells = {3, 2, 1}}, 2, std::vector<int>(6)).ranks,
            (std::array{3, 2, 1}));
}

TEST(Layout, FollowsOrderWidthsAndStaggering) {
  const Grid grid(MPI_COMM_SELF, {.cells = {4, 5, 6}});
  const Layout at =
      layout(grid, {.width = {{1, 2}, 1, 0}, .order = {0, 2, 1}, .staggered = {false, false, true}});
  EXPECT_EQ(at.strides, (Triple{1, 7 * 7, 7}));
  EXPECT_EQ(at.elements, 7 * 7 * 7);
  EXPECT_EQ(at(-1, -1, 0), 0);
  EXPECT_EQ(at(5, 5, 6), at.elements - 1);
  EXPECT_EQ(layout(Grid(MPI_COMM_SELF, {.cells = {4, 5}}), {.order = {1, 0}}).strides, (Triple{7, 1, 0}));
}

}  // namespace
}  // namespace multigrain::halo
