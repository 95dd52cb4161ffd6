// What trades see of the assets in the general kernels: their level, and the bridge over a step.
#pragma once

#include "pricer/kernel/asset_step.hpp"
#include "pricer/kernel/lognormal.hpp"

namespace multigrain::pricer {

/// A run of assets' states, in which one may be replaced by a moved copy.
template <class T>
struct Prices {
  [[nodiscard]] MULTIGRAIN_INLINE AssetState<T> state(int i) const {
    return {path, i == moved ? moved_slot : first_slot + i * path.plan.slots.per_asset};
  }
  /// Over the spot.
  MULTIGRAIN_INLINE T operator()(int i) const { return state(i).ratio(); }

  const Path<T>& path;
  int first_slot;
  int moved = -1;
  int moved_slot = 0;
};

/// Some of the assets' parts, combined.
template <class T>
struct PartialLevel {
  MULTIGRAIN_INLINE void add(int i, const AssetState<T>& state) {
    const Plan& plan = state.path.plan;
    const T weight = constant<T>(state.path.number(plan.weights, i));
    if (plan.combination == Combination::basket) {
      value = lanes::fma(weight, state.ratio(), value);
    } else {
      const T part = weight * state.ratio();
      if (plan.continuous) variance = select(part < value, state.spread(), variance);
      value = min(value, part);
    }
  }

  T value;
  T variance;  ///< Of the asset that sets a worst_of or best_of.
};

/// Of all assets but `left_out`.
template <class T>
MULTIGRAIN_INLINE PartialLevel<T> level_of(const Prices<T>& prices, int left_out = -1) {
  PartialLevel<T> level{empty_level<T>(prices.path.plan), T{}};
  MULTIGRAIN_ROLLED
  for (int i = 0; i < prices.path.plan.assets; ++i)
    if (i != left_out) level.add(i, prices.state(i));
  return level;
}

template <class T>
MULTIGRAIN_INLINE T basket_variance(const Prices<T>& prices) {
  const Plan& plan = prices.path.plan;
  T variance{};
  MULTIGRAIN_ROLLED
  for (int column = 0; column < plan.assets; ++column) {
    T loading{};
    MULTIGRAIN_ROLLED
    for (int i = column; i < plan.assets; ++i)
      loading += prices.path.number(plan.cholesky, column * plan.pitch + i) * prices.state(i).spread();
    variance += loading * loading;
  }
  return variance;
}

/// Moves a continuous plan's crossing on to `level`. Its first step takes no time, and sets today's level.
template <class T, class R>
MULTIGRAIN_SHARED_STAGE void bridge_to(const T& level, const T& variance, const Prices<T>& prices,
                                       Reals<CrossingTerms> crossings, int step, Crossing<T, R>& crossing) {
  const Path<T>& path = prices.path;
  const Plan& plan = path.plan;
  const bool is_basket = plan.combination == Combination::basket;
  const T coordinate = plan.logarithmic ? log(level) : level;
  crossing.from_level = step == 0 ? level : crossing.to_level;
  crossing.from = step == 0 ? coordinate : crossing.to;
  crossing.to_level = level;
  crossing.to = coordinate;
  crossing.variance = is_basket ? basket_variance(prices) : variance;
  if (is_basket && plan.logarithmic) {
    const T middle = max((crossing.from_level + level) / 2, lanes::splat<T>(1e-15));
    crossing.variance /= middle * middle;
  }
  if (plan.draw_factor != 0) crossing.draw = path.of_step(plan.draw_factor, step);
  const auto terms = path.at(crossings, step);
  crossing.growth = terms.growth;
  crossing.skew = terms.skew;
  crossing.logarithmic = plan.logarithmic;
}

/// Returns the level that trades see, and in a continuous plan moves the crossing on to it. `whole` is that
/// of all the prices.
template <class T, class R>
MULTIGRAIN_INLINE T cross_to(const PartialLevel<T>& whole, const Prices<T>& prices,
                             Reals<CrossingTerms> crossings, int step, Crossing<T, R>& crossing) {
  const Plan& plan = prices.path.plan;
  const T level = plan.combination == Combination::best_of ? -whole.value : whole.value;
  // With copies, since a value whose address a call may take stays out of the registers.
  if (plan.continuous) bridge_to(T{level}, T{whole.variance}, prices, crossings, step, crossing);
  return level;
}

}  // namespace multigrain::pricer
