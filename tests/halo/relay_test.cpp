#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "random_case.hpp"
#include "support/gpu.hpp"

namespace multigrain::halo {
namespace {

Relay relay_of(RandomCase& random) {
  return Relay(random.grid, random.fields(),
               {.corners = random.corners,
                .in_flight = random.draw(1, 3),
                .max_message_bytes = random.max_message_bytes,
                .simulate_device = random.simulate_device});
}

/// Each rank makes its own number of steps. The halo must always hold exactly the versions that the relay
/// reports, and those must never go back.
void check_random_relay(unsigned seed, Memory memory) {
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  RandomCase random(seed, memory);
  Relay relay = relay_of(random);
  const auto steps_of = [&](int rank) { return static_cast<Index>((seed + 5 * rank) % 7); };
  std::vector<Index> versions(random.grid.size(), 0);
  Index& own = versions[random.grid.rank()];
  const auto renew = [&] {
    ++own;
    for (Specimen& specimen : random.specimens) specimen.update(own);
  };
  const auto check = [&] {
    for (const Source& source : relay.sources()) {
      EXPECT_GE(source.version, versions[source.rank]);
      versions[source.rank] = source.version;
    }
    for (Specimen& specimen : random.specimens) EXPECT_EQ(specimen.fault(versions, random.corners), "");
  };

  for (int phase = 1; phase <= 2; ++phase) {
    for (Index step = 0; step < steps_of(random.grid.rank()); ++step) {
      renew();
      relay.publish();
      relay.collect();
      check();
    }
    renew();
    relay.drain();
    check();
    for (const Source& source : relay.sources())
      EXPECT_EQ(source.version, phase * (steps_of(source.rank) + 1));
  }
}

TEST(RandomRelay, HoldsTheVersionsThatItReportsAndDrainsToTheLast) {
  for (unsigned seed = 1; seed <= case_count(20); ++seed) check_random_relay(seed, Memory::host);
}

TEST(RandomGpuRelay, HoldsTheVersionsThatItReportsAndDrainsToTheLast) {
  MULTIGRAIN_NEED_GPU();
  for (unsigned seed = 1; seed <= case_count(6); ++seed) check_random_relay(seed, Memory::device);
}

/// Each rank publishes its own number of rims, none for some.
void check_unchanged_drain(unsigned seed, Memory memory) {
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  RandomCase random(seed, memory);
  Relay relay = relay_of(random);
  std::vector<Index> contents(random.grid.size(), 1);
  for (Specimen& specimen : random.specimens) specimen.update(1);
  for (unsigned phase = 0; phase < 3; ++phase) {
    const auto steps_of = [&](int rank) { return (seed + phase + 3 * rank) % 5; };
    for (unsigned step = 1; step <= steps_of(random.grid.rank()); ++step) {
      for (Specimen& specimen : random.specimens) specimen.update(contents[random.grid.rank()] + step);
      relay.publish();
      relay.collect();
      relay.publish(nullptr, RimState::unchanged);
    }
    for (int rank = 0; rank < random.grid.size(); ++rank) contents[rank] += steps_of(rank);
    relay.drain(nullptr, RimState::unchanged);
    for (Specimen& specimen : random.specimens) EXPECT_EQ(specimen.fault(contents, random.corners), "");
  }
}

TEST(RandomRelay, DrainsAnUnchangedRimToItsLastValues) {
  for (unsigned seed = 1; seed <= case_count(20); ++seed) check_unchanged_drain(seed, Memory::host);
}

TEST(RandomGpuRelay, DrainsAnUnchangedRimToItsLastValues) {
  MULTIGRAIN_NEED_GPU();
  for (unsigned seed = 1; seed <= case_count(6); ++seed) check_unchanged_drain(seed, Memory::device);
}

TEST(Relay, SendsAnUnchangedRimOnceAndRestoresTheHaloFromIt) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {4 * size_of(MPI_COMM_WORLD)}, .periodic = {true}});
  const Index block = grid.owned().begin[0] / 4;
  std::vector<double> u(6, static_cast<double>(block));
  Relay relay(grid, {view(u, grid)});
  relay.publish();
  const Statistics first = relay.statistics();
  const auto lacks = [](const Source& source) { return source.version == 0; };
  while (std::ranges::any_of(relay.sources(), lacks)) relay.collect();
  u.front() = u.back() = -1;
  MPI_Barrier(MPI_COMM_WORLD);

  EXPECT_TRUE(relay.publish(nullptr, RimState::unchanged));
  EXPECT_EQ(relay.statistics().messages, first.messages);
  relay.drain(nullptr, RimState::unchanged);
  EXPECT_EQ(relay.statistics().intra_node_bytes, first.intra_node_bytes);
  EXPECT_EQ(relay.statistics().inter_node_bytes, first.inter_node_bytes);
  EXPECT_EQ(u.front(), (block + grid.size() - 1) % grid.size());
  EXPECT_EQ(u.back(), (block + 1) % grid.size());
}

