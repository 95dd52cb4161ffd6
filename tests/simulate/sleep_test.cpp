// The closed form is derived in docs/comparing/simulation.md.
#include "machine.hpp"

namespace multigrain::simulate {
namespace {

constexpr int rounds = 1000;
constexpr double active_w = 1.0;
constexpr double asleep_w = 0.1;
constexpr double wake_s = 17e-6;
constexpr double think_s = 100e-6;
constexpr double wire_s = 20e-6;

std::string sleeping(const std::string& delays) {
  return links + "[network.link_power]\nactive_w = 1.0\nasleep_w = 0.1\nwake = '17us'\n" + delays + "\n";
}

void ping_pong(TracedRank& mpi) {
  for (int round = 0; round < rounds; ++round) {
    if (mpi.rank == 1) mpi.recv({0});
    mpi.compute(think_s);
    mpi.send({1 - mpi.rank}, 20'000);
    if (mpi.rank == 0) mpi.recv({1});
  }
}

TEST(SleepingLinks, APingPongsAddedLatencyAndLinkEnergyMatchTheClosedForm) {
  constexpr double fall_s = 3e-6;
  for (const auto& [shape, hops, directions] : {std::tuple{"", 2, 4},
                                                {"topology = 'fat-tree'\ndown = [1, 2]\nup = [1, 1]\n", 4, 8},
                                                {"topology = 'torus'\ndimensions = [5]\n", 1, 10}}) {
    for (const double after_s : {0.0, 10e-6, 80e-6}) {
      std::string cluster = sleeping("fall_asleep = '3us'\nsleep_after = " + std::to_string(after_s));
      cluster.insert(links.size(), shape);
      const Simulation simulation = Machine(cluster).add({}, ping_pong).run();
      const double seconds = simulation.outcome.replay.end_s;
      EXPECT_THAT(simulation.alone_s[0], about(2 * rounds * (think_s + wire_s + hops * link_latency)));
      EXPECT_THAT((seconds - simulation.alone_s[0]) / (2 * rounds), about(hops * wake_s));

      const double awake_s = 2 * rounds * hops * (wake_s * (hops + 1) / 2 + wire_s + after_s + fall_s);
      const double joules = directions * seconds * asleep_w + (active_w - asleep_w) * awake_s;
      EXPECT_NEAR(*simulation.outcome.energy.links_j, joules, 0.002 * joules);
      EXPECT_EQ(simulation.outcome.replay.sleep.wakes, 2 * rounds * hops);
    }
  }
}

TEST(SleepingLinks, OnesThatNeverIdleLongEnoughCostNoTimeAndSaveNothing) {
  const Simulation simulation = Machine(sleeping("sleep_after = '1ms'")).add({}, ping_pong).run();
  EXPECT_EQ(simulation.outcome.replay.end_s, simulation.alone_s[0]);
  EXPECT_THAT(*simulation.outcome.energy.links_j, about(4 * active_w * simulation.alone_s[0]));
}

TEST(SleepingLinks, EachDirectionSleepsByItself) {
  Machine machine(sleeping("sleep_after = 0"));
  const Replay replay = machine
                            .add({},
                                 [](TracedRank& mpi) {
                                   mpi.rank == 0 ? mpi.send({1}, 1'000'000'000, "MPI_Bsend") : mpi.recv({0});
                                 })
                            .run()
                            .outcome.replay;
  EXPECT_THAT(replay.sleep.asleep_s, about(2 * replay.end_s + 2 * 2 * link_latency));
}

TEST(SleepingLinks, OneThatIsFallingAsleepMustGetThereFirst) {
  const auto soon = [](TracedRank& mpi) {
    mpi.compute(15e-6);
    mpi.rank == 0 ? mpi.send({1}, 0) : mpi.recv({0});
  };
  EXPECT_THAT(seconds_of(sleeping("sleep_after = '10us'\nfall_asleep = '50us'"), {}, soon),
              about(60e-6 + 2 * wake_s + 2 * link_latency));
}

TEST(Energy, NodesSwitchesLinksAndCoolingDrawTheirPowerUntilTheLastJobEnds) {
  Machine machine(
      "pue = 1.5\nprice_per_kwh = 0.36\n[[node]]\nhosts = 'x*'\ncpu_idle_w = 40\ncore_busy_w = 5\nrest_w = "
      "60\n"
      "gpus = 1\ngpu_busy_w = 300\n[switch]\npower_w = 200\n" +
      links + "topology = 'fat-tree'\ndown = [2, 2]\nup = [1, 1]\nlink_power.active_w = 2");
  machine.options.use = {.threads = 4, .gpus = true};
  for (const double seconds : {1.0, 2.0})
    machine.add({.ranks_per_node = 2}, [=](TracedRank& mpi) { mpi.compute(seconds); });
  const EnergyUse use = machine.run().outcome.energy;
  EXPECT_THAT(*use.nodes_j, about(2 * (40 + 60 + 300) * 2 + 8 * 5 * (1 + 2)));
  EXPECT_THAT(*use.switches_j, about(3 * 200 * 2));
  EXPECT_THAT(*use.links_j, about(12 * 2 * 2));
  EXPECT_THAT(*use.all_j(), about(1.5 * (1720 + 1200 + 48)));
  EXPECT_THAT(*use.cost, about(1e-7 * *use.all_j()));
}

}  // namespace
}  // namespace multigrain::simulate
