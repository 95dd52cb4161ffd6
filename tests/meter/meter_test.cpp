#include <gmock/gmock.h>
#include <multigrain/core/error.hpp>
#include <multigrain/meter/record_json.hpp>

#include <cmath>

#include "meter/sensor_tree.hpp"
#include "support/process.hpp"

namespace multigrain::meter {
namespace {

TEST(Meter, CountsANodeOnceAndAddsUpTraffic) {
  const test::SensorTree tree;
  tree.add("intel-rapl:0", "package-0");
  const Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  Meter meter(MPI_COMM_WORLD, placement, {.sensors = tree.options()});
  meter.start();
  tree.set("intel-rapl:0", 30);
  test::pause_ms(10);
  const Measurement result = meter.stop({.wait_s = 0.004, .intra_node_bytes = 8, .messages = 2});

  const int ranks = size_of(MPI_COMM_WORLD);
  EXPECT_DOUBLE_EQ(result.energy.joules().value_or(0), 30);
  EXPECT_EQ(result.traffic.intra_node_bytes, 8 * ranks);
  EXPECT_EQ(result.traffic.messages, 2 * ranks);
  EXPECT_DOUBLE_EQ(result.time.comm_s, 0.004);
  for (const RankTimes& rank : result.ranks) EXPECT_LE(rank.solve_s, result.time.solve_s);
}

/// Two ranks to a node, each with a GPU that only it can see; but later nodes have the GPUs of the first
/// again.
Placement with_private_gpus() {
  Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  for (Slot& slot : placement.slots) {
    slot.node = slot.rank / 2;
    slot.device = Device::gpu;
    slot.gpu_uuid = slot.rank % 2 == 0 ? "GPU-ours" : "GPU-old";
  }
  setenv("FAKE_NVML_ONLY", placement.mine().gpu_uuid.c_str(), 1);
  return placement;
}

TEST(Meter, ReadsEachGpuOnItsOwnRankAndGathersThinnedTracesOnRankZeroAlone) {
  const Placement placement = with_private_gpus();
  Meter meter(MPI_COMM_WORLD, placement,
              {.site = {.nodes = {{.cpu_idle_w = 10}}, .price_per_kwh = 1},
               .sensors = {.sysfs = "/nonexistent",
                           .nvml_library = test::program("fake-nvml.so"),
                           .trace_s = 0.01,
                           .trace_rows = 8}});
  meter.start();
  test::pause_ms(520);
  const Measurement result = meter.stop();

  EXPECT_TRUE(result.energy.complete());
  for (const double figure : {result.energy.joules().value_or(0), result.cost.value_or(0)}) {
    EXPECT_GT(figure, 0);
    EXPECT_EQ(global_min(MPI_COMM_WORLD, figure), global_max(MPI_COMM_WORLD, figure));
  }
  std::size_t gpus = 0;
  for (const Part& part : result.energy.parts) {
    if (part.kind != Kind::gpu) continue;
    ++gpus;
    EXPECT_EQ(part.origin, Origin::measured);
    EXPECT_EQ(part.trace.empty(), placement.rank != 0);
    EXPECT_LE(part.trace.size(), 8);
  }
  EXPECT_EQ(gpus, placement.rank == 0 ? placement.slots.size() : 1);
}

TEST(Meter, KeepsTheTimesIfTheEnergyCannotBePutTogether) {
  Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  for (Slot& slot : placement.slots) slot.node = 1;  // there is no node 0
  Meter meter(MPI_COMM_WORLD, placement, {.sensors = {.sysfs = "/nonexistent"}});
  meter.start();
  const Measurement result = meter.stop();
  EXPECT_GT(result.time.solve_s, 0);
  EXPECT_THAT(result.energy.parts.at(0).note, testing::HasSubstr("the readings were lost"));
}

TEST(Meter, RefusesAPlacementThatIsNotOfItsCommunicatorOnAllRanks) {
  const Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  EXPECT_THROW(Meter(MPI_COMM_WORLD, placement.rank == 0 ? Placement{} : placement), InputError);
  if (placement.slots.size() > 1) {
    EXPECT_THROW(Meter(MPI_COMM_SELF, placement), InputError);
  }
}

TEST(Meter, ThrowsOnceMovedFrom) {
  Meter meter(MPI_COMM_WORLD, place(MPI_COMM_WORLD, {.device = Device::cpu}));
  const Meter other = std::move(meter);
  EXPECT_THROW(meter.start(), InputError);  // NOLINT(bugprone-use-after-move)
  EXPECT_THROW(meter.stop(), InputError);
}

TEST(Record, KeepsTextAsTextAndReplacesBytesThatAreNotUtf8) {
  const auto record = nlohmann::json::parse(to_json({.driver = "a\"b\\c\n \xb5m \xc2\xb5m", .total_s = 0.1}));
  EXPECT_EQ(record["driver"], "a\"b\\c\n \ufffdm µm");
  EXPECT_EQ(record["time"]["total_s"], 0.1);
}

TEST(Record, WritesAWholeAmountOfWorkAsAnInteger) {
  EXPECT_THAT(to_json({.work = {270900, "cells"}}), testing::HasSubstr("\"amount\": 270900,"));
  EXPECT_THAT(to_json({.work = {2.5, "cells"}}), testing::HasSubstr("\"amount\": 2.5,"));
}

TEST(Record, HasNullWhereNoEnergyIsKnown) {
  const Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  Meter meter(MPI_COMM_WORLD, placement, {.sensors = {.sysfs = "/nonexistent"}});
  meter.start();
  const std::string text = to_json({.driver = "mine", .placement = placement, .measurement = meter.stop()});
  const auto energy = nlohmann::json::parse(text).at("energy");
  EXPECT_TRUE(energy.at("joules").is_null());
  EXPECT_EQ(energy.at("complete"), false);
}

}  // namespace
}  // namespace multigrain::meter
