// Any model and any schedule, a step at a time. Finite differences walk the same random numbers once for each
// scenario.
#pragma once

#include "pricer/kernel/correlate.hpp"
#include "pricer/kernel/heston.hpp"
#include "pricer/kernel/jumps.hpp"
#include "pricer/kernel/local_vol.hpp"
#include "pricer/kernel/lognormal.hpp"
#include "pricer/kernel/noise.hpp"
#include "pricer/kernel/trades.hpp"

namespace multigrain::pricer {

/// Moves asset i by one step: it diffuses, jumps, then pays its dividend. Returns the diffusion's variance.
template <class T>
MULTIGRAIN_INLINE T advance_asset(const Path<T>& path, const AssetPlan& asset, int i, int step) {
  const Slots& slots = path.plan.slots;
  const auto normal = [&](int factor) { return path.of_step(factor, step); };
  const auto now = path.read(asset.steps, step);
  T log_ratio = path.value(slots.log_ratio + i);

  Move<T> move{now.deviation * normal(i), constant<T>(now.deviation * now.deviation)};
  if (asset.model == Model::heston && now.deviation != 0) {
    move = heston_step(path.read(asset.heston, step), path.value(slots.variance + i), normal(i),
                       normal(asset.variance_factor));
  } else if (asset.model == Model::local_vol) {
    const T vol = local_vol(path, path.read(asset.local_vol), step, log_ratio, path.read(asset.start).spot);
    move.variance *= vol * vol;
    move.change = vol * move.change - move.variance / 2;
  }
  log_ratio += now.drift + move.change;

  if (asset.jumps.offset != 0)
    log_ratio +=
        jump_total(path.read(asset.jumps, step), normal(asset.jump_factor), normal(asset.jump_factor + 1));
  if (now.dividend != 0) log_ratio = log(max(exp(log_ratio) - now.dividend, lanes::splat<T>(1e-12)));
  path.value(slots.log_ratio + i) = log_ratio;
  return move.variance;
}

/// The variance of a basket over a step, from its assets' exposures in the scratch.
template <class T>
MULTIGRAIN_INLINE T basket_variance(const Path<T>& path) {
  const Plan& plan = path.plan;
  T variance{};
  MULTIGRAIN_ROLLED
  for (int column = 0; column < plan.assets; ++column) {
    T loading{};
    MULTIGRAIN_ROLLED
    for (int i = column; i < plan.assets; ++i)
      loading += path.number(plan.cholesky, column * plan.pitch + i) * path.value(plan.slots.exposure + i);
    variance += loading * loading;
  }
  return variance;
}

/// Moves every asset by one step, and `crossing` with them if a trade looks.
template <class T, class R>
MULTIGRAIN_INLINE void advance_market(const Path<T>& path, const Scenario& scenario, int step, bool watched,
                                      Crossing<T, R>& crossing) {
  const Plan& plan = path.plan;
  const bool is_basket = plan.combination == Combination::basket;
  T level = empty_level<T>(plan);
  T variance{};  // of the asset that sets a worst_of or best_of
  MULTIGRAIN_ROLLED
  for (int i = 0; i < plan.assets; ++i) {
    const T own_variance = advance_asset(path, path.read(scenario.assets, i), i, step);
    if (!watched) continue;
    const T value = path.number(plan.weights, i) * exp(path.value(plan.slots.log_ratio + i));
    variance = select(value < level, own_variance, variance);
    level = is_basket ? level + value : min(level, value);
    if (!plan.continuous || !is_basket) continue;
    T& earlier = path.value(plan.slots.value + i);
    path.value(plan.slots.exposure + i) = sqrt(own_variance) * (earlier + value) / 2;
    earlier = value;
  }
  level *= level_sign<R>(plan);
  if (!plan.continuous) {
    crossing.to_level = level;
    return;
  }

  // The first step of a continuous plan takes no time: it sets today's level.
  const T coordinate = plan.logarithmic ? log(level) : level;
  crossing.from_level = step == 0 ? level : crossing.to_level;
  crossing.from = step == 0 ? coordinate : crossing.to;
  crossing.to_level = level;
  crossing.to = coordinate;
  crossing.variance = is_basket ? basket_variance(path) : variance;
  if (is_basket && plan.logarithmic) {
    const T middle = max((crossing.from_level + level) / 2, lanes::splat<T>(1e-15));
    crossing.variance /= middle * middle;
  }
  if (plan.draw_factor != 0) crossing.draw = path.of_step(plan.draw_factor, step);
  const auto terms = path.read(scenario.crossings, step);
  crossing.growth = terms.growth;
  crossing.skew = terms.skew;
}

template <class T>
MULTIGRAIN_INLINE void walk_scenario(const Path<T>& path, const Scenario& scenario, const Trades<T>& trades) {
  const Plan& plan = path.plan;
  Noise<T> noise(path);
  trades.start();
  MULTIGRAIN_ROLLED
  for (int i = 0; i < plan.assets; ++i) {
    const auto start = path.read(path.read(scenario.assets, i).start);
    path.value(plan.slots.log_ratio + i) = constant<T>(start.log_ratio);
    path.value(plan.slots.variance + i) = constant<T>(start.variance);
    if (plan.continuous) path.value(plan.slots.value + i) = T{};
  }
  Crossing<T, Scalar<T>> crossing{};
  crossing.logarithmic = plan.logarithmic;
  MULTIGRAIN_ROLLED
  for (int step = 0; step < plan.steps; ++step) {
    if (step % 4 == 0) {
      noise.draw(step / 4);
      correlate(path);
      if (plan.moments.controlled) trades.feed_controls(step / 4);
    }
    const bool watched = path.read(plan.watched, step) != 0;
    advance_market(path, scenario, step, watched, crossing);
    if (watched) trades.observe_step(step, crossing);
  }
}

template <class T, class Sink>
MULTIGRAIN_INLINE void walk_general(const Path<T>& path, Sink& sink) {
  const Plan& plan = path.plan;
  T base{};
  T up{};
  MULTIGRAIN_ROLLED
  for (int s = 0; s <= 2 * plan.differences; ++s) {
    const Scenario scenario = s == 0 ? plan.base : path.read(plan.scenarios, s - 1);
    const Trades<T> trades(path, scenario.trades);
    walk_scenario(path, scenario, trades);
    if (plan.differences == 0) return trades.settle(sink);

    const T value = trades.value(0);
    if (s == 0) {
      base = value;
    } else if (s % 2 == 1) {
      up = value;
    } else {
      const auto weights = path.read(plan.difference_weights, s / 2 - 1);
      sink.add(s / 2 - 1, weights.up * (up - base) + weights.down * (value - base) + weights.base * base);
    }
  }
}

}  // namespace multigrain::pricer
