// One step of all assets and trades in the general kernels, and the merging of steps for a coarse walk.
#pragma once

#include "pricer/kernel/level.hpp"
#include "pricer/kernel/trades.hpp"

namespace multigrain::pricer {

template <class T>
MULTIGRAIN_INLINE void start_walk(const Path<T>& path, const Scenario& scenario, const Trades<T>& trades,
                                  bool coarse) {
  const Plan& plan = path.plan;
  trades.start();
  MULTIGRAIN_ROLLED
  for (int i = 0; i < plan.assets; ++i)
    state_of_asset(path, i).start(path.read(path.asset(scenario, i).start));
  if (!coarse) return;
  path.clear(plan.slots.merged, plan.factors + plan.signs);
  path.clear(plan.slots.pending_jumps, plan.assets);
}

/// Calls `use(factor)` for those that diffuse, but for the bridge's draw.
template <class T, class Use>
MULTIGRAIN_INLINE void for_each_merged_factor(const Path<T>& path, const Scenario& scenario, Use use) {
  MULTIGRAIN_ROLLED
  for (int i = 0; i < path.plan.assets; ++i) {
    const AssetPlan& asset = path.asset(scenario, i);
    use(i);
    if (asset.model == Model::heston) use(asset.variance_factor);
    if (asset.sign_factor != 0) use(asset.sign_factor);
  }
}

/// Gathers a step's normals and jumps for the coarse step that holds it. Returns whether that ends here.
template <class T, class Measure>
MULTIGRAIN_SHARED_STAGE bool merge_step(const Path<T>& path, const Measure& measure, const Scenario& scenario,
                                        int step) {
  const Plan& plan = path.plan;
  const auto merged = path.at(scenario.merged, step);
  const auto add = [&](int factor, Scalar<T> share, const T& normal) {
    T& sum = path.value(plan.slots.merged + factor);
    sum = lanes::fma(constant<T>(share), normal, sum);
  };
  for_each_merged_factor(path, scenario,
                         [&](int factor) { add(factor, merged.share, path.of_step(factor, step)); });
  if (plan.draw_factor != 0) add(plan.draw_factor, merged.draw_share, path.of_step(plan.draw_factor, step));
  MULTIGRAIN_ROLLED
  for (int i = 0; i < plan.assets; ++i) {
    const AssetPlan& asset = path.asset(scenario, i);
    if (plan.draw_factor != 0)
      add(plan.draw_factor, merged.lean * path.number(plan.level_loadings, i), path.of_step(i, step));
    if (asset.jumps.offset != 0 && merged.taken == 0)
      path.value(plan.slots.pending_jumps + i) += measure.jumps(asset, i, step);
  }
  return merged.taken != 0;
}

/// Puts what has been gathered in the place of the step's own normals.
template <class T>
MULTIGRAIN_SHARED_STAGE void use_merged_normals(const Path<T>& path, const Scenario& scenario, int step) {
  const auto move = [&](int factor) {
    T& sum = path.value(path.plan.slots.merged + factor);
    path.of_step(factor, step) = sum;
    sum = T{};
  };
  for_each_merged_factor(path, scenario, move);
  if (path.plan.draw_factor != 0) move(path.plan.draw_factor);
}

/// The sum of an asset's jumps in a step, with those that a coarse walk has gathered for it.
template <class T, class Measure>
MULTIGRAIN_INLINE T jumps_of(const Path<T>& path, const Measure& measure, const AssetPlan& asset, int i,
                             int step, bool coarse) {
  if (asset.jumps.offset == 0 || path.at(asset.jumps, step).expected == 0) return T{};
  T sum = measure.jumps(asset, i, step);
  if (coarse) {
    sum += path.value(path.plan.slots.pending_jumps + i);
    path.value(path.plan.slots.pending_jumps + i) = T{};
  }
  return sum;
}

/// `followers` move the assets, with whatever else goes along.
template <class T, class Measure, class Followers>
MULTIGRAIN_INLINE void take_step(const Path<T>& path, Measure& measure, const Scenario& scenario,
                                 const Trades<T>& trades, Followers& followers,
                                 Crossing<T, Scalar<T>>& crossing, int step, bool coarse) {
  const Plan& plan = path.plan;
  const Prices<T> prices{path, plan.slots.log_ratio};
  const bool watched = path.is_watched(step);
  measure.begin_step(step);
  MULTIGRAIN_FOR_EACH(plan, assets, [&](int i) MULTIGRAIN_INLINE_LAMBDA {
    const AssetPlan& asset = path.asset(scenario, i);
    followers.advance(measure, asset, i, prices.state(i), step,
                      jumps_of(path, measure, asset, i, step, coarse), watched);
  });
  measure.end_step(step);
  if (!watched) return;
  if (!plan.always_watched) followers.catch_up(step);
  const T level = cross_to(level_of(prices), prices, scenario.crossings, step, crossing);
  trades.observe_step(step, level, crossing, prices);
  followers.observe(step);
}

/// The followers of a walk that has none. Where trades look only now and then, prices are not shown in each
/// step, but catch up before a look. They then take no registers in between.
template <class T>
class AssetsAlone {
 public:
  MULTIGRAIN_INLINE AssetsAlone(const Path<T>& path, const Scenario& scenario)
      : path_(path), scenario_(scenario) {}

  template <class Measure>
  MULTIGRAIN_INLINE void advance(const Measure& measure, const AssetPlan& asset, int i,
                                 const AssetState<T>& state, int step, const T& jumps,
                                 bool /*watched*/) const {
    T unused;
    advance_asset(measure, asset, i, state, step, jumps, path_.plan.always_watched, unused);
  }
  MULTIGRAIN_INLINE void catch_up(int /*step*/) const {
    MULTIGRAIN_ROLLED
    for (int i = 0; i < path_.plan.assets; ++i) state_of_asset(path_, i).catch_up(path_.asset(scenario_, i));
  }
  MULTIGRAIN_INLINE void observe(int /*step*/) const {}
  template <class Add>
  MULTIGRAIN_INLINE void settle(Add /*add*/) const {}

 protected:
  const Path<T>& path_;
  const Scenario& scenario_;
};

}  // namespace multigrain::pricer
