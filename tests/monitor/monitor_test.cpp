#include <filesystem>

#include "monitor/monitored_node.hpp"

namespace multigrain::monitor {
namespace {

TEST_F(Monitor, GivesEnergyAndWorkPerJouleAndLeavesTheOutputAlone) {
  const test::Outcome outcome = test::run(
      command("echo hello; sleep 0.05; burn 40", {"--device", "cpu", "--work", "1e3", "--unit", "FLOP"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "hello\n");
  EXPECT_THAT(outcome.err, HasSubstr("25 FLOP/J"));
  EXPECT_EQ(record()["energy"]["joules"], 40);
  EXPECT_EQ(record()["work"]["per_joule"], 25);
  EXPECT_TRUE(record()["traffic"]["messages"].is_null());
}

TEST_F(Monitor, FollowsACounterThroughSeveralWraps) {
  test::run(command("for joules in 600 200 800 400; do sleep 0.4; burn $joules; done",
                    {"--device", "cpu", "--interval", "0.02"}));
  EXPECT_EQ(record()["energy"]["joules"], 2400);
}

TEST_F(Monitor, DoesNotTakeOneNodeForTheWholeOfALaunchersJob) {
  Words words = command("sleep 0.05; burn 40", {"--device", "cpu"});
  std::filesystem::create_symlink("/bin/sh", out_.path("srun"));
  *std::find(words.begin(), words.end(), "sh") = out_.path("srun");
  EXPECT_EQ(test::run(words).status, 0);
  EXPECT_EQ(record()["energy"]["joules"], 40);
  EXPECT_EQ(record()["energy"]["complete"], false);
}

TEST_F(Monitor, GivesNoIdlePowerThatItDidNotMeasure) {
  const test::Outcome outcome =
      test::run(command("burn 10; sleep 0.1; burn 20; sleep 0.1", {"--device", "cpu", "--interval", "0.02"}));
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("deviation"), testing::Not(HasSubstr("idle"))));
  EXPECT_FALSE(record()["energy"]["parts"][0].contains("idle_w"));
}

TEST_F(Monitor, PassesOnStatusAndSignals) {
  EXPECT_EQ(test::run(command("exit 7")).status, 7);
  EXPECT_EQ(record()["results"]["exit_status"], 7);
  EXPECT_EQ(test::run(command("kill -USR2 $$")).status, 128 + SIGUSR2);
  // The signal comes from a third process, and goes to the monitor alone.
  EXPECT_EQ(
      test::run(command("trap 'exit 9' TERM; (kill -TERM $PPID) & while :; do sleep 0.05; done"), 20).status,
      9);
  EXPECT_EQ(test::run({test::program("mg-monitor"), "--", "no-such-program"}).status, 127);
}

TEST_F(Monitor, LeavesTheCommandAllItsCoresWhenOpenMpBinds) {
  const Words show{"grep", "Cpus_allowed_list", "/proc/self/status"};
  const Words monitor{"env", "OMP_PROC_BIND=true", test::program("mg-monitor"), "--"};
  EXPECT_EQ(test::run(monitor + show).out, test::run(show).out);
}

TEST_F(Monitor, TracesTheJobsOwnGpuOnceAndSplitsIdleFromActive) {
  const Words words = Words{"env", "CUDA_VISIBLE_DEVICES=2"} +
                      command("sleep 0.6", {"--nvml", test::program("fake-nvml.so"), "--trace",
                                            out_.path("trace.csv"), "--idle", "0.55"});
  const test::Outcome outcome = test::run(test::on_ranks(2, words));
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("J idle"), HasSubstr("SM 1400 MHz")));
  const json parts = record()["energy"]["parts"];
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[1]["part"], "GPU-old");
  EXPECT_EQ(parts[1]["limit_w"], 300);
  EXPECT_NEAR(parts[1]["idle_w"].get<double>(), 200, 20);
  EXPECT_THAT(out_.read("trace.csv"), HasSubstr(",GPU-old,gpu,measured,200,1400,2600,5000000000,0.75\n"));
}

TEST_F(Monitor, KeepsStandardOutputForTheRecord) {
  const test::Outcome outcome =
      test::run({test::program("mg-monitor"), "--json", "-", "--", "echo", "--help", "$HOME"});
  EXPECT_EQ(json::parse(outcome.out)["config"]["command"][2], "$HOME");
  EXPECT_THAT(outcome.err, HasSubstr("--help $HOME\n"));
}

