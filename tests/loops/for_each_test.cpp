#include <gmock/gmock.h>

#include "devices.hpp"
#include "kernels.hpp"
#include "support/refusal.hpp"

namespace multigrain::test {
namespace {

using testing::HasSubstr;

/// The cells of `box` must be visited once, and those around it never.
void expect_one_visit(const Executor& executor, Form form, const Box& box, int axes) {
  Box around = box;
  for (int axis = 0; axis < axes; ++axis) --around.begin[axis], ++around.end[axis];
  const Buffer<int> counts(around.cells(), shared_with(executor.device));
  std::fill_n(counts.data(), counts.size(), 0);
  const Dense<int> visits(counts.data(), around);
  count_visits(executor, form, box, visits);
  executor.wait();
  Index wrong = 0;
  for (Index k = around.begin[2]; k < around.end[2]; ++k)
    for (Index j = around.begin[1]; j < around.end[1]; ++j)
      for (Index i = around.begin[0]; i < around.end[0]; ++i)
        wrong += visits(i, j, k) != (box.contains({i, j, k}) ? 1 : 0);
  EXPECT_EQ(wrong, 0) << "form " << static_cast<int>(form) << ", " << box.size(0) << " x " << box.size(1)
                      << " x " << box.size(2);
}

TEST_ON_BOTH_DEVICES(ForEach, VisitsEachCellOfABoxOnceAndNoOther) {
  constexpr Index far = Index{1} << 40;
  for (const Form form : {Form::i, Form::i_later})
    for (const Box& box : {Box{{3}, {3}}, Box{{-1}, {0}}, Box{{-700}, {9001}}, Box{{far}, {far + 513}}})
      expect_one_visit(executor, form, box, 1);
  for (const Form form : {Form::ij, Form::ij_later})
    for (const Box& box : {Box{{-3, -2}, {131, 41}}, Box{{63, 0}, {65, 2500}}, Box{{1, 7}, {5000, 8}}})
      expect_one_visit(executor, form, box, 2);
  for (const Form form : {Form::ijk, Form::ikj_later, Form::kji_functor})
    for (const Box& box :
         {Box{{-2, -1, -3}, {67, 10, 12}}, Box{{5, 1, 0}, {6, 70, 71}}, Box{{0, 0, 4}, {9, 9, 4}}})
      expect_one_visit(executor, form, box, 3);
}

TEST(GpuForEach, CoversLargeBoxesAndAxesThatAreLongerThanOneLaunch) {
  MULTIGRAIN_NEED_GPU();
  expect_one_visit(Device::gpu, Form::i, {{-5}, {2'000'003}}, 1);
  expect_one_visit(Device::gpu, Form::ij, {{0, 0}, {33, 530'001}}, 2);
  expect_one_visit(Device::gpu, Form::ijk, {{0, 0, 0}, {33, 1, 140'000}}, 3);
}

TEST(ForEach, SharesOneLongRowAmongAllThreads) {
  omp_set_num_threads(3);
  std::vector<int> threads(9000);
  for_each(Device::cpu, {.end = 9000}, [&](Index i) { threads[i] = omp_get_thread_num(); });
  for (const int thread : {0, 1, 2}) EXPECT_EQ(std::count(threads.begin(), threads.end(), thread), 3000);
}

TEST(ForEach, RefusesWhatItCannotRun) {
  const auto refusal = [](Device device, const Box& box) {
    return refusal_of([&] { for_each(device, box, [](int, int) {}); });
  };
  EXPECT_THAT(refusal(Device::automatic, {.end = 4}), HasSubstr("placement.mine().device"));
  EXPECT_THAT(refusal(Device::gpu, {.end = 4}), HasSubstr("multigrain_kernel_sources"));
  EXPECT_THAT(refusal(Device::cpu, {.end = {4, 4, 4}}), HasSubstr("no index for that axis"));
  EXPECT_THAT(refusal(Device::cpu, {.end = Index{1} << 32}), HasSubstr("Index in place of int"));
}

}  // namespace
}  // namespace multigrain::test
