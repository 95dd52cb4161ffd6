// The Greeks of one walk with twins, against prices of moved books and against quadrature.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "books.hpp"
#include "support/gpu.hpp"

namespace multigrain::pricer {
namespace {

/// How a book departs from the unmoved one.
struct Moves {
  int asset = 0;
  double spot = 0, vol = 0, rate = 0, years = 0;
};

/// An asset for each way of making copies. In `terms`, {0}, {1} and {2} stand for three dates.
Book moved_book(const std::string& underlying, const std::string& terms, const Moves& moves,
                bool with_jumps) {
  const auto at = [&](double time) { return fmt::format("{:.17g}", time - moves.years); };
  const auto own = [&](int asset, double move) { return asset == moves.asset ? move : 0; };
  const auto head = [&](int asset) {
    return fmt::format("'name': 'S{}', 'spot': {:.17g}", asset, 100 + own(asset, moves.spot));
  };
  const auto vol = [&](int asset, double value) { return value + own(asset, moves.vol); };
  const auto table = [&](int asset) {
    return fmt::format(
        "'local_vol': {{'times': [0, {}], 'spots': [50, 80, 130, 200], 'values': [[{}, {}, {}, {}], [{}, {}, "
        "{}, "
        "{}]]}}",
        at(2), vol(asset, 0.3 + moves.years * 0.02), vol(asset, 0.25), vol(asset, 0.2 - moves.years * 0.02),
        vol(asset, 0.22), vol(asset, 0.34), vol(asset, 0.25), vol(asset, 0.16), vol(asset, 0.22));
  };
  const std::string assets[] = {
      fmt::format("{}, 'vol': {}{}", head(0), vol(0, 0.2),
                  with_jumps ? ", 'jumps': {'intensity': 1, 'mean': -0.1, 'stdev': 0.1}" : ""),
      fmt::format("{}, 'vol': {}, 'dividends': [[{}, 3]]", head(1), vol(1, 0.25), at(0.45)),
      fmt::format("{}, 'heston': {{'v0': {}, 'kappa': 2, 'theta': {}, 'vol_of_vol': 0.3, 'rho': -0.6}}",
                  head(2), std::pow(vol(2, 0.2), 2), std::pow(vol(2, 0.25), 2)),
      fmt::format("{}, {}, 'dividends': [[{}, 3]]", head(3), table(3), at(0.45)),
      fmt::format("{}, {}, 'quanto': {{'foreign_rate': 0.01, 'fx_vol': 0.2, 'correlation': 0.6}}", head(4),
                  table(4))};
  return book_of(fmt::format("'rate': {}, 'correlation': 0.4, 'assets': [{{{}}}]", 0.03 + moves.rate,
                             fmt::join(assets, "}, {")),
                 underlying + fmt::format(fmt::runtime(terms), at(0.2), at(0.7), at(0.9)));
}

/// Both sides use the same random numbers, so they agree far better than the error says, but for the bumps
/// that are wide.
void expect_slopes_of_prices(const std::string& underlying, const std::string& terms, bool with_jumps,
                             Device device) {
  PricingOptions options{.sampling = {.reduce_variance = false}, .paths = 2048, .steps_per_year = 12};
  const auto value = [&](const Moves& moves) {
    return price(moved_book(underlying, terms, moves, with_jumps), options, device).price.value;
  };
  const auto slope = [&](int asset, double Moves::*input, double size) {
    Moves up{asset}, down{asset};
    up.*input = size;
    down.*input = -size;
    return (value(up) - value(down)) / (2 * size);
  };
  PricingOptions with_greeks = options;
  with_greeks.greeks = greek_set({Greek::delta, Greek::vega, Greek::rho, Greek::theta});
  const TradeResult result = price(moved_book(underlying, terms, {}, with_jumps), with_greeks, device);
  const auto expect = [&](Greek which, int asset, double expected) {
    const Estimate& found = greek(result, which, asset);
    const bool jumps_differ = with_jumps && which == Greek::theta;
    EXPECT_NEAR(found.value, expected, found.std_error * (jumps_differ ? 1 : 0.25) + 1e-9)
        << underlying << terms << static_cast<int>(which) << ' ' << asset;
  };
  for (int asset = 0; asset < 5; ++asset) {
    expect(Greek::delta, asset, slope(asset, &Moves::spot, 0.02));
    expect(Greek::vega, asset, slope(asset, &Moves::vol, 0.002));
  }
  EXPECT_LT(greek(result, Greek::vega, 4).std_error, greek(result, Greek::vega, 4).value / 5);
  expect(Greek::rho, 0, slope(0, &Moves::rate, 1e-3));
  expect(Greek::theta, 0, slope(0, &Moves::years, 0.02));
}

void check_twins(Device device) {
  expect_slopes_of_prices(underlying_of("basket", 5, 0.2),
                          "'product': 'asian', 'average': 'arithmetic', 'option': 'call', 'strike': 100, "
                          "'fixings': [{}, {}], 'maturity': {}",
                          true, device);
  // The bridge of a worst_of changes at once where another asset becomes the worst, so here none does.
  for (const std::string& underlying :
       {underlying_of("basket", 5, 1),
        std::string("'underlying': {'worst_of': {'S0': 9, 'S1': 9, 'S2': 9, 'S3': 9, 'S4': 1}}, ")})
    expect_slopes_of_prices(underlying,
                            "'product': 'lookback', 'option': 'put', 'strike': 'extremum', 'monitoring': "
                            "'continuous', 'maturity': {2}",
                            false, device);
}

TEST(Twins, GiveTheSlopesOfPricesInEveryModel) { check_twins(Device::cpu); }

TEST(TwinsGpu, GiveTheSlopesOfPricesInEveryModel) {
  MULTIGRAIN_NEED_GPU();
  check_twins(Device::gpu);
}

// 0.7 + 0.2 + 0.1 is below 1 in floating point, and 0.1 + 0.2 + 0.7 is not.
TEST(Twins, FindABasketThatIsOnATriggerTodayWhereTheTradeDoes) {
  for (const auto& spots : {std::array{10, 20, 70}, {70, 20, 10}}) {
    const Book book = book_of(
        fmt::format(
            "'rate': 0, 'correlation': 0.3, 'assets': [{{'name': 'S0', 'spot': {}, 'vol': 0.2}}, {{'name': "
            "'S1', 'spot': {}, 'vol': 0.2}}, {{'name': 'S2', 'spot': {}, 'vol': 0.2}}]",
            spots[0], spots[1], spots[2]),
        underlying_of("basket", 3, 1) +
            "'product': 'script', 'maturity': 1, 'script': ['at 0 { if level >= 100 { stop } }', "
            "'at maturity { pay level }']");
    for (const bool single : {false, true}) {
      const TradeResult result = price(
          book,
          {.sampling = {.single_precision = single}, .paths = 1024, .greeks = greek_set({Greek::vega})});
      EXPECT_EQ(result.price.value, 0);
      for (int asset = 0; asset < 3; ++asset) EXPECT_EQ(greek(result, Greek::vega, asset).value, 0);
    }
  }
}

/// A value over even steps of the log price, stepped back in time by quadrature. The rate is 3%.
class Lattice {
 public:
  static constexpr double spacing = 1e-3;
  static constexpr int centre = 2500;

