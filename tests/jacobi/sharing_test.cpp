// Calibrated and hybrid runs.
#include <gmock/gmock.h>

#include "jacobi/commands.hpp"
#include "support/gpu.hpp"

namespace multigrain::jacobi {
namespace {

using testing::HasSubstr;

json one_cpu_results() { return record_of(coax_command(0, odd_run({"--device", "cpu"})))["results"]; }

TEST(Sharing, ReusesASavedCalibrationAndFollowsIt) {
  const test::Scratch folder;
  const json first =
      record_of(coax_command(3, odd_run({"--device", "hybrid", "--calibration", folder.path("c.json"),
                                         "--save-calibration", folder.path("c.json")})));
  EXPECT_EQ(first["balance"]["calibration"], "measured");
  EXPECT_EQ(first["results"], one_cpu_results());

  json saved = json::parse(folder.read("c.json"));
  const std::array unit_s{1.0, 1e3, 3.0};
  for (int rank = 0; rank < 3; ++rank)
    saved["ranks"][rank].update({{"fixed_s", 0}, {"unit_s", unit_s.at(rank)}, {"border_s", 0}});
  const json second = record_of(coax_command(
      3, odd_run({"--device", "hybrid", "--calibration", folder.write("c.json", saved.dump())})));
  EXPECT_EQ(second["balance"]["calibration"], "reused");
  EXPECT_DOUBLE_EQ(second["placement"][0]["share"], 118.0 / 157);
  EXPECT_THAT(second["balance"]["ranks"][1]["left_out"], HasSubstr("would take longer"));
  EXPECT_DOUBLE_EQ(second["balance"]["predicted_s"], 118 * 101);
  EXPECT_EQ(second["results"], first["results"]);
}

TEST(Sharing, NoticesACalibrationFromOtherHardware) {
  const json record = record_of(
      coax_command(2, odd_run({"--calibration", test::source_file("tests/formats/calibration-1.json")})));
  EXPECT_EQ(record["balance"]["calibration"], "measured");
  EXPECT_THAT(record["warnings"].dump(), HasSubstr("other hardware"));
}

TEST(Sharing, SavesEnergyWithMoreRanksThanRows) {
  const json record =
      record_of(coax_command(7, {"--size", "5x5", "--iterations", "3", "--objective", "energy", "--cluster",
                                 test::source_file("examples/cluster.toml")}));
  EXPECT_EQ(record["balance"]["objective"], "energy");
  EXPECT_EQ(record["results"]["probes"][0]["potential"], 0.5);
}

TEST(Sharing, NoticesACalibrationForOtherPowers) {
  const test::Scratch folder;
  const auto calibration_with = [&](const std::string& watts) {
    const std::string cluster =
        folder.write("cluster.toml", "[[node]]\ncpu_idle_w = 50\ncore_busy_w = " + watts);
    return record_of(
        coax_command(0, {"--size", "5x5", "--iterations", "3", "--device", "cpu", "--objective", "energy",
                         "--cluster", cluster, "--calibration", folder.path("c.json"), "--save-calibration",
                         folder.path("c.json")}))["balance"]["calibration"];
  };
  EXPECT_EQ(calibration_with("5"), "measured");
  EXPECT_EQ(calibration_with("5"), "reused");
  EXPECT_EQ(calibration_with("9"), "measured");
}

TEST(GpuSharing, GivesTheCpusBitsWithBothDevicesAtWork) {
  MULTIGRAIN_NEED_GPU();
  const json record = record_of(coax_command(3, odd_run({"--device", "hybrid", "--split", "3,1,2"})));
  EXPECT_EQ(record["placement"][0]["device"], "gpu");
  EXPECT_EQ(record["placement"][2]["device"], "cpu");
  EXPECT_EQ(record["results"], one_cpu_results());
}

TEST(GpuSharing, PutsWhatDoesNotFitOnTheCpu) {
  MULTIGRAIN_NEED_GPU();
  const auto run_on = [](const char* device) {
    return coax_command(
        2, {"--size", "4001x4001", "--iterations", "40", "--gpu-memory", "200MiB", "--device", device});
  };
  EXPECT_THAT(test::run(run_on("gpu")).err, HasSubstr("--device hybrid"));
  const json record = record_of(run_on("hybrid"));
  EXPECT_LT(record["placement"][0]["share"].get<double>() * 4001 * 4001 * 16, 200 << 20);
  EXPECT_EQ(record["results"], record_of(run_on("cpu"))["results"]);
}

}  // namespace
}  // namespace multigrain::jacobi
