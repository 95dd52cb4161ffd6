#include "pricer/plan/bumps.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {
namespace {
constexpr double least_reach = 1e-3;
/// A trigger this close is at today's level, where no bump can avoid it.
constexpr double same_level = 1e-9;

double level_today(const Setting& setting) {
  if (setting.underlying.combination != Combination::basket) return 1;
  double level = 0;
  for (int i = 0; i < setting.assets(); ++i) level += setting.part(i);
  return level;
}
}  // namespace

Bumps::Bumps(const Setting& setting, const Trade& trade, const Grid& grid, double relative_error, bool single)
    : setting_(setting),
      trade_(trade),
      first_date_(grid.first_date),
      error_(std::clamp(relative_error, 1e-8, 1e-2)),
      single_(single),
      reach_(setting.deviation(trade.maturity / 2)),
      room_(HUGE_VAL) {
  const Schedule& schedule = trade.contract.schedule;
  const auto first = std::upper_bound(schedule.times.begin(), schedule.times.end(), 0.0);
  const bool watched_today =
      schedule.continuous || (!schedule.times.empty() && schedule.times[0] <= same_date_years);
  const auto keep_clear_of = [&](double level) {
    const double distance = std::abs(level - level_today(setting));
    if (distance > same_level) room_ = std::min(room_, distance);
  };
  // A payoff that settles today may break at any level among its terms.
  if (trade.maturity <= same_date_years)
    for (const double term : trade.contract.terms.values) keep_clear_of(term);
  for (const double trigger : trade.contract.triggers) {
    const double distance = std::abs(trigger - level_today(setting));
    if (first != schedule.times.end())
      reach_ = std::min(reach_, std::max(setting.deviation(*first), distance / 2));
    if (watched_today) keep_clear_of(trigger);
  }
  for (const Asset& asset : setting.market.assets) {
    variance_steps_jump_ |= asset.heston.has_value();
    price_jumps_ |= asset.jumps.intensity > 0;
    // Paths whose variance dies early make a peak in the density, about variance / vol_of_vol wide.
    if (asset.heston && asset.heston->vol_of_vol > 0 && trade.maturity > 0)
      reach_ = std::min(reach_,
                        1.5 * asset.variance(0, trade.maturity) / trade.maturity / asset.heston->vol_of_vol);
  }
  reach_ = std::clamp(reach_, least_reach, 0.5);
}

// With h the fraction and e the relative error, bias grows as h^2. Noise is e for the slope of a continuous
// payoff, e / h^(1/2) for its curvature or a discontinuous one's slope, and e / h^(3/2) for the latter's
// curvature.

double Bumps::first_fraction(bool discontinuous) const {
  if (discontinuous) return std::max(std::pow(error_, 0.4), single_ ? 1e-2 : 0.0);
  return single_ ? 5e-3 : 1e-4;
}

double Bumps::spot(int asset, Greek greek) const {
  const bool discontinuous = trade_.contract.discontinuous;
  double fraction = first_fraction(discontinuous);
  if (greek == Greek::gamma)
    fraction = std::max(discontinuous ? 1.4 * std::pow(error_, 2.0 / 7) : 1.5 * std::pow(error_, 0.4),
                        single_ ? 0.04 : 0.0);
  const bool is_basket = setting_.underlying.combination == Combination::basket;
  const double share = is_basket ? std::abs(setting_.part(asset)) : 1;
  return std::min(fraction * std::min(reach_ / share, 0.5), room_ / share / 2);
}

// The Heston step changes its form, and a jump its step, as volatility or time moves: the path itself is then
// discontinuous in them.

double Bumps::vol(int asset) const {
  const Asset& own = setting_.market.assets[asset];
  const double typical =
      trade_.maturity > 0 ? std::sqrt(own.variance(0, trade_.maturity) / trade_.maturity) : 0;
  return first_fraction(trade_.contract.discontinuous || own.heston) * std::max(typical, 0.01);
}

double Bumps::rate() const {
  const double years = std::max(trade_.maturity, 1e-3);
  return first_fraction(trade_.contract.discontinuous) * std::max(setting_.deviation(years), least_reach) /
         years;
}

double Bumps::years() const {
  const double fraction =
      first_fraction(trade_.contract.discontinuous || variance_steps_jump_ || price_jumps_);
  const double slowness = std::pow(reach_ / std::max(setting_.deviation(first_date_), least_reach), 2);
  return std::min(2 * fraction * slowness, 0.5) * first_date_;
}

}  // namespace multigrain::pricer
