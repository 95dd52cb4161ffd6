// mg-monitor under a launcher.
#include "monitor/monitored_node.hpp"
#include "support/files.hpp"

namespace multigrain::monitor {
namespace {

using test::names_in;
using test::side_by_side;
using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(Monitor, CountsANodeOnceAndUntilItsLastRankEnds) {
  const auto script =
      R"(sleep 0.3; if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 3 ]; then sleep 0.4; burn 70; fi)";
  const test::Outcome outcome = test::run(test::on_ranks(4, command(script, {"--device", "cpu"})));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(test::occurrences(outcome.err, "energy "), 1);
  EXPECT_EQ(record()["energy"]["joules"], 70);
  EXPECT_EQ(record()["placement"].size(), 4);
  EXPECT_THAT(names_in(out_.path()), ElementsAre("run.json"));
}

TEST_F(Monitor, LetsAnMpiProgramStartMpi) {
  const test::Outcome outcome = test::run(
      test::on_ranks(2, command(test::program("mg-jacobi") + " --size 33x33 --device cpu --json -")));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(json::parse(outcome.out)["placement"].size(), 2);
}

TEST_F(Monitor, RecordsEachCommandOfACoupledJobWithItsRanks) {
  const auto sleeping = [&](const char* seconds) {
    return Words{test::program("mg-monitor"), "--json", out_.path("run.json"), "--", "sleep", seconds};
  };
  const Words job =
      side_by_side(sleeping("0.02"), sleeping("0.01")) + Words{":", "-n", "1"} + sleeping("0.02");
  ASSERT_EQ(test::run(job).status, 0);
  EXPECT_EQ(record()["config"]["command"], json(Words{"sleep", "0.02"}));
  EXPECT_EQ(record()["config"]["commands"], json::parse(R"([{"command": ["sleep", "0.02"], "ranks": [0, 2]},
                                                            {"command": ["sleep", "0.01"], "ranks": [1]}])"));
  ASSERT_EQ(test::run(test::on_ranks(2, sleeping("0.01"))).status, 0);
  EXPECT_FALSE(record()["config"].contains("commands"));
}

TEST_F(Monitor, EndsTheJobWhenOneRankFails) {
  if (!test::launcher_is_open_mpi_4())
    GTEST_SKIP() << "not every launcher ends a job whose failed rank used no MPI";
  const auto script = R"(if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ]; then exit 5; fi; exec sleep 100)";
  EXPECT_EQ(test::run(test::on_ranks(2, command(script)), 30).status, 5);
}

TEST_F(Monitor, WritesTheRecordOfAJobThatTheLauncherEnds) {
  if (!test::launcher_is_open_mpi_4()) GTEST_SKIP() << "other launchers may kill without warning";
  // Rank 0's command is the slowest to heed SIGTERM.
  const auto script = R"(case $OMPI_COMM_WORLD_RANK in
    0) trap 'sleep 0.1; exit 1' TERM; sleep 100 & wait;; 1) sleep 0.2; exit 5;; *) exec sleep 100;; esac)";
  test::run(Words{"env", "OMPI_MCA_odls_base_sigkill_timeout=2"} + test::on_ranks(3, command(script)), 30);
  EXPECT_EQ(record()["placement"].size(), 3);
  EXPECT_THAT(names_in(out_.path()), ElementsAre("run.json"));
}

TEST_F(Monitor, RefusesRanksWithDifferentFlagsBeforeAnyCommandRuns) {
  for (const auto& [flags, named] :
       {std::pair{Words{"--work", "5"}, "--work: rank 0 does not have it, and rank 1 has 5"},
        {{"--idle", "1"}, "--idle: rank 0 does not have it"}}) {
    const test::Outcome outcome =
        test::run(side_by_side(command("echo ran"), command("echo ran", flags)), 60);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(test::occurrences(outcome.err, named), 1) << outcome.err;
    EXPECT_THAT(outcome.out, testing::Not(HasSubstr("ran\n")));
    EXPECT_THAT(names_in(out_.path()), IsEmpty());
  }
}

TEST_F(Monitor, NamesARankWithOtherOutputsOrABadFlag) {
  const test::Scratch elsewhere;
  const auto as_rank = [&](const std::string& rank, const std::string& flags) {
    return "SLURM_PROCID=" + rank + " \"$0\" --device cpu " + flags + " -- echo ran";
  };
  for (const auto& [flags, named] :
       {std::pair{"--json " + elsewhere.path("b.json"), "--json: rank 0 has a.json, and rank 1 has "},
        {"--no-such-flag", "rank 1: "}}) {
    const test::Outcome outcome = test::run(
        {"env", "-C", out_.path(), "SLURM_STEP_NUM_TASKS=2", "sh", "-c",
         as_rank("1", flags) + " & " + as_rank("0", "--json a.json") + "; echo $?; wait $!; echo $?",
         test::program("mg-monitor")});
    EXPECT_EQ(outcome.out, "2\n2\n");
    EXPECT_EQ(test::occurrences(outcome.err, named), 1) << outcome.err;
    EXPECT_THAT(names_in(out_.path()) + names_in(elsewhere.path()), IsEmpty());
  }
}

