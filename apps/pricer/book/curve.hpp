#pragma once

#include <vector>

namespace multigrain::pricer {

/// Zero rates or implied volatilities by maturity. Between its points the forward rate, or the forward
/// variance, is constant; outside them the value itself is.
struct Curve {
  std::vector<double> times{1};  ///< Increasing, and not negative.
  std::vector<double> values{0};

  /// rate(t) t
  [[nodiscard]] double growth(double t) const { return accumulated(t, 1); }
  /// vol(t)^2 t
  [[nodiscard]] double variance(double t) const { return accumulated(t, 2); }
  [[nodiscard]] bool flat() const;
  void shift(double amount);

 private:
  [[nodiscard]] double accumulated(double t, int power) const;
};

}  // namespace multigrain::pricer
