// The time steps of a group's paths.
#pragma once

#include "pricer/plan/groups.hpp"

namespace multigrain::pricer {

inline constexpr Index most_steps = 1'000'000;

struct Step {
  double from = 0, to = 0;
  double jump_years = 0;  ///< The time whose jumps are added at its end.

  [[nodiscard]] double years() const { return to - from; }
};

/// Every date of the trades, and every dividend, ends a step. A date of today has a step that takes no time.
/// With a continuous schedule such a step always comes first, and jumps and dividends have their own, so that
/// the others are pure diffusion.
struct Grid {
  [[nodiscard]] int size() const { return static_cast<int>(steps.size()); }
  [[nodiscard]] double today() const { return steps.front().from; }
  /// The last step that ends at a date, which is the one that pays its dividends.
  [[nodiscard]] int step_at(double date) const;
  /// The same steps once `years` have passed, which may be negative. Those before `first_date` shrink.
  [[nodiscard]] Grid later(double years) const;

  std::vector<Step> steps;
  std::vector<double> ends;  ///< Of the steps as first laid out.
  double first_date = 0;     ///< After today; 0 if there is none.
};

/// With a `steps_per_year` of 0, steps run from date to date. Throws InputError beyond most_steps.
Grid make_grid(const Group& group, double steps_per_year);

}  // namespace multigrain::pricer
