#pragma once

#include "multisplit/model/switches.hpp"
#include "multisplit/solver/formula.hpp"

namespace multigrain::multisplit {

/// Collective. For each species, a positive size: its largest value in `initial`, which holds the owned
/// values species by species, or else `trust` times a guess from boundary values, loads and the other
/// species.
std::vector<double> expected_sizes(const Workspace& workspace, std::span<const double> initial,
                                   std::span<const Switch> switches, double trust);

}  // namespace multigrain::multisplit
