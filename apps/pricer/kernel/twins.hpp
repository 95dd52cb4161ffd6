// Greeks of any trade in one walk. Given the normals, an asset's path depends on its own inputs alone. So one
// pair of copies of each asset, with an input moved up and down, serves that Greek of all assets at once. A
// twin of the trade then sees the market with one asset replaced by a copy, or for rho and theta all of them.
// The cost is a few steps for each asset's step, however many assets and Greeks there are.
#pragma once

#include "pricer/kernel/local_vol.hpp"
#include "pricer/kernel/step.hpp"

namespace multigrain::pricer {

template <class T>
class Twins {
 public:
  using R = Scalar<T>;

  MULTIGRAIN_INLINE Twins(const Path<T>& path, const Scenario& scenario)
      : path_(path), of_trades_(path), scenario_(scenario) {
    if (!exist()) return;
    if (!path.plan.always_watched) of_trades_.values = path.indexed;
    MULTIGRAIN_ROLLED
    for (int p = 0; p < path.plan.assets * path.plan.pairs_per_asset; ++p) {
      const PairPlan& pair = pair_of(p);
      MULTIGRAIN_ROLLED
      for (int side = 0; side < 2; ++side) copy(pair, side).start(path.read(pair.starts, side));
    }
    MULTIGRAIN_ROLLED
    for (int t = 0; t < path.plan.twins; ++t) trade_of(shaped(path.read(scenario.twins, t), t), t).start();
  }

  /// Moves asset i and its copies, which all have the same jumps.
  template <class Measure>
  MULTIGRAIN_INLINE void advance(const Measure& measure, const AssetPlan& asset, int i,
                                 const AssetState<T>& state, int step, const T& jumps,
                                 bool /*watched*/) const {
    const Plan& plan = path_.plan;
    T variance{}, of_copy;
    if (asset.model == Model::local_vol) {
      advance_with_tangents(asset, i, state, step, jumps, variance);
    } else {
      advance_asset(measure, asset, i, state, step, jumps, plan.always_watched, variance);
    }
    if (!exist()) return;
    MULTIGRAIN_ROLLED
    for (int p = 0; p < plan.pairs_per_asset; ++p) {
      const int number = i * plan.pairs_per_asset + p;
      const PairPlan& pair = pair_of(number);
      if (pair.copying == Copying::walked) {
        MULTIGRAIN_ROLLED
        for (int side = 0; side < 2; ++side)
          advance_asset(measure,
                        pair.assets.offset == 0
                            ? asset
                            : shaped(path_.read(pair.assets, side), plan.assets + 2 * number + side),
                        i, copy(pair, side), step, jumps, plan.always_watched, of_copy);
      } else if (pair.copying == Copying::scaled && plan.always_watched) {
        show_scaled(pair, i, state, step, variance);
      }
    }
  }

  MULTIGRAIN_INLINE void catch_up(int step) const {
    const Plan& plan = path_.plan;
    MULTIGRAIN_ROLLED
    for (int i = 0; i < plan.assets; ++i) {
      const AssetPlan& asset = path_.asset(scenario_, i);
      const AssetState<T> state = state_of_asset(path_, i);
      state.catch_up(asset);
      if (!exist()) continue;
      MULTIGRAIN_ROLLED
      for (int p = 0; p < plan.pairs_per_asset; ++p) {
        const PairPlan& pair = pair_of(i * plan.pairs_per_asset + p);
        if (pair.copying == Copying::linear) {
          show_linear(pair, i, state, T{}, T{});
        } else if (pair.copying == Copying::walked) {
          MULTIGRAIN_ROLLED
          for (int side = 0; side < 2; ++side) copy(pair, side).catch_up(asset);
        } else {
          show_scaled(pair, i, state, step, T{});
        }
      }
    }
  }

  MULTIGRAIN_INLINE void observe(int step) {
    if (!exist()) return;
    const Plan& plan = path_.plan;
#ifdef MULTIGRAIN_KERNEL_ONLY
    // Or the compiler would carry the twins' states in registers from one look to the next.
    if (!plan.always_watched) asm volatile("" ::"l"(path_.indexed) : "memory");
#endif
    PartialLevel<T> others{};
    int left_out = -1;
    MULTIGRAIN_FOR_EACH(plan, twins, [&](int t) MULTIGRAIN_INLINE_LAMBDA {
      const TwinPlan& twin = shaped(path_.read(scenario_.twins, t), t);
      const bool moves_all = twin.asset < 0;
      const Prices<T> prices{path_, moves_all ? twin.copy_slot : plan.slots.log_ratio, twin.asset,
                             twin.copy_slot};
      if (moves_all || twin.asset != left_out) others = level_of(prices, left_out = twin.asset);
      PartialLevel<T> whole = others;
      if (!moves_all) whole.add(twin.asset, prices.state(twin.asset));
      if (plan.continuous) {
        crossing_.to_level = path_.value(twin.slot);
        crossing_.to = path_.value(twin.slot + 1);
      }
      const T level = cross_to(whole, prices, twin.crossings, step, crossing_);
      if (plan.continuous) {
        path_.value(twin.slot) = level;
        path_.value(twin.slot + 1) = crossing_.to;
      }
      trade_of(twin, t).observe_first(step, level, crossing_, prices);
    });
  }

