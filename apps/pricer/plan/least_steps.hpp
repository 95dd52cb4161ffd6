// Where time steps leave a bias, and how few of them there may be. estimate/step_search.hpp measures the
// bias.
#pragma once

#include "pricer/plan/grid.hpp"

namespace multigrain::pricer {

/// Whether the trade's price is the same for any steps.
bool steps_are_exact(const Process& process, const Trade& trade);
bool steps_are_exact(const Group& group);

/// Whether a bias, where the steps leave one, falls no faster than their length.
bool bias_is_of_first_order(const Process& process, const Trade& trade);

/// The fewest steps per year at which no step spans two barriers. 0 without two barriers.
double corridor_steps_per_year(const Process& process, const Trade& trade);

/// The fewest at which the kernels' formulas hold for the whole group. No option lowers it.
double valid_steps_per_year(const Group& group);

/// The fewest that are chosen by default: 8 steps for each trade with a bias, and 4 a year.
double least_steps_per_year(const Group& group);

/// For each period, the steps per year from which a volatility changes little within a step. Longer steps
/// pass over its course, or over a feature of its table, and then coarse and fine ones share their bias.
std::vector<double> resolving_steps_per_year(const Group& group, const std::vector<Period>& periods);

}  // namespace multigrain::pricer
