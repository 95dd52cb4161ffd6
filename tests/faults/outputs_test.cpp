// Nothing that a run has worked out is lost on its way to a file.
#include "faults/drivers.hpp"

namespace multigrain::faults {
namespace {

using testing::ElementsAre;

class Outputs : public testing::TestWithParam<Job> {
 protected:
  /// Flags for every output, and the names that they give, with `prefix` in front.
  [[nodiscard]] Words all_flags(const std::string& prefix = "") const {
    Words flags;
    for (const std::string& flag : job.outputs + Words{"--checkpoint", "--json"})
      flags.insert(flags.end(), {flag, prefix + flag.substr(2)});
    return flags;
  }

  /// The folder holds what a plain run on that many ranks writes, and nothing else.
  void expect_all_written(const std::string& in, int ranks) const {
    const test::Scratch plain;
    ASSERT_EQ(
        test::run(in_folder(plain.path()) + test::on_ranks(ranks, job.brief_run() + all_flags())).status, 0);
    EXPECT_EQ(names_in(folder.path(in)), names_in(plain.path()));
    for (const std::string& flag : job.outputs)
      EXPECT_TRUE(folder.read(in + flag.substr(2)) == plain.read(flag.substr(2))) << flag;
    EXPECT_EQ(json::parse(folder.read(in + "json"))["results"], json::parse(plain.read("json"))["results"]);
  }

  const Job& job = GetParam();
  test::Scratch folder;
};

TEST_P(Outputs, AreWrittenThoughThePipeIsClosed) {
  for (const int ranks : {0, 2}) {
    const char* script = R"(exec 3> >(true); wait $!; rm -f *; "$@" >&3)";
    const test::Outcome outcome =
        run_script(folder, script, test::on_ranks(ranks, job.brief_run() + all_flags()));
    if (ranks == 0) {
      EXPECT_EQ(outcome.status, 0) << outcome.err;
    }
    expect_all_written("", ranks);
  }
}

TEST_P(Outputs, AreWrittenThoughStandardOutputIsFull) {
  expect_failure(run_script(folder, R"("$@" > /dev/full)", job.brief_run() + all_flags()), job, 1,
                 "standard output");
  expect_all_written("", 0);
}

TEST_P(Outputs, AreWrittenThoughAnotherFails) {
  const Words flags{job.outputs.back(), "/dev/full", "--json", folder.path("r.json")};
  expect_failure(test::run(test::on_ranks(2, job.brief_run() + flags)), job, 1, "/dev/full: cannot write it");
  EXPECT_EQ(json::parse(folder.read("r.json"))["results"]["ending"], "finished");
}

TEST_P(Outputs, AreWholeInAFolderThatEachNodeHasForItself) {
  for (const char* node : {"a", "b"}) std::filesystem::create_directory(folder.path(node));
  const Words command = job.brief_run() + all_flags();
  const test::Outcome outcome =
      test::run(side_by_side(in_folder(folder.path("a")) + command, in_folder(folder.path("b")) + command));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_all_written("a/", 2);
  EXPECT_THAT(names_in(folder.path("b")), testing::IsEmpty());
}

TEST_P(Outputs, HoldACheckpointAfterASignalInSuchAFolder) {
  const Words command = noting_its_id(folder) + job.endless_run(folder) + Words{"--json", "r.json"};
  Words loud = command;
  std::erase(loud, "--quiet");
  const char* script = R"(mkdir a b; "$@" 2> log &
      until grep -qs '^rank' log || ! kill -0 $!; do sleep 0.02; done; kill -USR1 $(cat ranks); wait $!)";
  const test::Outcome outcome =
      run_script(folder, script, side_by_side(in_folder("a") + loud, in_folder("b") + loud));
  ASSERT_EQ(outcome.status, 143) << folder.read("log");
  const std::string name = std::filesystem::path(job.input).stem().string() + ".checkpoint.nc";
  EXPECT_THAT(names_in(folder.path("a")), ElementsAre(name, "r.json"));
  const std::string path = folder.path("a/" + name);
  EXPECT_EQ(results_of(job.endless_run(folder) +
                       Words{"--restart", path, "--checkpoint", path, "--stop-at", "0"})["ending"],
            "stopped");
}

TEST_P(Outputs, MayHaveAColonInTheirPathUnderRomio) {
  std::filesystem::create_directory(folder.path("run_12:00"));
  const Words romio = in_folder(folder.path()) + Words{"OMPI_MCA_io=^ompio"};
  const test::Outcome outcome =
      test::run(romio + test::on_ranks(2, job.brief_run() + all_flags("run_12:00/")));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_all_written("run_12:00/", 2);
  EXPECT_EQ(test::run(romio + job.brief_run() + Words{"--restart", "run_12:00/checkpoint"}).status, 0);
}

TEST_P(Outputs, GoToStandardOutputForADash) {
  const std::string& flag = job.outputs.back();
  ASSERT_EQ(test::run(job.brief_run() + Words{flag, folder.path("file")}).status, 0);
  EXPECT_TRUE(test::run(in_folder(folder.path()) + job.brief_run() + Words{flag, "-"}).out ==
              folder.read("file"));
  expect_failure(test::run(job.brief_run() + Words{flag, "-", "--json", "-"}), job, 2,
                 "share standard output");
  expect_failure(test::run(in_folder(folder.path()) + job.brief_run() + Words{"--checkpoint", "-"}), job, 2,
                 "ordinary file");
  EXPECT_THAT(names_in(folder.path()), ElementsAre("file"));
}

TEST_P(Outputs, MayNotMeetThroughADanglingLink) {
  std::filesystem::create_symlink("r.json", folder.path("link"));
  const Words flags{job.outputs.back(), folder.path("link"), "--json", folder.path("r.json")};
  expect_failure(test::run(job.brief_run() + flags), job, 2, "already reads or writes that file");
}

TEST_P(Outputs, AreWrittenBeforeAPipeThatNobodyReadsWhichASignalEnds) {
  const char* script = R"(mkfifo pipe; "$@" & until [ -e r.json ] || ! kill -0 $!; do sleep 0.02; done
      while kill $!; do sleep 0.02; done; wait $!)";
  const test::Outcome outcome =
      run_script(folder, script, job.brief_run() + Words{job.outputs.back(), "pipe", "--json", "r.json"});
  EXPECT_EQ(outcome.status, 143);
  EXPECT_NE(outcome.out, "");
  EXPECT_EQ(json::parse(folder.read("r.json"))["results"]["ending"], "finished");
}

