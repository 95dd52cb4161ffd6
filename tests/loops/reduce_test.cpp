#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "devices.hpp"
#include "kernels.hpp"

namespace multigrain::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// `terms` fill `box`, whose planes the ranks share.
Reduced<double, double> reduced(const Executor& executor, const Box& box, const std::vector<double>& terms) {
  const Buffer<double> shared(box.cells(), shared_with(executor.device));
  std::copy(terms.begin(), terms.end(), shared.data());
  const Index rank = rank_of(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
  Box mine = box;
  mine.begin[2] = box.begin[2] + box.size(2) * rank / ranks;
  mine.end[2] = box.begin[2] + box.size(2) * (rank + 1) / ranks;
  return reduce_doubles(MPI_COMM_WORLD, executor, mine, {shared.data(), box});
}

Reduced<double, double> reduced(const Executor& executor, const std::vector<double>& terms) {
  return reduced(executor, {.end = {1, 1, std::ssize(terms)}}, terms);
}

TEST_ON_BOTH_DEVICES(Reduce, TakesEachCellOfEveryRanksBoxOnce) {
  for (const Box& box : {Box{{-3, 2, -1}, {140, 21, 6}}, Box{{0, 0, 0}, {3, 700, 5}},
                         Box{{1, 1, 1}, {2, 2, 2}}, Box{{0, 0, 0}, {33, 9, 9001}}}) {
    std::vector<double> terms(box.cells());
    std::iota(terms.begin(), terms.end(), 1.0);
    const double n = terms.back();
    const auto result = reduced(executor, box, terms);
    EXPECT_EQ(result.sum, n * (n + 1) / 2);
    EXPECT_EQ(result.exact_sum, n * (n + 1) / 2);
    EXPECT_EQ(result.minimum, 1);
    EXPECT_EQ(result.maximum, n);
  }
}

TEST_ON_BOTH_DEVICES(Reduce, AnExactSumKeepsWhatIsLeftWhenTheOtherTermsCancel) {
  const Box box{.end = {101, 39, 7}};
  std::mt19937_64 random(5);
  for (const auto& [least, most] : {std::pair{0, 0}, {-40, 40}, {-1074, -1000}, {950, 1023}, {-1074, 1023}}) {
    std::vector<double> terms{0x1.8p-1070};
    while (std::ssize(terms) < box.cells()) {
      const int exponent = std::uniform_int_distribution(least, most)(random);
      const double term = std::ldexp(std::uniform_real_distribution(1.0, 2.0)(random), exponent);
      terms.insert(terms.end(), {term, -term});
    }
    std::shuffle(terms.begin(), terms.end(), random);
    EXPECT_EQ(reduced(executor, box, terms).exact_sum, 0x1.8p-1070) << least << " to " << most;
  }
}

TEST_ON_BOTH_DEVICES(Reduce, AnExactSumRoundsOnce) {
  EXPECT_EQ(reduced(executor, {1, 0x1p-53}).exact_sum, 1) << "a tie goes to even";
  EXPECT_EQ(reduced(executor, {1, 0x1p-53, 0x1p-900}).exact_sum, 1 + 0x1p-52);
  EXPECT_EQ(reduced(executor, {.end = {64, 64, 4}}, std::vector(16384, 2 - 0x1p-52)).exact_sum,
            32768 - 0x1p-38);
}

TEST_ON_BOTH_DEVICES(Reduce, NaNsInfinitiesAndZerosGiveOneResultInAnyOrder) {
  for (const double nan : {std::nan(""), -std::nan("")}) {
    std::vector<double> terms{-infinity, 1, infinity, 2, 3};
    for (double& term : terms) {
      const double kept = std::exchange(term, nan);
      const auto result = reduced(executor, terms);
      EXPECT_THAT((std::array{result.sum, result.exact_sum, result.minimum, result.maximum}),
                  testing::Each(testing::IsNan()));
      term = kept;
    }
  }
  EXPECT_EQ(reduced(executor, {1, -infinity, 2}).exact_sum, -infinity);
  EXPECT_EQ(reduced(executor, {-3, -1, -2}).maximum, -1);
  for (const double first : {0.0, -0.0}) {
    const auto zeros = reduced(executor, {first, -first});
    EXPECT_TRUE(std::signbit(zeros.minimum));
    EXPECT_FALSE(std::signbit(zeros.maximum));
  }
}

TEST_ON_BOTH_DEVICES(Reduce, NoTermsGiveEachOperationsIdentity) {
  const auto none = reduced(executor, {});
  EXPECT_THAT((std::array{none.sum, none.exact_sum, none.minimum, none.maximum}),
              testing::ElementsAre(0, 0, infinity, -infinity));
  EXPECT_EQ(reduce_integers(executor, {}, {nullptr, {}}).maximum, INT32_MIN);
}

TEST_ON_BOTH_DEVICES(Reduce, FloatsAddUpInDouble) {
  const Buffer<float> terms(100'003, shared_with(executor.device));
  std::fill_n(terms.data(), terms.size(), 1.0F);
  terms[7] = 0x1p30F;
  terms[100'002] = -2.5F;
  const auto result = reduce_floats(executor, terms.size(), terms.data());
  EXPECT_EQ(result.sum, 0x1p30 + 100'001 - 2.5);
  EXPECT_EQ(result.exact_sum, 0x1p30 + 100'001 - 2.5);
  EXPECT_EQ(result.minimum, -2.5F);
  EXPECT_EQ(result.maximum, 0x1p30F);
}

TEST_ON_BOTH_DEVICES(Reduce, IntegersAddUpIn64BitsAndKeepTheirSigns) {
  const Box box{{-5, 3}, {95, 103}};
  const Buffer<int> terms(box.cells(), shared_with(executor.device));
  std::fill_n(terms.data(), terms.size(), INT32_MAX);
  terms[9999] = INT32_MIN;
  const auto result = reduce_integers(executor, box, {terms.data(), box});
  EXPECT_EQ(result.sum, 9999LL * INT32_MAX + INT32_MIN);
  EXPECT_EQ(result.minimum, INT32_MIN);
  EXPECT_EQ(result.maximum, INT32_MAX);
  EXPECT_EQ(
      largest_unsigned(MPI_COMM_WORLD, executor, INT64_MAX - 9 + std::uint64_t(rank_of(MPI_COMM_WORLD)), 20),
      std::uint64_t{INT64_MAX} + 9 + size_of(MPI_COMM_WORLD));
}

TEST(GpuReduce, CountsBeyond32Bits) {
  MULTIGRAIN_NEED_GPU();
  EXPECT_EQ(largest_unsigned(MPI_COMM_SELF, Device::gpu, 0, 5'000'000'001), 5'000'000'000U);
}

}  // namespace
}  // namespace multigrain::test
