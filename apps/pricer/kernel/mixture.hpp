// The measures that the general kernel draws paths from.
//
// Where rare paths carry a trade's value, each path follows one of several tilts, or none, as one uniform
// choice decides. A tilt shifts the normals (Girsanov) and changes the law of the jumps (Esscher), up to a
// step that is part of the choice. The path's weight is 1 / sum of chance x likelihood ratio over all that it
// might have followed: the balance heuristic of Veach and Guibas (1995). The ratios are those of the discrete
// steps, so any tilts give the same mean.
#pragma once

#include "pricer/kernel/asset_step.hpp"
#include "pricer/kernel/jumps.hpp"
#include "pricer/kernel/local_vol.hpp"
#include "pricer/kernel/noise.hpp"

namespace multigrain::pricer {

template <class T>
class PricingMeasure {
 public:
  using R = Scalar<T>;
  static constexpr bool tilted = false;

  MULTIGRAIN_INLINE PricingMeasure(const Path<T>& path, const Scenario& /*scenario*/, Noise<T>& /*noise*/)
      : path_(path) {}

  MULTIGRAIN_INLINE void begin_step(int /*step*/) const {}
  MULTIGRAIN_INLINE void end_step(int /*step*/) const {}
  [[nodiscard]] MULTIGRAIN_INLINE T weight() const { return lanes::splat<T>(1); }

  /// Of a local-volatility asset, over a step whose length is the square of `root_years`.
  [[nodiscard]] MULTIGRAIN_INLINE T local_deviation(const AssetPlan& asset, int /*i*/,
                                                    const AssetState<T>& state, int step,
                                                    R root_years) const {
    return root_years * local_vol(state.path, asset.local_vol, step, state.log_ratio(), state.ratio()).value;
  }

  /// The sum of a step's jumps.
  [[nodiscard]] MULTIGRAIN_INLINE T jumps(const AssetPlan& asset, int /*i*/, int step) const {
    return draw_jumps(path_.at(asset.jumps, step), path_.of_step(asset.jump_factor, step),
                      path_.of_step(asset.jump_factor + 1, step))
        .sum;
  }

  [[nodiscard]] MULTIGRAIN_INLINE Move<T> below_ceiling(const AssetPlan& /*asset*/, const T& /*log_ratio*/,
                                                        const Move<T>& move, R /*drift*/) const {
    return move;
  }

 private:
  const Path<T>& path_;
};

template <class T>
class Mixture {
 public:
  using R = Scalar<T>;
  static constexpr bool tilted = true;

  MULTIGRAIN_INLINE Mixture(const Path<T>& path, const Scenario& scenario, Noise<T>& noise)
      : path_(path),
        plan_(path.plan),
        scenario_(scenario),
        untilted_(path, scenario, noise),
        choice_(noise.choice()) {
    path.clear(plan_.slots.log_density, plan_.tilts);
  }

  /// Shifts the step's normals, and adds their likelihood ratio under each tilt.
  MULTIGRAIN_INLINE void begin_step(int step) const {
    MULTIGRAIN_ROLLED
    for (int i = 0; i < plan_.assets; ++i)
      deviation(i) = deviation_of(path_.read(scenario_.assets, i), i, step);
    MULTIGRAIN_ROLLED
    for (int k = 0; k < plan_.legs; ++k) shift_normals(path_.read(scenario_.legs, k), step);
    MULTIGRAIN_ROLLED
    for (int j = 0; j < plan_.tilts; ++j)
      log_density(j) += log_ratio_of(path_.read(scenario_.tilts, j), step);
  }

  MULTIGRAIN_INLINE void end_step(int step) {
    MULTIGRAIN_ROLLED
    for (int j = 0; j < plan_.tilts; ++j) {
      const R chance = tilt_step(j, step).chance;
      if (chance != 0) density_ += chance * exp(log_density(j));
    }
  }

  /// Not a number if the density came near the largest that exp() gives.
  [[nodiscard]] MULTIGRAIN_INLINE T weight() const {
    return select(density_ < R(1e290), 1 / density_, lanes::splat<T>(NAN));
  }

  [[nodiscard]] MULTIGRAIN_INLINE T local_deviation(const AssetPlan& /*asset*/, int i,
                                                    const AssetState<T>& /*state*/, int /*step*/,
                                                    R /*root_years*/) const {
    return deviation(i);
  }

  /// The sum of a step's jumps. It adds their likelihood ratios too.
  [[nodiscard]] MULTIGRAIN_INLINE T jumps(const AssetPlan& asset, int i, int step) const {
    const JumpStep<R> own = path_.read(asset.jumps, step);
    JumpStep<T> law{constant<T>(own.expected), constant<T>(own.chance_of_none),
                    constant<T>(own.chance_of_any), constant<T>(own.mean), constant<T>(own.stdev)};
    for_legs_on(i, step, [&](int tilt, const LegStep<R>& leg) {
      const auto followed = follows(tilt, step);
      law.expected = select(followed, constant<T>(leg.jumps.expected), law.expected);
      law.chance_of_none = select(followed, constant<T>(leg.jumps.chance_of_none), law.chance_of_none);
      law.chance_of_any = select(followed, constant<T>(leg.jumps.chance_of_any), law.chance_of_any);
      law.mean = select(followed, constant<T>(leg.jumps.mean), law.mean);
    });
    const DrawnJumps<T> drawn =
        draw_jumps(law, path_.of_step(asset.jump_factor, step), path_.of_step(asset.jump_factor + 1, step));
    for_legs_on(i, step, [&](int tilt, const LegStep<R>& leg) {
      log_density(tilt) += leg.per_jump * drawn.count + leg.power * drawn.sum - leg.excess;
    });
    return drawn.sum;
  }

