// Each fault ends a run promptly with one message, and leaves earlier files whole.
#include <filesystem>
#include <utility>

#include "faults/drivers.hpp"
#include "support/gpu.hpp"

namespace multigrain::faults {
namespace {

/// Of bytes in a file. LLVM's OpenMP cannot start below it.
constexpr std::size_t least_limit = 1024;

/// A limit on the size of files stands in for the disk, since it needs no root. MPI needs files of its own to
/// start. So the limit is set when the driver opens its input, which comes through a pipe.
test::Outcome run_with_files_up_to(std::size_t bytes, Words command) {
  const test::Scratch folder;
  const char* script =
      R"(mkfifo "$4"; { prlimit --pid $$ --fsize="$1"; cat "$2"; } > "$4" & shift 2; exec "$@")";
  const std::string input = std::exchange(command[1], folder.path("input"));
  return test::run(test::on_ranks(1, Words{"sh", "-c", script, "sh", std::to_string(bytes), input} + command),
                   30);
}

class Fault : public testing::TestWithParam<Job> {
 protected:
  /// Starts an endless run on two ranks, and signals the later of them once there is a checkpoint.
  [[nodiscard]] test::Outcome signal_a_rank(const std::string& signal) const {
    const Words flags{"--checkpoint", checkpoint, "--checkpoint-every", "0.02", "--json", record};
    const std::string script = R"("$@" & until [ -e c.nc ] || ! kill -0 $!; do sleep 0.02; done; kill -s )" +
                               signal + " $(tail -n 1 ranks); wait $!";
    return run_script(folder, script,
                      test::on_ranks(2, noting_its_id(folder) + job.endless_run(folder) + flags));
  }

  const Job& job = GetParam();
  test::Scratch folder;
  std::string checkpoint = folder.path("c.nc");
  std::string record = folder.write("record.json", "earlier");
};

TEST_P(Fault, AKilledRankEndsTheJobAndLeavesTheCheckpointAndTheRecord) {
  const test::Outcome outcome = signal_a_rank("KILL");
  EXPECT_THAT(outcome.status, testing::Not(testing::AnyOf(0, 124)));
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("signal 9"));
  EXPECT_EQ(folder.read("record.json"), "earlier");
  const Words restart{"--restart", checkpoint, "--checkpoint", checkpoint, "--stop-at", "0"};
  EXPECT_EQ(results_of(job.endless_run(folder) + restart)["ending"], "stopped");
}

TEST_P(Fault, ASignalToOneRankStopsAllWithACheckpoint) {
  const test::Outcome outcome = signal_a_rank("USR1");
  EXPECT_EQ(outcome.status, 143) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("go on with --restart " + checkpoint));
  EXPECT_THAT(folder.read("record.json"), HasSubstr(R"("ending": "interrupted")"));
}

TEST_P(Fault, ADiskThatFillsAtTheLastByteLeavesTheEarlierCheckpoint) {
  const Words command = job.brief_run() + Words{"--stop-at", job.halfway, "--checkpoint", checkpoint};
  ASSERT_EQ(test::run(command).status, 0);
  const std::string earlier = folder.read("c.nc");
  const test::Outcome outcome = run_with_files_up_to(earlier.size() - 1, command);
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("go on with")));
  expect_failure(outcome, job, 1, checkpoint + ": cannot write it: File too large");
  EXPECT_TRUE(folder.read("c.nc") == earlier);
  EXPECT_EQ(names_in(folder.path()).size(), 2);

  const std::string cut = folder.write("cut.nc", earlier.substr(0, earlier.size() - 100));
  expect_failure(test::run(job.brief_run() + Words{"--restart", cut}), job, 2, "cut short");
}

TEST_P(Fault, AnUnwritableOutputIsReportedBeforeTheSolve) {
  const Words shared{"--checkpoint", "--json", "--trace", "--save-calibration"};
  for (const std::string& flag : job.outputs + (job.driver == "pricer" ? shared : Words{}))
    expect_failure(test::run(job.endless_run(folder) + Words{flag, folder.path("absent/out")}, 30), job, 2,
                   "absent/out: cannot write it");
}

TEST_P(Fault, AnOutputThatFailsAfterTheSolveLeavesTheResultsAndTheEarlierFile) {
  const test::Outcome outcome = run_with_files_up_to(least_limit, job.brief_run() + Words{"--json", record});
  expect_failure(outcome, job, 1, record + ": cannot write it");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("in the bar: 3|Book value|jetty at t = 2"));
  EXPECT_EQ(folder.read("record.json"), "earlier");
}

TEST_P(Fault, AStopLeavesAnotherRunsCheckpointAndReplacesItsOwn) {
  const std::string stem = std::filesystem::path(job.input).stem();
  std::ignore = folder.write(stem + ".checkpoint.nc", "earlier");
  const std::string own = stem + ".2.checkpoint.nc";
  const Words command = in_folder(folder.path()) + job.brief_run() + Words{"--stop-at", job.halfway};
  EXPECT_THAT(test::run(command).out, HasSubstr("--restart " + own));
  EXPECT_THAT(test::run(command + Words{"--restart", own}).out, HasSubstr("--restart " + own));
  EXPECT_EQ(folder.read(stem + ".checkpoint.nc"), "earlier");
}

TEST_P(Fault, TasksThatMpiDoesNotJoinAreRefused) {
  const Words as_under_srun{"env", "SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=4"};
  expect_failure(test::run(as_under_srun + job.brief_run()), job, 2, "started 4 tasks, but MPI joined 1");
}

INSTANTIATE_TEST_SUITE_P(, Fault, every_driver(), testing::PrintToStringParamName());

