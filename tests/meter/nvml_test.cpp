#include <gmock/gmock.h>
#include <multigrain/meter/timer.hpp>

#include "meter/sensor_tree.hpp"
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

TEST(Nvml, FindsTheCardByUuidAndGivesJoules) {
  const Part part = measure_card("GPU-ours", 520);
  EXPECT_EQ(part.origin, Origin::measured);
  EXPECT_DOUBLE_EQ(part.joules, 42.5);
}

TEST(Nvml, IntegratesPowerWithoutACounter) {
  const Stopwatch watch;
  const Part part = measure_card("GPU-old", 520);
  EXPECT_GE(part.joules, 200 * 0.52);
  EXPECT_LE(part.joules, 200 * watch.seconds());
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
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    return visible_gpus({.nvml_library = test::program("fake-nvml.so")});
  };
  EXPECT_THAT(visible("1"), testing::ElementsAre("GPU-ours"));
  EXPECT_THAT(visible("GPU-ol,1,-1,0"), testing::ElementsAre("GPU-old", "GPU-ours"));
  EXPECT_THAT(visible(""), testing::IsEmpty());
  unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST(Nvml, SaysWhyACardOrTheLibraryIsMissing) {
  EXPECT_THAT(measure_card("GPU-gone", 0).note, testing::HasSubstr("Not Found"));
  EXPECT_THAT(measure_card("GPU-ours", 0, "absent.so").note, testing::HasSubstr("cannot load"));
}

}  // namespace
}  // namespace multigrain::meter
