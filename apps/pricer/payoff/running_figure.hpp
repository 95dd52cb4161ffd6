#pragma once

#include "pricer/payoff/payoff.hpp"

namespace multigrain::pricer {

/// The State and start of a product that remembers one figure of its path. The figure goes on from
/// Terms::past, which stands for the dates before today.
struct RunningFigure {
  template <class T>
  struct State {
    T so_far;
  };

  template <class T, class Terms>
  MULTIGRAIN_INLINE static State<T> start(const Terms& terms) {
    return {constant<T>(terms.past)};
  }
};

}  // namespace multigrain::pricer
