#pragma once

#include <multigrain/rng/distributions.hpp>

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

/// The sum of a step's jumps. Their number comes from inverting the Poisson distribution.
template <class T, class R>
MULTIGRAIN_INLINE T jump_total(const JumpStep<R>& step, const T& count_normal, const T& size_normal) {
  const T tail = rng::normal_tail(count_normal);
  T count{};
  R exactly = step.chance_of_none;
  R more = step.chance_of_any;
  // The test of `exactly` ends the loop where rounding has left `more` above 0.
  for (int k = 1; exactly > R(1e-15) && lanes::any(tail < more); ++k) {
    count += select(tail < more, lanes::splat<T>(1), T{});
    exactly *= step.expected / R(k);
    more -= exactly;
  }
  return step.mean * count + step.stdev * sqrt(count) * size_normal;
}

}  // namespace multigrain::pricer
