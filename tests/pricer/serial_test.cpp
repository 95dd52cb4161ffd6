// The kernels against a plain serial pricer on the same random numbers, and against each other.
#include <multigrain/rng/distributions.hpp>

#include "books.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

constexpr int serial_fixings = 6;
constexpr Index serial_paths = 101;

Book basket_asian(int assets, const std::string& combination = "basket") {
  const double weight = combination == "basket" ? 1.0 / assets : 1;
  return book_of(many_assets(assets), underlying_of(combination, assets, weight) +
                                          "'product': 'asian', 'maturity': 1, 'option': 'call', 'strike': "
                                          "90, 'average': 'arithmetic', 'fixings': {'count': 6}");
}

double serial_price(const Book& book) {
  const auto& assets = book.market.assets;
  const int n = static_cast<int>(assets.size());
  const Matrix lower = cholesky_factor(book.market.correlation);
  const double dt = 1.0 / serial_fixings;
  double total = 0;
  for (Index path = 0; path < serial_paths; ++path) {
    rng::Philox stream(0, path);
    std::vector<std::array<double, 4>> normals(n);
    std::vector<double> growth(n, 1);
    double average = 0;
    for (int step = 0; step < serial_fixings; ++step) {
      for (int i = 0; i < n && step % 4 == 0; ++i) {
        for (int j = 0; j < 4; j += 2) {
          const double radius = std::sqrt(-2 * std::log((stream() + 0.5) * 0x1p-32));
          const double angle = stream() * 0x1p-31 * M_PI;
          normals[i][j] = radius * std::cos(angle);
          normals[i][j + 1] = radius * std::sin(angle);
        }
      }
      for (int i = 0; i < n; ++i) {
        double z = 0;
        for (int j = 0; j <= i; ++j) z += lower(i, j) * normals[j][step % 4];
        const double vol = assets[i].vol.values[0];
        growth[i] *= std::exp((0.05 - vol * vol / 2) * dt + vol * std::sqrt(dt) * z);
        average += book.trades[0].underlying.weights[i] * assets[i].spot * growth[i] / serial_fixings;
      }
    }
    total += std::max(average - 90, 0.0);
  }
  return std::exp(-0.05) * total / serial_paths;
}

void check_against_serial(Device device) {
  for (const int assets : {1, 3, 13, 40, 100}) {
    const Book book = basket_asian(assets);
    const double expected = serial_price(book);
    for (const bool single : {false, true}) {
      const PricingOptions options{.sampling = {.reduce_variance = false, .single_precision = single},
                                   .paths = serial_paths};
      EXPECT_NEAR(price(book, options, device).price.value / expected, 1, single ? 5e-6 : 1e-12) << assets;
    }
  }
}

TEST(Serial, TheKernelsGiveThePlainPricersAnswer) { check_against_serial(Device::cpu); }

TEST(SerialGpu, TheKernelsGiveThePlainPricersAnswer) {
  MULTIGRAIN_NEED_GPU();
  check_against_serial(Device::gpu);
}

/// Prices to 1e-10. Greeks may be differences, so they are held to a small part of their error.
void check_devices_agree(const Book& book, const PricingOptions& options) {
  const BookResult cpu = price_all(book, options);
  const BookResult gpu = price_all(book, options, Device::gpu);
  for (std::size_t t = 0; t < cpu.trades.size(); ++t) {
    SCOPED_TRACE(book.trades[t].id);
    EXPECT_NEAR(gpu.trades[t].price.value / cpu.trades[t].price.value, 1, 1e-10);
    for (int g = 0; g < greek_count; ++g)
      for (std::size_t a = 0; a < cpu.trades[t].greeks[g].size(); ++a)
        EXPECT_NEAR(gpu.trades[t].greeks[g][a].value, cpu.trades[t].greeks[g][a].value,
                    1e-3 * cpu.trades[t].greeks[g][a].std_error + 1e-10)
            << g;
  }
}

TEST(SerialGpu, TheDevicesAgreeOnEveryKernelAndGenerator) {
  MULTIGRAIN_NEED_GPU();
  const Book mixed =
      read_book(app::read_json(app::read_file(test::source_file("examples/pricer/desk.json")))).book;
  for (const Generator generator : {Generator::philox, Generator::mrg32k3a, Generator::sobol}) {
    PricingOptions options{
        .sampling = {.generator = generator}, .paths = 1000, .steps_per_year = 12, .greeks = GreekSet::all()};
    check_devices_agree(mixed, options);
    for (const char* combination : {"basket", "worst_of", "best_of"})
      check_devices_agree(basket_asian(14, combination), options);
    check_devices_agree(basket_asian(100), options);
    for (const GreekSet greeks : {greek_set({Greek::delta}), greek_set({Greek::vega, Greek::theta})}) {
      options.greeks = greeks;
      check_devices_agree(basket_asian(21), options);
    }
  }
}

TEST(SerialGpu, TheDevicesAgreeOnWeightedPathsAndOnTheStepsThatTheyChoose) {
  MULTIGRAIN_NEED_GPU();
  const Book book = book_from(R"({'market': {'rate': 0.03, 'correlation': 0.9, 'assets': [
    {'name': 'J', 'spot': 100, 'vol': 0.2, 'jumps': {'intensity': 1, 'mean': 0.5, 'stdev': 0.8}},
    {'name': 'L', 'spot': 100, 'local_vol': {'times': [0], 'spots': [50, 100, 400], 'values': [[0.3, 0.2, 1]]}},
    {'name': 'H', 'spot': 100, 'heston': {'v0': 0.04, 'kappa': 1, 'theta': 0.04, 'vol_of_vol': 0.5, 'rho': 0.6}},
    {'name': 'G', 'spot': 100, 'heston': {'v0': 0.03, 'kappa': 2, 'theta': 0.05, 'vol_of_vol': 0.4, 'rho': -0.7}},
    {'name': 'V', 'spot': 100, 'vol': 0.2}]}, 'trades': [
    {'id': 'jumps', 'product': 'vanilla', 'underlying': 'J', 'maturity': 5, 'option': 'call', 'strike': 100},
    {'id': 'wing', 'product': 'vanilla', 'underlying': 'L', 'maturity': 4, 'option': 'call', 'strike': 100},
    {'id': 'heston', 'product': 'vanilla', 'underlying': 'H', 'maturity': 4, 'option': 'call', 'strike': 100},
    {'id': 'pair', 'product': 'vanilla', 'underlying': {'basket': {'G': 1, 'H': -1}}, 'maturity': 1,
     'option': 'call', 'strike': 0},
    {'id': 'rare', 'product': 'digital', 'underlying': 'V', 'maturity': 1, 'option': 'call', 'strike': 300,
     'cash': 1e9}]})");
  for (const Generator generator : {Generator::philox, Generator::mrg32k3a, Generator::sobol})
    check_devices_agree(book, {.sampling = {.generator = generator},
                               .paths = 8192,
                               .greeks = greek_set({Greek::delta, Greek::gamma})});
}

}  // namespace
}  // namespace multigrain::pricer
