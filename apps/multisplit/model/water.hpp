// Where a case's grid has water, and where land.
#pragma once

#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

bool is_water(const Case& problem, const std::array<Index, 3>& cell);

/// Throws InputError if the cell is land.
std::array<Index, 3> cell_of_site(const Case& problem, const Site& site);

/// The lowest index along `axis`, which is 0 or 1, at which any cell is water. Empty if all are land.
std::optional<Index> first_wet_slab(const Case& problem, int axis);

}  // namespace multigrain::multisplit
