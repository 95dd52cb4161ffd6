#include <gtest/gtest.h>
#include <sys/mman.h>
#include <multigrain/core/wire.hpp>

#include <numeric>

#include "allocations.hpp"
#include "refusal.hpp"
#include "specimen.hpp"
#include "support/environment.hpp"

namespace multigrain::halo {
namespace {

/// Runs `check` with each variant: through MPI, through shared memory, and staged from a simulated device.
template <class Check>
void in_every_way(const Check& check) {
  for (const Variant variant : {Variant::sync, Variant::async, Variant::persistent})
    for (const Transport transport : {Transport::direct, Transport::ipc, Transport::staged}) {
      SCOPED_TRACE(testing::Message() << name(variant) << ", " << name(transport));
      check(ExchangeOptions{
          .variant = variant, .transport = transport, .simulate_device = transport == Transport::staged});
    }
}

void expect_right_halos(const Grid& grid, const FieldOptions& field) {
  in_every_way([&](const ExchangeOptions& options) {
    Specimen specimen(grid, {.field = field});
    Exchange(grid, {specimen.field()}, options).run();
    EXPECT_EQ(specimen.fault(), "");
  });
}

Grid ring_of_slabs(Index width, Index rows) {
  return {MPI_COMM_WORLD,
          {.cells = {width, rows * size_of(MPI_COMM_WORLD)}, .periodic = {false, true}, .ranks = {1, 0}}};
}

TEST(Exchange, KeepsLeftAndRightApartWhenBothNeighboursAreOneRank) {
  const Index cells = 3 * size_of(MPI_COMM_WORLD);
  const Grid grid(MPI_COMM_WORLD, {.cells = {cells}, .periodic = {true}});
  const Index first = grid.owned().begin[0];
  in_every_way([&](const ExchangeOptions& options) {
    std::vector<Index> u{-1, first, first + 1, first + 2, -1};
    Exchange(grid, {view(u, grid)}, options).run();
    EXPECT_EQ(u.front(), (first + cells - 1) % cells);
    EXPECT_EQ(u.back(), (first + 3) % cells);
  });
}

TEST(Exchange, SendsFreshValuesFromSwappedBuffersWithoutAllocating) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {9, 8}, .periodic = {true, true}});
  in_every_way([&](const ExchangeOptions& options) {
    std::array pair{Specimen(grid), Specimen(grid)};
    Exchange exchange(grid, {pair[0].field()}, options);
    for (int step = 0; step < 5; ++step) {
      Specimen& now = pair[step % 2];
      now.fill(step + 2);
      const long before = allocations();
      exchange.rebind(0, now.data());
      auto pending = exchange.start();
      pending.progress();
      pending.finish();
      EXPECT_EQ(allocations(), before);
      EXPECT_EQ(now.fault(), "");
      if (step > 0) {
        EXPECT_EQ(pair[1 - step % 2].fault(), "");
      }
    }
  });
}

TEST(Exchange, WorksWhenBuiltFromTemporariesAndMoved) {
  in_every_way([&](const ExchangeOptions& options) {
    Specimen specimen(ring_of_slabs(5, 2));
    std::vector<Exchange> plans;
    plans.push_back(Exchange(ring_of_slabs(5, 2), {specimen.field()}, options));
    plans.reserve(99);
    auto first = plans[0].start();
    const Exchange moved = std::move(plans[0]);
    Pending(std::move(first)).finish();
    EXPECT_EQ(specimen.fault(), "");
    EXPECT_THAT([&] { plans[0].run(); }, is_refused_with("moved from"));
  });
}

TEST(Exchange, FillsAHaloWiderThanTheNeighbouringBlocks) {
  const int columns = size_of(MPI_COMM_WORLD) == 4 ? 2 : 0;
  for (const bool periodic : {false, true})
    expect_right_halos(
        {MPI_COMM_WORLD, {.cells = {3, 3}, .periodic = {periodic, periodic}, .ranks = {columns}}},
        {.width = 2});
}

