// A run in two parts, as users launch it. Each driver's own tests cover its methods and layouts.
#include "faults/drivers.hpp"
#include "support/gpu.hpp"

namespace multigrain::faults {
namespace {

/// Transport repeats its bits only on the same layout, and counts some of its work from the restart.
void expect_the_results_of_an_unbroken_run(const Job& job, const std::string& device) {
  const test::Scratch folder;
  const std::string checkpoint = folder.path("at 12:30.nc");
  const auto results = [&](const Words& flags) {
    json all = results_of(job.brief_run(device) + flags);
    for (const char* count : {"krylov_iterations", "jacobians"}) all.erase(count);
    return all;
  };
  const Words stop{"--checkpoint", checkpoint, "--stop-at", job.halfway};
  EXPECT_EQ(results_of(job.brief_run(device) + stop, job.driver == "multisplit" ? 0 : 2)["ending"],
            "stopped");
  EXPECT_EQ(results({"--restart", checkpoint}), results({}));
  const json config =
      test::record_of(job.brief_run(device) + stop + Words{"--restart", checkpoint, "--json", "-"})["config"];
  EXPECT_EQ(config["restart"], checkpoint);
  EXPECT_EQ(config["stop_at"], std::stod(job.halfway));
}

class Restart : public testing::TestWithParam<Job> {};
class GpuRestart : public testing::TestWithParam<Job> {};

TEST_P(Restart, GivesTheResultsOfAnUnbrokenRun) { expect_the_results_of_an_unbroken_run(GetParam(), "cpu"); }

TEST_P(GpuRestart, GivesTheResultsOfAnUnbrokenRun) {
  MULTIGRAIN_NEED_GPU();
  expect_the_results_of_an_unbroken_run(GetParam(), "gpu");
}

TEST_P(GpuRestart, TakesACheckpointFromTheOtherDevice) {
  MULTIGRAIN_NEED_GPU();
  const Job& job = GetParam();
  const test::Scratch folder;
  for (const auto& [first, second] : {std::pair{"cpu", "gpu"}, {"gpu", "cpu"}}) {
    results_of(job.brief_run(first) + Words{"--checkpoint", folder.path("c.nc"), "--stop-at", job.halfway});
    const json results = results_of(job.brief_run(second) + Words{"--restart", folder.path("c.nc")});
    EXPECT_EQ(results["ending"], "finished");
    if (job.driver == "jacobi") {
      EXPECT_EQ(results, results_of(job.brief_run()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Restart, every_driver(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, GpuRestart, every_driver(), testing::PrintToStringParamName());

}  // namespace
}  // namespace multigrain::faults
