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

TEST(Nvml, SaysWhyACardOrTheLibraryIsMissing) {
  EXPECT_THAT(measure_card("GPU-gone", 0).note, testing::HasSubstr("Not Found"));
  EXPECT_THAT(measure_card("GPU-ours", 0, "absent.so").note, testing::HasSubstr("cannot load"));
}

}  // namespace
}  // namespace multigrain::meter
