#pragma once

#include <multigrain/core/simd.hpp>

#include "pricer/kernel/plan.hpp"

namespace multigrain::pricer {

/// A CPU takes a strip of tiles together, since one tile is too few vectors to keep it busy. A strip starts
/// at a multiple of its size.
inline constexpr int strip_tiles = 4, strip_paths = strip_tiles * tile_paths;

/// What the paths of a strip gave in one column.
struct TileColumn {
  double value[strip_paths];
  double control[strip_paths];
};

/// How many vectors a kernel that goes a step at a time walks at once. Greeks have more work in a step to
/// keep a CPU busy with, and more values to keep in its registers.
constexpr int bundled_vectors(Isa isa, Kernel kernel = Kernel::general) {
  const int most = isa == Isa::baseline ? 1 : isa == Isa::avx512 ? 8 : 4;
  if (kernel == Kernel::adjoint) return (most + 1) / 2;
  return kernel == Kernel::twins && most > 4 ? 4 : most;
}

/// One thread's memory.
struct TileWork {
  /// A bundle of vectors for each value of Plan::slots, and four for each Quad; aligned for a vector.
  std::byte* scratch;
  TileColumn* columns;
  double* moments;  ///< The sums of each tile in turn, column after column.
};

/// `tiles` are a strip, or a part of one.
template <Isa isa>
void simulate_strip(const Plan& plan, bool single, const TileRange& tiles, const TileWork& work);
// These two fill the columns alone.
template <Isa isa>
void walk_general_strip(const Plan& plan, bool single, const TileRange& tiles, const TileWork& work);
template <Isa isa>
void walk_adjoint_strip(const Plan& plan, const TileRange& tiles, const TileWork& work);

}  // namespace multigrain::pricer
