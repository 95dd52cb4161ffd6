// hwmon, ACPI and Cray sensors, and how they combine with the others.
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <multigrain/core/error.hpp>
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

TEST(Cray, AddsNeitherAcceleratorsNorRaplToTheNodeTwice) {
  const test::SensorTree tree;
  tree.add("intel-rapl:0", "package-0");
  set_cray(
      tree,
      {{"energy", 5000}, {"cpu_energy", 0}, {"cpu0_energy", 0}, {"memory_energy", 0}, {"accel0_energy", 0}});
  SensorOptions options = tree.options();
  options.nvml_library = test::program("fake-nvml.so");
  NodeMeter without_nvml({}, options);
  NodeMeter with_nvml({"GPU-old"}, options);
  without_nvml.start();
  with_nvml.start();
  tree.set("intel-rapl:0", 190);
  set_cray(tree, {{"energy", 6000},
                  {"cpu_energy", 200},
                  {"cpu0_energy", 200},
                  {"memory_energy", 50},
                  {"accel0_energy", 45}});
  test::pause_ms(520);
  Energy energy{with_nvml.stop()};
  EXPECT_EQ(measured_parts(without_nvml.stop()),
            (Joules{{"cpu", 200}, {"memory", 50}, {"accel0", 45}, {"rest", 705}}));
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
  tree.set_acpi(0, "", 300);
  NodeMeter meter({}, tree.options());
  const host::Stopwatch watch;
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
  tree.set_acpi(0, "Module Power Socket 0", 500);
  tree.set_acpi(1, "Grace Power Socket 0", 100);
  tree.set_acpi(2, "CPU Power Socket 0", 80);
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
  tree.set_acpi(0, "", 1);
  NodeMeter meter({}, tree.options());
  meter.start();
  tree.set("intel-rapl:0", 90);
  test::pause_ms(100);
  EXPECT_EQ(measured_parts(meter.stop()), (Joules{{"package-0", 90}, {"rest", -1}}));

  tree.set_acpi(0, "", 0);
  EXPECT_THAT(list_sensors(tree.options()),
              testing::Contains(testing::Field(&SensorStatus::note, testing::HasSubstr("reads 0"))));
}

TEST(Acpi, AnErrorCodeGivesNoFigureWhetherItLastsOrNot) {
  for (const long long first_watts : {4'294'967, 300}) {
    const test::SensorTree tree;
    tree.set_acpi(0, "", first_watts);
    SensorOptions options = tree.options();
    options.trace_s = 0.02;
    NodeMeter meter({}, options);
    meter.start();
    tree.set_acpi(0, "", 4'294'967);
    meter.sample();
    EXPECT_THAT(list_sensors(options), testing::Each(testing::Field(&SensorStatus::readable, false)));
    tree.set_acpi(0, "", first_watts);
    test::pause_ms(100);
    const Energy energy{meter.stop()};
    EXPECT_FALSE(energy.joules().has_value());
    EXPECT_THAT(energy.parts.back().note, testing::HasSubstr("4.29e+06 W"));
    EXPECT_THAT(energy.parts.back().trace, testing::IsEmpty());
  }
}

TEST(Hwmon, ACounterThatDipsGivesNoFigure) {
  const test::SensorTree tree;
  const std::string chip = "class/hwmon/hwmon0/";
  tree.put(chip + "name", "amd_energy");
  tree.put(chip + "energy1_label", "Esocket0");
  tree.put(chip + "energy1_input", "22000000000000");
  NodeMeter meter({}, tree.options());
  meter.start();
  for (const char* count : {"200000000", "22000001000000"}) {
    tree.put(chip + "energy1_input", count);
    meter.sample();
  }
  test::pause_ms(10);
  const Part part = meter.stop().at(0);
  EXPECT_EQ(part.origin, Origin::unavailable);
  EXPECT_THAT(part.note, testing::HasSubstr("fell back"));
}

TEST(NodeMeter, ThrowsOnceMovedFrom) {
  NodeMeter meter({}, {.sysfs = "/nonexistent"});
  const NodeMeter other = std::move(meter);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_THROW(meter.start(), InputError);
  EXPECT_THROW(meter.sample(), InputError);
  EXPECT_THROW(meter.stop(), InputError);
  // NOLINTEND(bugprone-use-after-move)
}

TEST(NodeMeter, GivesUpOnASensorThatHangs) {
  const test::SensorTree tree;
  tree.add("intel-rapl:0", "package-0");
  SensorOptions options = tree.options();
  options.timeout_s = 0.1;
  NodeMeter meter({}, options);
  meter.start();
  // Opening a pipe that nobody writes to never returns.
  const std::string pipe = options.sysfs + "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::filesystem::rename(pipe, tree.counter("intel-rapl:0"));
  const Part part = meter.stop().at(0);
  EXPECT_EQ(part.origin, Origin::unavailable);
  EXPECT_THAT(part.note, testing::HasSubstr("does not answer"));
}

TEST(NodeMeter, TakesTheGpusOfOtherProcessesOutOfAMeterOfTheNode) {
  std::vector<Part> node{{"n1", "cpu", Kind::cpu, Origin::measured, 100},
                         {"n1", "rest", Kind::rest, Origin::measured, 900}};
  add_gpus(node, {{"n1", "GPU-a", Kind::gpu, Origin::measured, 300}});
  EXPECT_EQ(measured_parts(node), (Joules{{"cpu", 100}, {"GPU-a", 300}, {"rest", 600}}));
  add_gpus(node, {{"n1", "GPU-b", Kind::gpu}});
  EXPECT_EQ(measured_parts(node), (Joules{{"cpu", 100}, {"GPU-a", 300}, {"node", 600}}));
}

TEST(NodeMeter, TakesALocalGpuOutOfTheNodeWhateverItsHostIsCalled) {
  std::vector<Part> node{{"fd00::1", "rest", Kind::rest, Origin::measured, 900}};
  add_gpus(node, {{"fd00::1", "GPU-a", Kind::gpu, Origin::measured, 300}});
  EXPECT_EQ(measured_parts(node), (Joules{{"GPU-a", 300}, {"rest", 600}}));
}

TEST(NodeMeter, CountsARemoteGpuThatAnotherProcessReadBesideCraysAccelerators) {
  std::vector<Part> node{{"n1", "accel0", Kind::gpu, Origin::measured, 100},
                         {"n1", "rest", Kind::rest, Origin::measured, 900}};
  const Part local{"n1", "GPU-a", Kind::gpu, Origin::measured, 100};
  const Part remote{.host = "n2:7460",
                    .part = "GPU-b",
                    .kind = Kind::gpu,
                    .origin = Origin::measured,
                    .joules = 300,
                    .remote = true};
  add_gpus(node, parts_from_bytes(to_bytes({local, remote})));
  EXPECT_EQ(measured_parts(node), (Joules{{"accel0", 100}, {"GPU-b", 300}, {"rest", 900}}));
}

}  // namespace
}  // namespace multigrain::meter
