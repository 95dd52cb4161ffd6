// The benchmark's system of equations. An entry depends on its place alone, so any rank can make it again.
#pragma once

#include <multigrain/core/portable.hpp>

namespace multigrain::linpack {

/// Of the matrix [A b], whose column n is b. Uniform in [−0.5, 0.5), from the SplitMix64 generator (Steele,
/// Lea and Flood, 2014) at position 2^32 row + column.
MULTIGRAIN_INLINE double system_entry(Index row, Index column) {
  auto bits = (static_cast<std::uint64_t>((row << 32) + column) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  bits ^= bits >> 31;
  return static_cast<double>(static_cast<Index>(bits >> 11)) * 0x1p-53 - 0.5;
}

}  // namespace multigrain::linpack
