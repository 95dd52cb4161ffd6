// Placement on nodes that hwloc makes up: two sockets whose cores are numbered in turn, with two GPUs on
// each.
#include "topology.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <set>

#include "gpu_choice.hpp"
#include "support/environment.hpp"
#include "support/scratch.hpp"

namespace multigrain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;

host::Topology topology_from(const char* variable, const std::string& value) {
  const test::ScopedVariable made_up(variable, value.c_str());
  return host::Topology(host::Topology::Pci::with);
}

class TwoSockets : public testing::Test {
 protected:
  using Ranks = std::vector<RankResources>;

  /// It sees the GPUs of those numbers. 0 and 1 are on the second socket.
  [[nodiscard]] RankResources rank_on(std::vector<int> cores,
                                      const std::vector<int>& gpus = {0, 1, 2, 3}) const {
    RankResources rank{.cores = std::move(cores)};
    for (const int gpu : gpus) {
      rank.gpus.push_back(std::to_string(gpu));
      rank.cores_near_gpus.push_back(node.cores_near(addresses.at(gpu)));
    }
    return rank;
  }

  void expect_each_beside_a_gpu_of_its_own(const NodePlan& plan) const {
    std::set<std::string> gpus;
    for (const Slot& slot : plan.slots) {
      if (slot.device != Device::gpu) continue;
      EXPECT_THAT(slot.cores, IsSubsetOf(slot.gpu_uuid < "2" ? odd : even)) << "GPU " << slot.gpu_uuid;
      gpus.insert(slot.gpu_uuid);
    }
    EXPECT_EQ(gpus.size(), 4);
  }

  const std::vector<std::string> addresses{"0000:A1:00.0", "0000:A2:00.0", "0000:31:00.0", "0000:32:00.0"};
  const std::vector<int> all{0, 1, 2, 3, 4, 5, 6, 7}, even{0, 2, 4, 6}, odd{1, 3, 5, 7};
  const host::Topology node = topology_from("HWLOC_XMLFILE", test::source_file("tests/core/two_sockets.xml"));
  const NodeLimits limits{.permitted_cores = 8, .sockets = node.sockets()};
};

TEST(Topology, NamesACoreByItsLowestThreadAndKeepsNeighboursTogether) {
  const host::Topology node =
      topology_from("HWLOC_SYNTHETIC", "package:2 core:2 pu:2(indexes=0,4,2,6,1,5,3,7)");
  EXPECT_THAT(node.sockets(), ElementsAre(ElementsAre(0, 2), ElementsAre(1, 3)));
  EXPECT_THAT(node.permitted_cores(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(node.cores_near("0000:31:00.0"), IsEmpty());
}

TEST_F(TwoSockets, UnboundCpuRanksGetASocketEach) {
  const NodePlan plan = plan_node(Ranks(2, {.cores = all}), limits);
  EXPECT_EQ(plan.slots[0].cores, even);
  EXPECT_EQ(plan.slots[1].cores, odd);
  EXPECT_EQ(plan_node(Ranks(2, {.cores = all, .threads = 1}), limits).slots[1].cores, odd);
}

TEST_F(TwoSockets, ALoneRankStaysFreeToMove) {
  EXPECT_EQ(plan_node(Ranks(1, {.cores = all, .threads = 1}), limits).slots[0].cores, all);
  EXPECT_EQ(plan_node(Ranks(1, {.cores = all}), limits).slots[0].threads, 8);
}

TEST_F(TwoSockets, CpuRanksKeepEqualThreadsOnUnequalSockets) {
  const NodePlan plan = plan_node(Ranks(2, {.cores = {0, 1, 2, 3, 4, 6}}), limits);
  EXPECT_THAT(plan.slots[0].cores, ElementsAre(0, 2, 4));
  EXPECT_THAT(plan.slots[1].cores, ElementsAre(1, 3, 6));
}

TEST_F(TwoSockets, BoundRanksTakeTheGpusOfTheirSocket) {
  for (const Ranks& ranks : {Ranks{rank_on(even), rank_on(odd), rank_on(even), rank_on(odd)},
                             Ranks{rank_on({0, 2}), rank_on({4, 6}), rank_on({1, 3}), rank_on({5, 7})}}) {
    const NodePlan plan = plan_node(ranks, limits);
    expect_each_beside_a_gpu_of_its_own(plan);
    EXPECT_THAT(plan.warnings, IsEmpty());
  }
}

TEST_F(TwoSockets, UnboundRanksMoveToTheirGpusSocket) {
  for (const int threads : {0, 1}) {
    RankResources rank = rank_on(all);
    rank.threads = threads;
    expect_each_beside_a_gpu_of_its_own(plan_node(Ranks(4, rank), limits));
  }
  const Slot alone = plan_node(Ranks{rank_on(all)}, limits).slots[0];
  EXPECT_EQ(alone.cores, odd);
  EXPECT_EQ(alone.threads, 4);
}

TEST_F(TwoSockets, RanksPackedOnOneSocketStillUseEveryGpuAndAreToldTheCure) {
  const NodePlan plan = plan_node(Ranks{rank_on({0}), rank_on({2}), rank_on({4}), rank_on({6})}, limits);
  EXPECT_THAT((std::set{plan.slots[0].gpu, plan.slots[1].gpu, plan.slots[2].gpu, plan.slots[3].gpu}),
              ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("off its GPU's socket")));
}

TEST_F(TwoSockets, HybridGivesEachCpuRankTheRestOfOneSocket) {
  RankResources rank = rank_on(all);
  rank.hybrid = true;
  const NodePlan plan = plan_node(Ranks(6, rank), limits);
  expect_each_beside_a_gpu_of_its_own(plan);
  EXPECT_THAT(plan.slots[4].cores, ElementsAre(4, 6));
  EXPECT_THAT(plan.slots[5].cores, ElementsAre(5, 7));
  EXPECT_THAT(plan.warnings, IsEmpty());

  const NodePlan too_few = plan_node(Ranks(5, rank), limits);
  expect_each_beside_a_gpu_of_its_own(too_few);
  EXPECT_THAT(too_few.warnings, ElementsAre(HasSubstr("ppr:6:node")));
}

// As under srun --gpu-bind=closest, a rank sees the two GPUs of its socket; or it sees all four.
TEST_F(TwoSockets, TheGpuClaimedBeforeMpiIsTheOneThatIsUsed) {
  int job = 0;
  for (const bool sees_all : {false, true})
    for (const std::vector<int>& sockets : {std::vector{0, 1, 0, 1}, {0, 0, 1, 1}})
      for (const std::vector<int>& arrival : {std::vector{0, 1, 2, 3}, {2, 3, 1, 0}}) {
        const std::string name = std::to_string(getpid()) + "/" + std::to_string(job++);
        Ranks ranks(4);
        for (const int i : arrival) {
          const std::vector<int>& cores = sockets[i] == 0 ? even : odd;
          ranks[i] = sees_all ? rank_on(cores) : rank_on(cores, {2 - 2 * sockets[i], 3 - 2 * sockets[i]});
          ranks[i].selected_gpu = claim_gpu(ranks[i], limits, name, i).value();
        }
        const NodePlan plan = plan_node(ranks, limits);
        expect_each_beside_a_gpu_of_its_own(plan);
        for (int i = 0; i < 4; ++i) EXPECT_EQ(plan.slots[i].gpu, ranks[i].selected_gpu);
      }
}

}  // namespace
}  // namespace multigrain
