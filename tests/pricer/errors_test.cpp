// The standard errors are honest, and runs stop when they should.
#include "books.hpp"
#include "support/gpu.hpp"

namespace multigrain::pricer {
namespace {

/// Cerny and Kyriakou (2011), table 4.
constexpr double monthly_asian_price = 4.8819616;

Book monthly_asian() {
  std::string fixings = "0";
  for (int month = 1; month <= 12; ++month) fixings += ", " + std::to_string(month / 12.0);
  return book_of("'rate': 0.0367, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.17801}]",
                 call_on_a + "'product': 'asian', 'average': 'arithmetic', 'fixings': [" + fixings + "]");
}

void expect_coverage(const Book& book, double truth, Sampling sampling) {
  int covered = 0;
  for (sampling.seed = 0; sampling.seed < 200; ++sampling.seed) {
    const Estimate estimate = price(book, {.sampling = sampling, .paths = 16384}).price;
    covered += std::abs(estimate.value - truth) <= 1.96 * estimate.std_error ? 1 : 0;
  }
  std::printf("covered by %d of 200 intervals\n", covered);
  EXPECT_GE(covered, 180);
  EXPECT_LE(covered, 198);
}

void expect_coverage(const Sampling& sampling) {
  expect_coverage(monthly_asian(), monthly_asian_price, sampling);
  expect_coverage(book_of(one_asset(), call_on_a + "'product': 'vanilla'"),
                  std::exp(-0.05) * black(100 * std::exp(0.04), 100, 0.04), sampling);
}

TEST(Errors, PlainIntervalsCoverThePrice) { expect_coverage({.reduce_variance = false}); }
TEST(Errors, ControlVariateIntervalsCoverThePrice) { expect_coverage({}); }
TEST(Errors, SobolIntervalsCoverThePrice) { expect_coverage({.generator = Generator::sobol}); }

TEST(Errors, ControlsAndSobolEachCutTheError) {
  const auto error = [](const Sampling& sampling) {
    return price(monthly_asian(), {.sampling = sampling, .paths = 65536}).price.std_error;
  };
  EXPECT_LT(error({}), error({.reduce_variance = false}) / 20);
  EXPECT_LT(error({.generator = Generator::sobol}), error({}) / 3);
}

TEST(Errors, ARunStopsSoonAfterItsTarget) {
  const TradeResult result = price(
      monthly_asian(), {.sampling = {.reduce_variance = false}, .paths = most_paths, .target_error = 0.01});
  EXPECT_TRUE(result.reached_target);
  EXPECT_LE(result.price.std_error, 0.01);
  EXPECT_GT(result.price.std_error, 0.0097);
  // The rounds add up to the same bits as one run.
  EXPECT_EQ(
      price(monthly_asian(), {.sampling = {.reduce_variance = false}, .paths = result.paths}).price.value,
      result.price.value);
}

TEST(Errors, ARarePayoffIsNotTakenForAConstant) {
  const Book book = book_of(
      one_asset(),
      "'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 235, 'product': 'digital', 'cash': 1");
  EXPECT_GT(price(book, {.paths = most_paths, .target_error = 0.01}).price.value, 0);
}

// The strike lies just off the median, so that nearly every scramble puts half of its points on each side.
TEST(Errors, ScramblesThatAllAgreeStillGiveAnError) {
  const Book book = book_of(one_asset(),
                            "'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 102.0203, "
                            "'product': 'digital', 'cash': 1");
  const PricingOptions options{.sampling = {.generator = Generator::sobol, .reduce_variance = false},
                               .paths = 4096};
  EXPECT_TRUE(
      agrees(price(book, options).price, std::exp(-0.05) * normal_cdf((0.02 - std::log(1.020203)) / 0.2)));
}

TEST(Errors, FinerStepsComeWithASmallerError) {
  const Book book = book_of(
      one_asset(), call_on_a + "'product': 'asian', 'average': 'arithmetic', 'fixings': 'continuous'");
  const TradeResult rough = price(book, {.paths = 4096});
  const TradeResult fine = price(book, {.paths = 262144});
  EXPECT_GT(fine.steps, rough.steps);
  EXPECT_LT(fine.step_bias, fine.price.std_error);
}

void expect_constant(Device device, Index paths) {
  const Book book = book_of(
      "'rate': 0, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.2}]",
      "'underlying': 'A', 'maturity': 1, 'option': 'call', 'strike': 0, 'product': 'digital', 'cash': 0.1");
  const Estimate estimate =
      price(book, {.sampling = {.reduce_variance = false, .single_precision = true}, .paths = paths}, device)
          .price;
  EXPECT_EQ(estimate.value, 0.1);
  EXPECT_EQ(estimate.std_error, 0);
}

TEST(Errors, AConstantPayoffStaysExactOverABillionSinglePrecisionPaths) {
  expect_constant(Device::cpu, 1'000'000'000);
}

TEST(ErrorsGpu, AConstantPayoffStaysExactOverABillionSinglePrecisionPaths) {
  MULTIGRAIN_NEED_GPU();
  expect_constant(Device::gpu, test::gpu_is_sanitized() ? 1'000'001 : 1'000'000'001);
}

}  // namespace
}  // namespace multigrain::pricer
