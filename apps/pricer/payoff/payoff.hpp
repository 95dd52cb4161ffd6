// What a product is. products/some_name.hpp defines a struct SomeName with:
//
//   name, keys      as books spell them
//   Terms<R>        its constants, all of type R
//   State<T>        what it remembers of a path, all of type T
//   read(sheet)     a Contract, on the host; within #ifndef MULTIGRAIN_KERNEL_ONLY, or no kernel can be
//                   compiled at run time for the product
//   start(terms)    the State before the first date
//   observe(terms, state, Observation)   at each step, for a discrete schedule
//   cross(terms, state, Crossing)        at each step, for a continuous one; optional
//   settle(terms, state, final level)    its value at maturity, in units of Contract::scale
//   mode(terms)     a term of 0 or 1 that observe branches on, for hot loops to decide outside; optional
//   pathwise        true if observe and settle are continuous, and so can be differentiated as Dual numbers
//
// R is float or double. T is R on a GPU and a SIMD vector of R on a CPU, so a choice that depends on the path
// is a select(), not a branch.
#pragma once

#include <multigrain/rng/distributions.hpp>

#include "pricer/payoff/dual.hpp"

#ifndef MULTIGRAIN_KERNEL_ONLY
#include "pricer/payoff/term_sheet.hpp"
#endif

namespace multigrain::pricer {

template <class T, class R>
struct Observation {
  T level;
  R weight;  ///< Contract::weight on one of the trade's dates, and 0 at any other step.
  R amount;  ///< What this date may pay, with interest until maturity; 0 at any other step.
};

/// A step, seen as a Brownian bridge between its ends. A jump or a dividend is a step without variance.
template <class T, class R>
struct Crossing {
  T from_level, to_level;
  T from, to;  ///< The ends as coordinates: their logarithms if `logarithmic`, else the levels themselves.
  T variance;  ///< Of the coordinate, over the step.
  T draw;      ///< A standard normal that is independent of all the ends.
  R weight;    ///< The step's share of Contract::weight.
  R amount;    ///< As if paid at the step's end.
  R growth;    ///< Rate x time, over the step.
  R skew;      ///< How `variance` grows with the coordinate, where that is known.
  bool logarithmic;

  /// The variance that decides whether the bridge reaches a coordinate: that half way there.
  [[nodiscard]] MULTIGRAIN_INLINE T variance_towards(const T& coordinate) const {
    return max(variance + skew / 2 * (coordinate - (from + to) / 2), variance / 4);
  }
};

/// How many values of type T a product's State holds.
template <class Product>  // NOLINTNEXTLINE(bugprone-sizeof-expression): an empty state takes none
inline constexpr int state_size = sizeof(typename Product::template State<float>) / sizeof(float);

/// Beyond any level, and still finite in single precision.
inline constexpr double unreachable = 1e30;

template <class T, class R>
MULTIGRAIN_INLINE T constant(R value) {
  return value - T{};
}

template <class T>
MULTIGRAIN_INLINE T positive_part(const T& x) {
  return max(x, T{});
}

/// The start and observe of a product that sees the final level alone.
struct PathIndependent {
  template <class T>
  struct State {};

  template <class T, class Terms>
  MULTIGRAIN_INLINE static State<T> start(const Terms& /*terms*/) {
    return {};
  }

  template <class T, class R, class Terms>
  MULTIGRAIN_INLINE static void observe(const Terms& /*terms*/, State<T>& /*state*/,
                                        const Observation<T, R>& /*now*/) {}
};

/// The State and start of a product that may end early.
struct EarlyEnding {
  template <class T>
  struct State {
    T alive;  ///< The chance that it has not ended.
    T paid;
  };

  template <class T, class Terms>
  MULTIGRAIN_INLINE static State<T> start(const Terms& /*terms*/) {
    return {lanes::splat<T>(1), T{}};
  }

  template <class T, class Mask, class R>
  MULTIGRAIN_INLINE static void end_if(const Mask& ends, State<T>& state, const Observation<T, R>& now) {
    if (now.amount != 0)
      state.paid = lanes::fma(constant<T>(now.amount), select(ends, state.alive, T{}), state.paid);
    if (now.weight != 0) state.alive = select(ends, T{}, state.alive);
  }
};

}  // namespace multigrain::pricer
