// The error that time steps leave in a price, and the steps that keep it small.
#pragma once

#include "pricer/plan/groups.hpp"

namespace multigrain::pricer {

/// A generous estimate, in standard deviations of the payoff: linear x dt + quadratic x dt^2, with dt in
/// years. Its constants cover the biases that bench/pricer/step_bias.py measures.
struct StepBias {
  double linear = 0;
  double quadratic = 0;

  [[nodiscard]] bool none() const { return linear == 0 && quadratic == 0; }
  [[nodiscard]] double at(double step_years) const { return (linear + quadratic * step_years) * step_years; }
  /// The steps per year that bring it down to `bias`.
  [[nodiscard]] double steps_per_year_for(double bias) const;
};

StepBias step_bias(const Setting& setting, const Trade& trade);

/// The fewest steps per year at which the estimate holds, and no step spans two barriers. 0 if none are
/// needed.
double least_steps_per_year(const Setting& setting, const Trade& trade);

/// The fewest at which no step spans two barriers, which no option lowers. 0 without two barriers.
double corridor_steps_per_year(const Setting& setting, const Trade& trade);

}  // namespace multigrain::pricer
