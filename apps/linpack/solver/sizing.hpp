// Chooses what a series leaves open.
#pragma once

#include "common/solver/observer.hpp"
#include "linpack/kernels/backend.hpp"

namespace multigrain::linpack {

/// The ranks of a job, as the least of them.
struct Resources {
  int ranks = 1;
  bool gpus = false;  ///< Every rank has one.
  int threads = 1;
  /// Whether the rank with the largest part of a problem has the memory to spare. The same on every rank.
  std::function<bool(const Problem&)> fits;
};

/// In the order of solving: grids vary slowest, then sizes, then blocks. Throws InputError if no size fits.
std::vector<Problem> problems_of(const Series& series, const Resources& resources);

}  // namespace multigrain::linpack