TEST(Exchange, FillsCornersWhenASplitLeavesARankOneRow) {
  const int ranks = size_of(MPI_COMM_WORLD);
  GridOptions options{.cells = {6}, .periodic = {true, true}};
  options.blocks[1].assign(ranks == 4 ? 2 : ranks, 5);
  options.blocks[1].back() = 1;
  options.cells[1] = std::reduce(options.blocks[1].begin(), options.blocks[1].end());
  expect_right_halos({MPI_COMM_WORLD, options}, {.width = 2});
}

TEST(Exchange, FillsDeepHalosThatTakeThreadsOrTheCopyEngine) {
  expect_right_halos(ring_of_slabs(1100, 32), {.width = 32});
}

TEST(Exchange, DeliversAFaceLongerThanTheMessageLimitWhole) {
  const Grid grid = ring_of_slabs(125, 2);
  in_every_way([&](ExchangeOptions options) {
    options.max_message_bytes = 333;
    Specimen specimen(grid);
    Exchange exchange(grid, {specimen.field()}, options);
    exchange.run();
    EXPECT_EQ(specimen.fault(), "");
    if (grid.size() > 2 && options.transport != Transport::ipc) {
      EXPECT_EQ(exchange.statistics().messages, 2 * 4);
    }
  });
}

TEST(Exchange, ReachesRowsMoreThanTwoBillionElementsApart) {
  const Grid grid = ring_of_slabs(4, 1);
  constexpr Index stride = (Index{1} << 31) + 5;
  constexpr std::size_t bytes = 2 * stride + 4;
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  auto* u = static_cast<char*>(pages);
  u[stride + 3] = static_cast<char>(grid.rank() + 1);
  Exchange(grid, {view(u, grid, {.width = {0, 1}, .strides = {1, stride}})}).run();
  EXPECT_EQ(u[3], (grid.rank() + grid.size() - 1) % grid.size() + 1);
  EXPECT_EQ(u[2 * stride + 3], (grid.rank() + 1) % grid.size() + 1);
  munmap(pages, bytes);
}

TEST(Exchange, SendsOneMessageToEachNeighbourAndCountsItsBytes) {
  const Grid grid = ring_of_slabs(10, 3);
  in_every_way([&](const ExchangeOptions& options) {
    Specimen wide(grid, {.field = {.width = 2}});
    Specimen narrow(grid, {.element_bytes = 4});
    Exchange exchange(grid, {wide.field(), narrow.field()}, options);
    for (int i = 0; i < 3; ++i) exchange.run();
    const Statistics totals = exchange.statistics();
    const Index face_bytes = 3 * 10 * (2 * 8 + 4);
    Index intra = 0;
    Index inter = 0;
    for (const int step : {1, grid.size() - 1})
      if (grid.size() > 1)
        (grid.shares_node_with((grid.rank() + step) % grid.size()) ? intra : inter) += face_bytes;
    EXPECT_EQ(totals.messages, 3 * std::min(grid.size() - 1, 2));
    EXPECT_EQ(totals.intra_node_bytes, intra);
    EXPECT_EQ(totals.inter_node_bytes, inter);
    EXPECT_GT(totals.staging_s, 0);
    EXPECT_EQ(totals.wait_s > 0, grid.size() > 1);
  });
}

