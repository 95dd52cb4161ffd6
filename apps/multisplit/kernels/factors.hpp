// The preconditioner P of the Newton matrix, as it is stored. For its sweeps, see level.hpp.
//
// Chemistry and vertical transport together are block tridiagonal, with diagonal blocks L and U for the
// transport. P = (D - L) D^-1 (D - U) has one pivot block D for each level:
//
//   exact     D[k] = A[k] - L[k] D[k-1]^-1 U[k-1]
//   inexact   D[k] = A[k] - L[k] d[k-1]^-1 U[k-1]   d are the pivots of the vertical lines without chemistry.
//
// Dense factors are exact, and store D^-1. Sparse ones store the LU factors of D, whose pattern is that of
// the chemistry's Jacobian if they are inexact, and that of its inverse if they are exact.
//
// Where z is periodic, P leaves out the face at which it wraps, on the diagonal too. So the only matter that
// a solve with P moves into or out of a column is what crosses a boundary.
//
// The inexact P is still exact without chemistry, without mixing, and for what the reactions conserve among
// species with the same vertical transport. Where species that turn into each other move differently it can
// underrate an error, so Chemistry does not choose it. Elsewhere it leaves out damping, and overrates one.
// The Krylov method makes up for the difference E = L (D^-1 - d^-1) U, whose product with a vector costs no
// further solve (as in Eisenstat, SIAM J. Sci. Stat. Comput. 2, 1981).
#pragma once

#include "multisplit/kernels/transport.hpp"

namespace multigrain::multisplit {

/// Step n of a sparse solve uses entry n: x[row] += entry * x[column], or x[row] *= entry on the diagonal.
struct alignas(4) SolveStep {
  /// A GPU thread asks for this many entries at once.
  static constexpr int batch = 8;

  std::int16_t row = 0, column = 0;

  template <class Real>
  [[nodiscard]] MULTIGRAIN_INLINE Real applied(Real entry, Real of_row, Real of_column) const {
    return multiply_add(entry, of_column, row == column ? Real{} : of_row);
  }
};

/// Makes one entry of the LU factors, from the matrix's and from products of earlier ones.
struct alignas(16) DecomposeStep {
  int entry = 0;
  int species = -1;      ///< On the diagonal.
  int pivot = -1;        ///< Below the diagonal: the entry on it.
  int products_end = 0;  ///< They begin where the last step's end.
};

struct alignas(8) EntryProduct {
  int left = 0, right = 0;
};

/// The factors of P, as they were when last made.
struct ColumnFactors {
  /// Dense: D^-1, row by row. Sparse: an entry for each step, then for each species L d^-1 U, or U if they
  /// are exact. Those of D are 0 on land.
  Array entries;
  Faces vertical;
  double gamma = 0;
  unsigned coupled = 0;  ///< Dense: a bit for each entry that is not always 0.
  SpeciesSet settles;
  int step_count = 0;     ///< 0 if they are dense.
  bool fills_in = false;  ///< Sparse: whether they are exact.
  /// Two batches of idle ones follow, on the row after the last species.
  const SolveStep* steps = nullptr;
  const DecomposeStep* decomposition = nullptr;
  const EntryProduct* products = nullptr;
};

}  // namespace multigrain::multisplit
