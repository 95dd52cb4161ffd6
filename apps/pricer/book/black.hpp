// Black's formula, for an option on a lognormal price. Nothing is discounted.
#pragma once

#include <cmath>
#include <numbers>

namespace multigrain::pricer {

/// `deviation` is the standard deviation of the log price. d2 is d1 less that.
inline double black_d1(double forward, double strike, double deviation) {
  return std::log(forward / strike) / deviation + deviation / 2;
}

/// The mean of max(sign (price - strike), 0), where `sign` is 1 for a call and -1 for a put.
inline double black_formula(double sign, double forward, double strike, double d1, double d2) {
  const auto normal_cdf = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
  return sign * (forward * normal_cdf(sign * d1) - strike * normal_cdf(sign * d2));
}

}  // namespace multigrain::pricer
