// Andersen's quadratic-exponential step with the martingale correction (J. Computational Finance 11, 2008).
// It is written in departures from the next variance's mean, so that nothing cancels as vol_of_vol goes to 0.
// The integrated variance has its exact conditional mean, and the log price its exact variance.
// Some lane nearly always needs each of the two forms, so they share what they can.
#pragma once

#include "pricer/kernel/gather.hpp"

namespace multigrain::pricer {

/// What a step's drift and diffusion did to the log price.
template <class T>
struct Move {
  T change;
  T variance;
};

/// The standard variates of a step: for the variance, and for the price given the variance.
template <class T>
struct HestonNormals {
  T along, across;
};

template <class T, class R>
MULTIGRAIN_INLINE T next_mean(const HestonStep<R>& step, const T& variance) {
  return lanes::fma(lanes::splat<T>(step.mean_slope), variance, lanes::splat<T>(step.mean_base));
}

template <class T, class R>
MULTIGRAIN_INLINE T integral_between(const HestonStep<R>& step, const T& variance, const T& next) {
  return lanes::fma(lanes::splat<T>(step.integral_slope), variance + next,
                    lanes::splat<T>(step.integral_base));
}

template <class T>
MULTIGRAIN_INLINE HestonNormals<T> rotated(const T& cosine, const T& sine, const T& price, const T& own) {
  return {lanes::fma(cosine, price, sine * own), lanes::fma(sine, price, -cosine * own)};
}

/// A step's variates. `price` is correlated with other assets', and `own` is independent.
template <class T>
struct HestonDraws {
  T price, own;
  bool is_correlated;  ///< With any other asset. Only then do the next two count.
  T sign;
  const Quad<Scalar<T>>* loadings;  ///< plan/heston_tables.cpp explains the rows.
};

/// For a correlated asset whose variance may be near 0.
template <class T, class R>
MULTIGRAIN_INLINE HestonNormals<T> tabulated_normals(const HestonStep<R>& step, const T& variance,
                                                     const HestonDraws<T>& draws) {
  using lanes::splat;
  const T place = min(lanes::fma(splat<T>(step.per_least_variance), variance, splat<T>(1)),
                      splat<T>(0.999 * (1 << loading_octaves)));
  constexpr int shift = (lanes::is_single<T> ? 23 : 52) - loading_bits;
  const auto first = nearest_whole(step.first_loadings) - (lanes::reinterpret<Whole<R>>(R{1}) >> shift);
  const Quad<T> row = gather<T>(draws.loadings, (lanes::reinterpret<Whole<T>>(place) >> shift) + first);
  const auto [along, across] = rotated(row[0], row[1], draws.price, draws.own);
  return {along, lanes::fma(row[2], across, row[3] * draws.sign)};
}

/// Where it cannot be, a formula spares the lookup: about 0.09 psi of the variance of `across` goes to the
/// sign. `root` is sqrt(psi) / 2 to first order, and at most 2 / 3. The two shares add up to 1 within 1e-6.
template <class T>
MULTIGRAIN_INLINE T diluted(const T& across, const T& sign, const T& root) {
  const T kept = lanes::polynomial(root * root, 1, -0.174061991, -0.0149890683, -0.00321337363);
  return lanes::fma(kept, across, root * (Scalar<T>(0.59) * sign));
}

/// Turns a standard normal into a standard exponential: -log of the chance of exceeding z. Below -0.85 it
/// gives about 0.22, which is less than the step ever takes off.
template <class T>
MULTIGRAIN_INLINE T as_exponential(const T& normal) {
  const T z = min(max(normal, lanes::splat<T>(-0.85)), lanes::splat<T>(12));
  const T t = lanes::divide_normal(z, z + 8);
  T rest;  // beyond z^2 / 2, interpolated at Chebyshev nodes
  if constexpr (lanes::is_single<T>) {
    rest = lanes::polynomial(t, 0.693147586, 6.38307946, -5.24544749, 1.73127155, 7.77030833, -8.37910911,
                             -12.9506087, 45.9417337, -52.8383863, 27.649245, -4.36571871);
  } else {
    rest = lanes::polynomial(t, 0.6931471805944724, 6.383076488164263, -5.245090877292051, 1.730569214680393,
                             7.72256393508124, -8.068422570619072, -12.077780883345321, 29.860068438510044,
                             16.617883885784796, -100.48328028523026, 10.200135965071027, 375.32126869835236,
                             -597.0938425385843, -45.27458024205875, 1264.1031569512693, -1761.9984480755413,
                             1096.8479981133257, -273.10705700719944);
  }
  return lanes::fma(z, z * Scalar<T>(0.5), rest);
}

/// The martingale correction: log E exp(exponent x departure), for the next variance in either form. `scale`
/// is its mean size near 0, and twice `a` elsewhere; `outer` its mean or its centre.
template <class T, class Mask>
MULTIGRAIN_INLINE T cumulant_of(Scalar<T> exponent, const Mask& near_zero, const T& scale, const T& outer) {
  const T tiny = lanes::splat<T>(1e-18);
  const T bent = exponent * scale;
  const T linear = exponent * outer * lanes::divide_normal(bent, max(1 - bent, tiny));
  // log(1 + x) - x, without the rounding of 1 + x, which would be the same at every step and add up.
  const T one_plus_x = max(1 + select(near_zero, exponent * outer + linear, -bent), tiny);
  const T curved = log(one_plus_x) - (one_plus_x - 1);
  return linear + select(near_zero, curved, Scalar<T>(-0.5) * curved);
}

template <class T, class R>
MULTIGRAIN_INLINE Move<T> heston_step(const HestonStep<R>& step, T& variance, const HestonDraws<T>& draws) {
  using lanes::fma;
  using lanes::splat;
  using lanes::sqrt_normal;
  // In double, sqrt_normal does not take 0.
  const auto root_of_product = [](const T& x, const T& y) MULTIGRAIN_INLINE_LAMBDA {
    return sqrt_normal(lanes::is_single<T> ? x * y : fma(x, y, splat<T>(1e-200)));
  };
  const T mean = next_mean(step, variance);
  const T half_spread = fma(splat<T>(step.half_spread_slope), variance, splat<T>(step.half_spread_base));
  const T excess = fma(mean, mean, -half_spread);
  // Andersen's psi > 1.5
  const auto near_zero = half_spread > (step.nears_zero != 0 ? 3 * excess : splat<T>(HUGE_VAL));

  // Far from 0, the next variance is (sqrt(centre) + sqrt(a) z)^2, with a + centre = mean. Near 0
  // these may not be numbers, and are not selected.
  const T centre = sqrt_normal(excess);
  const T inverse = lanes::divide_normal(splat<T>(1), select(near_zero, mean, mean + centre));
  const T a = half_spread * inverse;
  const T root = root_of_product(4 * a, centre);
  const bool looks_up = draws.is_correlated && step.nears_zero != 0;
  HestonNormals<T> normals =
      looks_up ? tabulated_normals(step, variance, draws)
               : rotated(splat<T>(step.rho), splat<T>(step.rho_complement), draws.price, draws.own);
  if (draws.is_correlated && !looks_up) normals.across = diluted(normals.across, draws.sign, root * inverse);
  const T z = normals.along;
  T departure = fma(z, fma(a, z, root), -a);

  // Near 0, it is 0, or with a chance of 1 / rarity exponential with the mean `size`.
  const auto rarity = [&] { return fma(a, inverse, splat<T>(0.5)); };
  const auto size = [&] { return mean * rarity(); };
  if (lanes::any(near_zero)) {
    const T beyond = max(as_exponential(z) - lanes::rough_log(rarity()), T{});
    departure = select(near_zero, fma(size(), beyond, -mean), departure);
  }

  T drift = fma(splat<T>(step.drift_slope), variance, splat<T>(step.drift_base));
  if (step.exponent != 0)
    drift -= cumulant_of(step.exponent, near_zero, select(near_zero, size(), a + a),
                         select(near_zero, mean, centre));
  const T next = max(mean + departure, T{});
  const T integral = integral_between(step, variance, next);
  variance = next;
  return {fma(root_of_product(splat<T>(step.free_share), integral), normals.across,
              fma(splat<T>(step.lever), departure, drift)),
          integral};
}

}  // namespace multigrain::pricer
