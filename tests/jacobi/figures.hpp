#pragma once

#include <tuple>

#include "jacobi/solver/solver.hpp"

namespace multigrain::jacobi {

/// What two solves of one plate must share, to the bit.
inline auto figures_of(const Results& results) {
  return std::tuple(results.ending, results.iterations, results.converged, results.error_bound,
                    results.readings.checksum, results.readings.probes, results.readings.charges);
}

}  // namespace multigrain::jacobi
