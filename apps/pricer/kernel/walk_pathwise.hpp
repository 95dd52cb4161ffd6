// All Greeks of one trade on lognormal assets, in one walk. An asset's spot or volatility moves its own part
// of the level and no other, so each costs a few operations per step, however many assets there are.
// Delta, vega, rho and theta are exact derivatives along the path. Gamma is a second difference of two twins
// of the payoff's state, which see the level with that asset scaled up and down. The columns are delta, gamma
// and vega for each asset in turn, then rho and theta, as far as they are wanted.
#pragma once

#include "pricer/kernel/correlate.hpp"
#include "pricer/kernel/lognormal.hpp"
#include "pricer/kernel/noise.hpp"
#include "pricer/kernel/trades.hpp"

namespace multigrain::pricer {

/// The level at one step, with what is needed to move one of its parts.
template <class T>
struct Parts {
  using R = Scalar<T>;

  MULTIGRAIN_INLINE void add(const T& value, bool is_basket) {
    runner_up = is_basket ? runner_up : min(runner_up, max(combined, value));
    combined = is_basket ? combined + value : min(combined, value);
  }

  /// The derivative of `combined` by the logarithm of a part. Two that tie share it.
  [[nodiscard]] MULTIGRAIN_INLINE T slope(const T& value, bool is_basket) const {
    return is_basket ? value : select(value > combined, T{}, select(runner_up > combined, value, value / 2));
  }

  [[nodiscard]] MULTIGRAIN_INLINE T bumped(const T& value, R bump, bool is_basket) const {
    if (is_basket) return combined + bump * value;
    return min(select(value > combined, combined, runner_up), value + bump * value);
  }

  T combined;
  T runner_up;
};

template <class Make>
MULTIGRAIN_INLINE auto by_step(Make make) {
  return Quad<decltype(make(0))>{{make(0), make(1), make(2), make(3)}};
}

/// The levels of a chunk, without moving the assets.
template <class T>
MULTIGRAIN_INLINE Quad<Parts<T>> preview_parts(const Path<T>& path, int chunk) {
  const Plan& plan = path.plan;
  Quad<Parts<T>> parts = by_step([&](int) { return Parts<T>{empty_level<T>(plan), empty_level<T>(plan)}; });
  for_own_assets(
      path, chunk, [](const OwnAsset<T>& own) { return own.fetch(); },
      [&](const OwnAsset<T>& /*own*/, AssetChunk<T> asset) {
        const Quad<T> values = advance_lognormal(asset.exponent, asset.steps, asset.normals);
        MULTIGRAIN_UNROLL
        for (int j = 0; j < 4; ++j) parts[j].add(values[j], plan.combination == Combination::basket);
      });
  MULTIGRAIN_UNROLL
  for (Parts<T>& step : parts.of_step) {
    path.merge_over_team(step, [&](Parts<T> mine, const Parts<T>& theirs) {
      mine.add(theirs.combined, plan.combination == Combination::basket);
      return Parts<T>{mine.combined, min(mine.runner_up, theirs.runner_up)};
    });
  }
  return parts;
}

/// The scratch holds the trade's state and its derivatives for rho and theta; and for each asset, its
/// exponent and the state's derivative for delta, followed by the rest of Risk if any other Greek is wanted.
template <class T, class Product>
class PathwiseTrade {
 public:
  using R = Scalar<T>;
  using State = StateOf<Product, T>;
  using Terms = typename Product::template Terms<R>;

  MULTIGRAIN_INLINE PathwiseTrade(const Path<T>& path, const TradePlan& trade, const Terms& terms)
      : path_(path), plan_(path.plan), trade_(trade), terms_(terms) {}

  MULTIGRAIN_INLINE void start() const {
    const State first = Product::template start<T>(terms_);
    path_.clear(0, plan_.slots.values);
    path_.keep(trade_.slot, first);
    if (plan_.greeks.only(Greek::delta)) return;
    for (OwnAsset<T> own(path_, 0); own.exists(); own.next())
      keep(own, Risk{State{}, State{}, first, first, T{}, T{}});
  }

