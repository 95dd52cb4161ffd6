#include "pricer/plan/step_bias.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {
namespace {

double square(double x) { return x * x; }

/// The mean variance per year until `years`.
double variance_rate(const Asset& asset, double years) {
  return std::max(asset.variance(0, years) / years, 1e-8);
}

/// The rate at which the variance changes by its own size: through noise, and through reversion.
double heston_speed(const Asset& asset, double years) {
  return square(asset.heston->vol_of_vol) / variance_rate(asset, years) + 4 * asset.heston->kappa;
}

/// The same for a local volatility, from its spread over the prices that paths reach and over time.
double local_vol_speed(const Asset& asset, double years) {
  constexpr int points = 8;
  const double reach = 2 * std::sqrt(asset.variance(0, years));
  const auto vol = [&](int i, int j) {
    return asset.local_vol->at(years * i / points, asset.spot * std::exp(reach * (2.0 * j / points - 1)));
  };
  double across_prices = 0;
  double across_time = 0;
  double level = 1e-300;
  for (int i = 0; i < points; ++i) {
    for (int j = 0; j < points; ++j) {
      across_prices += square(vol(i, j + 1) - vol(i, j));
      across_time += square(vol(i + 1, j) - vol(i, j));
      level += square(vol(i, j));
    }
  }
  return (std::sqrt(across_prices / level) + std::sqrt(across_time / level)) * points / 4 / years;
}

StepBias model_bias(const Asset& asset, double years) {
  if (asset.local_vol) return {.linear = 0.5 * local_vol_speed(asset, years)};
  if (!asset.heston) return {};
  const Heston& model = *asset.heston;
  const double speed = heston_speed(asset, years);
  const bool reaches_zero = square(model.vol_of_vol) > 2 * model.kappa * model.theta;
  return {.linear = reaches_zero ? 2e-4 * speed : 0, .quadratic = 0.04 * speed / years};
}

/// What treating a step as a Brownian bridge misses.
StepBias bridge_bias(const Setting& setting, const Asset& asset, const Trade& trade) {
  const double years = trade.maturity;
  const double variance = variance_rate(asset, years);
  const bool has_kinks = setting.underlying.combination != Combination::basket;
  const bool plain = setting.assets() == 1 && setting.underlying.always_positive();
  StepBias bias{.linear = 0.5 * std::sqrt(asset.jumps.intensity / years)};
  if (trade.contract.between == Between::average) {
    const double carry = std::abs(setting.market.rate.growth(years) / years - asset.dividend_yield);
    bias.quadratic = square(carry) / (4 * std::sqrt(variance * years)) + 0.1 * (variance + carry) / years;
    if (asset.heston) bias.quadratic += 0.04 * heston_speed(asset, years) / years;
    if (has_kinks) {
      bias.linear += 0.015 / years;
      bias.quadratic += 0.5 / square(years);
    }
    return bias;
  }
  if (!plain) bias.linear += (has_kinks ? 1 : 0.25 + 0.6 * std::sqrt(variance * years)) / years;
  if (asset.heston) bias.linear += (plain ? 0.05 : 0.25) * std::sqrt(heston_speed(asset, years) / years);
  if (asset.local_vol) bias.linear += 1.6 * local_vol_speed(asset, years);
  return bias;
}
}  // namespace

double StepBias::steps_per_year_for(double bias) const {
  return (linear + std::sqrt(square(linear) + 4 * quadratic * bias)) / (2 * bias);
}

StepBias step_bias(const Setting& setting, const Trade& trade) {
  StepBias worst;
  if (trade.maturity == 0) return worst;
  for (const Asset& asset : setting.market.assets) {
    const StepBias model = model_bias(asset, trade.maturity);
    const StepBias bridge =
        trade.contract.schedule.continuous ? bridge_bias(setting, asset, trade) : StepBias{};
    worst.linear = std::max(worst.linear, model.linear + bridge.linear);
    worst.quadratic = std::max(worst.quadratic, model.quadratic + bridge.quadratic);
  }
  return worst;
}

double least_steps_per_year(const Setting& setting, const Trade& trade) {
  if (trade.maturity == 0) return 0;
  double least = step_bias(setting, trade).none() ? 0 : std::max(8 / trade.maturity, 4.0);
  if (trade.contract.corridor == 0) return least;
  // A bridge spans a corridor of 6 standard deviations with a chance near 1e-8.
  constexpr int pieces = 64;
  const double piece = trade.maturity / pieces;
  for (const Asset& asset : setting.market.assets)
    for (int i = 0; i < pieces; ++i)
      least = std::max(
          least, 36 * asset.variance(i * piece, (i + 1) * piece) / piece / square(trade.contract.corridor));
  return least;
}

}  // namespace multigrain::pricer