TEST_F(Monitor, KeepsApartNamelessJobsWithOtherOutputs) {
  const std::string script = R"(for job in a b; do for rank in 0 1; do
    PMI_RANK=$rank PMI_SIZE=2 "$0" --device cpu --json $job.json -- sleep 0.2 & done; done; wait)";
  test::run({"env", "-C", out_.path(), "sh", "-c", script, test::program("mg-monitor")});
  for (const char* file : {"a.json", "b.json"})
    EXPECT_EQ(json::parse(out_.read(file))["placement"].size(), 2);
}

TEST_F(Monitor, SaysThatARankCannotWriteAndLetsTheOthersFinish) {
  // Its file takes no more bytes, as on a full disk.
  const test::Outcome outcome = test::run(
      side_by_side(command("sleep 0.3; echo finished"), command("prlimit --pid $PPID --fsize=0")), 30);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("finished"));
  EXPECT_EQ(test::occurrences(outcome.err, "rank 1 cannot write in"), 1);
  EXPECT_EQ(record()["energy"]["complete"], false);
  EXPECT_EQ(record()["placement"].size(), 1);
}

TEST_F(Monitor, RemovesTheFolderOfAKilledJob) {
  for (const char* script : {"kill -KILL $PPID", "true"}) {
    const std::string both = R"(PMI_RANK=1 "$@" & PMI_RANK=0 "$@"; wait)";
    test::run(Words{"env", "-C", out_.path(), "PMI_SIZE=2", "sh", "-c", both, "sh"} +
              command(script, {"--device", "cpu"}));
    EXPECT_EQ(names_in(out_.path()).size(), 1);  // first the folder, then the record
  }
  EXPECT_EQ(record()["placement"].size(), 2);
}

TEST_F(Monitor, HearsOfEveryRankWhereMissingFilesAreRemembered) {
  const Words on_nfs{"env", "LD_PRELOAD=" + test::program("fake-nfs.so"),
                     "ASAN_OPTIONS=verify_asan_link_order=0"};
  const Words flags{"--device", "cpu"};
  const test::Outcome outcome = test::run(
      side_by_side(on_nfs + command("true", flags), on_nfs + command("sleep 0.3; burn 30", flags)), 60);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(record()["energy"]["joules"], 30);
  EXPECT_EQ(record()["placement"].size(), 2);
}

TEST_F(Monitor, LeavesOutWhatARankMeasuredAfterTheJobHadEnded) {
  // Rank 0 reads a GPU of 200 W, and is stopped for two seconds as the job ends.
  const std::string pid = out_.path("pid");
  const Words first = Words{"env", "CUDA_VISIBLE_DEVICES=2"} +
                      command("echo $PPID >" + pid, {"--nvml", test::program("fake-nvml.so")});
  const std::string script = "sleep 1; kill -STOP $(cat " + pid +
                             "); setsid sh -c 'sleep 2; kill -CONT $(cat " + pid + ")' >&- 2>&- &";
  ASSERT_EQ(test::run(side_by_side(first, command(script + " sleep 0.1", {"--device", "cpu"})), 60).status,
            0);
  const double seconds = record()["time"]["solve_s"];
  EXPECT_NEAR(record()["energy"]["parts"][1]["joules"].get<double>() / seconds, 200, 10);
}

/// Two nodes, of which the second has a folder of its own in place of the output's.
class MonitorOnNodes : public Monitor {
 protected:
  void SetUp() override {
    if (test::run({cluster_, "1", "none", "true"}).status == 77)
      GTEST_SKIP() << "network namespaces need root";
  }

  [[nodiscard]] test::Outcome run_in(const std::string& folder) const {
    const std::string script =
        R"(if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ]; then mount --bind "$1" "$2"; fi; cd "$3"; shift 3; exec "$@")";
    const Words rank{"-host", "vnode1:1,vnode2:1", "unshare",   "--mount", "sh", "-c", script,
                     "sh",    own_.path(),         out_.path(), folder};
    return test::run(Words{cluster_, "2", "none"} +
                     test::on_ranks(2, rank + command("echo ran", {"--device", "cpu"})));
  }

  std::string cluster_ = test::source_file("scripts/virtual-cluster");
  test::Scratch own_;
};

TEST_F(MonitorOnNodes, MeetInTheWorkingFolderIfOnlyOneSeesThatOfTheOutput) {
  const test::Scratch shared;
  EXPECT_EQ(run_in(shared.path()).status, 0);
  EXPECT_EQ(record()["placement"][1]["host"], "vnode2");
  EXPECT_THAT(names_in(out_.path()) + names_in(own_.path()) + names_in(shared.path()),
              ElementsAre("run.json"));
}

TEST_F(MonitorOnNodes, WriteAnIncompleteRecordIfTheyShareNoFolder) {
  const test::Outcome outcome = run_in(out_.path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1 has not come"));
  EXPECT_EQ(test::occurrences(outcome.out, "ran\n"), 2);
  EXPECT_EQ(record()["energy"]["complete"], false);
  EXPECT_THAT(names_in(out_.path()) + names_in(own_.path()), ElementsAre("run.json"));
}

}  // namespace
}  // namespace multigrain::monitor
