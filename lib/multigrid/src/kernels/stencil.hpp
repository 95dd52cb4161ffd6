// A level's operator, in single precision: (A z)[i] = leak[i] z[i] + sum of link(i, j) (z[i] - z[j]).
//
// The row's sum, `leak`, is stored in place of the diagonal. It is what links to fixed nodes leave behind,
// and exactly 0 far from them. A rounded diagonal would instead shift the eigenvalues by more than the
// smallest.
#pragma once

#include "kernels/tile.hpp"

namespace multigrain::multigrid::detail {

/// Each is four planes. The finest level has 5 points, and lacks the last two.
enum Quantity : int {
  shares,   ///< Of interpolation: see Share.
  inverse,  ///< Of the diagonal. It is 0 at a node that takes no part, and so are its links.
  leak,
  east,
  north,
  north_east,
  north_west
};

MULTIGRAIN_HOST_DEVICE constexpr int quantity_count(int points) {
  return points == 9 ? north_west + 1 : north + 1;
}

/// The planes of `shares`: what node (1, 0) takes from the coarse nodes beside it, and node (0, 1) from those
/// below and above it. They are 0 along an axis that is not coarsened.
enum Share : int { from_west, from_east, from_south, from_north };

/// Which axes the next level halves.
struct Coarsening {
  bool x = true, y = true;
  friend bool operator==(const Coarsening&, const Coarsening&) = default;
};

struct Stencils {
  float* data;
  Frame frame;
  Index nx, ny;  ///< The level's nodes.

  [[nodiscard]] MULTIGRAIN_INLINE Area cells() const { return {0, 0, (nx + 1) / 2, (ny + 1) / 2}; }
  [[nodiscard]] MULTIGRAIN_INLINE float* of(int quantity) const { return data + 4 * quantity * frame.plane; }
};

/// 0 for a node that takes no part.
MULTIGRAIN_INLINE float inverse_of(float diagonal) {
  constexpr float least = 0x1p-80F;
  return (diagonal > least ? 1.0F : 0.0F) / larger(diagonal, least);
}

/// Calls f(dx, dy) for each neighbour.
template <int points, class F>
MULTIGRAIN_INLINE void for_neighbours(F&& f) {
  unrolled<9>([&](int k) MULTIGRID_INLINED {
    if (k != 4 && (points == 9 || k % 2 == 1)) f(k % 3 - 1, k / 3 - 1);
  });
}

/// Reads a tile's coefficients: from memory, or if they are uniform from registers.
template <int points, bool uniform = false>
class Coefficients {
 public:
  static constexpr bool is_uniform = uniform;

  MULTIGRAIN_INLINE Coefficients(const Stencils& stencils, const Tile& tile) : data_(stencils.data) {
    if constexpr (uniform) {
      const Site<Index> site = stencils.frame(tile, 0, 0);
      unrolled<4>([&](int k) MULTIGRID_INLINED { shares_[k] = data_[site.in(k)]; });
      unrolled<quantity_count(points)>([&](int q) MULTIGRID_INLINED { values_[q] = data_[site.in(4 * q)]; });
    }
  }

  MULTIGRAIN_INLINE float operator()(int quantity, const Site<Index>& site, int x, int y) const {
    return uniform ? values_[quantity] : data_[site.in(4 * quantity + colour_of(x, y), x, y)];
  }

  /// From node (x, y) to (x + dx, y + dy). The lower node holds it, or else the left one.
  [[nodiscard]] MULTIGRAIN_INLINE float link(const Site<Index>& site, int x, int y, int dx, int dy) const {
    if (points == 5 && dx != 0 && dy != 0) return 0;
    const int quantity = dy == 0 ? east : dx == 0 ? north : dx == dy ? north_east : north_west;
    const bool own = dy > 0 || (dy == 0 && dx > 0);
    return (*this)(quantity, site, own ? x : x + dx, own ? y : y + dy);
  }

  /// Of the cell that holds node (x, y).
  [[nodiscard]] MULTIGRAIN_INLINE float share(int which, const Site<Index>& site, int x = 0,
                                              int y = 0) const {
    return uniform ? shares_[which] : data_[site.in(which, x, y)];
  }

 private:
  const float* data_;
  float shares_[4] = {};
  float values_[quantity_count(9)] = {};
};

/// Calls f with the Coefficients that suit the tile.
template <int points, class F>
MULTIGRAIN_INLINE void with_coefficients(const Stencils& stencils, const Tile& tile, F&& f) {
  if (tile.kind == Kind::uniform)
    f(Coefficients<points, true>(stencils, tile));
  else
    f(Coefficients<points, false>(stencils, tile));
}

/// Calls f(x, y) for the four nodes of a cell.
template <class F>
MULTIGRAIN_INLINE void for_nodes(F&& f) {
  unrolled<4>([&](int colour) MULTIGRID_INLINED { f(colour & 1, colour >> 1); });
}

}  // namespace multigrain::multigrid::detail