  /// Calls `add(terms, 0, value)` for each twin.
  template <class Add>
  MULTIGRAIN_INLINE void settle(Add add) const {
    if (!exist()) return;
    MULTIGRAIN_ROLLED
    for (int t = 0; t < path_.plan.twins; ++t) {
      const TwinPlan& twin = shaped(path_.read(scenario_.twins, t), t);
      add(twin.terms, 0, trade_of(twin, t).value(0));
    }
  }

 private:
  [[nodiscard]] MULTIGRAIN_INLINE bool exist() const { return scenario_.twins.offset != 0; }

  [[nodiscard]] MULTIGRAIN_INLINE Loaded<PairPlan> pair_of(int number) const {
    return shaped(path_.read(scenario_.pairs, number), number);
  }

  [[nodiscard]] MULTIGRAIN_INLINE Trades<T> trade_of(const TwinPlan& twin, int number) const {
    return Trades<T>(of_trades_, scenario_.trades).twin(twin.trade, number);
  }

  [[nodiscard]] MULTIGRAIN_INLINE AssetState<T> copy(const PairPlan& pair, int side) const {
    return {path_, side == 0 ? pair.up_slot : pair.down_slot};
  }

  /// As advance_asset(), for a local volatility and its linear copies, which share one lookup.
  MULTIGRAIN_SHARED_STAGE void advance_with_tangents(const AssetPlan& asset, int i, const AssetState<T> state,
                                                     int step, const T& jumps, T& variance) const {
    const auto now = shaped(path_.at(asset.steps, step), i);
    const LocalVolatility<T> local =
        local_vol(path_, asset.local_vol, step, state.log_ratio(), state.ratio());
    const T deviation = now.deviation * local.value;
    const T shock = path_.of_step(i, step) - deviation;
    end_asset_step(asset, i, now, state, local_move(now, deviation, path_.of_step(i, step)), jumps, true,
                   variance);
    if (!exist()) return;
    const auto follow_tangents = [&](bool is_plain) MULTIGRAIN_INLINE_LAMBDA {
      MULTIGRAIN_ROLLED
      for (int p = 0; p < path_.plan.pairs_per_asset; ++p) {
        const PairPlan& pair = pair_of(i * path_.plan.pairs_per_asset + p);
        if (pair.copying == Copying::linear)
          follow_tangent(pair, now, i, state, local, shock, step, is_plain);
      }
    };
    if (is_plain_step(path_, asset, now)) return follow_tangents(true);
    follow_tangents(false);
  }

  /// Differentiates the step of a local-volatility asset, which has just been taken. `shock` is its
  /// derivative by its deviation. The upper copy's log_ratio holds the derivative of the log price, times the
  /// size of the move.
  MULTIGRAIN_INLINE void follow_tangent(const PairPlan& pair, const AssetStep<R>& now, int i,
                                        const AssetState<T>& state, const LocalVolatility<T>& local,
                                        const T& shock, int step, bool is_plain) const {
    using lanes::fma;
    const auto moved = path_.at(pair.tangent, step);
    const AssetState<T> up = copy(pair, 0), down = copy(pair, 1);
    T tangent = up.log_ratio();
    const T deviation = now.deviation * local.value;
    const T of_vol = fma(local.by_log_price, tangent,
                         fma(local.by_fraction, constant<T>(moved.fraction), constant<T>(moved.vol)));
    const T of_deviation = fma(constant<T>(now.deviation), of_vol, moved.deviation * local.value);
    tangent += fma(of_deviation, shock, constant<T>(moved.drift));
    if (!is_plain && now.quanto != 0) tangent += now.quanto * of_deviation + moved.quanto * deviation;
    if (!is_plain && now.dividend != 0)
      tangent =
          select(state.ratio() > R(2 * ruined_ratio), tangent * (1 + now.dividend / state.ratio()), T{});
    up.log_ratio() = tangent;
    if (!path_.plan.always_watched) return;
    if (!is_plain) return show_linear(pair, i, state, deviation, of_deviation);
    up.ratio() = linear_ratio(state.ratio(), tangent);
    down.ratio() = linear_ratio(state.ratio(), -tangent);
  }

  MULTIGRAIN_INLINE static T linear_ratio(const T& ratio, const T& tangent) {
    return max(lanes::fma(ratio, tangent, ratio), lanes::splat<T>(ruined_ratio));
  }

  MULTIGRAIN_INLINE void show_linear(const PairPlan& pair, int i, const AssetState<T>& state,
                                     const T& deviation, const T& of_deviation) const {
    const T ratio = state.ratio(), tangent = copy(pair, 0).log_ratio();
    const T up = deviation + of_deviation, down = deviation - of_deviation;
    copy(pair, 0).show(i, linear_ratio(ratio, tangent), up * up);
    copy(pair, 1).show(i, linear_ratio(ratio, -tangent), down * down);
  }

  MULTIGRAIN_INLINE void show_scaled(const PairPlan& pair, int i, const AssetState<T>& state, int step,
                                     const T& variance) const {
    const auto factors = path_.at(pair.factors, step);
    copy(pair, 0).show(i, factors.up * state.ratio(), variance);
    copy(pair, 1).show(i, factors.down * state.ratio(), variance);
  }

  const Path<T>& path_;
  /// In a shaped kernel, states that are seldom touched stay out of the registers.
  Path<T> of_trades_;
  const Scenario& scenario_;
  Crossing<T, R> crossing_{};  ///< Of each twin in turn.
};

}  // namespace multigrain::pricer