class Signal : public testing::Test {
 protected:
  /// In `script`, `solving LOG` waits until the last job has written its placement there.
  [[nodiscard]] test::Outcome run_jacobi(const std::string& script, const std::string& flags) const {
    const char* solving =
        R"(solving() { until grep -qs ^rank "$1" || ! kill -0 $!; do sleep 0.02; done; }; )";
    return run_script(folder, solving + script, jacobi + test::words_of("--iterations 1e15 " + flags));
  }

  const Words jacobi{test::program("mg-jacobi"), "--device", "cpu"};
  test::Scratch folder;
};

TEST_F(Signal, LeavesAnotherRunsCheckpointAlone) {
  folder.write("jacobi.checkpoint.nc", "earlier");
  const test::Outcome outcome = run_jacobi(R"("$@" 2> log & solving log; kill $!; wait $!)", "--size 9x9");
  EXPECT_THAT(outcome.out, HasSubstr("--restart jacobi.2.checkpoint.nc"));
  EXPECT_TRUE(std::filesystem::exists(folder.path("jacobi.2.checkpoint.nc")));
  EXPECT_EQ(folder.read("jacobi.checkpoint.nc"), "earlier");
}

TEST_F(Signal, GivesEachOfTwoRunsInOneFolderACheckpointOfItsOwn) {
  const test::Outcome outcome = run_jacobi(
      R"(for size in 9x9 11x11; do "$@" --size $size 2> $size & solving $size; done; kill $(jobs -p); wait)",
      "--threads 1");
  EXPECT_THAT(outcome.out, HasSubstr("--restart jacobi.checkpoint.nc"));
  EXPECT_THAT(outcome.out, HasSubstr("--restart jacobi.2.checkpoint.nc"));
  EXPECT_NE(folder.read("jacobi.checkpoint.nc").size(), folder.read("jacobi.2.checkpoint.nc").size());
}

TEST_F(Signal, LeavesNoEmptyCheckpointOnAFullDisk) {
  const test::Outcome outcome = run_jacobi(
      R"("$@" 2> log & solving log; prlimit --pid $! --fsize=1000; kill $!; wait $!)", "--size 99x99");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(folder.read("log"), HasSubstr("jacobi.checkpoint.nc: cannot write it"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("jacobi.checkpoint.nc")));
}

TEST_F(Signal, SavesTheRunAtHomeIfTheWorkingFolderCannotBeWritten) {
  const test::Outcome outcome =
      run_jacobi(R"(HOME=$PWD env -C /proc "$@" 2> log & solving log; kill $!; wait $!)", "--size 9x9");
  EXPECT_EQ(outcome.status, 143);
  const std::string checkpoint = folder.path("jacobi.checkpoint.nc");
  EXPECT_THAT(outcome.out, HasSubstr("--restart " + checkpoint));
  const Words restart{"--size", "9x9", "--restart", checkpoint, "--method", "jacobi"};
  EXPECT_EQ(results_of(jacobi + restart)["ending"], "finished");
}

TEST(SmallDisk, IsReportedBeforeTheSolve) {
  const test::Scratch folder;
  const Words command =
      jacobi_job.endless_run(folder) + Words{"--output", folder.write("field.nc", "earlier")};
  expect_failure(run_with_files_up_to(least_limit, command), jacobi_job, 2, "field.nc: cannot write it");
  EXPECT_EQ(folder.read("field.nc"), "earlier");
}

class GpuFault : public testing::TestWithParam<Job> {};

TEST_P(GpuFault, TooLittleMemoryIsRefusedAndLeavesTheRecord) {
  MULTIGRAIN_NEED_GPU();
  const test::Scratch folder;
  const Words flags{"--gpu-memory", "1KiB", "--json", folder.write("record.json", "earlier")};
  expect_failure(test::run(test::on_ranks(2, GetParam().brief_run("gpu") + flags)), GetParam(), 2,
                 "of GPU memory");
  EXPECT_EQ(folder.read("record.json"), "earlier");
}

INSTANTIATE_TEST_SUITE_P(, GpuFault, every_driver(), testing::PrintToStringParamName());

// 640 GB of fields, for which the host needs under 6 GB. The refusal comes before anything is allocated.
TEST(GpuMemory, APlateLargerThanTheCardIsRefused) {
  MULTIGRAIN_NEED_GPU();
  const Words command =
      jacobi_job.on("gpu", sample("plate-1.toml")) + Words{"--size", "200000x200000", "--iterations", "1"};
  expect_failure(test::run(command), jacobi_job, 2, "of GPU memory");
}

// The sums of 200 assets' Greeks take over 20 MB, and the prices' next to nothing.
TEST(GpuMemory, GreeksThatOutgrowTheLimitEndThePricer) {
  MULTIGRAIN_NEED_GPU();
  std::string assets;
  std::string weights;
  for (int i = 0; i < 200; ++i) {
    const std::string name = "\"S" + std::to_string(i) + "\"";
    assets += (i > 0 ? ",{" : "{") + std::string(R"("spot": 1, "vol": 0.2, "name": )") + name + "}";
    weights += (i > 0 ? "," : "") + name + ": 1";
  }
  const test::Scratch folder;
  const std::string book = folder.write(
      "book.json",
      R"({"market": {"rate": 0, "correlation": 0.3, "assets": [)" + assets +
          R"(]}, "trades": [{"id": "wide", "product": "vanilla", "maturity": 1, "option": "call", "strike": 200, "underlying": {"basket": {)" +
          weights + "}}}]}");
  const Words command = pricer_job.on("gpu", book) +
                        Words{"--rng", "sobol", "--paths", "1024", "--greeks", "--gpu-memory", "16MiB"};
  expect_failure(test::run(command), pricer_job, 2, "trade 'wide': this run needs");
}

}  // namespace
}  // namespace multigrain::faults
