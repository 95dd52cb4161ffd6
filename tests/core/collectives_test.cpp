#include <gtest/gtest.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/mpi.hpp>

namespace multigrain {
namespace {

TEST(Agree, GivesEveryRankTheLowestFailure) {
  const int first = size_of(MPI_COMM_WORLD) / 2;
  const int rank = rank_of(MPI_COMM_WORLD);
  try {
    agree(MPI_COMM_WORLD, [&] {
      if (rank == first) throw InputError("from " + std::to_string(rank));
      if (rank > first) throw std::runtime_error("later");
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_EQ(error.what(), "from " + std::to_string(first));
  }
}

TEST(GatherAll, KeepsRankOrderAndEmptyParts) {
  const auto parts = gather_all(MPI_COMM_WORLD, std::string(rank_of(MPI_COMM_WORLD), '\0'));
  ASSERT_EQ(std::ssize(parts), size_of(MPI_COMM_WORLD));
  for (std::size_t rank = 0; rank < parts.size(); ++rank) EXPECT_EQ(parts[rank], std::string(rank, '\0'));
}

TEST(GlobalReductions, TakeEachElementByItself) {
  const int rank = rank_of(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  std::vector<double> largest{1.0 * rank, -1.0 * rank};
  global_max(MPI_COMM_WORLD, largest);
  EXPECT_EQ(largest, (std::vector{ranks - 1.0, 0.0}));
  std::vector<double> halves{0.5, 0.0};
  global_sum(MPI_COMM_WORLD, halves);
  EXPECT_EQ(halves, (std::vector{0.5 * ranks, 0.0}));
  std::vector<std::int64_t> counts{rank, -1};
  global_sum(MPI_COMM_WORLD, counts);
  EXPECT_EQ(counts, (std::vector<std::int64_t>{ranks * (ranks - 1) / 2, -ranks}));
  std::vector<std::uint64_t> top_bit{1ULL << 63U};
  global_sum(MPI_COMM_WORLD, top_bit);
  EXPECT_EQ(top_bit[0], ranks % 2 == 0 ? 0 : 1ULL << 63U);
}

TEST(Communicator, TurnsMpiFailuresIntoExceptions) {
  const auto comm = Communicator::duplicate(MPI_COMM_WORLD);
  EXPECT_THROW(check_mpi(MPI_Send(nullptr, 0, MPI_BYTE, comm.size(), 0, comm.get()), "MPI_Send"), MpiError);
}

TEST(Communicator, SubsetIsEmptyOnRanksLeftOut) {
  const bool even = rank_of(MPI_COMM_WORLD) % 2 == 0;
  const auto comm = Communicator::subset(MPI_COMM_WORLD, even);
  EXPECT_EQ(comm.empty() ? 0 : comm.size(), even ? (size_of(MPI_COMM_WORLD) + 1) / 2 : 0);
}

TEST(GlobalReductions, TellAConditionOfOneRankFromOneOfAll) {
  const bool is_last = rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1;
  EXPECT_TRUE(on_any_rank(MPI_COMM_WORLD, is_last));
  EXPECT_FALSE(on_any_rank(MPI_COMM_WORLD, false));
  EXPECT_FALSE(on_all_ranks(MPI_COMM_WORLD, !is_last));
  EXPECT_TRUE(on_all_ranks(MPI_COMM_WORLD, true));
}

}  // namespace
}  // namespace multigrain
