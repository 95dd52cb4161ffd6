#pragma once

#include "linpack/kernels/view.hpp"

namespace multigrain::linpack {

/// sides ← L⁻¹ sides, with nearly all the work in the library's DGEMM, which is far faster than its DTRSM.
/// `substitute(lower, sides)` does the same for up to `few_rows`.
void solve_by_halves(const View& lower, const View& sides, Index few_rows, const auto& blas,
                     const auto& substitute) {
  const Index rows = sides.rows, half = round_up(rows / 2, few_rows);
  if (rows <= few_rows) return substitute(lower, sides);
  const View first = sides.rows_in(0, half), second = sides.rows_in(half, rows),
             below = lower.rows_in(half, rows);
  solve_by_halves(lower, first, few_rows, blas, substitute);
  blas.subtract_product({second, below.columns_in(0, half), first});
  solve_by_halves(below.columns_in(half, rows), second, few_rows, blas, substitute);
}

}  // namespace multigrain::linpack
