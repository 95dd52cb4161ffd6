// The derivatives of a trade's value by every node of a local volatility, from two walks over the same
// normals.
//
// Let x be the log price, and Y its derivative by today's. A change w(k) of the volatility in step k moves x
// at a later date d by Y(d) w(k) shock(k) / Y(k + 1), where shock(k) is the step's own derivative by its
// volatility. So once V(d), the value's derivative by x at date d alone, is known, one walk adds up the
// derivatives by all nodes.
//
// The first walk finds V(d), with the payoff as a black box. At each date two probes of the trade see the
// asset moved up and down, which also smooths barriers and digitals. Their values at maturity would give
// V(d), but to follow every date's probes would cost the square of the dates. So an asset has a few samples,
// which take the dates in turn. A sample holds one pair of twins. It swaps them for the probes with a chance
// that is in proportion to how far apart each pair's states are, and divides by that chance, which leaves no
// bias. Most probes agree, and most twins come to agree, so it seldom has to choose. With a sample for each
// date it never does.
#pragma once

#include "pricer/kernel/adjoint/plan.hpp"
#include "pricer/kernel/walk_general.hpp"

namespace multigrain::pricer {

/// Follows walk_scenario().
template <class T>
class Adjoint {
 public:
  using R = Scalar<T>;
  enum class Walk { probing, summing };

  MULTIGRAIN_INLINE Adjoint(const Path<T>& path, const Scenario& scenario, const AdjointPlan& plan)
      : path_(path), scenario_(scenario), plan_(plan), trade_(path.read(scenario.trades)) {}

  MULTIGRAIN_SHARED_STAGE void begin(Walk walk) {
    walk_ = walk;
    next_sample_ = 0;
    const int started = walk == Walk::probing ? plan_.twin_count : 0;
    MULTIGRAIN_ROLLED
    for (int n = 0; n < started; ++n) twin(n).start();
    MULTIGRAIN_ROLLED
    for (int i = 0; i < path_.plan.assets; ++i) {
      const AdjointAsset own = path_.read(plan_.assets, i);
      if (own.nodes == 0) continue;
      tangent(own).by_spot() = lanes::splat<T>(1);
      if (walk == Walk::probing) {
        path_.clear(own.slot + tangent_slots, sample_slots * (plan_.samples + plan_.inputs));
        continue;
      }
      path_.clear(own.node_slot, own.nodes);
      path_.clear(own.figure_slot, (own.figures + 3) / 4 * 4);
      MULTIGRAIN_ROLLED
      for (int m = 0; m < plan_.samples; ++m) {
        T& scale = sample(own, m).scale();
        scale = select(scale != R(0), scale * difference(own.first_twin + 2 * m), T{});
      }
      weigh_step(own, -1);
    }
  }

  template <class Measure>
  MULTIGRAIN_INLINE void advance(const Measure& measure, const AssetPlan& asset, int i,
                                 const AssetState<T>& state, int step, const T& jumps, bool watched) const {
    if (walk_ == Walk::probing && watched) remember(i, state);
    const AdjointAsset own = path_.read(plan_.assets, i);
    const T log_ratio = state.log_ratio(), ratio = state.ratio();
    T unused;
    advance_asset(measure, asset, i, state, step, jumps, watched, unused);
    if (own.nodes != 0) differentiate(own, asset, i, step, log_ratio, ratio, watched);
  }

  MULTIGRAIN_INLINE void catch_up(int /*step*/) const {}

  MULTIGRAIN_INLINE void observe(int step) {
    if (walk_ == Walk::summing) return;
    MULTIGRAIN_ROLLED
    for (int i = 0; i < path_.plan.assets; ++i) {
      const AdjointAsset own = path_.read(plan_.assets, i);
      if (own.nodes != 0) probe(own, i, step);
    }
    next_sample_ += plan_.inputs;
    if (next_sample_ >= plan_.samples) next_sample_ = 0;
  }

 private:
  enum Input { end_of_step, volatility };