  /// Advances the assets, the state and every derivative by a chunk.
  MULTIGRAIN_INLINE void advance(int chunk, const Quad<Parts<T>>& parts) const {
    const Seen seen{path_.template fetch<State>(trade_.slot),
                    by_step([&](int j) { return sign() * parts[j].combined; }),
                    path_.read(trade_.dates, chunk)};
    path_.keep(trade_.slot, followed(seen.state, seen.levels, seen));
    if (plan_.greeks.only(Greek::delta)) return advance_deltas(chunk, parts, seen);

    const Quad<T> theta_slopes = advance_risks(chunk, parts, seen);
    const Quad<R> years = path_.read(plan_.tangents, chunk * plan_.assets).rho;
    const Quad<T> rho_slopes = by_step([&](int j) { return years[j] * seen.levels[j]; });
    path_.keep(rho_slot(), differentiated(path_.template fetch<State>(rho_slot()), rho_slopes, seen));
    path_.keep(theta_slot(), differentiated(path_.template fetch<State>(theta_slot()), theta_slopes, seen));
  }

  /// `parts` are those of the last step.
  template <class Sink>
  MULTIGRAIN_INLINE void settle(const Parts<T>& parts, Sink& sink) const {
    const State state = path_.template fetch<State>(trade_.slot);
    const T level = sign() * parts.combined;
    const T value = Product::settle(terms_, state, level);
    const auto derivative = [&](const State& state_slope, const T& level_slope) {
      return Product::settle(terms_, dual(state, state_slope), Dual<T>{level, level_slope}).slope;
    };
    const GreekSet greeks = plan_.greeks;
    const int per_asset = greeks.count_before(Greek::rho);

    T theta_slope{};
    for (OwnAsset<T> own(path_, plan_.chunks - 1); own.exists(); own.next()) {
      const AssetChunk<T> asset = own.fetch();
      const T part = asset.steps.median[3] * exp2(asset.exponent);
      const T slope = sign() * parts.slope(part, is_basket());
      const auto emit = [&](Greek greek, const T& result) {
        if (greeks.has(greek)) sink.add_own(own.index * per_asset + greeks.count_before(greek), result);
      };
      emit(Greek::delta, derivative(own.scratch.template fetch<State>(1), slope));
      if (plan_.greeks.only(Greek::delta)) continue;
      const Risk risk = fetch(own);
      const R bump = path_.read(plan_.spot_risk, own.index).bump;
      const T up = Product::settle(terms_, risk.up, sign() * parts.bumped(part, bump, is_basket()));
      const T down = Product::settle(terms_, risk.down, sign() * parts.bumped(part, -bump, is_basket()));
      emit(Greek::gamma, (up - value) + (down - value));
      emit(Greek::vega, derivative(risk.vega, slope * risk.vega_tangent));
      theta_slope += slope * risk.theta_tangent;
    }
    path_.merge_over_team(theta_slope, [](const T& a, const T& b) { return a + b; });
    const auto emit = [&](Greek greek, const T& result) {
      if (greeks.has(greek)) sink.add((plan_.assets - 1) * per_asset + greeks.count_before(greek), result);
    };
    const auto discount = path_.read(plan_.discount_risk);
    emit(Greek::rho,
         derivative(path_.template fetch<State>(rho_slot()), -discount.rho * level) + discount.rho * value);
    emit(Greek::theta,
         derivative(path_.template fetch<State>(theta_slot()), theta_slope) + discount.theta * value);
  }

 private:
  static constexpr int size = state_size<Product>;

  /// The state before a chunk, and what it sees there.
  struct Seen {
    State state;
    Quad<T> levels;
    Dates<R> dates;
  };