  /// A stopped martingale keeps its mean, and no payoff bends that far out.
  [[nodiscard]] MULTIGRAIN_INLINE Move<T> below_ceiling(const AssetPlan& asset, const T& log_ratio,
                                                        const Move<T>& move, R drift) const {
    if (asset.model == Model::black_scholes) return move;
    const auto stopped = log_ratio > plan_.ceiling;
    return {select(stopped, constant<T>(drift), move.change), select(stopped, T{}, move.variance)};
  }

 private:
  [[nodiscard]] MULTIGRAIN_INLINE T deviation_of(const AssetPlan& asset, int i, int step) const {
    const R plain = path_.read(asset.steps, step).deviation;
    if (asset.model == Model::black_scholes || plain == 0) return constant<T>(plain);
    const AssetState<T> state = state_of_asset(path_, i);
    const auto stopped = state.log_ratio() > plan_.ceiling;
    if (asset.model == Model::local_vol)
      return select(stopped, T{}, untilted_.local_deviation(asset, i, state, step, plain));
    const auto terms = path_.read(asset.heston, step);
    const T variance = state.variance();
    return select(stopped, T{}, sqrt(integral_between(terms, variance, next_mean(terms, variance))));
  }

  MULTIGRAIN_INLINE void shift_normals(const LegPlan& leg, int step) const {
    const auto followed = follows(leg.tilt, step);
    if (!lanes::any(followed)) return;
    const T shift = select(followed, price_shift(leg, step), T{});
    MULTIGRAIN_ROLLED
    for (int i = 0; i < plan_.assets; ++i) path_.of_step(i, step) += correlation(leg.asset, i) * shift;
    const R variance = path_.read(leg.steps, step).variance;
    if (variance != 0) variance_normal(leg, step) += select(followed, variance * deviation(leg.asset), T{});
  }

  [[nodiscard]] MULTIGRAIN_INLINE T log_ratio_of(const TiltPlan& tilt, int step) const {
    T sum{};
    MULTIGRAIN_ROLLED
    for (int k = tilt.first_leg; k < tilt.end_leg; ++k) {
      const LegPlan leg = path_.read(scenario_.legs, k);
      const T shift = price_shift(leg, step);
      T centre = shift / 2;
      MULTIGRAIN_ROLLED
      for (int earlier = tilt.first_leg; earlier < k; ++earlier) {
        const LegPlan other = path_.read(scenario_.legs, earlier);
        centre += correlation(leg.asset, other.asset) * price_shift(other, step);
      }
      sum += shift * (path_.of_step(leg.asset, step) - centre);
      const R variance = path_.read(leg.steps, step).variance;
      if (variance == 0) continue;
      const T own_shift = variance * deviation(leg.asset);
      sum += own_shift * (variance_normal(leg, step) - own_shift / 2);
    }
    return sum;
  }

  template <class Visit>
  MULTIGRAIN_INLINE void for_legs_on(int asset, int step, Visit visit) const {
    MULTIGRAIN_ROLLED
    for (int k = 0; k < plan_.legs; ++k) {
      const LegPlan leg = path_.read(scenario_.legs, k);
      if (leg.asset == asset) visit(leg.tilt, path_.read(leg.steps, step));
    }
  }

  [[nodiscard]] MULTIGRAIN_INLINE T price_shift(const LegPlan& leg, int step) const {
    const LegStep<R>* now = path_.rows(leg.steps) + step;
    return load(&now->price) * deviation(leg.asset) + load(&now->fixed);
  }
  [[nodiscard]] MULTIGRAIN_INLINE TiltStep<R> tilt_step(int tilt, int step) const {
    return path_.read(path_.read(scenario_.tilts, tilt).steps, step);
  }
  [[nodiscard]] MULTIGRAIN_INLINE auto follows(int tilt, int step) const {
    const TiltStep<R> now = tilt_step(tilt, step);
    return choice_ >= now.from && choice_ < now.to;
  }
  [[nodiscard]] MULTIGRAIN_INLINE R correlation(int a, int b) const {
    return path_.number(plan_.correlation, a * plan_.pitch + b);
  }
  [[nodiscard]] MULTIGRAIN_INLINE T& variance_normal(const LegPlan& leg, int step) const {
    return path_.of_step(path_.read(scenario_.assets, leg.asset).variance_factor, step);
  }
  [[nodiscard]] MULTIGRAIN_INLINE T& deviation(int asset) const {
    return path_.value(plan_.slots.deviation + asset);
  }
  [[nodiscard]] MULTIGRAIN_INLINE T& log_density(int tilt) const {
    return path_.value(plan_.slots.log_density + tilt);
  }

  const Path<T>& path_;
  const Plan& plan_;
  const Scenario& scenario_;
  PricingMeasure<T> untilted_;
  T choice_;
  T density_ = lanes::splat<T>(untilted_share);
};

}  // namespace multigrain::pricer