TEST_P(Outputs, KeepTheCheckpointOfAnotherProblem) {
  const Words other{test::program("mg-jacobi"), "--size", "33x33", "--device", "cpu"};
  const std::string path = folder.path("c.nc");
  ASSERT_EQ(test::run(other + Words{"--stop-at", "5", "--checkpoint", path}).status, 0);
  expect_failure(test::run(job.brief_run() + Words{job.outputs.front(), path}), job, 2, "it is a checkpoint");

  const std::string earlier = folder.read("c.nc");
  const test::Outcome first = test::run(job.brief_run() + Words{"--checkpoint", path});
  EXPECT_EQ(test::run(job.brief_run() + Words{"--checkpoint", path}).err, "");
  const Words names = names_in(folder.path());
  ASSERT_EQ(names.size(), 2);
  const std::string& kept = names[names[0] == "c.nc" ? 1 : 0];
  EXPECT_THAT(first.err, HasSubstr(kept));
  EXPECT_TRUE(folder.read(kept) == earlier);
}

INSTANTIATE_TEST_SUITE_P(, Outputs, every_driver(), testing::PrintToStringParamName());

TEST(LongOutput, ComesWholeThroughTheLauncherBesideWarnings) {
  const Words command = Words{test::program("mg-jacobi"), "--size", "5x5", "--threads", "9", "--json", "-"};
  for (int repeat = 0; repeat < 5; ++repeat)
    EXPECT_EQ(test::record_of(test::on_ranks(7, command))["placement"].size(), 7);
}

class GrowingOutput : public testing::Test {
 protected:
  /// It writes 101 records.
  [[nodiscard]] Words with_steps_of(const std::string& length) const {
    const std::string text = "grid = { size = [40, 40, 1] }\ntime = { end = 1, max_step = " + length +
                             " }\ndiffusivity = { x = 1 }\noutput = { every = 0.01 }\n"
                             "species = [{ name = 'c', initial = 'x' }]";
    return multisplit_job.on("cpu", folder.write("c.toml", text));
  }

  test::Scratch folder;
  Words output{"--output", "o.nc"};
  Words often{"--checkpoint", "c.nc", "--checkpoint-every", "1e-3"};
};

// Each step ends with a checkpoint. A shell's count of bytes written includes those of its ended children.
TEST_F(GrowingOutput, IsWrittenAtMostTwiceHoweverManyCheckpointsThereAre) {
  const Words command = with_steps_of("4e-3");
  ASSERT_EQ(test::run(in_folder(folder.path()) + command + output).status, 0);
  const std::string plain = folder.read("o.nc");
  const char* script = R"sh("$@" --checkpoint c.nc --checkpoint-every 1e-9 > /dev/null
      awk '/^wchar/ { print $2 }' /proc/$$/io)sh";
  const double with_output = std::stod(run_script(folder, script, command + output).out);
  EXPECT_TRUE(folder.read("o.nc") == plain);
  const double without = std::stod(run_script(folder, script, command).out);
  EXPECT_LT(with_output - without, 3.0 * static_cast<double>(plain.size()));
}

TEST_F(GrowingOutput, GetsItsEarlierRecordsBackIfItIsReplacedMeanwhile) {
  const Words command = with_steps_of("1e-3") + output;
  ASSERT_EQ(test::run(in_folder(folder.path()) + command).status, 0);
  const std::string plain = folder.read("o.nc");
  const char* script = R"(rm o.nc; "$@" & until [ -e o.nc ] || ! kill -0 $!; do :; done
      kill -STOP $!; cp o.nc copy; mv copy o.nc; kill -CONT $!; wait $!)";
  ASSERT_EQ(run_script(folder, script, command + often).status, 0);
  EXPECT_TRUE(folder.read("o.nc") == plain);
}

TEST_F(GrowingOutput, IsWholeAfterKillsWhoseLitterALaterRunRemoves) {
  const Words command = with_steps_of("1e-3") + output;
  ASSERT_EQ(test::run(in_folder(folder.path()) + command).status, 0);
  const std::string plain = folder.read("o.nc");
  const char* script = R"sh(rm o.nc; restart=
      for kill in 1 2 3; do
        earlier=$(stat -c %y c.nc 2>&1); "$@" $restart & restart='--restart c.nc'
        until [ "$(stat -c %y c.nc 2>&1)" != "$earlier" ] && compgen -G '*.part' || ! kill -0 $!; do :; done
        kill -KILL $!; wait $!
      done; "$@" $restart)sh";
  const test::Outcome outcome = run_script(folder, script, command + often);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(names_in(folder.path()), ElementsAre("c.nc", "c.toml", "o.nc"));
  EXPECT_TRUE(folder.read("o.nc") == plain);
}

}  // namespace
}  // namespace multigrain::faults