  struct Risk {
    State delta, vega;  ///< Derivatives of the state.
    State up, down;
    T vega_tangent, theta_tangent;  ///< Derivatives of the asset's log price.
  };

  MULTIGRAIN_INLINE void advance_deltas(int chunk, const Quad<Parts<T>>& parts, const Seen& seen) const {
    struct Fetched {
      AssetChunk<T> asset;
      State delta;
    };
    for_own_assets(
        path_, chunk,
        [&](const OwnAsset<T>& own) {
          return Fetched{own.fetch(), own.scratch.template fetch<State>(1)};
        },
        [&](const OwnAsset<T>& own, const Fetched& fetched) {
          own.scratch.keep(1,
                           differentiated(fetched.delta, slopes_of(own.advance(fetched.asset), parts), seen));
        });
  }

  /// Returns the derivatives of the levels for theta.
  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> advance_risks(int chunk, const Quad<Parts<T>>& parts,
                                                        const Seen& seen) const {
    struct Fetched {
      AssetChunk<T> asset;
      Risk risk;
      Diffusion<R> vega;
      R bump;
    };
    const Tangents<R>* tangents = path_.rows(plan_.tangents) + chunk * plan_.assets;
    Quad<T> theta_slopes{};
    for_own_assets(
        path_, chunk,
        [&](const OwnAsset<T>& own) {
          return Fetched{own.fetch(), fetch(own), load(&tangents[own.index].vega),
                         path_.read(plan_.spot_risk, own.index).bump};
        },
        [&](const OwnAsset<T>& own, const Fetched& fetched) {
          Risk risk = fetched.risk;
          const Quad<T>& normals = fetched.asset.normals;
          const Quad<T> values = own.advance(fetched.asset);
          const Quad<T> slopes = slopes_of(values, parts);
          const auto bumped = [&](R bump) {
            return by_step([&](int j) { return sign() * parts[j].bumped(values[j], bump, is_basket()); });
          };
          risk.delta = differentiated(risk.delta, slopes, seen);
          risk.up = followed(risk.up, bumped(fetched.bump), seen);
          risk.down = followed(risk.down, bumped(-fetched.bump), seen);
          const Quad<T> by_vol = accumulate(risk.vega_tangent, fetched.vega, normals);
          risk.vega = differentiated(risk.vega, by_step([&](int j) { return slopes[j] * by_vol[j]; }), seen);
          // The passing of time shortens the first step alone.
          const Quad<T> by_time =
              chunk == 0 ? accumulate(risk.theta_tangent, load(&tangents[own.index].theta), normals)
                         : by_step([&](int) { return risk.theta_tangent; });
          MULTIGRAIN_UNROLL
          for (int j = 0; j < 4; ++j) theta_slopes[j] += slopes[j] * by_time[j];
          keep(own, risk);
        });
    path_.add_over_team(theta_slopes);
    return theta_slopes;
  }

  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> slopes_of(const Quad<T>& values,
                                                    const Quad<Parts<T>>& parts) const {
    return by_step([&](int j) { return sign() * parts[j].slope(values[j], is_basket()); });
  }

  /// The running sums of drift + deviation x normal, from `total`, which moves on to the last.
  MULTIGRAIN_INLINE static Quad<T> accumulate(T& total, const Diffusion<R>& moves, const Quad<T>& normals) {
    return by_step([&](int j) { return total += moves.drift[j] + moves.deviation[j] * normals[j]; });
  }

  [[nodiscard]] MULTIGRAIN_INLINE State followed(State state, const Quad<T>& levels, const Seen& seen) const {
    observe_chunk<Product>(terms_, state, levels, seen.dates);
    return state;
  }

