#include <gtest/gtest.h>

#include "support/process.hpp"

namespace multigrain::test {
namespace {

TEST(MultigridPrograms, GiveTheSameBitsWithEveryInstructionSet) {
  const auto checksums = [](const std::string& set) {
    const Outcome outcome = run({"env", "MULTIGRAIN_SIMD=" + set, program("mg-multigrid-checksums")});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "\n"), 3);
    return outcome.out;
  };
  const std::string baseline = checksums("baseline");
  EXPECT_EQ(checksums("avx2"), baseline);
  EXPECT_EQ(checksums("avx512"), baseline);
}

}  // namespace
}  // namespace multigrain::test
