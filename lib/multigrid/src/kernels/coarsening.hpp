// The next level's operator is P'AP, with an interpolation P that follows from A itself (Dendy's black-box
// multigrid, J. Comput. Phys. 48, 1982). So jumps, walls and thin electrodes need no coarse geometry.
//
// A node's *loss* is 1 minus the sum of its row of P. It is computed by itself, and so is exactly 0 wherever
// nothing leaks; the coarse leaks follow from it without cancellation.
#pragma once

#include "kernels/stencil.hpp"

namespace multigrain::multigrid::detail {

/// The parts of P that only the set-up needs.
struct Interpolation {
  Stencils stencils;
  Coarsening coarsening;
  /// What node (1, 1) takes: from the cell's four corners, or from the two ends of the one coarsened axis.
  float* centres;
  float* losses;  ///< By colour.
};

/// The diagonal of a coarse level, from its links.
struct InvertDiagonal : TileKernel {
  Stencils stencils;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    const Coefficients<9> a(stencils, tile);
    team.stage(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      for_nodes([&](int x, int y) MULTIGRID_INLINED {
        float diagonal = a(leak, site, x, y);
        for_neighbours<9>([&](int dx, int dy) MULTIGRID_INLINED { diagonal += a.link(site, x, y, dx, dy); });
        stencils.of(inverse)[site(x, y)] = inverse_of(diagonal);
      });
    });
  }
};

/// The shares of the nodes that lie between two coarse ones.
template <int points>
struct ShareEdges : TileKernel, Interpolation {
  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    float* const stored = stencils.of(shares);
    const Index plane = stencils.frame.plane;
    if (coarsening.x) along<1, 0>(team, tile, 1, 0, stored + from_west * plane);
    if (coarsening.y) along<0, 1>(team, tile, 0, 1, stored + from_south * plane);
    if (!coarsening.y) along<1, 0>(team, tile, 1, 1, centres);
    if (!coarsening.x) along<0, 1>(team, tile, 1, 1, centres);
  }

 private:
  /// For node (x, y), whose coarse nodes lie (dx, dy) before and after it. Fills two planes.
  template <int dx, int dy, class Team>
  MULTIGRAIN_INLINE void along(Team& team, const Tile& tile, int x, int y, float* to) const {
    const Coefficients<points> a(stencils, tile);
    const Index coarse_left = dx == 1 ? stencils.cells().x1 - tile.x : stencils.cells().y1 - tile.y;
    const int last = static_cast<int>(smaller<Index>(coarse_left - 1, 1 << 20));
    team.stage(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      const auto takes_part = [&](int side) MULTIGRID_INLINED {
        return a(inverse, site, x + side * dx, y + side * dy) > 0;
      };
      const auto leak_at = [&](int side) MULTIGRID_INLINED {
        return larger(a(leak, site, x + side * dx, y + side * dy), 0.0F);
      };
      // The stencil is summed across the axis.
      const auto pull = [&](int side) MULTIGRID_INLINED {
        const float sum =
            a.link(site, x, y, side * dx, side * dy) + (a.link(site, x, y, side * dx - dy, side * dy - dx) +
                                                        a.link(site, x, y, side * dx + dy, side * dy + dx));
        return takes_part(side) ? larger(sum, 0.0F) : 0.0F;
      };
      const float low = pull(-1);
      const float high = pull(1);
      const bool orphan = low + high == 0;
      const float both = orphan ? 1.0F : low + high;

      // A leak that the coarse nodes have too is that of a wall along the axis, and is in their values
      // already.
      const float own_leak = larger(leak_at(0) - (low * leak_at(-1) + high * leak_at(1)) / both, 0.0F);
      const float total = both + own_leak;

      // In a channel that runs between the coarse nodes, an orphan would be held at 0, and would pin the
      // smooth errors. It gets a coarse node that is not in use, unless it leaks so much that it has none.
      const float own_inverse = a(inverse, site, x, y);
      const float leaking = leak_at(0) * own_inverse;
      const float adopted = own_inverse > 0 && leaking < 0.2F ? 1 - leaking : 0.0F;
      const bool low_in_use = takes_part(-1);
      const bool high_in_use = takes_part(1);
      const bool upwards = low_in_use && !high_in_use && (dx == 1 ? i : j) < last;

      const float from_low = low / total;
      const float from_high = high / total;
      const float lost = own_leak / total;
      to[site.in(0)] = orphan ? (upwards ? 0.0F : adopted) : from_low;
      to[site.in(1)] = orphan ? (upwards ? adopted : 0.0F) : from_high;
      losses[site(x, y)] = orphan ? (adopted > 0 ? leaking : 1.0F) : lost;
    });
  }
};

/// With both axes coarsened, node (1, 1) satisfies its own equation.
template <int points>
struct ShareCentres : TileKernel, Interpolation {
  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    const Coefficients<points> a(stencils, tile);
    team.stage(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      const float own_inverse = a(inverse, site, 1, 1);
      for_nodes([&](int right, int up) MULTIGRID_INLINED {
        const int dx = 2 * right - 1;
        const int dy = 2 * up - 1;
        const float through_edges = a.link(site, 1, 1, 0, dy) * a.share(from_west + right, site, 1, 1 + dy) +
                                    a.link(site, 1, 1, dx, 0) * a.share(from_south + up, site, 1 + dx, 1);
        centres[site.in(right + 2 * up)] = (a.link(site, 1, 1, dx, dy) + through_edges) * own_inverse;
      });
      float lost = a(leak, site, 1, 1);
      for_neighbours<5>([&](int dx, int dy) MULTIGRID_INLINED {
        lost += a.link(site, 1, 1, dx, dy) * losses[site(1 + dx, 1 + dy)];
      });
      losses[site(1, 1)] = lost * own_inverse;
    });
  }
};