  Lattice(double spot, double vol, const std::function<double(double)>& payoff) : spot_(spot), vol_(vol) {
    change([&](double price, double /*value*/) { return payoff(price); });
  }

  /// The mean over each cell, so that a jump counts where it lies.
  void change(const std::function<double(double price, double value)>& changed) {
    constexpr int samples = 32;
    for (int i = 0; i <= 2 * centre; ++i) {
      double sum = 0;
      for (int k = 0; k < samples; ++k) sum += changed(price_at(i - 0.5 + (k + 0.5) / samples), values_[i]);
      values_[i] = sum / samples;
    }
  }

  void step_back(double years, double dividend = 0) {
    const std::vector<double> after = values_;
    std::vector<double> before(after.size());
    for (int i = 0; i <= 2 * centre; ++i) {
      const double place = centre + std::log(std::max(price_at(i) - dividend, 1e-9) / spot_) / spacing;
      const int below = std::clamp(static_cast<int>(place), 0, 2 * centre - 1);
      before[i] = std::lerp(after[below], after[below + 1], std::clamp(place - below, 0.0, 1.0));
    }
    const double deviation = vol_ * std::sqrt(years) / spacing;
    const double drift = (0.03 - vol_ * vol_ / 2) * years / spacing;
    const int reach = static_cast<int>(7 * deviation);
    std::ranges::fill(values_, 0);
    for (int j = -reach; j <= reach; ++j) {
      const double weight = std::exp(-0.03 * years - std::pow((j - drift) / deviation, 2) / 2) /
                            (deviation * std::sqrt(2 * M_PI));
      for (int i = 0; i <= 2 * centre; ++i) values_[i] += weight * before[std::clamp(i + j, 0, 2 * centre)];
    }
  }

  [[nodiscard]] double delta() const {
    return (values_[centre + 1] - values_[centre - 1]) / (2 * spacing * spot_);
  }
  [[nodiscard]] double gamma() const {
    const double second = values_[centre + 1] + values_[centre - 1] - 2 * values_[centre];
    return second / std::pow(spacing * spot_, 2) - delta() / spot_;
  }
  [[nodiscard]] double theta() const {
    return 0.03 * (values_[centre] - spot_ * delta()) - std::pow(vol_ * spot_, 2) / 2 * gamma();
  }

 private:
  [[nodiscard]] double price_at(double place) const { return spot_ * std::exp((place - centre) * spacing); }

