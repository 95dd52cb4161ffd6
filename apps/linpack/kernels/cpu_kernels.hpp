// The CPU's loops that the BLAS does not do well, for one thread. Each is compiled for every instruction set.
#pragma once

#include <multigrain/core/simd.hpp>

#include "linpack/kernels/view.hpp"

namespace multigrain::linpack {

template <Isa isa>
struct CpuKernels {
  /// The place of the first of the largest magnitudes, among one value or more.
  static Index largest(const double* values, Index count);
  /// Divides the first column below the first row by the corner, and subtracts its product with that row from
  /// the rest. The strip is stored by columns.
  static void eliminate(const View& strip);
  /// Backend::solve_lower() for a few sides' rows, which are stored by rows.
  static void substitute(const View& lower, const View& sides);
};

}  // namespace multigrain::linpack