TEST(Relay, NeitherBlocksNorPilesUpMessagesForAStalledNeighbour) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {4 * size_of(MPI_COMM_WORLD)}});
  if (grid.size() == 1) GTEST_SKIP() << "needs a neighbour";
  Specimen specimen(grid);
  Relay relay(grid, {specimen.field()}, {.in_flight = 3});
  if (grid.rank() == 0) {
    int accepted = 0;
    for (int step = 0; step < 200; ++step) {
      accepted += relay.publish() ? 1 : 0;
      EXPECT_EQ(relay.collect(), 0);
    }
    EXPECT_EQ(accepted, 3);
    EXPECT_EQ(relay.statistics().messages, 3);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  relay.drain();
  EXPECT_EQ(specimen.fault(), "");
}

TEST(Relay, TakesTheNewestOfSeveralRims) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {4 * size_of(MPI_COMM_WORLD)}});
  Specimen specimen(grid);
  Relay relay(grid, {specimen.field()}, {.in_flight = 3});
  for (int step = 0; step < 3; ++step) relay.publish();
  // Neighbours' messages on another communicator travel the same way, so after these the rims have come.
  Specimen other(grid);
  Exchange(grid, {other.field()}, {.transport = Transport::direct}).run();
  EXPECT_EQ(relay.collect(), std::ssize(relay.sources()));
  for (const Source& source : relay.sources()) EXPECT_EQ(source.version, 3);
  MPI_Barrier(MPI_COMM_WORLD);  // or a neighbour's drain could add a fourth
  relay.drain();
}

// u'' = 0 between the values 0 and 1 has the solution u = x.
TEST(Relay, CarriesAnAsynchronousIterationToItsSolution) {
  const Index cells = 15;
  const Grid grid(MPI_COMM_WORLD, {.cells = {cells}});
  const Index size = grid.owned().size(0);
  std::vector<double> u(size + 2, 0.0);
  if (grid.owned().end[0] == cells) u.back() = 1;
  Relay relay(grid, {view(u, grid)});
  Vote vote(grid.comm());
  const auto error = [&] {
    double worst = 0;
    for (Index i = 1; i <= size; ++i)
      worst = std::max(worst, std::abs(u[i] - static_cast<double>(grid.owned().begin[0] + i) / (cells + 1)));
    return worst;
  };
  for (std::optional<Tally> tally; !tally || !tally->unanimous; tally = vote.poll(error() < 1e-6)) {
    relay.collect();
    for (Index i = 1; i <= size; ++i) u[i] = (u[i - 1] + u[i + 1]) / 2;
    relay.publish();
  }
  relay.drain();
  EXPECT_LT(error(), 1e-6);
  EXPECT_FALSE(vote.open());
}

Tally await(Vote& vote, bool yes, double value) {
  for (;;)
    if (const auto tally = vote.poll(yes, value)) return *tally;
}

TEST(Vote, IsUnanimousOnlyIfEveryRankSaysYes) {
  Vote vote(MPI_COMM_WORLD);
  const int rank = rank_of(MPI_COMM_WORLD);
  const int last = size_of(MPI_COMM_WORLD) - 1;
  const Tally split = await(vote, rank != last, rank);
  EXPECT_FALSE(split.unanimous);
  EXPECT_EQ(split.largest, last);
  EXPECT_TRUE(await(vote, true, 0).unanimous);
  EXPECT_EQ(await(vote, true, rank == last ? std::nan("") : 1).largest,
            std::numeric_limits<double>::infinity());
}

TEST(Vote, DoesNotWaitForARankThatHasNotVotedAndKeepsTheFirstBallot) {
  Vote vote(MPI_COMM_WORLD);
  if (size_of(MPI_COMM_WORLD) == 1) GTEST_SKIP() << "needs two ranks";
  if (rank_of(MPI_COMM_WORLD) == 0) {
    for (int i = 0; i < 100; ++i) EXPECT_FALSE(vote.poll(i > 0).has_value());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_FALSE(await(vote, true, 0).unanimous);
}

}  // namespace
}  // namespace multigrain::halo
