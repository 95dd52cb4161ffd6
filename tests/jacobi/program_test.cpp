// mg-jacobi as users run it.
#include <gmock/gmock.h>

#include <set>

#include "common/output/picture.hpp"
#include "jacobi/commands.hpp"
#include "support/files.hpp"
#include "support/gpu.hpp"

namespace multigrain::jacobi {
namespace {

using test::read_variable;

TEST(Program, WritesTheRunRecordAloneOnStandardOutput) {
  const json record = record_of(coax_command(
      3, {"--size", "9x9", "--iterations", "10", "--depth", "1", "--comm", "async", "--split", "2,0,1",
          "--device", "cpu", "--threads", "2", "--cluster", test::source_file("examples/cluster.toml")}));
  EXPECT_EQ(record["format"], 1);
  EXPECT_EQ(record["driver"], "jacobi");
  EXPECT_EQ(record["config"]["comm"], "async");
  EXPECT_EQ(record["placement"][1]["share"], 0);
  EXPECT_EQ(record["placement"][2]["threads"], 2);
  EXPECT_EQ(record["work"]["amount"], 10 * (7 * 7 - 5 * 5));
  EXPECT_EQ(record["traffic"]["messages"], 10 * 2);
  EXPECT_EQ(record["traffic"]["intra_node_bytes"], 10 * 2 * 9 * sizeof(double));
  EXPECT_EQ(record["energy"]["complete"], true);
  EXPECT_EQ(record["results"]["electrodes"][0]["name"], "core");
}

TEST(Program, GivesOneChecksumOnAnyLayoutAndAnotherAfterOneMoreSweep) {
  const json alone = record_of(coax_command(0, odd_run({"--device", "cpu", "--depth", "1"})))["results"];
  EXPECT_EQ(record_of(coax_command(4, odd_run({"--comm", "auto"})))["results"], alone);
  EXPECT_EQ(record_of(coax_command(7, odd_run({"--comm", "sync", "--depth", "40"})))["results"], alone);
  EXPECT_NE(record_of(coax_command(0, {"--size", "211x157", "--iterations", "102"}))["results"]["checksum"],
            alone["checksum"]);
}

TEST(Program, GivesTheSameChecksumAcrossNodes) {
  Words command = Words{test::source_file("scripts/virtual-cluster"), "3", "1gbit"} +
                  coax_command(3, odd_run({"--threads", "1"}));
  command.insert(command.begin() + 4, {"-host", "vnode1:1,vnode2:1,vnode3:1"});
  const test::Outcome outcome = test::run(command);
  if (outcome.status == 77) GTEST_SKIP() << "network namespaces need root";
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json record = json::parse(outcome.out);
  EXPECT_EQ(record["results"], record_of(coax_command(0, odd_run({})))["results"]);
  EXPECT_GT(record["traffic"]["inter_node_bytes"], 0);
  EXPECT_EQ(record["traffic"]["intra_node_bytes"], 0);
}

TEST(Program, WritesTheSameFieldAndPictureFromAnyRankCount) {
  const test::Scratch folder;
  json record;
  for (const std::string ranks : {"1", "4"})
    record =
        record_of(coax_command(std::stoi(ranks), {"--size", "321x289", "--output", folder.path(ranks + ".nc"),
                                                  "--picture", folder.path(ranks + ".png")}));
  EXPECT_TRUE(folder.read("1.png") == folder.read("4.png"));
  const auto field = read_variable(folder.path("4.nc"), "potential");
  ASSERT_EQ(field.size(), 321 * 289);
  EXPECT_TRUE(field == read_variable(folder.path("1.nc"), "potential"));
  EXPECT_NEAR(field.at(160 * 321 + 40), record["results"]["probes"][0]["potential"].get<double>(), 1e-12);
  EXPECT_DOUBLE_EQ(read_variable(folder.path("4.nc"), "y").back(), 0.9);
  EXPECT_EQ(app::read_grey_png(folder.path("4.png")).width, 1024);
}

TEST(Program, WritesTheElectricFieldAndDrawsTheDielectric) {
  const test::Scratch folder;
  const std::string plate =
      folder.write("plate.toml",
                   "size = [5, 5]\nedges = { left = 'insulating', right = 'insulating', top = 1 }\n"
                   "dielectric = [{ permittivity = 3, rectangle = [0, 0, 1, 0.5] }]");
  record_of({test::program("mg-jacobi"), plate, "--tolerance", "1e-12", "--output", folder.path("f.nc"),
             "--picture", folder.path("f.png"), "--json", "-"});
  const auto along_y = read_variable(folder.path("f.nc"), "electric_field_y");
  for (const auto& [node, field] : {std::pair{0, -0.5}, {7, -0.5}, {17, -1.5}, {24, -1.5}})
    EXPECT_NEAR(along_y.at(node), field, 1e-10);
  EXPECT_THAT(read_variable(folder.path("f.nc"), "electric_field_x"),
              testing::AllOf(testing::SizeIs(25), testing::Each(testing::DoubleNear(0, 1e-10))));

  // The potential is the same along a row, so only the hatching changes it.
  const auto picture = app::read_grey_png(folder.path("f.png"));
  const auto shades = [&](Index row) {
    return std::set(&picture.at(0, row), &picture.at(0, row + 1)).size();
  };
  EXPECT_EQ(shades(250), 1);
  EXPECT_EQ(shades(750), 2);
}

// grid_error_test.cpp names the source of the figures.
TEST(Program, GivesAMicrostripsImpedanceOnAnyRankCount) {
  const Words command =
      Words{test::program("mg-jacobi"), test::source_file("examples/jacobi/microstrip.toml")} +
      test::words_of("--size 81x41 --capacitance --threads 1 --json -");
  const json results = record_of(command)["results"];
  EXPECT_EQ(record_of(test::on_ranks(3, command))["results"], results);
  const json& found = results["capacitance"];
  EXPECT_EQ(found["names"], json::array({"strip"}));
  EXPECT_NEAR(found["matrix"][0][0].get<double>(), results["electrodes"][0]["charge"].get<double>(), 1e-4);
  EXPECT_NEAR(found["pf_per_m"][0][0].get<double>(), 126.6442,
              8.8542 * found["grid_error"][0][0].get<double>());
  EXPECT_NEAR(found["lines"][0]["impedance_ohm"]["extrapolated"].get<double>(), 47.2937, 0.02);
}

TEST(Program, RestartsWithTheCheckpointsMethod) {
  const test::Scratch folder;
  const std::string checkpoint = folder.path("c.nc");
  for (const char* method : {"jacobi", "chebyshev", "multigrid"}) {
    record_of(coax_command(
        0, {"--size", "33x33", "--method", method, "--iterations", "2", "--checkpoint", checkpoint}));
    const json record =
        record_of(coax_command(0, {"--size", "33x33", "--no-grid-error", "--restart", checkpoint}));
    EXPECT_EQ(record["config"]["method"], method);
    EXPECT_EQ(record["results"]["converged"], true);
  }
}

TEST(Program, TakesMultigridForAnyToleranceAndSaysWhichFlagsThatIgnores) {
  const auto outcome = test::run(coax_command(0, {"--size", "33x33", "--no-grid-error", "--tolerance", "1e-9",
                                                  "--precision", "single", "--depth", "4"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("--precision single has no effect"));
  EXPECT_THAT(outcome.err, testing::HasSubstr("--depth has no effect"));
  const json config = json::parse(outcome.out)["config"];
  EXPECT_EQ(config["method"], "multigrid");
  EXPECT_EQ(config["precision"], "double");
  EXPECT_EQ(config["depth"], 1);
}

TEST(Program, AddsToALogThatItsOutputNames) {
  const test::Scratch folder;
  const std::string log = folder.write("log", "earlier\n");
  test::run({"sh", "-c", R"("$0" --size 9x9 --json /dev/stdout >> "$1")", test::program("mg-jacobi"), log});
  EXPECT_THAT(folder.read("log"),
              testing::AllOf(testing::StartsWith("earlier\nfield"), testing::HasSubstr("\"format\": 1")));
}

TEST(Program, EndsWithStatus3AndItsResultsWhenThePrecisionFallsShort) {
  const auto outcome = test::run(coax_command(
      2, {"--size", "65x65", "--precision", "single", "--method", "chebyshev", "--tolerance", "1e-12"}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(test::occurrences(outcome.err, "--precision double"), 1) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["results"]["converged"], false);
}

TEST(GpuProgram, GivesTheCpusChecksumByEveryTransportAtHand) {
  MULTIGRAIN_NEED_GPU();
  const json on_cpu = record_of(coax_command(0, odd_run({"--device", "cpu"})))["results"];
  for (const char* transport : {"staged", "ipc", "auto"}) {
    const json record = record_of(coax_command(2, odd_run({"--transport", transport})));
    EXPECT_EQ(record["placement"][1]["device"], "gpu");
    EXPECT_EQ(record["results"], on_cpu);
  }
}

}  // namespace
}  // namespace multigrain::jacobi
