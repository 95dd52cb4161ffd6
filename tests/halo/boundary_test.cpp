// Small cases of the fills and the reverse exchange, whose results are written out.
#include <gtest/gtest.h>
#include <multigrain/halo/halo.h>
#include <multigrain/halo/halo.hpp>

#include "allocations.hpp"
#include "refusal.hpp"

namespace multigrain::halo {
namespace {

using testing::ElementsAre;

template <class T>
std::vector<T> exchanged(std::vector<T> array, const GridOptions& shape, const FieldOptions& options,
                         Direction direction = Direction::forward) {
  const Grid grid(MPI_COMM_SELF, shape);
  Exchange(grid, {view(array, grid, options)}, {.direction = direction}).run();
  return array;
}

std::vector<int> three_cells_with(const Boundary& boundary) {
  return exchanged<int>({0, 0, 1, 2, 3, 0, 0}, {.cells = {3}}, {.width = 2, .boundary = boundary});
}

TEST(Fill, OfEachKindWritesItsOwnSide) {
  EXPECT_THAT(three_cells_with(Fill::value(7)), ElementsAre(7, 7, 1, 2, 3, 7, 7));
  EXPECT_THAT(three_cells_with(Fill::zero_gradient()), ElementsAre(1, 1, 1, 2, 3, 3, 3));
  EXPECT_THAT(three_cells_with({{Fill::mirror(), Fill::odd_mirror()}}), ElementsAre(2, 1, 1, 2, 3, -3, -2));
  EXPECT_THAT(three_cells_with({{Fill::function([](Index i) { return 10 * i; }), Fill{}}}),
              ElementsAre(-20, -10, 1, 2, 3, 0, 0));
}

TEST(Fill, ReflectsStaggeredValuesInTheFaceOnTheEdge) {
  EXPECT_THAT(exchanged<float>({0, 0, 1, 2, 3, 0, 0}, {.cells = {2}},
                               {.width = 2, .staggered = {true}, .boundary = Fill::odd_mirror()}),
              ElementsAre(-3, -2, 1, 2, 3, -2, -1));
}

TEST(Fill, ReflectsAgainWhereTheHaloIsWiderThanTheGrid) {
  EXPECT_THAT(exchanged<int>({0, 0, 0, 0, 0, 1, 2}, {.cells = {2}},
                             {.width = {{5, 0}, 0}, .boundary = {{Fill::mirror(), Fill::odd_mirror()}}}),
              ElementsAre(-1, -1, -2, 2, 1, 1, 2));
}

TEST(Fill, FlipsTheNormalMomentumOfEachWallAndBothInACorner) {
  using State = std::array<double, 3>;
  std::vector<State> q(9);
  q[4] = {1, 2, 3};
  q = exchanged(q, {.cells = {1, 1}}, {.boundary = {Fill::mirror({1}), Fill::mirror({2})}});
  EXPECT_EQ(q[3], (State{1, -2, 3}));
  EXPECT_EQ(q[7], (State{1, 2, -3}));
  EXPECT_EQ(q[0], (State{1, -2, -3}));
}

TEST(Fill, OfTheLaterAxisTakesTheCornerUnlessASideThereHasNone) {
  EXPECT_THAT(exchanged<int>({9, 9, 9, 9, 1, 9, 9, 9, 9}, {.cells = {1, 1}},
                             {.boundary = {{Fill::value(4), Fill{}}, {Fill::value(5), Fill::odd_mirror()}}}),
              ElementsAre(5, 5, 9, 4, 1, 9, -4, -1, 9));
}

TEST(Fill, TakesOneNumberForAllOrOneForEachOrAnElement) {
  EXPECT_THAT(exchanged<float>({0, 1, 0, 0, 2, 0}, {.cells = {1}},
                               {.components = 2, .boundary = {{Fill::value(0.5), Fill::value({3, 4})}}}),
              ElementsAre(0.5, 1, 3, 0.5, 2, 4));
  using Complex = std::complex<double>;
  EXPECT_THAT(exchanged<Complex>({{}, {1, 2}, {}}, {.cells = {1}},
                                 {.boundary = {{Fill::value(3), Fill::mirror({0})}}}),
              ElementsAre(Complex(3, 0), Complex(1, 2), Complex(-1, -2)));
  enum class Ground : short { sea, land };
  EXPECT_THAT(exchanged(std::vector(3, Ground::sea), {.cells = {1}}, {.boundary = Fill::value(Ground::land)}),
              ElementsAre(Ground::land, Ground::sea, Ground::land));
}

TEST(Fill, CallsItsFunctionAtEachExchangeWithoutAllocating) {
  const Grid grid(MPI_COMM_SELF, {.cells = {1}});
  for (const bool simulate_device : {false, true}) {
    double time = 0;
    std::vector<float> u(3);
    Exchange exchange(grid, {view(u, grid, {.boundary = Fill::function([&](Index i) { return time * i; })})},
                      {.simulate_device = simulate_device});
    for (const double now : {1.5, 2.5}) {
      time = now;
      const long before = allocations();
      exchange.run();
      EXPECT_EQ(allocations(), before);
      EXPECT_THAT(u, ElementsAre(-now, 0, now));
    }
  }
}

TEST(Fill, IsThereForTheInteriorOnceTheExchangeHasStarted) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const Grid grid(MPI_COMM_WORLD, {.cells = {4, 3 * ranks}, .ranks = {1, 0}});
  const FieldOptions options{.boundary = Fill::odd_mirror()};
  const Layout at = layout(grid, options);
  for (const bool simulate_device : {false, true}) {
    std::vector<int> u(at.elements, 1);
    Exchange exchange(grid, {view(u, grid, options)}, {.simulate_device = simulate_device});
    const Pending pending = exchange.start();
    for (Index j = 0; j < 3; ++j) EXPECT_EQ(u[at(-1, j)], -1);
  }
}

TEST(Fill, ThatDoesNotSuitItsFieldIsRefused) {
  EXPECT_THAT([] { three_cells_with(Fill::mirror({1})); }, is_refused_with("low x side: it flips number 1"));
  EXPECT_THAT([] { three_cells_with(Fill::value(0.5)); }, is_refused_with("integers cannot hold"));
  EXPECT_THAT([] { three_cells_with(Fill::value({1, 2})); }, is_refused_with("2 numbers, but a cell has 1"));
  EXPECT_THAT([] { exchanged(std::vector<std::byte>(3), {.cells = {1}}, {.boundary = Fill::odd_mirror()}); },
              is_refused_with("option `number`"));
  EXPECT_THAT(
      [] {
        exchanged(std::vector<int>(5), {.cells = {1}}, {.width = 2, .boundary = {{Fill::mirror(), Fill{}}}});
      },
      is_refused_with("wider than the grid"));
}

TEST(Fill, MustBeTheSameOnAllRanks) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {16}});
  if (grid.size() == 1) GTEST_SKIP() << "it needs two ranks";
  std::vector<double> u(layout(grid).elements);
  EXPECT_THAT([&] { Exchange(grid, {view(u, grid, {.boundary = Fill::value(grid.rank())})}); },
              is_refused_with("must be the same on all ranks"));
}