TEST_F(Monitor, CountsTheCpuTimeOfWorkersThatTheCommandDoesNotReap) {
  // Each worker spins until it has used a third of a second. One is orphaned and ends; the other lives on.
  out_.write("worker", R"(
    until read -r line </proc/$$/stat && set -- "$1" $line && [ $((${15} + ${16})) -ge 33 ]; do :; done
    echo $$ >"$1.pid"; [ "$1" = ends ] || exec sleep 2)");
  const std::string script = "cd '" + out_.path() + "'; (sh worker ends &); (sh worker stays &); " +
                             "until [ -s ends.pid ] && [ -s stays.pid ]; do sleep 0.1; done";
  const std::string cluster = out_.write("cluster.toml", "[[node]]\ncpu_idle_w = 10\ncore_busy_w = 100\n");
  ASSERT_EQ(test::run(command(script, {"--device", "cpu", "--cluster", cluster})).status, 0);
  const double cpu_s = record()["results"]["cpu_s"];
  EXPECT_GE(cpu_s, 0.66);
  EXPECT_LT(cpu_s, 0.99);  // neither is counted twice
  EXPECT_NEAR(record()["energy"]["joules"], 10 * record()["time"]["solve_s"].get<double>() + 100 * cpu_s,
              1e-6);
}

TEST_F(Monitor, ListsAMigInstanceAsAnUnavailableGpu) {
  const Words words = Words{"env", "CUDA_VISIBLE_DEVICES=MIG-4f2c"} +
                      command("sleep 0.05; burn 40", {"--nvml", test::program("fake-nvml.so")});
  EXPECT_EQ(test::run(words).status, 0);
  const json energy = record()["energy"];
  EXPECT_EQ(energy["complete"], false);
  EXPECT_EQ(energy["parts"][1]["kind"], "gpu");
  EXPECT_THAT(energy["parts"][1]["note"].get<std::string>(), HasSubstr("MIG instance"));
}

TEST_F(Monitor, WritesValidJsonWhateverTheBytesOfUnitsCommandsAndFiles) {
  ASSERT_EQ(test::run(command("true caf\xe9", {"--work", "1", "--unit", "\xb5m"})).status, 0);
  EXPECT_EQ(record()["work"]["unit"], "\uFFFDm");
  const std::string cluster = out_.write("caf\xe9.toml", "[[node]]\nhosts = 'no-such-host'\n");
  const test::Outcome outcome = test::run({test::program("mg-jacobi"), "--size", "33x33", "--device", "cpu",
                                           "--cluster", cluster, "--json", "-"});
  EXPECT_THAT(json::parse(outcome.out)["warnings"].dump(), HasSubstr("caf\uFFFD.toml"));
}

TEST_F(Monitor, WritesItsFilesWhateverBecomesOfTheStandardStreams) {
  for (const std::string streams : {">/dev/full 2>&1", "2>&1 | true", ">&- 2>&-"}) {
    for (const std::string& json_file : {out_.path("run.json"), std::string("-")}) {
      for (const char* file : {"run.json", "trace.csv"}) std::filesystem::remove(out_.path(file));
      test::run({"sh", "-c", "\"$@\" " + streams, "sh", test::program("mg-monitor"), "--device", "cpu",
                 "--json", json_file, "--trace", out_.path("trace.csv"), "--", "sleep", "0.1"});
      EXPECT_THAT(out_.read("trace.csv"), testing::StartsWith("time_s")) << streams;
      EXPECT_TRUE(json_file == "-" || record()["results"]["exit_status"] == 0) << streams;
    }
  }
}

TEST_F(Monitor, ListsSensorsWithTheirCures) {
  const test::Outcome outcome =
      test::run({test::program("mg-monitor"), "--sensors", "--sysfs", tree_.options().sysfs});
  EXPECT_THAT(outcome.out, testing::AllOf(testing::ContainsRegex("RAPL +measured +package-0"),
                                          HasSubstr("acpi_power_meter"), HasSubstr("NVML")));
}

TEST_F(Monitor, RefusesBadInputBeforeTheCommandRuns) {
  for (const Words& flags : {Words{"--trace", "/nonexistent/trace.csv"},
                             {"--trace", out_.path("run.json")},
                             {"--work", "-1"},
                             {"--cluster", "absent.toml"}}) {
    const test::Outcome outcome = test::run(command("echo ran", flags));
    EXPECT_EQ(outcome.status, 2) << flags[0];
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_THAT(test::run({test::program("mg-monitor"), "sleep", "1"}).err, HasSubstr("after --"));
}

TEST_F(Monitor, IsNotNeededForADriverToWriteATraceOfItsPower) {
  const test::Outcome outcome =
      test::run({test::program("mg-jacobi"), "--size", "33x33", "--device", "cpu", "--sysfs", out_.path(),
                 "--trace", out_.path("trace.csv"), "--cluster", test::source_file("examples/cluster.toml")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(out_.read("trace.csv"),
              testing::AllOf(testing::StartsWith("time_s,host,part"), HasSubstr(",rest,rest,modelled,50,")));
}

}  // namespace
}  // namespace multigrain::monitor
