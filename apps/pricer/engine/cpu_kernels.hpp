#pragma once

#include <multigrain/core/simd.hpp>

#include "pricer/kernel/plan.hpp"

namespace multigrain::pricer {

/// What a tile's paths gave in one column.
struct TileColumn {
  double value[tile_paths];
  double control[tile_paths];
};

/// One thread's memory.
struct TileWork {
  std::byte*
      scratch;  ///< A vector for each value of Plan::slots, and four for each Quad; aligned for a vector.
  TileColumn* columns;
  double* moments;  ///< The tile's sums, column after column.
};

template <Isa isa>
void simulate_tile(const Plan& plan, bool single, Index tile, Index paths, const TileWork& work);

}  // namespace multigrain::pricer
