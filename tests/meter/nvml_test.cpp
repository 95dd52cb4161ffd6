#include <gmock/gmock.h>
#include <multigrain/meter/timer.hpp>

#include "meter/sensor_tree.hpp"
#include "support/environment.hpp"
#include "support/process.hpp"

namespace multigrain::meter {
namespace {

Part measure_card(const std::string& uuid, int milliseconds, const std::string& library = "fake-nvml.so") {
  NodeMeter meter({uuid}, {.sysfs = "/nonexistent", .nvml_library = test::program(library)});
  meter.start();
  test::pause_ms(milliseconds);
  const std::vector<Part> parts = meter.stop();
  EXPECT_EQ(parts.size(), 2);  // the processors, and this card alone
  return parts.back();
}

/// The parts that are known must add up to that power, over a time between that of the pause and of the call.
std::vector<Part> expect_watts(const std::string& uuid, const test::SensorTree& tree, double watts) {
  SensorOptions options = tree.options();
  options.nvml_library = test::program("fake-nvml.so");
  options.trace_s = 0.05;
  NodeMeter meter({uuid}, options);
  const host::Stopwatch watch;
  meter.start();
  test::pause_ms(520);
  const Energy energy{meter.stop()};
  const double seconds = watch.seconds();
  // Sensors that are subtracted from each other are not read at the same moment.
  EXPECT_THAT(energy.joules().value_or(0), testing::AllOf(testing::Ge(watts * (2 * 0.52 - seconds)),
                                                          testing::Le(watts * (2 * seconds - 0.52))));
  double traced_w = 0;
  for (const Part& part : energy.parts) traced_w += part.trace.empty() ? 0 : part.trace.back().watts;
  EXPECT_DOUBLE_EQ(traced_w, watts);
  return energy.parts;
}

TEST(Nvml, FindsTheCardByUuidAndGivesJoules) {
  EXPECT_EQ(expect_watts("GPU-ours", {}, 425).back().note, "NVML energy counter");
}

TEST(Nvml, IntegratesPowerWithoutACounter) {
  EXPECT_EQ(expect_watts("GPU-old", {}, 200).back().note, "NVML power, integrated");
}

TEST(Nvml, CountsTheProcessorOfGraceHopperOnce) {
  const test::SensorTree tree;
  tree.set_acpi(0, "Module Power Socket 1", 500);
  tree.set_acpi(1, "Grace Power Socket 1", 150);
  EXPECT_TRUE(Energy{expect_watts("GPU-grace-hopper", tree, 500)}.complete());
  tree.set_acpi(2, "Grace Power Socket 0", 60);  // of another module
  expect_watts("GPU-grace-hopper", tree, 560);
}

TEST(Nvml, TakesTheGpusOwnPowerWhereAModuleCannotBeDivided) {
  EXPECT_FALSE(Energy{expect_watts("GPU-grace-hopper", {}, 330)}.complete());
  const test::SensorTree tree;
  tree.set_acpi(0, "Grace Power Socket 1", 150);
  expect_watts("GPU-superchip", tree, 480);
}

TEST(Nvml, GivesNoFigureForAPartitionedCard) {
  const Part part = measure_card("GPU-partitioned", 520);
  EXPECT_EQ(part.origin, Origin::unavailable);
  EXPECT_THAT(part.note, testing::HasSubstr("MIG"));
}

TEST(Nvml, MarksARunTooShortToMeasure) {
  const Part part = measure_card("GPU-ours", 5);
  EXPECT_EQ(part.origin, Origin::unavailable);
  EXPECT_THAT(part.note, testing::HasSubstr("too short"));
}

TEST(Nvml, TracesTheCardAndRecordsItsLimitAndOtherUsers) {
  NodeMeter meter({"GPU-old", "GPU-other-job"},
                  {.sysfs = "/nonexistent", .nvml_library = test::program("fake-nvml.so"), .trace_s = 0.05});
  meter.start();
  test::pause_ms(520);
  const std::vector<Part> parts = meter.stop();
  const Part& card = parts.at(1);
  ASSERT_GE(card.trace.size(), 2);
  EXPECT_DOUBLE_EQ(card.trace.back().watts, 200);
  EXPECT_DOUBLE_EQ(card.trace.back().sm_mhz, 1400);
  EXPECT_DOUBLE_EQ(card.trace.back().memory_mhz, 2600);
  EXPECT_DOUBLE_EQ(card.trace.back().memory_bytes, 5e9);
  EXPECT_DOUBLE_EQ(card.trace.back().utilisation, 0.75);
  EXPECT_DOUBLE_EQ(card.details.limit_w, 300);
  EXPECT_DOUBLE_EQ(card.details.deviation_w, 0);
  EXPECT_EQ(card.details.other_processes, 0);
  EXPECT_EQ(parts.at(2).details.other_processes, 1);
}

TEST(Nvml, LeavesOutTheCardsThatTheJobCannotSee) {
  const auto visible = [](const char* list) {
    const test::ScopedVariable variable("CUDA_VISIBLE_DEVICES", list);
    return visible_gpus({.nvml_library = test::program("fake-nvml.so")});
  };
  EXPECT_THAT(visible("1"), testing::ElementsAre("GPU-ours"));
  EXPECT_THAT(visible("GPU-ol,1,-1,0"), testing::ElementsAre("GPU-old", "GPU-ours"));
  EXPECT_THAT(visible(""), testing::IsEmpty());
}

TEST(Nvml, SaysWhyACardOrTheLibraryIsMissing) {
  EXPECT_THAT(measure_card("GPU-gone", 0).note, testing::HasSubstr("Not Found"));
  EXPECT_THAT(measure_card("GPU-ours", 0, "absent.so").note, testing::HasSubstr("cannot load"));
}

}  // namespace
}  // namespace multigrain::meter
