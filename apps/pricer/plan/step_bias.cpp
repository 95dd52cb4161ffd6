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

bool is_constant(const LocalVol& table) {
  const auto same = [&](double vol) { return vol == table.values[0][0]; };
  return std::all_of(table.values.begin(), table.values.end(),
                     [&](const auto& row) { return std::all_of(row.begin(), row.end(), same); });
}

/// How fast a local volatility changes, beside its own size, where paths go.
struct Roughness {
  double speed = 0;  ///< As heston_speed, over prices and over time.
  double ramps = 0;  ///< The mean square of its relative change per year.
};

/// Every node of the table is a corner of the cells that are summed, so that no feature is passed over.
Roughness roughness_of(const Setting& setting, const Asset& asset, double years) {
  const LocalVol& table = *asset.local_vol;
  if (is_constant(table)) return {};
  const double deviation = std::sqrt(variance_rate(asset, years) * years);
  const double carry = setting.market.rate.growth(years) - asset.dividend_yield * years;

  std::vector<double> times;
  for (int i = 0; i <= 8; ++i) times.push_back(years * i / 8);
  for (const double time : table.times)
    if (time > 0 && time < years) times.push_back(time);
  std::vector<double> moves{carry};  // of the log price
  for (int j = -12; j <= 12; ++j) moves.push_back(deviation * j / 2);
  for (const double spot : table.spots)
    if (spot > 0) moves.push_back(std::log(spot / asset.spot));
  std::sort(times.begin(), times.end());
  std::sort(moves.begin(), moves.end());

  // Cells count in full up to 2 standard deviations from the forward's way, then fade as the density does.
  std::vector<double> weights;
  std::vector<double> prices{asset.spot * std::exp(moves[0])};
  for (std::size_t j = 1; j < moves.size(); ++j) {
    const double gap = std::max({moves[j - 1] - std::max(carry, 0.0), std::min(carry, 0.0) - moves[j], 0.0});
    weights.push_back(std::min(std::exp(2 - square(gap / deviation) / 2), 1.0));
    prices.push_back(asset.spot * std::exp(moves[j]));
  }

  double across_prices = 0;
  double across_time = 0;
  double ramps = 0;
  double level = 1e-300;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double span = times[i] - times[i - 1];
    if (span <= 0) continue;
    double change = 0;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const double width = moves[j + 1] - moves[j];
      const double before = table.at(times[i - 1], prices[j]);
      const double after = table.at(times[i], prices[j]);
      const double rises = square(table.at(times[i - 1], prices[j + 1]) - before) +
                           square(table.at(times[i], prices[j + 1]) - after);
      // A step crosses a narrower cell whole, so that its steepness no longer matters.
      across_prices += weights[j] * span * rises / 2 / std::max(width, deviation / 64);
      change += weights[j] * width * square(after - before);
      level += weights[j] * width * span * (square(before) + square(after)) / 2;
    }
    across_time += std::sqrt(change);
    ramps += change / std::max(span, same_date_years);
  }
  const double speed =
      deviation * std::sqrt(across_prices / level) + across_time * std::sqrt(years / level) / 4;
  // Only a constant table is exact, however far off the others vary.
  return {.speed = std::max(speed / years, 1e-12), .ramps = ramps / level};
}

StepBias model_bias(const Setting& setting, const Asset& asset, double years) {
  if (asset.local_vol) {
    // The volatility at a step's middle misses a twelfth of its change squared; a price moves by under half.
    const Roughness roughness = roughness_of(setting, asset, years);
    return {.linear = 0.5 * roughness.speed, .quadratic = roughness.ramps / 24};
  }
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
  if (asset.local_vol) bias.linear += 1.6 * roughness_of(setting, asset, years).speed;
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
    const StepBias model = model_bias(setting, asset, trade.maturity);
    const StepBias bridge =
        trade.contract.schedule.continuous ? bridge_bias(setting, asset, trade) : StepBias{};
    worst.linear = std::max(worst.linear, model.linear + bridge.linear);
    worst.quadratic = std::max(worst.quadratic, model.quadratic + bridge.quadratic);
  }
  return worst;
}

double least_steps_per_year(const Setting& setting, const Trade& trade) {
  const double least = step_bias(setting, trade).none() ? 0 : std::max(8 / trade.maturity, 4.0);
  return std::max(least, corridor_steps_per_year(setting, trade));
}

double corridor_steps_per_year(const Setting& setting, const Trade& trade) {
  if (trade.maturity == 0 || trade.contract.corridor == 0) return 0;
  double least = 0;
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
