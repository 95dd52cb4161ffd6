#pragma once

#include "multisplit/model/switches.hpp"
#include "multisplit/solver/formula.hpp"

namespace multigrain::multisplit {

/// Collective. For each species, a positive size that its concentration will at least come near, from its
/// initial values, boundary values and loads. `initial` holds the owned values, species by species.
std::vector<double> expected_sizes(const Workspace& workspace, std::span<const double> initial,
                                   std::span<const Switch> switches);

}  // namespace multigrain::multisplit
