#include <gmock/gmock.h>
#include <multigrain/io/reader.hpp>
#include <multigrain/io/writer.hpp>

#include <cstdlib>
#include <memory>

#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::io {
namespace {

using testing::ElementsAre;

TEST(Hyperslab, IsCutAlongAsFewAxesAsTheLimitAllows) {
  const Hyperslab block{.start = {7, 10, 20}, .count = {1, 3, 5}};
  EXPECT_EQ(block.in_parts(15).size(), 1);
  const std::vector<Hyperslab> rows = block.in_parts(14);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[1].start, ElementsAre(7, 12, 20));
  EXPECT_THAT(rows[1].count, ElementsAre(1, 1, 5));
  const std::vector<Hyperslab> pieces = block.in_parts(3);
  ASSERT_EQ(pieces.size(), 6);
  EXPECT_THAT(pieces[3].start, ElementsAre(7, 11, 23));
  EXPECT_THAT(pieces[3].count, ElementsAre(1, 1, 2));
}

TEST(Writer, RefusesAVariableThatOneRankMadeUpOnAllRanks) {
  const test::Scratch folder;
  std::string path = folder.path("small.nc");
  broadcast(MPI_COMM_WORLD, path);
  Writer file(MPI_COMM_WORLD, path);
  const int variable = file.variable("v", Type::float64, {file.dimension("x", 1)});
  const double value = 1;
  const int given = rank_of(MPI_COMM_WORLD) == 0 ? 7 : variable;
  EXPECT_THAT(test::refusal_of([&] {
                file.write(given, {}, halo::Box{{0}, {1}}, &value);
              }),
              testing::HasSubstr("there is no variable 7"));
  barrier(MPI_COMM_WORLD);
}

TEST(Writer, TakesOneLevelOfTwoGibibytesFromOneRank) {
  constexpr Index side = 16384;
  const test::Scratch folder;
  std::string path = folder.path("large.nc");
  broadcast(MPI_COMM_WORLD, path);
  const bool is_last = rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1;
  // Pages that are only read take no memory.
  const std::unique_ptr<double[], decltype(&std::free)> values(
      static_cast<double*>(std::calloc(side * side, sizeof(double))), &std::free);
  ASSERT_NE(values, nullptr);
  for (Index row = 0; is_last && row < side; ++row) values[row * side + 5] = static_cast<double>(row % 101);

  Writer file(MPI_COMM_WORLD, path);
  const int variable = file.variable(
      "v", Type::float64, {file.dimension("z", 1), file.dimension("y", side), file.dimension("x", side)});
  file.write(variable, {{0, 0, 0}, {is_last ? 1 : 0, side, side}}, values.get());
  file.close();
  const std::vector<double> column = Reader(path).read("v", {{0, 0, 5}, {1, side, 1}});
  Index wrong = 0;
  for (Index row = 0; row < side; ++row) wrong += column[row] == static_cast<double>(row % 101) ? 0 : 1;
  EXPECT_EQ(wrong, 0);
  barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace multigrain::io
