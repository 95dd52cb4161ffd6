// One asset's step, under any model.
#pragma once

#include "pricer/kernel/heston.hpp"
#include "pricer/payoff/payoff.hpp"

namespace multigrain::pricer {

/// The general kernels' slots for an asset, or for a moved copy of one.
template <class T>
struct AssetState {
  [[nodiscard]] MULTIGRAIN_INLINE T& log_ratio() const { return path.value(slot); }
  /// The price over the spot. It is up to date where a trade looks, and under a local volatility.
  [[nodiscard]] MULTIGRAIN_INLINE T& ratio() const { return path.value(slot + 1); }
  /// Heston's.
  [[nodiscard]] MULTIGRAIN_INLINE T& variance() const { return path.value(slot + 2); }
  /// In a continuous plan: the last step's variance or, in a basket, the deviation of the asset's part.
  [[nodiscard]] MULTIGRAIN_INLINE T& spread() const { return path.value(slot + 3); }

  MULTIGRAIN_INLINE void start(const AssetStart<Scalar<T>>& start) const {
    log_ratio() = constant<T>(start.log_ratio);
    ratio() = constant<T>(start.ratio);
    variance() = constant<T>(start.variance);
  }

  [[nodiscard]] MULTIGRAIN_INLINE T new_ratio() const {
    return lanes::exp2(log_ratio() * Scalar<T>(1.4426950408889634));
  }

  /// Where a trade looks, after a step that has not shown its price.
  MULTIGRAIN_INLINE void catch_up(const AssetPlan& asset) const {
    if (asset.model != Model::local_vol) ratio() = new_ratio();
  }

  /// Ends a step of asset i at which a trade looks.
  MULTIGRAIN_INLINE void show(int i, const T& shown, const T& step_variance) const {
    const Plan& plan = path.plan;
    if (plan.continuous)
      spread() = plan.combination == Combination::basket
                     ? sqrt(step_variance) * (ratio() + shown) * (path.number(plan.weights, i) / 2)
                     : step_variance;
    ratio() = shown;
  }

  const Path<T>& path;
  int slot;
};

template <class T>
MULTIGRAIN_INLINE AssetState<T> state_of_asset(const Path<T>& path, int i) {
  return {path, path.plan.slots.log_ratio + i * path.plan.slots.per_asset};
}

template <class T>
MULTIGRAIN_INLINE Move<T> advance_heston(const Path<T>& path, const AssetPlan& asset, int i, T& variance,
                                         int step) {
  const auto terms = shaped(path.at(asset.heston, step), i);
  return heston_step(
      terms, variance,
      HestonDraws<T>{path.of_step(i, step), path.of_step(asset.variance_factor, step), asset.sign_factor != 0,
                     path.of_step(asset.sign_factor, step), path.rows(asset.loadings)});
}

/// Of a local-volatility asset. `deviation` is that of its log price over the step.
template <class T, class R>
MULTIGRAIN_INLINE Move<T> local_move(const AssetStep<R>& now, const T& deviation, const T& normal) {
  const T shock = lanes::fma(constant<T>(R(-0.5)), deviation, normal);
  return {lanes::fma(deviation, shock, constant<T>(now.drift)), deviation * deviation};
}

/// After its diffusion an asset jumps by `jumps`, then pays its dividend.
template <class T, class R>
MULTIGRAIN_SHARED_STAGE void end_any_step(const AssetPlan& asset, int i, const AssetStep<R>& now,
                                          const AssetState<T> state, const Move<T>& move, const T& jumps,
                                          bool shows, T& variance) {
  T log_ratio = state.log_ratio() + move.change;
  if (now.quanto != 0) log_ratio += now.quanto * sqrt(move.variance);
  if (asset.jumps.offset != 0) log_ratio += jumps;
  if (now.dividend != 0) log_ratio = log(max(exp(log_ratio) - now.dividend, lanes::splat<T>(ruined_ratio)));
  state.log_ratio() = log_ratio;
  if (shows) state.show(i, state.new_ratio(), move.variance);
  if (state.path.plan.continuous) variance = move.variance;
}

/// Whether a step of vectors does nothing but diffuse. A CPU has code without branches for those, which keeps
/// them in its registers.
template <class T, class R>
MULTIGRAIN_INLINE bool is_plain_step(const Path<T>& path, const AssetPlan& asset, const AssetStep<R>& now) {
  return !lanes::is_scalar<T> && now.quanto == 0 && asset.jumps.offset == 0 && now.dividend == 0 &&
         !path.plan.continuous;
}

/// As end_any_step().
template <class T, class R>
MULTIGRAIN_INLINE void end_asset_step(const AssetPlan& asset, int i, const AssetStep<R>& now,
                                      const AssetState<T>& state, const Move<T>& move, const T& jumps,
                                      bool shows, T& variance) {
  if (!is_plain_step(state.path, asset, now))
    return end_any_step(asset, i, AssetStep<R>{now}, state, Move<T>{move}, jumps, shows, variance);
  state.log_ratio() += move.change;
  if (shows) state.ratio() = state.new_ratio();
}

template <class T, class Measure>
MULTIGRAIN_INLINE void advance_under(Model model, const Measure& measure, const AssetPlan& asset, int i,
                                     const AssetState<T>& state, int step, const T& jumps, bool shows,
                                     T& variance) {
  const Path<T>& path = state.path;
  const auto now = shaped(path.at(asset.steps, step), i);
  Move<T> move;
  if (model == Model::local_vol) {
    move =
        local_move(now, measure.local_deviation(asset, i, state, step, now.deviation), path.of_step(i, step));
  } else if (model == Model::heston && now.deviation != 0) {
    move = advance_heston(path, asset, i, state.variance(), step);
  } else {
    move = {lanes::fma(constant<T>(now.deviation), path.of_step(i, step), constant<T>(now.drift)),
            constant<T>(now.deviation * now.deviation)};
  }
  move = measure.below_ceiling(asset, state.log_ratio(), move, now.drift);
  end_asset_step(asset, i, now, state, move, jumps, shows || model == Model::local_vol, variance);
}

/// On a CPU each model has a function of its own, so that none pays for the registers of another.
template <Model model, class T, class Measure>
MULTIGRAIN_SHARED_STAGE void advance_stage(const Measure& measure, const AssetPlan& asset, int i,
                                           const AssetState<T> state, int step, const T& jumps, bool shows,
                                           T& variance) {
  advance_under(model, measure, asset, i, state, step, jumps, shows, variance);
}

/// Moves a state of asset i by one step. A local volatility's price is shown whatever `shows` says. In a
/// continuous plan, `variance` becomes that of the diffusion.
template <class T, class Measure>
MULTIGRAIN_INLINE void advance_asset(const Measure& measure, const AssetPlan& asset, int i,
                                     const AssetState<T>& state, int step, const T& jumps, bool shows,
                                     T& variance) {
  if constexpr (lanes::is_scalar<T>) {
    advance_under(asset.model, measure, asset, i, state, step, jumps, shows, variance);
  } else {
    const auto stage = asset.model == Model::local_vol ? advance_stage<Model::local_vol, T, Measure>
                       : asset.model == Model::heston  ? advance_stage<Model::heston, T, Measure>
                                                       : advance_stage<Model::black_scholes, T, Measure>;
    stage(measure, asset, i, state, step, jumps, shows, variance);
  }
}

}  // namespace multigrain::pricer