TEST(Exchange, StartAndProgressDoNotWaitForANeighbour) {
  const Grid grid = ring_of_slabs(4, 2);
  in_every_way([&](const ExchangeOptions& options) {
    if (options.variant == Variant::sync || grid.size() == 1) return;
    Specimen specimen(grid);
    Exchange exchange(grid, {specimen.field()}, options);
    if (grid.rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
    {
      auto pending = exchange.start();
      for (int i = 0; i < 9 && grid.rank() == 0; ++i) EXPECT_FALSE(pending.progress());
      if (grid.rank() == 0) MPI_Barrier(MPI_COMM_WORLD);
    }
    EXPECT_EQ(specimen.fault(), "") << "the end of the scope finishes it";
  });
}

TEST(Exchange, AutomaticTimesTheCandidatesAndAllRanksChooseAlike) {
  const Grid grid = ring_of_slabs(64, 2);
  Specimen specimen(grid);
  const Exchange exchange(grid, {specimen.field()}, Variant::automatic);
  EXPECT_NE(exchange.variant(), Variant::automatic);
  EXPECT_NE(exchange.transport(), Transport::automatic);
  const std::string choice = wire::pack(exchange.variant(), exchange.transport(), exchange.trials().size());
  EXPECT_THAT(gather_all(MPI_COMM_WORLD, choice), testing::Each(choice));
  EXPECT_THAT(exchange.report(), testing::StartsWith(std::string(name(exchange.variant()))));
  EXPECT_EQ(exchange.trials().size() >= 3, grid.size() > 1);
  EXPECT_EQ(exchange.statistics().messages, 0);
}

TEST(Exchange, WithoutCudaAwareMpiRefusesDirectAndSaysWhyAutoLeftItOut) {
  const test::ScopedVariable unaware("MULTIGRAIN_CUDA_AWARE_MPI", "0");
  const Grid grid = ring_of_slabs(8, 2);
  Specimen specimen(grid);
  const bool device = grid.rank() == grid.size() - 1;
  EXPECT_THAT(
      [&] {
        Exchange(grid, {specimen.field()}, {.transport = Transport::direct, .simulate_device = device});
      },
      is_refused_with("not CUDA-aware; choose staged or auto"));
  Exchange exchange(grid, {specimen.field()}, {.simulate_device = device});
  EXPECT_NE(exchange.transport(), Transport::direct);
  if (grid.size() > 1) {
    EXPECT_THAT(exchange.report(), testing::HasSubstr("not direct, because this MPI is not CUDA-aware"));
  }
  exchange.run();
  EXPECT_EQ(specimen.fault(), "");
}

TEST(Exchange, RefusesOneRanksBadFieldOnEveryRank) {
  const Grid grid = ring_of_slabs(6, 2);
  std::vector<float> u(8 * 4);
  const auto made = [&](const Field& bad) {
    return [&, bad] { Exchange(grid, {grid.rank() == grid.size() - 1 ? bad : view(u, grid)}); };
  };
  EXPECT_THAT(made(view(u, grid, {.width = 2})),
              is_refused_with("has 32 elements, but the block and its halo need 60"));
  EXPECT_THAT(made(view(u, grid, {.strides = {1, 7}})), is_refused_with("must be at least 8"));
  EXPECT_THAT(made(view(u, grid, {.width = -1})), is_refused_with("width along axis 0"));
  EXPECT_THAT(made(view(u, grid, {.order = {1, 1}})), is_refused_with("each axis once"));
  EXPECT_THAT(made(view(static_cast<float*>(nullptr), grid)), is_refused_with("null"));
  EXPECT_THAT(made(view(u, ring_of_slabs(5, 2))), is_refused_with("another grid"));
  if (grid.size() > 1) {
    EXPECT_THAT(made(view(u, grid, {.width = 0})), is_refused_with("same on all ranks"));
  }
}

TEST(Exchange, RefusesMisuseAndStaysUsable) {
  const Grid grid = ring_of_slabs(6, 2);
  Specimen specimen(grid);
  Exchange exchange(grid, {specimen.field()});
  EXPECT_THAT([&] { exchange.rebind(1, specimen.data()); }, is_refused_with("no field 1"));
  EXPECT_THAT([&] { exchange.rebind(0, nullptr); }, is_refused_with("host memory"));
  auto pending = exchange.start();
  EXPECT_THAT([&] { exchange.run(); }, is_refused_with("not been finished"));
  EXPECT_THAT([&] { exchange.rebind(0, specimen.data()); }, is_refused_with("not been finished"));
  pending.finish();
  EXPECT_EQ(specimen.fault(), "");
}

}  // namespace
}  // namespace multigrain::halo
