// The caller's weights, in double precision.
#pragma once

#include "kernels/stencil.hpp"

namespace multigrain::multigrid::detail {

struct GivenWeights {
  /// Four planes to the east and four to the north. Null if each axis has one weight, and then these hold.
  const double* planes = nullptr;
  double along_x = 0, along_y = 0;
};

enum class Source { planes, constants, uniform_tile };

/// Reads a tile's weights. A link that leaves the grid has the weight 0.
template <Source source>
class Weights {
 public:
  static constexpr bool is_stored = source == Source::planes;
  static constexpr bool is_uniform = source == Source::uniform_tile;

  MULTIGRAIN_INLINE Weights(const GivenWeights& given, const Stencils& stencils, const Tile& tile)
      : given_(given),
        grid_{near(-2 * tile.x), near(-2 * tile.y), near(stencils.nx - 2 * tile.x),
              near(stencils.ny - 2 * tile.y)} {
    if (!is_uniform || given.planes == nullptr) return;
    given_.along_x = given.planes[stencils.frame(tile, 0, 0).in(0)];
    given_.along_y = given.planes[stencils.frame(tile, 0, 0).in(4)];
  }

  /// 1 if both ends of the link from node (x, y) of cell (i, j) to (x + dx, y + dy) are in the grid, else 0.
  [[nodiscard]] MULTIGRAIN_INLINE double inside(int i, int j, int x, int y, int dx, int dy) const {
    return within(2 * i + x + smaller(dx, 0), 2 * i + x + larger(dx, 0), grid_.i0, grid_.i1) *
           within(2 * j + y + smaller(dy, 0), 2 * j + y + larger(dy, 0), grid_.j0, grid_.j1);
  }

  MULTIGRAIN_INLINE double operator()(const Site<Index>& site, int i, int j, int x, int y, int dx,
                                      int dy) const {
    const double weight = dy != 0 ? given_.along_y : given_.along_x;
    return is_stored
               ? given_.planes[site(x + smaller(dx, 0), y + smaller(dy, 0)) + (dy != 0 ? 4 * site.plane : 0)]
           : is_uniform ? weight
                        : weight * inside(i, j, x, y, dx, dy);
  }

 private:
  /// Without comparisons, whose masks would have to be widened for doubles.
  MULTIGRAIN_INLINE static double within(int low, int high, int begin, int end) {
    return larger(smaller(smaller(low - begin + 1, end - high), 1), 0);
  }

  MULTIGRAIN_INLINE static int near(Index nodes) {
    return static_cast<int>(larger<Index>(-(1 << 20), smaller<Index>(nodes, 1 << 20)));
  }

  GivenWeights given_;
  Span grid_;  ///< In nodes, from the tile's first.
};

/// Calls f with the Weights that suit a general tile.
template <class F>
MULTIGRAIN_INLINE void with_weights(const GivenWeights& given, const Stencils& stencils, const Tile& tile,
                                    F&& f) {
  if (given.planes != nullptr)
    f(Weights<Source::planes>(given, stencils, tile));
  else
    f(Weights<Source::constants>(given, stencils, tile));
}

}  // namespace multigrain::multigrid::detail
