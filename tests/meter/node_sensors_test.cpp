// hwmon, ACPI and Cray sensors, and how they combine with the others.
#include <gmock/gmock.h>
#include <multigrain/meter/site.hpp>
#include <multigrain/meter/timer.hpp>

#include <map>

#include "meter/sensor_tree.hpp"
#include "support/process.hpp"

namespace multigrain::meter {
namespace {

using Joules = std::map<std::string, double>;

Joules measured_parts(const std::vector<Part>& parts) {
  Joules joules;
  for (const Part& part : parts) joules[part.part] = part.origin == Origin::measured ? part.joules : -1;
  return joules;
}

void set_cray(const test::SensorTree& tree, const Joules& counters) {
  for (const auto& [file, joules] : counters)
    tree.put("cray/pm_counters/" + file, std::to_string(std::lround(joules)) + " J 1700000000000000 us");
}

void add_acpi_meter(const test::SensorTree& tree, int number, const std::string& label, long long watts) {
  const std::string device = "class/hwmon/hwmon" + std::to_string(number) + "/device/";
  tree.put(device + "name", "power_meter");
  tree.put(device + "power1_oem_info", label);
  tree.put(device + "power1_average", std::to_string(watts * 1'000'000));
  tree.put(device + "power1_average_interval", "10");
}

TEST(Cray, AddsNeitherAcceleratorsNorRaplToTheNodeTwice) {
  const test::SensorTree tree;
  tree.add("intel-rapl:0", "package-0");
  set_cray(
      tree,
      {{"energy", 5000}, {"cpu_energy", 0}, {"cpu0_energy", 0}, {"memory_energy", 0}, {"accel0_energy", 0}});
  SensorOptions options = tree.options();
  options.nvml_library = test::program("fake-nvml.so");
  NodeMeter without_nvml({}, options);
  NodeMeter with_nvml({"GPU-ours"}, options);
  without_nvml.start();
  with_nvml.start();
  tree.set("intel-rapl:0", 190);
  set_cray(tree, {{"energy", 6000},
                  {"cpu_energy", 200},
                  {"cpu0_energy", 200},
                  {"memory_energy", 50},
                  {"accel0_energy", 45}});
  test::pause_ms(520);
  EXPECT_EQ(measured_parts(without_nvml.stop()),
            (Joules{{"cpu", 200}, {"memory", 50}, {"accel0", 45}, {"rest", 705}}));
  Energy energy{with_nvml.stop()};
  model_node(energy.parts, {.cpu_idle_w = 40, .rest_w = 50}, 1, 1);
  EXPECT_EQ(energy.parts.size(), 4);
  EXPECT_NEAR(energy.joules().value_or(0), 1000, 1e-9);
}

TEST(Hwmon, CountsSocketsAloneAndGivesJoules) {
  const test::SensorTree tree;
  const std::string chip = "class/hwmon/hwmon3/";
  tree.put(chip + "name", "amd_energy");
  tree.put(chip + "energy1_label", "Ecore000");
  tree.put(chip + "energy2_label", "Esocket0");
  for (const char* file : {"energy1_input", "energy2_input"}) tree.put(chip + file, "1000000");
  NodeMeter meter({}, tree.options());
  meter.start();
  for (const char* file : {"energy1_input", "energy2_input"}) tree.put(chip + file, "26000000");
  test::pause_ms(10);
  EXPECT_EQ(measured_parts(meter.stop()), (Joules{{"cpu-0", 25}}));
}

TEST(Acpi, AMeterOfTheNodeCoversTheProcessorsThatHaveNoSensor) {
  const test::SensorTree tree;
  add_acpi_meter(tree, 0, "", 300);
  NodeMeter meter({}, tree.options());
  const Stopwatch watch;
  meter.start();
  test::pause_ms(100);
  Energy energy{meter.stop()};
  model_node(energy.parts, {.cpu_idle_w = 40, .rest_w = 50}, 1, 1);
  ASSERT_EQ(energy.parts.size(), 1);
  EXPECT_EQ(energy.parts[0].part, "node");
  EXPECT_THAT(energy.parts[0].joules, testing::AllOf(testing::Ge(30), testing::Le(300 * watch.seconds())));
}

TEST(Acpi, CountsOneMeterForAGraceSocket) {
  const test::SensorTree tree;
  add_acpi_meter(tree, 0, "Module Power Socket 0", 500);
  add_acpi_meter(tree, 1, "Grace Power Socket 0", 100);
  add_acpi_meter(tree, 2, "CPU Power Socket 0", 80);
  SensorOptions options = tree.options();
  options.trace_s = 0.02;
  NodeMeter meter({}, options);
  meter.start();
  test::pause_ms(100);
  const std::vector<Part> parts = meter.stop();
  ASSERT_EQ(parts.size(), 1);
  EXPECT_EQ(parts[0].kind, Kind::cpu);
  EXPECT_DOUBLE_EQ(parts[0].trace.at(0).watts, 100);
}

TEST(Acpi, AMeterThatReadsZeroOrLessThanItsPartsGivesNoFigure) {
  const test::SensorTree tree;
  tree.add("intel-rapl:0", "package-0");
  add_acpi_meter(tree, 0, "", 1);
  NodeMeter meter({}, tree.options());
  meter.start();
  tree.set("intel-rapl:0", 900);
  test::pause_ms(100);
  EXPECT_EQ(measured_parts(meter.stop()), (Joules{{"package-0", 900}, {"rest", -1}}));

  add_acpi_meter(tree, 0, "", 0);
  EXPECT_THAT(survey(tree.options()),
              testing::Contains(testing::Field(&Finding::note, testing::HasSubstr("reads 0"))));
}

}  // namespace
}  // namespace multigrain::meter
