#pragma once

#include <multigrain/halo/grid.hpp>

#include <span>

namespace multigrain::halo::detail {

struct ProcessGrid {
  std::array<int, 3> ranks{};
  std::vector<std::array<int, 3>> coordinates;  ///< By rank.
};

/// The process grid that `options` allow with the fewest empty blocks, then the least surface, of which that
/// between nodes weighs most. `nodes` numbers each rank's node from 0. `options.cells` has no zeros.
ProcessGrid choose_process_grid(const GridOptions& options, int dimensions, std::span<const int> nodes);

}  // namespace multigrain::halo::detail
