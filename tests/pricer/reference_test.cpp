// reference_books.json names the source of each price.
#include "books.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

void check_reference_books(Device device, Index paths, const Sampling& sampling) {
  const auto cases =
      app::read_json(app::read_file(test::source_file("tests/pricer/reference_books.json"))).list();
  ASSERT_EQ(cases.size(), 48U);
  const app::Words names{"delta", "gamma", "vega", "rho"};
  for (const app::Entry& known : cases) {
    SCOPED_TRACE(known.at("id").text());
    const auto greeks = known.find("greeks") ? known.at("greeks").members() : std::vector<app::Entry>{};
    const auto which = [&](const app::Entry& entry) {
      return static_cast<Greek>(app::parse_choice(entry.key(), names));
    };
    PricingOptions options{.sampling = sampling, .paths = paths};
    for (const app::Entry& entry : greeks) options.greeks.add(which(entry));

    const TradeResult result = price(read_book(known.at("book")).book, options, device);
    const double accuracy = known.at("accuracy").number();
    EXPECT_TRUE(agrees(result.price, known.at("price").number(), accuracy));
    // An error that is too large would pass anything.
    const double noise = std::sqrt(std::pow(result.price.std_error, 2) - std::pow(result.step_bias, 2));
    EXPECT_LE(noise, 10 * known.at("price").number() / std::sqrt(paths));
    EXPECT_LE(result.step_bias, 2 * noise);
    for (const app::Entry& entry : greeks)
      EXPECT_TRUE(agrees(greek(result, which(entry)), entry.number(), accuracy)) << entry.key();
  }
}

TEST(Reference, PricesAreMetWithPhilox) { check_reference_books(Device::cpu, 1 << 16, {}); }

TEST(Reference, PricesAreMetWithMrg32k3aAndNoVarianceReduction) {
  check_reference_books(Device::cpu, 1 << 16, {.generator = Generator::mrg32k3a, .reduce_variance = false});
}

TEST(Reference, PricesAreMetWithSobol) {
  check_reference_books(Device::cpu, 1 << 15, {.generator = Generator::sobol});
}

TEST(Reference, PricesAreMetInSinglePrecision) {
  check_reference_books(Device::cpu, 1 << 16, {.seed = 1, .single_precision = true});
}

TEST(ReferenceGpu, PricesAreMetWithEachGeneratorAndPrecision) {
  MULTIGRAIN_NEED_GPU();
  for (const Generator generator : {Generator::philox, Generator::mrg32k3a, Generator::sobol}) {
    for (const bool single : {false, true}) {
      SCOPED_TRACE(testing::Message()
                   << "generator " << static_cast<int>(generator) << ", single " << single);
      check_reference_books(Device::gpu, test::gpu_is_sanitized() ? 1 << 13 : 1 << 20,
                            {.generator = generator, .single_precision = single});
    }
  }
}

TEST(ReferenceGpu, SinglePrecisionHoldsOver2To33Paths) {
  MULTIGRAIN_NEED_GPU();
  const Book book = book_of(
      one_asset(), call_on_a + "'product': 'asian', 'average': 'geometric', 'fixings': {'count': 256}");
  const PricingOptions options{.sampling = {.reduce_variance = false, .single_precision = true},
                               .paths = Index{1} << (test::gpu_is_sanitized() ? 19 : 33)};
  const Estimate estimate = price(book, options, Device::gpu).price;
  std::printf("geometric Asian: %.6f +- %.6f, closed form %.6f\n", estimate.value, estimate.std_error,
              geometric_asian(256));
  EXPECT_TRUE(agrees(estimate, geometric_asian(256)));
  EXPECT_LT(estimate.std_error, 1e-4 * std::sqrt(0x1p33 / static_cast<double>(options.paths)));
}

}  // namespace
}  // namespace multigrain::pricer