/// The leak and the four links of each coarse node. The sums are in double precision, since beside a jump
/// terms of the strong side cancel and leave a link of the weak one.
template <int points, int halves_x, int halves_y>
struct Galerkin : TileKernel, Interpolation {
  static constexpr int results = north_west - leak + 1;
  Nodes<float> coarse;  ///< Of its leaks, which the links follow.

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    const bool uniform = tile.kind == Kind::uniform;
    const auto for_coarse_nodes = [&](const Span& span, const auto& f) MULTIGRID_INLINED {
      team.each(span, [&](int i, int j) MULTIGRID_INLINED {
        f(i, j, 0, 0);
        if (!halves_x || !halves_y) f(i, j, 1 - halves_x, 1 - halves_y);
      });
    };
    for_coarse_nodes(uniform ? Span{0, 0, 1, 1} : tile.cells(),
                     [&](int i, int j, int x, int y) MULTIGRID_INLINED { multiply(tile, i, j, x, y); });
    if (!uniform) return;
    team.wait();
    float values[results];
    unrolled<results>([&](int k) MULTIGRID_INLINED { values[k] = result(k, tile, 0, 0, 0, 0); });
    team.wait();
    for_coarse_nodes(tile.cells(), [&](int i, int j, int x, int y) MULTIGRID_INLINED {
      unrolled<results>([&](int k) MULTIGRID_INLINED { result(k, tile, i, j, x, y) = values[k]; });
    });
  }

 private:
  [[nodiscard]] MULTIGRAIN_INLINE float& result(int k, const Tile& tile, int i, int j, int x, int y) const {
    return coarse.after(k)((tile.x + i) * (2 - halves_x) + x, (tile.y + j) * (2 - halves_y) + y);
  }

  /// Calls f(dx, dy) for the nodes that take from a coarse node, counted from it.
  template <class F>
  MULTIGRAIN_INLINE static void for_takers(F&& f) {
    constexpr int width = 1 + 2 * halves_x;
    unrolled<width*(1 + 2 * halves_y)>(
        [&](int k) MULTIGRID_INLINED { f(k % width - halves_x, k / width - halves_y); });
  }

  /// The entry of P from the coarse node at (x, y) to the node (dx, dy) away from it.
  [[nodiscard]] MULTIGRAIN_INLINE double taken(const Site<Index>& site, int x, int y, int dx, int dy) const {
    if (dx == 0 && dy == 0) return 1;
    const int colour = colour_of(x + dx, y + dy);
    const int high = dx < 0 || dy < 0 ? 1 : 0;
    if (colour != 3)
      return stencils.data[site.in((colour == 1 ? from_west : from_south) + high, x + dx, y + dy)];
    return centres[site.in(halves_x && halves_y ? (dx < 0 ? 1 : 0) + (dy < 0 ? 2 : 0) : high, x + dx,
                           y + dy)];
  }

  /// For the coarse node on node (x, y) of a cell.
  MULTIGRAIN_INLINE void multiply(const Tile& tile, int i, int j, int x, int y) const {
    const Coefficients<points> a(stencils, tile);
    const auto site = stencils.frame(tile, i, j);

    // The node's column of A P. Adding to -0 is no operation, so the compiler drops the terms that are
    // absent.
    double image[5][5];
    unrolled<25>([&](int k) MULTIGRID_INLINED { image[k / 5][k % 5] = -0.0; });
    double row_sum = -0.0;
    for_takers([&](int tx, int ty) MULTIGRID_INLINED {
      const double share = taken(site, x, y, tx, ty);
      double outflow = share * a(leak, site, x + tx, y + ty);
      row_sum += outflow;
      for_neighbours<points>([&](int dx, int dy) MULTIGRID_INLINED {
        const double flow = share * a.link(site, x + tx, y + ty, dx, dy);
        image[2 + ty + dy][2 + tx + dx] -= flow;
        outflow += flow;
      });
      image[2 + ty][2 + tx] += outflow;
    });
    const auto in_image = [](int tx, int ty) MULTIGRID_INLINED {
      return tx >= -1 - halves_x && tx <= 1 + halves_x && ty >= -1 - halves_y && ty <= 1 + halves_y;
    };

    unrolled<25>([&](int k) MULTIGRID_INLINED {
      const int tx = k % 5 - 2;
      const int ty = k / 5 - 2;
      const bool is_coarse = (tx & halves_x) == 0 && (ty & halves_y) == 0;
      if (in_image(tx, ty) && !is_coarse) row_sum -= image[2 + ty][2 + tx] * losses[site(x + tx, y + ty)];
    });
    result(0, tile, i, j, x, y) = static_cast<float>(row_sum);

    unrolled<north_west + 1, east>([&](int quantity) MULTIGRID_INLINED {
      const int ox = (quantity == north ? 0 : quantity == north_west ? -1 : 1) * (1 + halves_x);
      const int oy = (quantity == east ? 0 : 1) * (1 + halves_y);
      double link = 0;
      for_takers([&](int tx, int ty) MULTIGRID_INLINED {
        if (in_image(ox + tx, oy + ty))
          link -= image[2 + oy + ty][2 + ox + tx] * taken(site, x + ox, y + oy, tx, ty);
      });
      result(quantity - leak, tile, i, j, x, y) = static_cast<float>(link);
    });
  }
};

}  // namespace multigrain::multigrid::detail
