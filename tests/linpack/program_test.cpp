#include <gmock/gmock.h>

#include <csignal>
#include <regex>

#include "common/text/words.hpp"
#include "support/command.hpp"
#include "support/gpu.hpp"
#include "support/record.hpp"

namespace multigrain::linpack {
namespace {

using nlohmann::json;
using test::Words;
using test::operator+;
using testing::HasSubstr;

std::string hpl_dat(const std::string& device, const std::string& threshold,
                    const std::string& sizes = "90 101") {
  return "title\ntitle\nHPL.out\n" + device + "\n2\n" + sizes + "\n1\n16\n1\n2\n1 2\n1 1\n" + threshold +
         "\n1\n2\n";
}

class LinpackProgram : public testing::Test {
 protected:
  [[nodiscard]] Words command(const std::string& flags, int ranks = 0) const {
    const Words linpack{test::program("mg-linpack"), "--threads", "1"};
    return test::on_ranks(ranks, test::in_folder(folder_.path()) + linpack + test::words_of(flags));
  }

  test::Scratch folder_;
};

/// The lines that match, each with its groups.
std::vector<Words> matches(const std::string& text, const std::string& pattern) {
  std::vector<Words> found;
  std::smatch match;
  for (const std::string& line : app::split(text, '\n'))
    if (std::regex_match(line, match, std::regex(pattern))) found.emplace_back(match.begin(), match.end());
  return found;
}

// The shapes of these lines are those in the output of HPL 2.3.
const std::string result_line =
    R"(W([RC])\d\d[LCR]\d[LCR]\d +(\d+) +(\d+) +(\d+) +(\d+) +\d+\.\d\d +(\d\.\d{4}e[+-]\d\d))";
const std::string residual_line =
    R"(\|\|Ax-b\|\|_oo/\(eps\*\(\|\|A\|\|_oo\*\|\|x\|\|_oo\+\|\|b\|\|_oo\)\*N\)=   (\d\.\d{8}e[+-]\d\d) \.{6} (\w+))";

TEST_F(LinpackProgram, RunsTheListsOfTheHplDatInItsFolderAndPrintsHplsTable) {
  folder_.write("HPL.dat", hpl_dat("6", "16.0"));
  const test::Outcome outcome = test::run(command("--device cpu --json run.json", 3));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("HPL.dat: lines 14 to 15 (PFACT) tune"));
  EXPECT_EQ(
      test::occurrences(outcome.out,
                        "T/V                N    NB     P     Q               Time                 Gflops\n"),
      4);
  EXPECT_THAT(outcome.out, HasSubstr("              4 tests completed and passed residual checks,\n"));
  const std::vector<Words> results = matches(outcome.out, result_line),
                           residuals = matches(outcome.out, residual_line);
  const json runs = json::parse(folder_.read("run.json"))["results"]["runs"];
  ASSERT_EQ(results.size(), 4);
  ASSERT_EQ(residuals.size(), 4);
  for (int i = 0; i < 4; ++i) {
    const double n = i % 2 == 0 ? 90 : 101, gflops = runs[i]["gflops"];
    EXPECT_THAT(results[i], testing::ElementsAre(testing::SizeIs(80), "C", i % 2 == 0 ? "90" : "101", "16",
                                                 i < 2 ? "1" : "2", "1", testing::_));
    EXPECT_NEAR(std::stod(results[i][6]), gflops, 1e-4 * gflops);
    EXPECT_NEAR(1e9 * gflops * runs[i]["solve_s"].get<double>(), 2 * n * n * n / 3 + 1.5 * n * n, 1e-3);
    EXPECT_NEAR(std::stod(residuals[i][1]), runs[i]["residual"], 1e-8);
    EXPECT_EQ(residuals[i][2], "PASSED");
    EXPECT_EQ(runs[i]["passed"], true);
  }
}

TEST_F(LinpackProgram, AResidualAboveTheThresholdGivesStatus3AndGoesToTheOutputFile) {
  folder_.write("strict.dat", hpl_dat("8", "1e-9"));
  const test::Outcome outcome = test::run(command("strict.dat --device cpu --grid 1x1"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("2 of 2 solutions failed"));
  EXPECT_EQ(test::occurrences(folder_.read("HPL.out"), "...... FAILED"), 2);
  EXPECT_EQ(test::occurrences(outcome.out, "T/V"), 0);
}

TEST_F(LinpackProgram, ANegativeThresholdSkipsTheCheck) {
  folder_.write("HPL.dat", hpl_dat("6", "-16"));
  const json run = test::record_of(command("--device cpu --grid 1x1 --json -"))["results"]["runs"][0];
  EXPECT_TRUE(run["passed"].is_null());
  EXPECT_TRUE(run["residual"].is_null());
}

TEST_F(LinpackProgram, EfficiencyIsTheRateOverThePowerOfTheSolve) {
  folder_.write("site.toml", "[[node]]\ncpu_idle_w = 30\ncore_busy_w = 10\nrest_w = 60\n");
  const json record =
      test::record_of(command("--device cpu --size 400 --sysfs . --cluster site.toml --json -"));
  const json& run = record["results"]["runs"][0];
  // At 100 W. The run's meter spans its own time, and lies within the record's.
  EXPECT_LE(run["gflops_per_watt"].get<double>(), run["gflops"].get<double>() / 100);
  EXPECT_GE(run["gflops_per_watt"].get<double>(), 1e-9 * record["work"]["per_s"].get<double>() / 100);
  EXPECT_EQ(run["energy"]["parts"][0]["origin"], "modelled");
}

TEST_F(LinpackProgram, ASignalKeepsTheFinishedRuns) {
  folder_.write("HPL.dat", hpl_dat("8", "16", "50 6000"));
  const char* script = R"("$@" & until grep -qs PASSED HPL.out; do sleep 0.01; done; kill -USR1 $!; wait $!)";
  EXPECT_EQ(test::run_script(folder_, script, command("--device cpu --grid 1x1 --json run.json")).status,
            128 + SIGTERM);
  EXPECT_EQ(test::occurrences(folder_.read("HPL.out"), "PASSED"), 1);
  const json results = json::parse(folder_.read("run.json"))["results"];
  EXPECT_EQ(results["ending"], "interrupted");
  EXPECT_EQ(results["runs"].size(), 1);
}

TEST_F(LinpackProgram, AKilledJobLeavesNoVerdictOfAnEarlierOne) {
  folder_.write("HPL.dat", hpl_dat("8", "16", "8000 8000"));
  folder_.write("HPL.out", "...... PASSED\n");
  const char* script =
      R"("$@" & while grep -qx '...... PASSED' HPL.out; do sleep 0.01; done; kill -KILL $!; wait $!)";
  EXPECT_EQ(test::run_script(folder_, script, command("--device cpu --grid 1x1")).status, 128 + SIGKILL);
  EXPECT_EQ(test::occurrences(folder_.read("HPL.out"), "...... PASSED"), 0);
}

TEST_F(LinpackProgram, WhatCannotApplyIsRefusedByName) {
  folder_.write("HPL.dat", hpl_dat("6", "16"));
  for (const auto& [flags, message] :
       {std::pair{"--device cpu", "HPL.dat: line 11, Ps and Qs: a grid of 2 x 1 needs 2"},
        {"--size 9 --checkpoint saved.nc", "--checkpoint: "},
        {"--size 9 --split calibrated", "--split: "},
        {"--size 9 --precision single", "--precision: "},
        {"--size 9 --device hybrid", "--device hybrid: "},
        {"--size 9 --device cpu --blas libm.so.6", "--blas: "},
        {"--size 1e9 --device cpu", "on 1 x 1 ranks: this run needs"}}) {
    const test::Outcome outcome = test::run(command(flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

using LinpackProgramGpu = LinpackProgram;

TEST_F(LinpackProgramGpu, RanksThatShareACardFillItsAllowanceTogether) {
  MULTIGRAIN_NEED_GPU();
  const json run =
      test::record_of(command("--device gpu --gpu-memory 32MB --json -", 2))["results"]["runs"][0];
  const double matrix_bytes = 8 * std::pow(run["n"].get<double>(), 2);
  EXPECT_LT(matrix_bytes, 32e6);
  EXPECT_GT(matrix_bytes, 16e6);
  EXPECT_EQ(run["passed"], true);
}

TEST_F(LinpackProgramGpu, TheEnvironmentCannotTurnOnEmulatedProducts) {
  MULTIGRAIN_NEED_GPU();
  const Words emulating{"env", "CUBLAS_EMULATE_DOUBLE_PRECISION=1", "CUBLAS_EMULATION_STRATEGY=eager",
                        "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT=16"};
  const json record = test::record_of(emulating + command("--device gpu --size 3001 --json -"));
  EXPECT_EQ(record["results"]["runs"][0]["passed"], true);
}

}  // namespace
}  // namespace multigrain::linpack
