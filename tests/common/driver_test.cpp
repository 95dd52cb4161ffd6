#include <gmock/gmock.h>

#include "support/process.hpp"

namespace multigrain::app {
namespace {

TEST(Driver, EndsEveryRankWhenOneThrowsInsideAnExchange) {
  for (const auto& [ranks, comm] : {std::pair{0, "sync"}, {2, "async"}, {3, "persistent"}}) {
    const auto outcome =
        test::run(test::on_ranks(ranks, {test::program("failing-driver"), "--comm", comm}), 60);
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_EQ(test::occurrences(outcome.err, "the disk is on fire"), 1) << outcome.err;
  }
}

TEST(Driver, PrintsHelpOnceWithOrWithoutMpirun) {
  for (const int ranks : {0, 3}) {
    const auto outcome = test::run(test::on_ranks(ranks, {test::program("failing-driver"), "--help"}));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(test::occurrences(outcome.out, "--precision"), 1);
  }
}

}  // namespace
}  // namespace multigrain::app
