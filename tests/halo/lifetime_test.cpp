#include <gmock/gmock.h>

#include "support/gpu.hpp"
#include "support/process.hpp"

namespace multigrain::test {
namespace {

void expect_clean_exit_after_finalize(const std::string& memory) {
  for (const char* transport : {"staged", "ipc"}) {
    const Outcome outcome = run(on_ranks(2, {program("mg-halo-scenario"), "outlive", transport, memory}), 60);
    EXPECT_EQ(outcome.status, 0) << transport << outcome.err;
  }
}

void expect_prompt_end_after_throw(const std::string& memory) {
  for (const char* transport : {"staged", "ipc"}) {
    const Outcome outcome = run(on_ranks(3, {program("mg-halo-scenario"), "throw", transport, memory}), 60);
    EXPECT_THAT(outcome.status, testing::Not(testing::AnyOf(0, 124))) << transport;
    EXPECT_THAT(outcome.err, testing::HasSubstr("thrown between start and finish"));
  }
}

TEST(Lifetime, APlanMayOutliveMpiFinalize) { expect_clean_exit_after_finalize("host"); }

TEST(Lifetime, AThrowBetweenStartAndFinishEndsTheWholeJob) { expect_prompt_end_after_throw("host"); }

TEST(GpuLifetime, APlanMayOutliveMpiFinalize) {
  MULTIGRAIN_NEED_GPU();
  expect_clean_exit_after_finalize("gpu");
}

TEST(GpuLifetime, AThrowBetweenStartAndFinishEndsTheWholeJob) {
  MULTIGRAIN_NEED_GPU();
  expect_prompt_end_after_throw("gpu");
}

}  // namespace
}  // namespace multigrain::test
