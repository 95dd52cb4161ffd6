#include <gmock/gmock.h>

#include "devices.hpp"
#include "kernels.hpp"
#include "support/refusal.hpp"

namespace multigrain::test {
namespace {

using testing::HasSubstr;

constexpr auto code_of_cell = [](Index i, Index j, Index k) {
  return static_cast<int>(1 + i + 1000 * j + 1'000'000 * k);
};

TEST_ON_BOTH_DEVICES(HaloArray, AHostCopyHoldsTheFilledCellsAndZerosElsewhere) {
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {150, 6, 5}}};
  halo::Array<int> array(grid, executor,
                         {.width = 2, .order = {0, 2, 1}, .staggered = {false, true}, .components = 2});
  array.fill(code_of_cell, 1);
  const halo::Array<int> host = array.to_host();
  const Box all = host.layout().box, owned = grid.owned();
  Box filled = grid.block();
  if (owned.end[1] == 6) ++filled.end[1];
  Index wrong = 0;
  for (Index k = all.begin[2]; k < all.end[2]; ++k)
    for (Index j = all.begin[1]; j < all.end[1]; ++j)
      for (Index i = all.begin[0]; i < all.end[0]; ++i) {
        const int code = code_of_cell(owned.begin[0] + i, owned.begin[1] + j, owned.begin[2] + k);
        wrong += host(i, j, k) != 0 || host.component(1)(i, j, k) != (filled.contains({i, j, k}) ? code : 0);
      }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&array(0, 1, 1, 1)) % 64, 0U) << "rows begin on cache lines";
}

TEST_ON_BOTH_DEVICES(HaloArray, AChecksumDependsOnTheValuesAndTheirPlacesAlone) {
  const auto checksum = [](MPI_Comm comm, const Executor& where, Index width, Index marked) {
    halo::Array<double> array(halo::Grid{comm, {.cells = {40, 3}}}, where, {.width = width});
    array.fill([=](Index i, Index j) { return i == marked && j == 2 ? 1 + 0x1p-52 : 1; });
    return array.checksum();
  };
  const std::uint64_t alone = checksum(MPI_COMM_SELF, Device::cpu, 0, 7);
  EXPECT_EQ(checksum(MPI_COMM_WORLD, executor, 3, 7), alone);
  EXPECT_NE(checksum(MPI_COMM_WORLD, executor, 3, 8), alone);
  EXPECT_NE(checksum(MPI_COMM_WORLD, executor, 3, -1), alone);
}

TEST(HaloArray, RefusesLayoutsThatItCannotIndexOrCopy) {
  const halo::Grid grid{MPI_COMM_SELF, {.cells = {8, 8}}};
  halo::Array<float> narrow(grid, Device::cpu), wide(grid, Device::cpu, {.width = 2});
  EXPECT_THAT(refusal_of([&] { narrow.copy_from(wide); }), HasSubstr("the same block and field options"));
  EXPECT_THAT(refusal_of([&] { narrow.fill([](Index) { return 0; }, 1); }), HasSubstr("no component 1"));
  EXPECT_THAT(refusal_of([&] {
                return halo::Array<float>(grid, Device::cpu, {.order = {1, 0}});
              }),
              HasSubstr("a stride of 1 along axis 0"));
}

TEST_ON_BOTH_DEVICES(Overlap, EachCellIsWorkedOnceWithItsNeighboursAndWallsInPlace) {
  // The second grid leaves some ranks with no interior, and some with no cells.
  for (const auto& [nx, ny] : {std::pair<Index, Index>{190, 120}, {2, 2}}) {
    const halo::Grid grid{MPI_COMM_WORLD, {.cells = {nx, ny}, .periodic = {true, false}}};
    const halo::FieldOptions options{.width = 2, .boundary = halo::Fill::value(-7)};
    halo::Array<int> now(grid, executor, options), next(grid, executor, options);
    const auto value = [nx = nx, ny = ny](Index i, Index j) {
      return j < 0 || j >= ny ? -7 : code_of_cell((i + nx) % nx, j, 0);
    };
    now.fill(value);
    halo::Exchange exchange{grid, {now}};
    add_neighbours(exchange, now, next);

    halo::Array<int> expected(grid, Device::cpu);
    expected.fill([&](Index i, Index j) {
      return value(i - 2, j) + value(i + 2, j) + value(i, j - 2) + value(i, j + 2);
    });
    EXPECT_EQ(next.checksum(), expected.checksum()) << nx;
  }
}

TEST(Overlap, RefusesAReverseExchange) {
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {32}}};
  std::vector<double> u(grid.owned().size(0) + 2);
  halo::Exchange deposit{grid, {halo::view(u, grid)}, {.direction = halo::Direction::reverse}};
  EXPECT_THROW(halo::overlap_boxes(Device::cpu, grid, deposit, 1, [](const Box&) {}), InputError);
}

TEST(Overlap, WorksOnSlabsOfTheInteriorWhileANeighbourIsLate) {
  if (size_of(MPI_COMM_WORLD) == 1) GTEST_SKIP() << "needs a neighbour";
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {20 * size_of(MPI_COMM_WORLD), 64}, .ranks = {0, 1}}};
  halo::Array<int> array(grid, Device::cpu);
  halo::Exchange exchange{grid, {array}, {.transport = halo::Transport::direct}};
  // The other ranks start only when rank 0 has done all of its interior.
  std::vector<Box> boxes;
  if (grid.rank() > 0) barrier(MPI_COMM_WORLD);
  halo::overlap_boxes(Device::cpu, grid, exchange, 1, [&](const Box& box) {
    boxes.push_back(box);
    if (grid.rank() == 0 && box.begin[0] == 0 && box.end[1] == 64) barrier(MPI_COMM_WORLD);
  });
  if (grid.rank() > 0) return;
  std::vector<Box> expected;
  for (Index j = 0; j < 64; j += 8) expected.push_back({{0, j}, {19, j + 8}});
  expected.push_back({{19, 0}, {20, 64}});
  EXPECT_TRUE(boxes == expected);
}

}  // namespace
}  // namespace multigrain::test
