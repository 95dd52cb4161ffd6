// The distributions' definitions, through the standard library in extended precision.
#pragma once

#include <multigrain/rng/distributions.hpp>

#include <cmath>
#include <numbers>

namespace multigrain::rng::exact {

inline Pair<double> normal_pair(std::uint32_t radius_word, std::uint32_t angle_word) {
  const long double radius = std::sqrt(-2 * std::log((radius_word + 0.5L) * 0x1p-32L));
  const long double angle = angle_word * 0x1p-31L * std::numbers::pi_v<long double>;
  return {static_cast<double>(radius * std::cos(angle)), static_cast<double>(radius * std::sin(angle))};
}

inline long double normal_tail(long double z) {
  return std::erfc(z / std::numbers::sqrt2_v<long double>) / 2;
}

/// How far z is from the quantile of `word`, by one Newton step.
inline double quantile_error(std::uint32_t word, double z) {
  const long double density = std::exp(-0.5L * z * z) / std::sqrt(2 * std::numbers::pi_v<long double>);
  return static_cast<double>(std::abs(normal_tail(-z) - (word + 0.5L) * 0x1p-32L) / density);
}

/// The bounds that docs/library/random.md states. A pair near the origin loses most, to the rounding of u
/// near 1.
template <class Real>
double pair_tolerance(const Pair<double>& pair) {
  const double radius = std::hypot(pair.first, pair.second);
  return sizeof(Real) == 4 ? 1e-6 * radius + 4e-7 / radius : 4e-15;
}
template <class Real>
inline constexpr double quantile_tolerance = sizeof(Real) == 4 ? 2e-6 : 1e-11;

}  // namespace multigrain::rng::exact