  /// Derivatives of an asset's last step.
  struct Tangent {
    [[nodiscard]] MULTIGRAIN_INLINE T& by_spot() const { return path.value(slot); }  ///< Y
    [[nodiscard]] MULTIGRAIN_INLINE T& shock() const { return path.value(slot + 1); }
    [[nodiscard]] MULTIGRAIN_INLINE T& vol() const { return path.value(slot + 2); }
    [[nodiscard]] MULTIGRAIN_INLINE T& vol_by_spot() const { return path.value(slot + 3); }
    /// In the second walk: the sum of V(d) Y(d) over the dates after this step.
    [[nodiscard]] MULTIGRAIN_INLINE T& later() const { return path.value(slot + 4); }

    const Path<T>& path;
    int slot;
  };

  /// One input of one step. The derivative by that input is `scale` x the difference of the twins' values,
  /// which the second walk has multiplied in.
  struct Sample {
    [[nodiscard]] MULTIGRAIN_INLINE T& scale() const { return path.value(slot); }
    [[nodiscard]] MULTIGRAIN_INLINE T& step() const { return path.value(slot + 1); }
    /// The input's derivatives by today's log price, and by the volatility of its own step.
    [[nodiscard]] MULTIGRAIN_INLINE T& by_spot() const { return path.value(slot + 2); }
    [[nodiscard]] MULTIGRAIN_INLINE T& by_vol() const { return path.value(slot + 3); }

    const Path<T>& path;
    int slot;
  };

  [[nodiscard]] MULTIGRAIN_INLINE Tangent tangent(const AdjointAsset& own) const { return {path_, own.slot}; }
  [[nodiscard]] MULTIGRAIN_INLINE Sample sample(const AdjointAsset& own, int m) const {
    return {path_, own.slot + tangent_slots + m * sample_slots};
  }
  [[nodiscard]] MULTIGRAIN_INLINE Trades<T> twin(int n) const {
    return {path_, {plan_.twins.offset + n * std::uint32_t{sizeof(TradePlan)}}};
  }
  [[nodiscard]] MULTIGRAIN_INLINE int slot_of(int n) const { return load(&path_.rows(plan_.twins)[n].slot); }

  /// Keeps what the step is about to change.
  MULTIGRAIN_INLINE void remember(int i, const AssetState<T>& state) const {
    if (i == 0) copy_trade(trade_.slot, plan_.trade_slot);
    if (!path_.plan.continuous) return;
    const AssetState<T> before = Prices<T>{path_, plan_.prices_slot}.state(i);
    before.ratio() = state.ratio();
    before.spread() = T{};
  }

  MULTIGRAIN_INLINE void copy_trade(int from, int to) const {
    MULTIGRAIN_ROLLED
    for (int k = first_script_state; k < trade_.slots; ++k) path_.value(to + k) = path_.value(from + k);
  }

  /// Of the step that asset i has just taken from `ratio`.
  MULTIGRAIN_SHARED_STAGE void differentiate(const AdjointAsset& own, const AssetPlan& asset, int i, int step,
                                             const T& log_ratio, const T& ratio, bool watched) const {
    const auto now = path_.read(asset.steps, step);
    const LocalVolatility<T> local = local_vol(path_, asset.local_vol, step, log_ratio, ratio);
    const Tangent last = tangent(own);
    T shock = now.deviation * (path_.of_step(i, step) - now.deviation * local.value + now.quanto);
    T growth = 1 + local.by_log_price * shock;
    if (now.dividend != 0) {
      const T left = state_of_asset(path_, i).ratio();
      const T leverage = select(left > R(2 * ruined_ratio), 1 + now.dividend / left, T{});
      shock *= leverage;
      growth *= leverage;
    }
    const T by_spot = last.by_spot() * growth;
    if (walk_ == Walk::probing && watched) {
      last.shock() = shock;
      last.vol() = local.value;
      last.vol_by_spot() = local.by_log_price * last.by_spot();
    }
    last.by_spot() = by_spot;
    if (walk_ == Walk::probing) return;

    T by_vol = watched ? weigh_step(own, step) : T{};
    if (now.deviation == 0) return;
    by_vol += select(by_spot != R(0), last.later() * shock / by_spot, T{});
    add_to_nodes(own, local.column, path_.read(asset.local_vol.axis).last_column, ratio, by_vol);
    const NodeMap map = path_.read(own.maps, step);
    if (map.blocks != 0) map_nodes(own, map);
  }

