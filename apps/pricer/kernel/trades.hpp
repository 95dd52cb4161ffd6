// The trades that watch one path, with their states in its scratch.
#pragma once

#include "pricer/kernel/path.hpp"
#include "pricer/kernel/script.hpp"

#ifndef MULTIGRAIN_KERNEL_ONLY
#include "pricer/products/products.hpp"
#endif

namespace multigrain::pricer {

template <class Product, class T>
using StateOf = typename Product::template State<T>;

/// Calls `body(terms)`, in one of two copies for which the product's mode is a constant.
template <class Product, class Terms, class Body>
MULTIGRAIN_INLINE void with_mode_fixed(Terms terms, Body body) {
  if constexpr (requires { Product::mode(terms); }) {
    if (Product::mode(terms) != 0) {
      Product::mode(terms) = 1;
      return body(terms);
    }
    Product::mode(terms) = 0;
  }
  body(terms);
}

/// Shows a product the levels of a chunk.
template <class Product, class T, class R, class Terms>
MULTIGRAIN_INLINE void observe_chunk(const Terms& terms, StateOf<Product, T>& state, const Quad<T>& levels,
                                     const Dates<R>& dates) {
  MULTIGRAIN_UNROLL
  for (int j = 0; j < 4; ++j)
    Product::observe(terms, state, Observation<T, R>{levels[j], dates.weight[j], dates.amount[j]});
}

template <class T, class R>
MULTIGRAIN_INLINE void add_weighted(T& sum, const Quad<R>& weights, const Quad<T>& values) {
  MULTIGRAIN_UNROLL
  for (int j = 0; j < 4; ++j) sum = lanes::fma(lanes::splat<T>(weights[j]), values[j], sum);
}

template <class T>
MULTIGRAIN_INLINE T control_value(const Path<T>& path, const TradePlan& trade, const T& exponent) {
  if (!path.plan.moments.controlled) return T{};
  const auto terms = path.read(trade.control);
  return positive_part(terms.sign * (exp(exponent) - terms.threshold));
}

template <class T>
class Trades {
 public:
  using R = Scalar<T>;

  MULTIGRAIN_INLINE Trades(const Path<T>& path, Table<TradePlan> trades) : path_(path), trades_(trades) {}

  /// The twin of that number of the only trade.
  [[nodiscard]] MULTIGRAIN_INLINE Trades twin(Table<TradePlan> own, int number) const {
    Trades result(path_, own);
    result.first_number_ = 1 + number;
    return result;
  }

  MULTIGRAIN_SHARED_STAGE void start() const {
    for_each([&](const TradePlan& trade) {
      exponent(trade) = T{};
      if (trade.script.offset != 0) return start_script(path_, trade);
      Products::with(trade.product, [&]<class Product>(Product) {
        path_.keep(state_slot(trade), Product::template start<T>(path_.template terms<Product>(trade)));
      });
    });
  }

  /// For products with discrete schedules alone.
  MULTIGRAIN_SHARED_STAGE void observe(int chunk, const Quad<T>& levels) const {
    for_each([&](const TradePlan& trade) {
      if (chunk > trade.last_step / 4) return;
      update(trade, [&]<class Product>(Product, const auto& terms, auto& state) {
        observe_chunk<Product>(terms, state, levels, path_.read(trade.dates, chunk));
      });
      const int last = trade.last_step - 4 * chunk;
      if (last < 4)
        final_level(trade) = last == 0   ? levels[0]
                             : last == 1 ? levels[1]
                             : last == 2 ? levels[2]
                                         : levels[3];
    });
  }

  /// `crossing` is that of a continuous plan, and gets the step's weight and amount. `price(i)` is asset i's
  /// over its spot.
  template <class Price>
  MULTIGRAIN_INLINE void observe_step(int step, const T& level, Crossing<T, R>& crossing,
                                      const Price& price) const {
    for_each([&](const TradePlan& trade) { observe_step(trade, step, level, crossing, price); });
  }

  template <class Price>
  MULTIGRAIN_INLINE void observe_first(int step, const T& level, Crossing<T, R>& crossing,
                                       const Price& price) const {
    observe_step(plan_of(0), step, level, crossing, price);
  }

