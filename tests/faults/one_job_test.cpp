// Ranks that would not do the same work are refused before they do any.
#include <numeric>

#include "common/output/picture.hpp"
#include "faults/drivers.hpp"
#include "multisplit/case_folder.hpp"

namespace multigrain::faults {
namespace {

class OneJob : public testing::TestWithParam<Job> {
 protected:
  const Job& job = GetParam();
  test::Scratch folder;
};

TEST_P(OneJob, RefusesFlagsThatDiffer) {
  const Words command = job.brief_run();
  expect_failure(
      test::run(side_by_side(command + Words{"--stop-at", "1"}, command + Words{"--stop-at", "4"})), job, 2,
      "--stop-at: rank 0 has 1, and rank 1 has 4");
  expect_failure(test::run(side_by_side(command, command + Words{"--json", folder.path("r.json")})), job, 2,
                 "--json: rank 0 does not have it");
}

TEST_P(OneJob, TakesDevicesAndThreadsThatDiffer) {
  const Words command =
      Words{test::program("mg-" + job.driver), sample(job.input), "--json", "-"} + job.brief;
  const json record = test::record_of(
      side_by_side(command + Words{"--device", "cpu", "--threads", "1", "--stall-limit", "1e3"},
                   command + Words{"--threads", "2", "--stall-limit", "1000"}));
  EXPECT_EQ(record["placement"][1]["threads"], 2);
}

TEST_P(OneJob, RefusesCheckpointsThatDifferUnderOneName) {
  for (const auto& [node, place] : {std::pair{"a", std::string("0")}, {"b", job.halfway}})
    ASSERT_EQ(test::run(job.brief_run() + Words{"--stop-at", place, "--checkpoint",
                                                folder.write(node + std::string("/c.nc"), "")})
                  .status,
              0);
  const Words command = job.brief_run() + Words{"--restart", "c.nc"};
  const auto in = [&](const char* node) { return in_folder(folder.path(node)) + command; };
  expect_failure(test::run(side_by_side(in("a"), in("b"))), job, 2, "c.nc: the ranks read different input");
  expect_failure(test::run(side_by_side(in("a"), in("."))), job, 2, "finds no such file");
}

TEST_P(OneJob, TakesItsInputFromAPipe) {
  const Words command = job.on("cpu", "/dev/stdin") + job.brief + Words{"--json", "-"};
  const std::string script = "cat " + sample(job.input) + R"( | "$@")";
  const test::Outcome on_two = run_script(folder, script, test::on_ranks(2, command));
  ASSERT_EQ(on_two.status, 0) << on_two.err;
  EXPECT_EQ(json::parse(on_two.out)["results"], results_of(job.brief_run(), 2));
  const test::Outcome calibrated = run_script(folder, script, command + Words{"--split", "calibrated"});
  EXPECT_EQ(calibrated.status, 0) << calibrated.err;
}

TEST_P(OneJob, EndsOnASignalWhileItWaitsForItsInput) {
  const char* script = R"(mkfifo input; "$@" & exec 3> input; kill $!; wait $!)";
  const test::Outcome outcome = run_script(folder, script, job.on("cpu", "input"));
  EXPECT_EQ(outcome.status, 143);
  EXPECT_THAT(outcome.err, HasSubstr("no new checkpoint"));
}

INSTANTIATE_TEST_SUITE_P(, OneJob, every_driver(), testing::PrintToStringParamName());

TEST(OneProgram, IsWhatAllRanksMustRun) {
  expect_failure(test::run(side_by_side(jacobi_job.brief_run(), pricer_job.brief_run())), jacobi_job, 2,
                 "another runs mg-pricer");
}

TEST(OneSplit, IsWhatAllRanksMustAskFor) {
  const Words command = {test::program("mg-jacobi"), "--size", "9x9", "--device"};
  expect_failure(test::run(side_by_side(command + Words{"cpu"}, command + Words{"hybrid"})), jacobi_job, 2,
                 "only some ranks have them");
}

// The files differ in their last value only, 8 MB from the start.
TEST(FieldsOnEachNode, MustBeCopiesOfOneFile) {
  const multisplit::CaseFolder folder;
  std::vector<double> x(1000);
  std::iota(x.begin(), x.end(), 0);
  for (const std::string node : {"a", "copy", "other"}) {
    std::ignore = folder.write(node + "/case.toml",
                               "grid = { size = [8, 2, 1], x = [0, 999], y = [0, 999] }\ntime = { end = 1 }\n"
                               "species = [{ name = 'A', initial = { file = 'f.nc', variable = 'v' } }]");
    std::vector<double> values(x.size() * x.size(), 1);
    values.back() = node == "other" ? 2 : 1;
    folder.write_netcdf(node + "/f.nc", {{"y", {"y"}, x}, {"x", {"x"}, x}, {"v", {"y", "x"}, values}});
  }
  std::filesystem::copy_file(folder.path("a/f.nc"), folder.path("copy/f.nc"),
                             std::filesystem::copy_options::overwrite_existing);
  const auto in = [&](const char* node) {
    return in_folder(folder.path(node)) + multisplit_job.on("cpu", "case.toml");
  };
  const test::Outcome copies = test::run(side_by_side(in("a"), in("copy")));
  EXPECT_EQ(copies.status, 0) << copies.err;
  expect_failure(test::run(side_by_side(in("a"), in("other"))), multisplit_job, 2,
                 "f.nc: the ranks read different input");
}

TEST(PipeThatAnInputNames, IsNamedIfSeveralRanksWouldReadIt) {
  const test::Scratch folder;
  const std::string plate =
      folder.write("p.toml", "size = [9, 9]\nelectrode = [{ image = 'pipe', potential = 1 }]");
  expect_failure(run_script(folder, R"(mkfifo pipe; "$@")", test::on_ranks(2, jacobi_job.on("cpu", plate))),
                 jacobi_job, 2, "pipe: it is a pipe");
}

TEST(PipeThatAnInputNames, IsReadOnceByOneRank) {
  const test::Scratch folder;
  folder.write(
      "p.toml",
      "size = [9, 9]\nelectrode = [{ image = 'pipe', potential = 1 }, { image = 'pipe', potential = 1 }]");
  folder.write("mask.png", app::encode_png({2, 1, {{}, {255, 255, 255}}}));
  const test::Outcome outcome = run_script(folder, R"(mkfifo pipe; cat mask.png > pipe & "$@")",
                                           jacobi_job.on("cpu", folder.path("p.toml")));
  EXPECT_THAT(outcome.err, HasSubstr("under a later electrode"));
}

TEST(Slurm, TasksThatMpiDoesNotJoinAreRefusedOrFailToStart) {
  const Words srun{test::source_file("scripts/virtual-slurm"), "2", "srun", "--nodes=2", "--mpi=none"};
  const test::Outcome outcome = test::run(srun + jacobi_job.brief_run());
  if (outcome.status == 77) GTEST_SKIP() << "it needs root and Slurm";
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(outcome.out, "");
  // Open MPI 4 stops by itself.
  EXPECT_THAT(outcome.err,
              HasSubstr(test::launcher_is_open_mpi_4() ? "srun" : "started 2 tasks, but MPI joined 1"));
}

TEST(Topology, OfTwoSocketsGivesEachOfTwoRanksOne) {
  const Words as_if{"env", "HWLOC_XMLFILE=" + test::source_file("tests/core/two_sockets.xml")};
  const Words command{test::program("mg-jacobi"), "--size", "9x9", "--device", "cpu", "--json", "-"};
  const json ranks = test::record_of(test::on_ranks(2, as_if + command))["placement"];
  EXPECT_EQ(ranks[0]["cores"], json({0, 2, 4, 6}));
  EXPECT_EQ(ranks[1]["cores"], json({1, 3, 5, 7}));
}

}  // namespace
}  // namespace multigrain::faults