TEST(ReverseExchange, AddsHalosAcrossAPeriodicEdgeAndThroughMirrorsButNotValues) {
  const auto added = [](bool periodic, const Boundary& boundary) {
    return exchanged<int>({10, 20, 1, 2, 3, 100, 200}, {.cells = {3}, .periodic = {periodic}},
                          {.width = 2, .boundary = boundary}, Direction::reverse);
  };
  EXPECT_THAT(added(true, {}), ElementsAre(10, 20, 101, 212, 23, 100, 200));
  EXPECT_THAT(added(false, {{Fill::mirror(), Fill::odd_mirror()}}),
              ElementsAre(10, 20, 21, -188, -97, 100, 200));
  EXPECT_THAT(added(false, {{Fill::zero_gradient(), Fill::value(5)}}),
              ElementsAre(10, 20, 31, 2, 3, 100, 200));
}

TEST(ReverseExchange, KeepsWhatIsDepositedInOwnedCellsWhileItRuns) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {2 * size_of(MPI_COMM_WORLD)}, .periodic = {true}});
  for (const bool simulate_device : {false, true}) {
    std::vector<double> u{1, 0, 0, 2};
    Exchange exchange(grid, {view(u, grid)},
                      {.simulate_device = simulate_device, .direction = Direction::reverse});
    auto pending = exchange.start();
    while (!pending.progress()) continue;
    u[1] = u[2] = 10;
    pending.finish();
    EXPECT_THAT(u, ElementsAre(1, 12, 11, 2));
  }
}

TEST(ReverseExchange, OfUnknownNumbersIsRefused) {
  EXPECT_THAT([] { exchanged(std::vector<std::byte>(3), {.cells = {1}}, {}, Direction::reverse); },
              is_refused_with("a reverse exchange must know"));
}

TEST(CInterface, FillsWithAFunctionAndItsContextAndRefusesFillsThatAreIncomplete) {
  const mg_halo_grid_options options{.cells = {1}};
  mg_halo_grid* grid = nullptr;
  ASSERT_EQ(mg_halo_grid_create(MPI_COMM_SELF, &options, &grid), MG_OK);
  std::array<float, 3> u{};
  double slope = 4;
  const auto ramp = [](const int64_t* cell, double* values, int64_t, void* context) {
    values[0] = *static_cast<double*>(context) * static_cast<double>(cell[0]);
  };
  const auto run = [&](int number, const mg_halo_fill& fill) -> std::string {
    const mg_halo_field field{
        .data = u.data(), .element_bytes = 4, .width = 1, .number = number, .fill = fill};
    mg_halo_exchange* exchange = nullptr;
    if (mg_halo_exchange_create(grid, &field, 1, nullptr, &exchange) != MG_OK) return mg_halo_last_error();
    mg_halo_exchange_run(exchange, nullptr);
    mg_halo_exchange_destroy(exchange);
    return "";
  };
  EXPECT_EQ(run(MG_HALO_FLOAT32, {.kind = MG_HALO_FUNCTION, .function = ramp, .context = &slope}), "");
  EXPECT_THAT(u, ElementsAre(-4, 0, 4));
  using testing::HasSubstr;
  EXPECT_THAT(run(0, {.kind = MG_HALO_VALUE, .value = 1}), HasSubstr("option `number`"));
  EXPECT_THAT(run(MG_HALO_FLOAT64, {.kind = MG_HALO_VALUE}), HasSubstr("cannot be made of numbers of 8"));
  EXPECT_THAT(run(MG_HALO_FLOAT32, {.kind = MG_HALO_VALUE, .values = &slope}), HasSubstr("`count`"));
  EXPECT_THAT(run(MG_HALO_FLOAT32, {.kind = MG_HALO_FUNCTION}), HasSubstr("function is null"));
  EXPECT_THAT(run(MG_HALO_MIRROR, {}), HasSubstr("not one of that option's constants"));
  mg_halo_grid_destroy(grid);
}

TEST(FieldOptions, WithoutFillsCanBeAConstant) {
  static constexpr FieldOptions wide{.width = 2};
  EXPECT_EQ(layout(Grid(MPI_COMM_SELF, {.cells = {3}}), wide).elements, 7);
}

}  // namespace
}  // namespace multigrain::halo
