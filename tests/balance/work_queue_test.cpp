#include <gmock/gmock.h>
#include <multigrain/balance/work_queue.hpp>

namespace multigrain::balance {
namespace {

TEST(WorkQueue, HandsOutEveryUnitOnceInRunAfterRun) {
  const int rank = rank_of(MPI_COMM_WORLD);
  WorkQueue queue(MPI_COMM_WORLD);
  Index mine = 0;
  for (const Index total : {0, 1, 2, 5, 1000, 3, 100'000}) {
    std::vector<int> visits(total);
    queue.run(total, 1 + rank % 3 * 40, [&](Index begin, Index end) {
      EXPECT_LT(begin, end);
      for (Index unit = begin; unit < end; ++unit) ++visits.at(unit);
      mine += end - begin;
    });
    MPI_Allreduce(MPI_IN_PLACE, visits.data(), static_cast<int>(total), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_THAT(visits, testing::Each(1));
  }
  EXPECT_EQ(queue.statistics().units, mine);
}

TEST(WorkQueue, GrowsItsBatchesAndShrinksThemAtTheEnd) {
  WorkQueue queue(MPI_COMM_SELF, {.batch_s = 1e6});
  std::vector<Index> sizes;
  queue.run(1'000'000, 10, [&](Index begin, Index end) { sizes.push_back(end - begin); });
  EXPECT_EQ(sizes.front(), 10);
  EXPECT_GT(*std::max_element(sizes.begin(), sizes.end()), 100'000);
  EXPECT_LE(sizes.back(), 10);
}

}  // namespace
}  // namespace multigrain::balance
