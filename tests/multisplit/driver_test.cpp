// mg-multisplit as a user runs it.
#include <gmock/gmock.h>

#include "common/output/picture.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "support/record.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::vector<std::string> transport_command(int ranks, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {test::program("mg-multisplit"), "--device", "cpu", "--threads", "1", "--quiet"});
  return test::on_ranks(ranks, arguments);
}

std::string example_file(const std::string& name) {
  return test::source_file("examples/multisplit/" + name + ".toml");
}

TEST(MultisplitDriver, WritesEveryOutputEvenIfTheFirstRankHasNoWork) {
  const test::Scratch scratch;
  const std::string file = scratch.write("lake.toml", R"toml(
    grid = { size = [6, 4, 1], x = [0, 6], y = [0, 4], water = "x < 5" }
    time = { end = 2, units = "hours since 2024-06-01" }
    species = [{ name = "A", initial = "x", units = "mg L-1" }]
    reaction = [{ equation = "A ->", k = 1 }]
    probe = [{ name = "=jetty, north", at = [2, 2, 0] }]
    output = { every = 1 }
  )toml");
  const json results = test::record_of(transport_command(
      3, {file, "--split", "0,1,2", "--output", scratch.path("a.nc"), "--probes", scratch.path("a.csv"),
          "--picture", scratch.path("a.png"), "--json", "-"}))["results"];
  const auto series = results["probes"][0]["values"]["A"].get<std::vector<double>>();
  ASSERT_EQ(series.size(), 3);
  EXPECT_NEAR(series[2], 2 * std::exp(-2), 2e-4);
  EXPECT_NEAR(results["budget"]["A"]["reacted"].get<double>(), 50 * (std::exp(-2) - 1), 5e-3);
  EXPECT_THAT(scratch.read("a.csv"), testing::StartsWith("time,probe,A\n0,\"'=jetty, north\",2\n1,"));

  const NetcdfReader output(scratch.path("a.nc"));
  EXPECT_EQ(output.text("time", "units"), "hours since 2024-06-01 00:00:00");
  std::vector<double> row = output.read("A", {1, 0, 3, 0}, {1, 1, 1, 6});
  output.unpack("A", row);
  EXPECT_NEAR(row[4], 4.5 / std::exp(1), 1e-3);
  EXPECT_TRUE(std::isnan(row[5]));
  const auto picture = app::read_grey_png(scratch.path("a.png"));
  // The map fills all but the margins. Its first cell is darker than its fourth, and the sixth is grey land.
  const auto shade = [&](Index tenths) {
    return picture.at(picture.width * tenths / 10, picture.height / 2);
  };
  EXPECT_LT(shade(1), shade(6));
  EXPECT_EQ(shade(8), 190);
}

TEST(MultisplitDriver, GivesTheSameAnswerOnACalibratedSplitOfAGridThatBeginsOnLand) {
  const test::Scratch scratch;
  const std::string file = scratch.write("reach.toml", R"toml(
    grid = { size = [24, 2, 1], x = [0, 24], y = [0, 2], water = "x > 9" }
    time = { end = 2 }
    diffusivity = { x = 1 }
    species = [{ name = "A", initial = "x" }]
    probe = [{ name = "end", at = [23, 1, 0] }]
  )toml");
  const auto last_value = [](const json& record) {
    return record["results"]["probes"][0]["values"]["A"].back().get<double>();
  };
  const json calibrated =
      test::record_of(transport_command(3, {file, "--split", "calibrated", "--json", "-"}));
  EXPECT_NEAR(last_value(calibrated),
              last_value(test::record_of(transport_command(0, {file, "--json", "-"}))), 24 * 1e-3);
  EXPECT_EQ(calibrated["balance"]["calibration"], "measured");
}

