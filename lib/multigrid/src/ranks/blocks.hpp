// Which rank holds which nodes of a level.
#pragma once

#include <multigrain/halo/grid.hpp>

#include <vector>

#include "kernels/stencil.hpp"

namespace multigrain::multigrid::detail {

[[nodiscard]] Area intersect(const Area& a, const Area& b);
/// An empty area stays empty.
[[nodiscard]] Area grown(const Area& area, Index by);
[[nodiscard]] Area cells_of(const Area& nodes);

struct Blocks {
  Index nx = 0, ny = 0;
  std::vector<Area> areas;  ///< By rank. They tile the nodes, unless they have been grown.

  static Blocks of(const halo::Grid& grid);

  [[nodiscard]] Area whole() const { return {0, 0, nx, ny}; }
  /// Whether some block ends within the grid along an axis.
  [[nodiscard]] bool split(int axis) const;

  /// With each cut moved to the nearest edge of a patch. Blocks that are much narrower than a patch vanish
  /// into their neighbours, and that is how coarse levels come to have fewer ranks.
  [[nodiscard]] Blocks snapped() const;
  [[nodiscard]] Blocks on_one_rank() const;
  /// Whether no cell is cut, and the blocks are wide enough to be worth their messages.
  [[nodiscard]] bool workable() const;
  /// The nodes of the next level that lie on each block.
  [[nodiscard]] Blocks coarsened(Coarsening coarsening) const;
  /// With that many nodes around each, as far as the grid goes.
  [[nodiscard]] Blocks grown(Index by) const;

  friend bool operator==(const Blocks&, const Blocks&) = default;
};

}  // namespace multigrain::multigrid::detail