  // The first walk.

  /// What trades see of the step. If `moved` is an asset, its price at the step's start is `from`, and so on.
  [[nodiscard]] MULTIGRAIN_INLINE Crossing<T, R> crossing_with(int moved, const T& from, const T& to,
                                                               const T& variance, int step) const {
    const Plan& plan = path_.plan;
    const AssetState<T> copy{path_, plan_.copy_slot};
    Crossing<T, R> crossing{};
    if (plan.continuous) {
      copy.ratio() = from;
      copy.spread() = T{};
      crossing.to_level =
          level_of(Prices<T>{path_, plan_.prices_slot, moved, plan_.copy_slot}).value * level_sign<R>(plan);
      crossing.to = plan.logarithmic ? log(crossing.to_level) : crossing.to_level;
    }
    if (moved >= 0) copy.show(moved, to, variance);
    const Prices<T> prices = prices_with(moved);
    crossing.to_level = cross_to(level_of(prices), prices, scenario_.crossings, step, crossing);
    return crossing;
  }

  [[nodiscard]] MULTIGRAIN_INLINE Prices<T> prices_with(int moved) const {
    return {path_, path_.plan.slots.log_ratio, moved, plan_.copy_slot};
  }

  MULTIGRAIN_SHARED_STAGE void show(int n, int step, Crossing<T, R>& crossing, int moved) const {
    twin(n).observe_step(step, crossing.to_level, crossing, prices_with(moved));
  }

  /// The values of twin n and the next.
  [[nodiscard]] MULTIGRAIN_INLINE T difference(int n) const {
    T sum{};
    MULTIGRAIN_ROLLED
    for (int side = 1; side >= 0; --side) sum = twin(n + side).value(0) - sum;
    return sum;
  }

  /// Between their states. It is finite, whatever a script holds.
  [[nodiscard]] MULTIGRAIN_INLINE T distance(int n) const {
    const int up = slot_of(n), down = slot_of(n + 1);
    T sum{};
    MULTIGRAIN_ROLLED
    for (int k = first_script_state; k < trade_.slots; ++k) {
      const T gap = path_.value(up + k) - path_.value(down + k);
      const T size = max(gap, -gap);
      sum += select(size > R(0), min(size, lanes::splat<T>(unreachable)), T{});
    }
    return sum;
  }

  /// Shows the step to the twins of asset i, and probes each of its inputs. The end of a bridge carries its
  /// start along. Its volatility then moves the start and the variance, with the end in place, so no payoff
  /// jumps in it.
  MULTIGRAIN_SHARED_STAGE void probe(const AdjointAsset& own, int i, int step) const {
    const Plan& plan = path_.plan;
    Crossing<T, R> crossing = crossing_with(-1, T{}, T{}, T{}, step);
    MULTIGRAIN_ROLLED
    for (int n = 0; n < 2 * plan_.samples; ++n)
      if (lanes::any(sample(own, n / 2).scale() != R(0))) show(own.first_twin + n, step, crossing, -1);

    const R price_bump = path_.number(own.bumps, step);
    if (price_bump == 0) return;
    const R root_years = path_.read(path_.read(scenario_.assets, i).steps, step).deviation;
    const Tangent last = tangent(own);
    const T to = state_of_asset(path_, i).ratio();
    const T from = plan.continuous ? Prices<T>{path_, plan_.prices_slot}(i) : to;
    const int inputs = root_years != 0 ? plan_.inputs : 1;
    MULTIGRAIN_ROLLED
    for (int input = 0; input < inputs; ++input) {
      const bool is_end = input == end_of_step;
      const T bump = is_end ? constant<T>(price_bump) : R(plan_.vol_bump) * last.vol();
      MULTIGRAIN_ROLLED
      for (int side = 0; side < 2; ++side) {
        const T move = side == 0 ? bump : -bump;
        const T of_start = !is_end ? -move * last.shock() : root_years != 0 ? move : T{};
        const T deviation = root_years * (is_end ? last.vol() : last.vol() + move);
        crossing = crossing_with(i, from + from * of_start, is_end ? to + to * move : to,
                                 deviation * deviation, step);
        copy_trade(plan_.trade_slot, slot_of(side));
        show(side, step, crossing, i);
      }
      offer(own, input, step, R(0.5) / bump);
    }
  }