  double spot_, vol_;
  std::vector<double> values_ = std::vector<double>(2 * centre + 1);
};

Estimate only_greek(const Book& book, Greek which, Index paths) {
  return greek(price(book, {.paths = paths, .greeks = greek_set({which})}), which);
}

TEST(PayoffsThatJump, GammaJustBeforeAnAutocallDateMatchesQuadrature) {
  Lattice lattice(0.9, 0.3, [](double price) {
    return price >= 1 ? 120 : price >= 0.65 ? 100 : 100 * price;
  });
  const auto call = [&](double cash) {
    lattice.change([&](double price, double value) { return price >= 1 ? cash : value; });
  };
  lattice.step_back(0.48);
  call(116);
  lattice.step_back(0.22);
  lattice.step_back(0.28, 0.03);
  call(112);
  lattice.step_back(0.5);
  call(108);
  lattice.step_back(0.22);
  lattice.step_back(0.28, 0.03);
  call(104);
  lattice.step_back(0.02);
  const Estimate gamma = only_greek(
      book_of(
          "'rate': 0.03, 'assets': [{'name': 'A', 'spot': 0.9, 'vol': 0.3, 'dividends': [[0.3, 0.03], [1.3, "
          "0.03]]}]",
          "'product': 'autocallable', 'underlying': 'A', 'maturity': 2, 'notional': 100, 'observations': "
          "[0.02, 0.52, 1.02, 1.52, 2], 'autocall_level': 1, 'redemptions': [104, 108, 112, 116, 120], "
          "'protection_level': 0.65"),
      Greek::gamma, 1 << 20);
  EXPECT_TRUE(agrees(gamma, lattice.gamma()));
  EXPECT_LT(gamma.std_error, 0.11 * lattice.gamma());
}

TEST(PayoffsThatJump, ThetaOfADailyBarrierMatchesQuadrature) {
  Lattice lattice(100, 0.25, [](double price) { return std::max(100 - price, 0.0); });
  for (int day = 0; day < 252; ++day) {
    lattice.change([](double price, double value) { return price <= 80 ? 0 : value; });
    lattice.step_back(1.0 / 252);
  }
  const Estimate theta = only_greek(
      book_of("'rate': 0.03, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.25}]",
              "'product': 'barrier', 'underlying': 'A', 'maturity': 1, 'option': 'put', 'strike': 100, "
              "'knock': 'out', 'monitoring': {'count': 252}, 'lower': 80"),
      Greek::theta, 100'000);
  EXPECT_TRUE(agrees(theta, lattice.theta()));
  EXPECT_LT(theta.std_error, 0.1);
}

// By reflection, a knock-out is worth V(S) - (B / S)^(2 r / vol^2 - 1) V(B^2 / S), where V has no barrier.
TEST(PayoffsThatJump, DeltaOfABarrierWithADividendAtMaturityMatchesItsFormula) {
  const auto unwatched = [](double spot) {
    const double forward = spot * std::exp(0.015), variance = 0.25 * 0.25 / 2;
    const double above = normal_cdf((std::log(forward / 90) - variance / 2) / std::sqrt(variance));
    return std::exp(-0.015) * (20 * above - black(forward, 90, variance) + black(forward, 110, variance));
  };
  const auto value = [&](double spot) {
    return unwatched(spot) - std::pow(85 / spot, 0.06 / 0.0625 - 1) * unwatched(85 * 85 / spot);
  };
  const Estimate delta = only_greek(
      book_of("'rate': 0.03, 'assets': [{'name': 'A', 'spot': 100, 'vol': 0.25, 'dividends': [[0.5, 5]]}]",
              "'product': 'barrier', 'underlying': 'A', 'maturity': 0.5, 'option': 'put', 'strike': 105, "
              "'knock': 'out', 'monitoring': 'continuous', 'lower': 85"),
      Greek::delta, 1 << 20);
  EXPECT_TRUE(agrees(delta, (value(100.01) - value(99.99)) / 0.02));
  EXPECT_LT(delta.std_error, 0.002);
}

// The option is worthless, so the trade is a digital that is paid on its one date, a week from today.
TEST(PayoffsThatJump, TheWideDifferencesBiasIsWithinItsErrorAtAnyDistanceFromATrigger) {
  const double deviation = 0.2 * std::sqrt(0.02);
  double squares = 0;
  for (int tenths = 3; tenths <= 36; tenths += 3) {
    const double k = tenths / 10.0, barrier = 100 * std::exp(0.02 * 0.02 + k * deviation);
    const Estimate gamma = only_greek(
        book_of(one_asset(),
                fmt::format("'product': 'barrier', 'underlying': 'A', 'maturity': 1, 'option': 'put', "
                            "'strike': 0, 'knock': 'out', 'monitoring': [0.02], 'rebate': 1, "
                            "'upper': {}",
                            barrier)),
        Greek::gamma, 1 << 19);
    const double density = std::exp(-0.05 * 0.02 - k * k / 2) / std::sqrt(2 * M_PI) / deviation;
    const double expected = density * (k / deviation - 1) / 1e4;
    EXPECT_TRUE(agrees(gamma, expected, 0)) << k;
    squares += std::pow((gamma.value - expected) / gamma.std_error, 2);
  }
  EXPECT_LT(squares / 12, 2.5);
}

}  // namespace
}  // namespace multigrain::pricer
