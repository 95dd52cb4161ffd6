#include <gmock/gmock.h>
#include <multigrain/meter/record.hpp>

#include <cmath>

#include "meter/sensor_tree.hpp"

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

TEST(Record, HasNullWhereNoEnergyIsKnown) {
  const Placement placement = place(MPI_COMM_WORLD, {.device = Device::cpu});
  Meter meter(MPI_COMM_WORLD, placement, {.sensors = {.sysfs = "/nonexistent"}});
  meter.start();
  const std::string text = to_json({.driver = "mine", .placement = placement, .measurement = meter.stop()});
  EXPECT_THAT(text, testing::HasSubstr(R"("energy": {"joules": null, "complete": false)"));
}

TEST(Record, KeepsTextAsTextAndNumbersExact) {
  EXPECT_EQ(json_string("a\"b\\c\nä"), R"("a\"b\\c\u000aä")");
  EXPECT_EQ(json_number(0.1), "0.1");
  EXPECT_EQ(json_number(INFINITY), "null");
}

}  // namespace
}  // namespace multigrain::meter