  /// Lets a sample choose between its twins and the probes. Those of the last step have their values at once.
  MULTIGRAIN_INLINE void offer(const AdjointAsset& own, int input, int step, const T& scale) const {
    const bool is_last = step == trade_.last_step;
    const int m = (is_last ? plan_.samples : next_sample_) + input;
    const Sample held = sample(own, m);
    T chance = lanes::splat<T>(1), drawn{};
    if (is_last) {
      held.scale() = scale * difference(0);
    } else {
      const int first = own.first_twin + 2 * m;
      const T old_size = held.scale() * distance(first), new_size = scale * distance(0);
      const T old_scale = select(old_size > R(0), held.scale(), T{});
      held.scale() = old_scale;
      if (!lanes::any(new_size > R(0))) return;
      chance = select(new_size > R(0), new_size / (old_size + new_size), T{});
      drawn = uniform(step, input);
      held.scale() = select(drawn < chance, scale, old_scale) / select(drawn < chance, chance, 1 - chance);
      MULTIGRAIN_ROLLED
      for (int side = 0; side < 2; ++side) {
        const int from = slot_of(side), to = slot_of(first + side);
        MULTIGRAIN_ROLLED
        for (int k = first_script_state; k < trade_.slots; ++k)
          path_.value(to + k) = select(drawn < chance, path_.value(from + k), path_.value(to + k));
      }
    }
    const Tangent last = tangent(own);
    const bool is_end = input == end_of_step;
    held.step() = select(drawn < chance, lanes::splat<T>(step), held.step());
    held.by_spot() = select(drawn < chance, is_end ? last.by_spot() : last.vol_by_spot(), held.by_spot());
    held.by_vol() = select(drawn < chance, is_end ? last.shock() : lanes::splat<T>(1), held.by_vol());
  }

  /// From a part of Philox's stream that neither normals nor signs reach.
  [[nodiscard]] MULTIGRAIN_INLINE T uniform(int step, int input) const {
    constexpr std::uint32_t distant_part = 1U << 16;
    const PhiloxNoise<T> philox(path_);
    return philox.uniform(philox.words(step, distant_part + input).word[0]);
  }

  // The second walk.

  /// Sets Tangent::later, and returns what the step's own inputs add to the derivative by its volatility.
  MULTIGRAIN_INLINE T weigh_step(const AdjointAsset& own, int step) const {
    T later{}, by_vol{};
    MULTIGRAIN_ROLLED
    for (int m = 0; m < plan_.samples + plan_.inputs; ++m) {
      const Sample held = sample(own, m);
      later += select(held.step() > R(step), held.scale() * held.by_spot(), T{});
      by_vol += select(held.step() == R(step), held.scale() * held.by_vol(), T{});
    }
    tangent(own).later() = later;
    return by_vol;
  }

  /// The flat columns at the table's ends count for its first and last node.
  MULTIGRAIN_INLINE void add_to_nodes(const AdjointAsset& own, const T& column, R last_column, const T& ratio,
                                      const T& by_vol) const {
    const Whole<T> index = nearest_whole(min(max(column - 1, T{}), constant<T>(last_column - 2)));
    const Quad<T> left = gather<T>(path_.rows(own.columns), index);
    const T of_right = by_vol * min(max((ratio - left[0]) * left[1], T{}), lanes::splat<T>(1));
    const T of_left = by_vol - of_right;
    const auto* columns = reinterpret_cast<const Scalar<Whole<T>>*>(&index);
    MULTIGRAIN_ROLLED
    for (int lane = 0; lane < lanes::width<T>; ++lane) {
      const Index slot = own.node_slot + static_cast<Index>(columns[lane]);
      reinterpret_cast<R*>(&path_.value(slot))[lane] += reinterpret_cast<const R*>(&of_left)[lane];
      reinterpret_cast<R*>(&path_.value(slot + 1))[lane] += reinterpret_cast<const R*>(&of_right)[lane];
    }
  }

