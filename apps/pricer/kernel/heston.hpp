// Andersen's quadratic-exponential step with the martingale correction (J. Computational Finance 11, 2008).
// It is written in departures from the next variance's mean, so that nothing cancels as vol_of_vol goes to 0.
// The integrated variance has its exact conditional mean, and the log price its exact variance.
#pragma once

#include <multigrain/rng/distributions.hpp>

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

/// What a step's diffusion did to the log price, beyond AssetStep::drift.
template <class T>
struct Move {
  T change;
  T variance;
};

/// log(1 + x) - x, without the rounding of 1 + x, which would be the same at every step and add up.
template <class T>
MULTIGRAIN_INLINE T log_beyond_linear(const T& one_plus_x) {
  return log(one_plus_x) - (one_plus_x - 1);
}

/// `price_normal` is correlated with the other assets' ones; `own_normal` is independent of all.
template <class T, class R>
MULTIGRAIN_INLINE Move<T> heston_step(const HestonStep<R>& step, T& variance, const T& price_normal,
                                      const T& own_normal) {
  const T tiny = lanes::splat<T>(1e-18);
  const T z = step.rho * price_normal + step.rho_complement * own_normal;
  const T across = step.rho_complement * price_normal - step.rho * own_normal;

  const T mean = max(step.mean_base + step.mean_slope * variance, tiny);
  const T psi = max((step.spread_base + step.spread_slope * variance) / (mean * mean), tiny);
  // The martingale correction is the cumulant: log E exp(exponent x departure).
  const R exponent = step.lever + step.free_share * step.integral_slope / 2;

  // Far from 0, the next variance is a (b + z)^2.
  const T ratio = 2 / min(psi, lanes::splat<T>(1.5));
  const T b_squared = ratio - 1 + sqrt(ratio * (ratio - 1));
  const T a = mean / (1 + b_squared);
  T departure = a * (z * (2 * sqrt(b_squared) + z) - 1);
  const T bent = exponent * a;
  const T room = max(1 - 2 * bent, tiny);
  T cumulant = 2 * bent * bent * b_squared / room - log_beyond_linear(room) / 2;

  // Near 0, it is 0 or exponential.
  const auto near_zero = psi > R(1.5);
  if (lanes::any(near_zero)) {
    const T chance = 2 / (psi + 1);
    const T size = mean * (psi + 1) / 2;
    const T next = size * max(log(chance / rng::normal_tail(z)), T{});
    const T excess = exponent * mean / max(1 - exponent * size, tiny);
    departure = select(near_zero, next - mean, departure);
    cumulant = select(near_zero, log_beyond_linear(1 + excess) + (excess - exponent * mean), cumulant);
  }

  const T expected_integral = step.integral_base + step.integral_slope * (variance + mean);
  const T integral = max(expected_integral + step.integral_slope * departure, T{});
  variance = max(mean + departure, T{});
  return {step.lever * departure - cumulant - step.free_share / 2 * expected_integral +
              sqrt(step.free_share * integral) * across,
          integral};
}

}  // namespace multigrain::pricer