TEST(MultisplitDriver, ABreakdownGivesStatusThreeAndKeepsTheOutput) {
  const test::Scratch scratch;
  const std::string file =
      scratch.write("runaway.toml",
                    "grid = { size = [4, 1, 1], x = [0, 4] }\ntime = { end = 2 }\noutput = { every = 0.4 }\n"
                    "species = [{ name = 'algae', initial = 'x > 3' }]\nreaction = [{ equation = '2 algae -> "
                    "3 algae', k = 1 }]");
  const auto outcome = test::run(transport_command(2, {file, "--output", scratch.path("a.nc")}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::ContainsRegex(
                               "stopped at t = (0.99|1).* algae at \\(x, y, z\\) = \\(3.5, 0.5, 0.5\\)"));
  EXPECT_EQ(test::occurrences(outcome.err, "stopped at"), 1);
  EXPECT_THAT(NetcdfReader(scratch.path("a.nc")).read("time"),
              testing::ElementsAre(0, 0.4, 0.8, testing::DoubleNear(1, 1e-2)));
}

TEST(MultisplitDriver, SigtermLeavesACheckpointThatRestarts) {
  const test::Scratch scratch;
  const std::string file = scratch.write(
      "endless.toml",
      "time = { end = 1e9, max_step = 1 }\nspecies = [{ name = 'A' }]\nload = [{ species = 'A', rate = 2 }]");
  // The temporary output appears after the handler is in place.
  const auto stopped = test::run(
      {"bash", "-c",
       R"(cd "$1"; "$0" endless.toml --device cpu --output a.nc & until ls -A | grep -q a.nc; do sleep 0.02; done; kill -TERM $!; wait $!)",
       test::program("mg-multisplit"), scratch.path()},
      30);
  ASSERT_EQ(stopped.status, 143) << stopped.err;
  EXPECT_THAT(stopped.out, HasSubstr("--restart endless.checkpoint.nc"));
  const std::string checkpoint = scratch.path("endless.checkpoint.nc");
  const double time = NetcdfReader(checkpoint).numbers("", "elapsed").at(0);
  const json results = test::record_of(transport_command(
      0, {file, "--restart", checkpoint, "--checkpoint", checkpoint, "--checkpoint-every", "1e-9", "--output",
          scratch.path("a.nc"), "--stop-at", std::to_string(time + 5), "--json", "-"}))["results"];
  EXPECT_GT(results["time"], time + 4.9);
  EXPECT_NEAR(results["budget"]["A"]["final"].get<double>() / results["time"].get<double>(), 2, 1e-8);
  EXPECT_EQ(NetcdfReader(scratch.path("a.nc")).read("time"), std::vector<double>{0});
}

TEST(MultisplitDriver, WritesACheckpointForAStopInTheLastStepOfACaseThatReadsAPipeTwice) {
  const test::Scratch scratch;
  scratch.write("pond.toml", R"toml(
    time = { end = 10 }
    species = [{ name = "A" }]
    load = [{ species = "A", rate = { file = "/dev/stdin" } }, { species = "A", rate = { file = "/dev/stdin" } }]
  )toml");
  const json results = test::record_of(
      {"bash", "-c",
       R"(cd "$1"; printf '0,3\n10,3\n' | "$0" pond.toml --device cpu --stop-at 9.999999 --json -)",
       test::program("mg-multisplit"), scratch.path()})["results"];
  EXPECT_NEAR(results["budget"]["A"]["final"].get<double>(), 60, 1e-8);
  EXPECT_EQ(NetcdfReader(scratch.path("pond.checkpoint.nc")).numbers("", "epoch"), std::vector<double>{10});
}

TEST(MultisplitDriver, BadInputGetsOneMessageAndStatusTwo) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "expected a case file"},
      {{example_file("puff"), "--size", "10x10"}, "--size"},
      {{example_file("puff"), "--size", "100000x100000x1000"}, "this run needs"},
      {{example_file("puff"), "--output", "/absent/folder/a.nc"}, "/absent/folder/a.nc"}};
  for (const auto& [arguments, message] : cases) {
    const auto outcome = test::run(transport_command(2, arguments));
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(test::occurrences(outcome.err, "mg-multisplit: "), 1);
  }
}

TEST(MultisplitDriver, OuterIterationsOnTheRiverAtMostDoubleFromTwoToSixteenSubdomains) {
  const test::Scratch scratch;
  const auto per_step = [&](int ranks) {
    const json results = test::record_of(
        transport_command(ranks, {example_file("river"), "--size", "48x16x3", "--stop-at", "1500",
                                  "--checkpoint", scratch.path("c.nc"), "--json", "-"}))["results"];
    return results["outer_iterations"].get<double>() / results["steps"].get<double>();
  };
  EXPECT_LE(per_step(16), 2 * per_step(2));
}

}  // namespace
}  // namespace multigrain::multisplit