  /// A CPU skips the nodes that no lane has reached. A GPU's threads stay together.
  MULTIGRAIN_INLINE void map_nodes(const AdjointAsset& own, const NodeMap& map) const {
    const auto node = [&](int n) -> T& { return path_.value(own.node_slot + n); };
    int first = 0, end = own.nodes;
    if constexpr (!lanes::is_scalar<T>) {
      while (first < end && !lanes::any(node(first) != R(0))) ++first;
      while (first < end && !lanes::any(node(end - 1) != R(0))) --end;
    }
    MULTIGRAIN_ROLLED
    for (int block = 0; block < map.blocks; ++block) {
      Quad<T> sums{};
      MULTIGRAIN_ROLLED
      for (int n = first; n < end; ++n) {
        const Quad<R> weights = path_.read(map.weights, block * own.nodes + n);
        const T value = node(n);
        MULTIGRAIN_UNROLL
        for (int j = 0; j < 4; ++j) sums[j] = lanes::fma(lanes::splat<T>(weights[j]), value, sums[j]);
      }
      MULTIGRAIN_UNROLL
      for (int j = 0; j < 4; ++j) path_.value(own.figure_slot + 4 * block + j) += sums[j];
    }
    path_.clear(own.node_slot + first, end - first);
  }

  const Path<T>& path_;
  const Scenario& scenario_;
  const AdjointPlan& plan_;
  TradePlan trade_;
  Walk walk_ = Walk::probing;
  int next_sample_ = 0;
};

/// A scenario's term adds figure f to its column + f. Under a mixture, the weight serves as the control.
template <class T, class Sink>
MULTIGRAIN_INLINE void walk_adjoint(const Path<T>& path, Sink& sink) {
  using Walk = typename Adjoint<T>::Walk;
  const Plan& plan = path.plan;
  path.clear(plan.slots.sums, plan.columns);
  T control{};
  MULTIGRAIN_ROLLED
  for (int s = 0; s <= plan.other_scenarios; ++s) {
    const Scenario scenario = s == 0 ? plan.base : path.read(plan.scenarios, s - 1);
    const AdjointPlan of_scenario = path.read(plan.adjoints, s);
    const Trades<T> trades(path, scenario.trades);
    Adjoint<T> adjoint(path, scenario, of_scenario);
    T weight{};
    MULTIGRAIN_ROLLED
    for (int pass = 0; pass < 2; ++pass) {
      adjoint.begin(pass == 0 ? Walk::probing : Walk::summing);
      weight = plan.tilts != 0 ? walk_scenario<Mixture<T>>(path, scenario, trades, adjoint, false)
                               : walk_scenario<PricingMeasure<T>>(path, scenario, trades, adjoint, false);
    }
    if (s == 0) control = weight;

    MULTIGRAIN_ROLLED
    for (int i = 0; i < plan.assets; ++i) {
      const AdjointAsset own = path.read(of_scenario.assets, i);
      MULTIGRAIN_ROLLED
      for (int f = 0; f < own.figures; ++f) {
        T value = weight * path.value(own.figure_slot + f);
        T& base = path.value(of_scenario.base_slot + own.first_figure + f);
        if (s == 0) {
          base = value;
        } else {
          value -= base;
        }
        MULTIGRAIN_ROLLED
        for (int k = scenario.terms.first; k < scenario.terms.end; ++k)
          path.value(plan.slots.sums + path.read(plan.term_columns, k) + own.first_figure + f) +=
              path.number(plan.term_weights, k) * value;
      }
    }
  }
  MULTIGRAIN_ROLLED
  for (int column = 0; column < plan.columns; ++column)
    sink.add(column, path.value(plan.slots.sums + column), control);
}

}  // namespace multigrain::pricer
