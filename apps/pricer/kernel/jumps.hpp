#pragma once

#include <multigrain/rng/distributions.hpp>

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

template <class T>
struct DrawnJumps {
  T count, sum;
};

/// A step's jumps. Their number comes from inverting the Poisson distribution. P is T where paths differ in
/// their law of jumps, and else its scalar.
template <class T, class P>
MULTIGRAIN_INLINE DrawnJumps<T> draw_jumps(const JumpStep<P>& step, const T& count_normal,
                                           const T& size_normal) {
  using R = Scalar<T>;
  const T tail = rng::normal_tail(count_normal);
  T count{};
  P exactly = step.chance_of_none;
  P more = step.chance_of_any;
  for (int k = 1;; ++k) {
    // Far past the mean, only rounding can have left `more` above 0.
    const P rest = select(exactly > R(1e-15) || step.expected > R(k), more, P{});
    if (!lanes::any(tail < rest)) break;
    count += select(tail < rest, lanes::splat<T>(1), T{});
    exactly *= step.expected / R(k);
    more -= exactly;
  }
  return {count, step.mean * count + step.stdev * sqrt(count) * size_normal};
}

}  // namespace multigrain::pricer
