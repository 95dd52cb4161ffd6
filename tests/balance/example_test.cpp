#include <gtest/gtest.h>

#include "support/gpu.hpp"
#include "support/process.hpp"

namespace multigrain::balance {
namespace {

/// The set's area is about 1.507. Stopping after 1000 steps counts a little more as inside.
void expect_one_right_area(int ranks, const std::string& expected_line) {
  const auto outcome = test::run(test::on_ranks(ranks, {test::program("mg-example-mandelbrot"), "100000"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto area = [&](const std::string& label) {
    return std::stod(outcome.out.substr(outcome.out.find(label) + label.size()));
  };
  EXPECT_NEAR(area("calibrated: area"), 1.51, 0.01);
  EXPECT_EQ(area("queue: area"), area("calibrated: area"));
  EXPECT_NE(outcome.out.find(expected_line), std::string::npos);
}

TEST(Mandelbrot, HasTheSameAreaByBothSplits) { expect_one_right_area(3, "rank 2"); }

TEST(GpuMandelbrot, HasTheSameAreaByBothSplits) {
  MULTIGRAIN_NEED_GPU();
  expect_one_right_area(2, "rank 0 (gpu)");
}

}  // namespace
}  // namespace multigrain::balance
