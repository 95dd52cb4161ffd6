#include <gmock/gmock.h>
#include <multigrain/halo/gather.hpp>

#include "io/sample_field.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"

namespace multigrain::halo {
namespace {

using test::refusal_of;
using test::SampleField;
using testing::HasSubstr;

template <class T>
void expect_there_and_back(const Grid& grid, const FieldOptions& options, Memory memory) {
  const int root = grid.size() - 1;
  SampleField<T> field(grid, options, memory);
  field.fill();
  const std::vector<T> none;
  EXPECT_TRUE(gather<T>(grid, field.view(), root) == (grid.rank() == root ? field.whole() : none));
  scatter(grid, field.view(), grid.rank() == 0 ? field.whole(7) : none);
  EXPECT_TRUE(field.held() == field.filled(7));
}

void expect_every_layout(Memory memory) {
  for (const test::FieldCase& one : test::field_cases) {
    SCOPED_TRACE(one.name);
    const Grid grid(MPI_COMM_WORLD, one.grid);
    expect_there_and_back<double>(grid, one.field, memory);
    expect_there_and_back<std::int16_t>(grid, one.field, memory);
  }
}

/// One rank owns all, which is more than goes in one message.
void expect_several_slabs(Memory memory) {
  const Box all{{0, 0, 0}, {1100, 2000, 2}};
  const Grid grid(MPI_COMM_WORLD, {.cells = all.end},
                  rank_of(MPI_COMM_WORLD) == 1 % size_of(MPI_COMM_WORLD) ? all : Box{});
  expect_there_and_back<double>(grid, {.width = {1, 1, 0}}, memory);
}

TEST(Gather, GivesTheWholeFieldFromAnyLayoutAndScatterLeavesTheHalo) { expect_every_layout(Memory::host); }

TEST(Gather, TakesALargeBlockInSlabs) { expect_several_slabs(Memory::host); }

TEST(Gather, ReachesCellsBeyondFourGibibytesOfAnArray) {
  const Grid grid(MPI_COMM_SELF, {.cells = {2, 3}});
  const Index row = Index{1} << 31;
  Buffer<char> sparse(2 * row + 2);  // only three of its pages are touched
  const Field field = view(sparse.data(), grid, {.width = 0, .strides = {1, row}});
  scatter(grid, field, std::string("abcdef"));
  EXPECT_EQ(sparse[2 * row + 1], 'f');
  EXPECT_THAT(gather<char>(grid, field), testing::ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
}

TEST(Gather, RefusesTheSameOnEveryRank) {
  const Grid grid(MPI_COMM_WORLD, {.cells = {8, 6}});
  SampleField<float> field(grid, {});
  EXPECT_THAT(refusal_of([&] { return gather<double>(grid, field.view()); }), HasSubstr("another type"));
  EXPECT_THAT(refusal_of([&] { return gather<int>(grid, field.view()); }), HasSubstr("another type"));
  EXPECT_THAT(refusal_of([&] { scatter(grid, field.view(), std::vector<int>(48)); }),
              HasSubstr("another type"));
  EXPECT_THAT(refusal_of([&] { return gather<float>(grid, field.view(), grid.size()); }),
              HasSubstr("the root must be a rank"));
  EXPECT_THAT(refusal_of([&] { scatter(grid, field.view(), std::vector<float>(47)); }),
              HasSubstr("has 188 bytes, but the field has 48 values of 4 bytes"));
  Field short_on_one = field.view();
  if (grid.rank() == grid.size() - 1) --short_on_one.capacity;
  EXPECT_THAT(refusal_of([&] { return gather<float>(grid, short_on_one); }),
              HasSubstr("the block and its halo need"));
  float value = 0;
  EXPECT_THAT(refusal_of([&] {
                copy_out(grid, field.view(), {{-1, 0}, {0, 1}}, 0, &value);
              }),
              HasSubstr("reaches beyond"));
  if (grid.size() == 1) return;
  EXPECT_THAT(refusal_of([&] { return gather<float>(grid, field.view(), grid.rank()); }),
              HasSubstr("the same on all ranks"));
}

TEST(GatherGpu, GivesTheWholeFieldFromAnyLayoutAndScatterLeavesTheHalo) {
  MULTIGRAIN_NEED_GPU();
  expect_every_layout(Memory::device);
  expect_several_slabs(Memory::device);
}

TEST(GatherGpu, WaitsForTheWorkOnTheCallersStream) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid(MPI_COMM_WORLD, {.cells = {8, 6}});
  SampleField<double> field(grid, {}, Memory::device);
  field.fill();
  const gpu::Stream stream;
  const Buffer<char> delay(Index{1} << 28, Memory::device);
  for (int n = 0; n < 200; ++n) gpu::zero(delay.data(), delay.bytes(), stream.get());
  gpu::zero(field.array().data(), field.array().bytes(), stream.get());
  EXPECT_THAT(gather<double>(grid, field.view(), 0, stream.get()), testing::Each(0));
}

}  // namespace
}  // namespace multigrain::halo
