// The rules of partial pivoting, for both devices.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cstring>

namespace multigrain::linpack {

inline constexpr Index no_row = -1;

/// Orders as |value| does. A NaN is the largest, so a search always finds a row.
MULTIGRAIN_INLINE Index magnitude_of(double value) {
  Index bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits & INT64_MAX;
}

/// A row that could be the pivot. By default there is none.
struct Candidate {
  Index magnitude = -1;
  int row = no_row;

  /// The first of equals wins, as in LAPACK.
  MULTIGRAIN_INLINE void keep_better(const Candidate& other) {
    if (other.magnitude > magnitude || (other.magnitude == magnitude && other.row < row)) *this = other;
  }
};

/// The row that ends at `place` when rows k and pivots[k] are swapped for k = 0, 1, ... count − 1.
template <class Pivot>
MULTIGRAIN_INLINE int origin_of(int place, const Pivot* pivots, int count) {
  for (int k = count - 1; k >= 0; --k) {
    const auto pivot = static_cast<int>(pivots[k]);
    place = place == k ? pivot : place == pivot ? k : place;
  }
  return place;
}

/// The net effect of those swaps on row i of the diagonal block: it is taken from sources[i]. If that lies
/// below the block, the block's row displaced[i] goes there.
MULTIGRAIN_INLINE void trace_row(int i, const double* pivots, int count, Index* sources, Index* displaced) {
  const int source = origin_of(i, pivots, count);
  sources[i] = source;
  displaced[i] = source < count ? no_row : origin_of(source, pivots, count);
}

}  // namespace multigrain::linpack