  /// Shows the control variates a chunk's correlated normals.
  MULTIGRAIN_SHARED_STAGE void feed_controls(int chunk) const {
    const Plan& plan = path_.plan;
    Quad<T> shocks{};
    MULTIGRAIN_ROLLED
    for (int i = 0, count = path_.own_assets(); i < count; ++i) {
      const Quad<R> loadings = path_.read(plan.loadings, path_.row(chunk, i));
      const Quad<T> normals = path_.quad(i);
      MULTIGRAIN_UNROLL
      for (int j = 0; j < 4; ++j) shocks[j] = lanes::fma(lanes::splat<T>(loadings[j]), normals[j], shocks[j]);
    }
    path_.add_over_team(shocks);
    MULTIGRAIN_ROLLED
    for (int t = 0; t < plan.trades; ++t) {
      const TradePlan& trade = plan_of(t);
      const ControlWeights<R> weights = path_.read(trade.control_weights, chunk);
      T sum = exponent(trade);
      add_weighted(sum, weights.shock, shocks);
      if (plan.draw_factor != 0) add_weighted(sum, weights.draw, path_.quad(plan.draw_factor));
      exponent(trade) = sum;
    }
  }

  [[nodiscard]] MULTIGRAIN_SHARED_STAGE T value(int index) const {
    const TradePlan& trade = plan_of(index);
    if (trade.script.offset != 0) return settle_script(path_, trade);
    T result{};
    Products::with(trade.product, [&]<class Product>(Product) {
      result =
          Product::settle(path_.template terms<Product>(trade),
                          path_.template fetch<StateOf<Product, T>>(state_slot(trade)), final_level(trade));
    });
    return result;
  }

  [[nodiscard]] MULTIGRAIN_INLINE T control(int index) const {
    const TradePlan& trade = plan_of(index);
    return control_value(path_, trade, exponent(trade));
  }

  /// Gives each trade a column.
  template <class Sink>
  MULTIGRAIN_INLINE void settle(Sink& sink) const {
    MULTIGRAIN_ROLLED
    for (int t = 0; t < path_.plan.trades; ++t) sink.add(t, value(t), control(t));
  }

 private:
  [[nodiscard]] MULTIGRAIN_INLINE Loaded<TradePlan> plan_of(int index) const {
    return shaped(path_.read(trades_, index), first_number_ + index);
  }

  template <class Price>
  MULTIGRAIN_INLINE void observe_step(const TradePlan& trade, int step, const T& level,
                                      Crossing<T, R>& crossing, const Price& price) const {
    if (step > trade.last_step) return;
    if (trade.script.offset != 0) return run_script(path_, trade, step, level, crossing, price);
    const Date<R> date = shaped(path_.date(trade.dates, step), trade.number);
    if (is_shaped || step == trade.last_step) final_level(trade) = level;
    if (trade.continuous == 0) {
      update(trade, [&]<class Product>(Product, const auto& terms, auto& state) {
        Product::observe(terms, state, Observation<T, R>{level, date.weight, date.amount});
      });
    } else {
      crossing.weight = date.weight;
      crossing.amount = date.amount;
      cross(trade, crossing);
    }
  }

  template <class Visit>
  MULTIGRAIN_INLINE void for_each(Visit visit) const {
    MULTIGRAIN_ROLLED
    for (int t = 0; t < path_.plan.trades; ++t) visit(plan_of(t));
  }

  MULTIGRAIN_SHARED_STAGE void cross(const TradePlan& trade, const Crossing<T, R>& crossing) const {
    update(trade, [&]<class Product>(Product, const auto& terms, auto& state) {
      if constexpr (requires { Product::cross(terms, state, crossing); })
        Product::cross(terms, state, crossing);
    });
  }

  /// Calls `change(product, terms, state)`, and keeps the state.
  template <class Change>
  MULTIGRAIN_INLINE void update(const TradePlan& trade, Change change) const {
    Products::with(trade.product, [&]<class Product>(Product product) {
      using State = StateOf<Product, T>;
      const auto terms = path_.template terms<Product>(trade);
      if constexpr (lanes::is_bundle<T>) {
        // In place: a copy would not fit in the registers.
        change(product, terms, reinterpret_cast<State&>(path_.value(state_slot(trade))));
      } else {
        auto state = path_.template fetch<State>(state_slot(trade));
        change(product, terms, state);
        path_.keep(state_slot(trade), state);
      }
    });
  }

  [[nodiscard]] MULTIGRAIN_INLINE T& final_level(const TradePlan& trade) const {
    return path_.value(trade.slot);
  }
  [[nodiscard]] MULTIGRAIN_INLINE T& exponent(const TradePlan& trade) const {
    return path_.value(trade.slot + 1);
  }
  MULTIGRAIN_INLINE static int state_slot(const TradePlan& trade) { return trade.slot + 2; }

  const Path<T>& path_;
  Table<TradePlan> trades_;
  int first_number_ = 0;  ///< For shaped().
};

}  // namespace multigrain::pricer
