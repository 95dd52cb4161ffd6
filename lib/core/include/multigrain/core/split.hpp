#pragma once

#include <multigrain/core/portable.hpp>

#include <span>
#include <vector>

namespace multigrain {

/// Whole shares of `total` in proportion to `weights`, each within 1 of its exact share. A zero weight gets
/// nothing. Throws InputError unless the weights are finite, not negative, and not all zero.
std::vector<Index> split_by_weight(Index total, std::span<const double> weights);

}  // namespace multigrain
