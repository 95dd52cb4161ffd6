#pragma once

#include <vector>

#include "kernels/stencil.hpp"

namespace multigrain::multigrid::detail {

/// Of a small level that is whole in the host's memory, with its nodes numbered by rows. Where the operator
/// is singular, it gives the solution that is 0 at the last node of each floating piece.
std::vector<double> dense_inverse(const Stencils& stencils, int points);

}  // namespace multigrain::multigrid::detail