  /// The state's derivative after the chunk, given that before it and those of the levels.
  [[nodiscard]] MULTIGRAIN_INLINE State differentiated(const State& slope, const Quad<T>& level_slopes,
                                                       const Seen& seen) const {
    if constexpr (size == 0) {
      return slope;
    } else {
      auto state = dual(seen.state, slope);
      observe_chunk<Product>(terms_, state, by_step([&](int j) {
                               return Dual<T>{seen.levels[j], level_slopes[j]};
                             }),
                             seen.dates);
      const auto duals = lanes::reinterpret<Array<Dual<T>, size>>(state);
      Array<T, size> slopes;
      MULTIGRAIN_UNROLL
      for (int k = 0; k < size; ++k) slopes.at[k] = duals.at[k].slope;
      return lanes::reinterpret<State>(slopes);
    }
  }

  MULTIGRAIN_INLINE static StateOf<Product, Dual<T>> dual([[maybe_unused]] const State& value,
                                                          [[maybe_unused]] const State& slope) {
    if constexpr (size == 0) {
      return {};
    } else {
      Array<Dual<T>, size> duals;
      MULTIGRAIN_UNROLL
      for (int k = 0; k < size; ++k)
        duals.at[k] = {lanes::reinterpret<Array<T, size>>(value).at[k],
                       lanes::reinterpret<Array<T, size>>(slope).at[k]};
      return lanes::reinterpret<StateOf<Product, Dual<T>>>(duals);
    }
  }

  MULTIGRAIN_INLINE static Risk fetch(const OwnAsset<T>& own) {
    const auto state = [&](int k) { return own.scratch.template fetch<State>(1 + k * size); };
    return {state(0),
            state(1),
            state(2),
            state(3),
            own.scratch.value(1 + 4 * size),
            own.scratch.value(2 + 4 * size)};
  }

  MULTIGRAIN_INLINE static void keep(const OwnAsset<T>& own, const Risk& risk) {
    own.scratch.keep(1, risk.delta);
    own.scratch.keep(1 + size, risk.vega);
    own.scratch.keep(1 + 2 * size, risk.up);
    own.scratch.keep(1 + 3 * size, risk.down);
    own.scratch.value(1 + 4 * size) = risk.vega_tangent;
    own.scratch.value(2 + 4 * size) = risk.theta_tangent;
  }

  [[nodiscard]] MULTIGRAIN_INLINE int rho_slot() const { return trade_.slot + size; }
  [[nodiscard]] MULTIGRAIN_INLINE int theta_slot() const { return trade_.slot + 2 * size; }
  [[nodiscard]] MULTIGRAIN_INLINE bool is_basket() const { return plan_.combination == Combination::basket; }
  [[nodiscard]] MULTIGRAIN_INLINE R sign() const { return level_sign<R>(plan_); }

  const Path<T>& path_;
  const Plan& plan_;
  const TradePlan& trade_;
  Terms terms_;
};

template <class T, class Sink>
MULTIGRAIN_INLINE void walk_pathwise(const Path<T>& path, Sink& sink) {
  const TradePlan trade = path.read(path.plan.base.trades);
  Noise<T> noise(path);
  const auto with_trade = [&](auto visit) {
    Products::with(trade.product, [&]<class Product>(Product) {
      if constexpr (Product::pathwise)
        visit(PathwiseTrade<T, Product>(path, trade, path.template terms<Product>(trade)));
    });
  };
  with_trade([](const auto& derivatives) { derivatives.start(); });
  Quad<Parts<T>> parts{};
  MULTIGRAIN_ROLLED
  for (int chunk = 0; chunk < path.plan.chunks; ++chunk) {
    noise.draw(chunk);
    correlate(path);
    parts = preview_parts(path, chunk);
    Products::with(trade.product, [&]<class Product>(Product) {
      if constexpr (Product::pathwise)
        with_mode_fixed<Product>(path.template terms<Product>(trade), [&](const auto& terms) {
          PathwiseTrade<T, Product>(path, trade, terms).advance(chunk, parts);
        });
    });
  }
  with_trade([&](const auto& derivatives) { derivatives.settle(parts[3], sink); });
}

}  // namespace multigrain::pricer
