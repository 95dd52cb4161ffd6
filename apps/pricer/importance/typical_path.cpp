#include "pricer/importance/typical_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace multigrain::pricer {
namespace {
constexpr int pieces = 32;

/// One asset, as it moves through the pieces of time.
struct TracedAsset {
  double log_ratio = 0;
  double variance = 0;  ///< Heston's.
  double power = 0;
  std::array<double, pieces> variance_power{};  ///< In the middle of each piece.
  // In the piece in hand, per root of a year:
  double vol = 0, shift = 0, variance_shift = 0;
};

double level_of(const Process& process, const std::vector<double>& parts) {
  if (process.underlying.combination == Combination::basket)
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  const auto [least, greatest] = std::minmax_element(parts.begin(), parts.end());
  return process.underlying.combination == Combination::worst_of ? *least : *greatest;
}

class PathTracer {
 public:
  PathTracer(const Process& process, const Tilt& tilt)
      : process_(process),
        tilt_(tilt),
        years_(tilt.fixings.times.back()),
        piece_(years_ / pieces),
        states_(process.assets()) {
    for (int k = 0; k < pieces; ++k) profile_[k] = tilt.fixings.after(k == 0 ? 0 : (k + 0.5) * piece_);
    for (int i = 0; i < process.assets(); ++i) {
      path_.parts.push_back(process.part(i));
      if (asset(i).heston) states_[i].variance = asset(i).heston->v0;
    }
    for (const auto& [i, power] : tilt.legs) {
      states_[i].power = power;
      if (!asset(i).heston) continue;
      double later = 0;
      for (int k = pieces - 1; k >= 0; --k) {
        const double middle =
            earlier_variance_power(*asset(i).heston, power * profile_[k], later, piece_ / 2);
        later = earlier_variance_power(*asset(i).heston, power * profile_[k], middle, piece_ / 2);
        states_[i].variance_power[k] = middle;
      }
      if (!std::isfinite(later)) path_.entropy = HUGE_VAL;
    }
  }

  TypicalPath trace() && {
    path_.level = (tilt_.fixings.after(-1) - profile_[0]) * level_of(process_, path_.parts);
    for (int k = 0; k < pieces && std::isfinite(path_.entropy); ++k) {
      for (int i = 0; i < process_.assets(); ++i) set_shifts(i, k);
      for (int i = 0; i < process_.assets(); ++i) advance(i, k);
      path_.level += (profile_[k] - (k + 1 < pieces ? profile_[k + 1] : 0)) * level_of(process_, path_.parts);
    }
    if (!std::isfinite(path_.level + path_.entropy)) path_.entropy = HUGE_VAL;
    return std::move(path_);
  }

 private:
  [[nodiscard]] const Asset& asset(int i) const { return process_.market.assets[i]; }

  void set_shifts(int i, int k) {
    TracedAsset& state = states_[i];
    const Asset& own = asset(i);
    const double power = state.power * profile_[k];
    if (own.local_vol) {
      state.vol = own.local_vol->at((k + 0.5) * piece_, own.spot * std::exp(state.log_ratio));
      state.shift = power == 0 ? 0 : power * reference_vol(own, years_);
    } else if (own.heston) {
      const Heston& model = *own.heston;
      const double push = model.vol_of_vol * state.variance_power[k];
      const double pull = -std::expm1(-model.kappa * piece_ / 2);
      state.vol = std::sqrt(std::max(std::lerp(state.variance, model.theta, pull), 1e-12));
      state.shift = (power + model.rho * push) * state.vol;
      state.variance_shift = std::sqrt(1 - model.rho * model.rho) * push * state.vol;
    } else {
      state.vol = std::sqrt(own.variance(k * piece_, (k + 1) * piece_) / piece_);
      state.shift = power * state.vol;
    }
  }

  void advance(int i, int k) {
    TracedAsset& state = states_[i];
    const Asset& own = asset(i);
    const double from = k * piece_;
    double shift = 0;
    for (const Tilt::Leg& leg : tilt_.legs)
      shift += process_.market.correlation(i, leg.asset) * states_[leg.asset].shift;
    const double power = state.power * profile_[k];
    JumpLaw law{own.jumps};
    if (state.power != 0) law = tilt_.jumps == 0 ? JumpLaw{} : jumps_under(tilt_, own.jumps, power);
    const Jumps& jumps = law.jumps;
    if (power != 0 && jumps.intensity * years_ > most_tilted_jumps + own.jumps.intensity * years_)
      path_.entropy = HUGE_VAL;

    path_.entropy +=
        piece_ * ((state.shift * shift + state.variance_shift * state.variance_shift) / 2 +
                  jumps.intensity * (law.per_jump + law.power * jumps.mean - 1) + own.jumps.intensity);
    const Carry carry = own.carry(process_.market.rate, from, from + piece_);
    state.log_ratio += carry.interest + carry.quanto_per_deviation * state.vol * std::sqrt(piece_) +
                       piece_ * (state.vol * (shift - state.vol / 2) + jumps.intensity * jumps.mean -
                                 own.jumps.growth() - carry.yield);
    for (const Dividend& dividend : own.dividends)
      if (dividend.time <= from + piece_ && (dividend.time > from || k == 0))
        state.log_ratio = std::log(std::max(std::exp(state.log_ratio) - dividend.amount / own.spot, 1e-12));
    path_.parts[i] = process_.part(i) * std::exp(state.log_ratio);
    if (!own.heston) return;

    const Heston& model = *own.heston;
    const double pushed = model.rho * shift + std::sqrt(1 - model.rho * model.rho) * state.variance_shift;
    const double growth = (model.vol_of_vol * pushed / state.vol - model.kappa) * piece_;
    state.variance = state.variance * std::exp(growth) +
                     model.kappa * model.theta * piece_ * (growth == 0 ? 1 : std::expm1(growth) / growth);
  }

  const Process& process_;
  const Tilt& tilt_;
  double years_, piece_;
  std::array<double, pieces> profile_{};
  std::vector<TracedAsset> states_;
  TypicalPath path_;
};
}  // namespace

TypicalPath typical_path(const Process& process, const Tilt& tilt) {
  return PathTracer(process, tilt).trace();
}

}  // namespace multigrain::pricer
