// The V-cycle: two passes over each level.
//
// Descend reads the right-hand side b, smooths from 0 in the team's scratch, and writes the smoothed values
// and the restricted residual. Ascend reads those values, b and the coarse solution, interpolates, smooths in
// the opposite order, and writes the solution. A tile repeats its neighbours' work within `reach`; beyond
// that its scratch is wrong, but the wrong values never get as far as the tile.
//
// The smoother is Gauss-Seidel by colours. Descend ends with the cell's centre, node (1, 1), which leaves no
// residual there; Ascend begins with it, which is its interpolation. So it needs no shares of its own.
// On uniform tiles the passes move 16 bytes a node, and are bound by the scratch; on others, by memory.
#pragma once

#include "kernels/stencil.hpp"

namespace multigrain::multigrid::detail {

/// Two sweeps, as a list of stages. Each stage relaxes a set of colours that have no links among them.
template <int points>
struct Smoother {
  static constexpr int stages = points == 5 ? 4 : 8;
  /// The colours from `first_kept` to 2 are all that Ascend reads before it has relaxed them.
  static constexpr int first_kept = points == 5 ? 1 : 0;

  /// As bits. With 9 points, this order changes column or row least often, and so needs the least reach.
  MULTIGRAIN_HOST_DEVICE static constexpr unsigned colours(int stage) {
    return points == 5 ? (stage % 2 == 0 ? 0b0110 : 0b1001) : 0x8412 >> 4 * (stage % 4) & 15;
  }
  MULTIGRAIN_HOST_DEVICE static constexpr unsigned colours_before(int stage) {
    return (stage > 0 ? colours(0) : 0) | (stage > 1 ? colours(1) : 0) | (stage > 2 ? colours(2) : 0) |
           (stage > 3 ? colours(3) : 0);
  }
};

template <int points>
struct CyclePass : TileKernel {
  static constexpr int scratch_planes = 6;  ///< Four of z, and two for the transfer.

  Stencils stencils;
  Coarsening coarsening;
  const float* b;
  float* smoothed;      ///< The planes from Smoother::first_kept on.
  Nodes<float> coarse;  ///< The next level's right-hand side, or its solution.

  /// The tile with its reach. Where the grid ends within that, the scratch beyond it becomes 0.
  template <class Team>
  MULTIGRAIN_INLINE Span open(Team& team, const Tile& tile) const {
    const Span all{-reach, -reach, tile.width + reach, tile.height + reach};
    const Span wide = tile.grown(reach, stencils.cells());
    if (wide.i0 != all.i0 || wide.j0 != all.j0 || wide.i1 != all.i1 || wide.j1 != all.j1) {
      float* const z = team.scratch();
      team.stage(all, [&](int i, int j) MULTIGRID_INLINED {
        unrolled<scratch_planes>([&](int k) MULTIGRID_INLINED { z[team.site(i, j).in(k)] = 0; });
      });
      team.wait();
    }
    return wide;
  }

  /// Relaxes the nodes of a cell that have one of the `colours`. Those that are not `known` count as 0.
  template <class Team, class A>
  MULTIGRAIN_INLINE void relax(Team& team, const Tile& tile, const A& a, int i, int j, unsigned colours,
                               unsigned known) const {
    float* const z = team.scratch();
    const auto site = stencils.frame(tile, i, j);
    const auto local = team.site(i, j);
    for_nodes([&](int x, int y) MULTIGRID_INLINED {
      if (!(colours >> colour_of(x, y) & 1)) return;
      float sum = b[site(x, y)];
      for_neighbours<points>([&](int dx, int dy) MULTIGRID_INLINED {
        if (known >> colour_of(x + dx, y + dy) & 1)
          sum += a.link(site, x, y, dx, dy) * z[local(x + dx, y + dy)];
      });
      z[local(x, y)] = sum * a(inverse, site, x, y);
    });
  }

  /// Calls f(the coarse node that lies on node (x, y) of a cell, the cell's value in a plane of the scratch).
  template <class Team, class F>
  MULTIGRAIN_INLINE void transfer(Team& team, const Tile& tile, const Span& span, int x, int y, int plane,
                                  F f) const {
    const int wider = coarsening.x ? 0 : 1;
    const int taller = coarsening.y ? 0 : 1;
    const int step = 2 << wider >> coarse.coloured;
    team.alternately(span, [&](int first, int n, int j) MULTIGRID_INLINED {
      float* const row = &coarse(((tile.x + first) << wider) + x, ((tile.y + j) << taller) + y);
      f(row[n * step], team.scratch()[team.site(first + 2 * n, j).in(plane)]);
    });
  }
};

template <int points>
struct Descend : CyclePass<points> {
  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    using Order = Smoother<points>;
    const Span wide = this->open(team, tile);
    with_coefficients<points>(this->stencils, tile, [&](const auto& a) MULTIGRID_INLINED {
      team.template stages<Order::stages>(wide, [&](int stage, int i, int j) MULTIGRID_INLINED {
        this->relax(team, tile, a, i, j, Order::colours(stage), Order::colours_before(stage));
      });
      restrict_residual(team, tile, wide, a);
    });
    hand_down(team, tile);
  }

 private:
  /// Leaves the residuals of nodes (1, 0) and (0, 1) in planes 4 and 5, and the coarse node's in plane 0.
  template <class Team, class A>
  MULTIGRAIN_INLINE void restrict_residual(Team& team, const Tile& tile, const Span& wide, const A& a) const {
    float* const z = team.scratch();
    const auto residual = [&](int i, int j, int x, int y) MULTIGRID_INLINED {
      const auto site = this->stencils.frame(tile, i, j);
      const auto local = team.site(i, j);
      const float own = z[local(x, y)];
      float sum = this->b[site(x, y)] - a(leak, site, x, y) * own;
      for_neighbours<points>([&](int dx, int dy) MULTIGRID_INLINED {
        sum += a.link(site, x, y, dx, dy) * (z[local(x + dx, y + dy)] - own);
      });
      return sum;
    };
    const Span near{larger(wide.i0, -1), larger(wide.j0, -1), tile.width, tile.height};
    team.stage(near, [&](int i, int j) MULTIGRID_INLINED {
      z[team.site(i, j).in(4)] = residual(i, j, 1, 0);
      z[team.site(i, j).in(5)] = residual(i, j, 0, 1);
    });
    team.wait();
    team.each(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = this->stencils.frame(tile, i, j);
      const auto local = team.site(i, j);
      constexpr int first = Smoother<points>::first_kept;
      unrolled<3, first>([&](int k)
                             MULTIGRID_INLINED { this->smoothed[site.in(k - first)] = z[local.in(k)]; });
      const float sum = (a.share(from_west, site) * z[local.in(4)] +
                         a.share(from_east, site, -2, 0) * z[local.in(4, -2, 0)]) +
                        (a.share(from_south, site) * z[local.in(5)] +
                         a.share(from_north, site, 0, -2) * z[local.in(5, 0, -2)]);
      z[local.in(0)] = points == 9 ? sum + residual(i, j, 0, 0) : sum;
    });
  }

  template <class Team>
  MULTIGRAIN_INLINE void hand_down(Team& team, const Tile& tile) const {
    const auto hand = [&](int plane, int x, int y) MULTIGRID_INLINED {
      this->transfer(team, tile, tile.cells(), x, y, plane,
                     [](float& to, float from) MULTIGRID_INLINED { to = from; });
    };
    hand(0, 0, 0);
    if (!this->coarsening.x) hand(4, 1, 0);
    if (!this->coarsening.y) hand(5, 0, 1);
  }
};

template <int points>
struct Ascend : CyclePass<points> {
  float* solution;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    using Order = Smoother<points>;
    const Span wide = this->open(team, tile);
    with_coefficients<points>(this->stencils, tile, [&](const auto& a) MULTIGRID_INLINED {
      interpolate(team, tile, wide, a);
      team.template stages<Order::stages>(wide, [&](int stage, int i, int j) MULTIGRID_INLINED {
        this->relax(team, tile, a, i, j, Order::colours(Order::stages - 1 - stage), 0b1111);
      });
    });
    const float* const z = team.scratch();
    team.stage(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = this->stencils.frame(tile, i, j);
      unrolled<4>([&](int k) MULTIGRID_INLINED { solution[site.in(k)] = z[team.site(i, j).in(k)]; });
    });
  }

 private:
  template <class Team, class A>
  MULTIGRAIN_INLINE void interpolate(Team& team, const Tile& tile, const Span& wide, const A& a) const {
    float* const z = team.scratch();
    this->transfer(team, tile, wide, 0, 0, 4, [](float from, float& to) MULTIGRID_INLINED { to = from; });
    team.wait();
    team.stage(wide, [&](int i, int j) MULTIGRID_INLINED {
      const auto site = this->stencils.frame(tile, i, j);
      const auto local = team.site(i, j);
      const auto kept = [&](int k) MULTIGRID_INLINED {
        return this->smoothed[site.in(k - Smoother<points>::first_kept)];
      };
      const float own = z[local.in(4)];
      if constexpr (points == 9) z[local.in(0)] = kept(0) + own;
      z[local.in(1)] =
          kept(1) + (a.share(from_west, site) * own + a.share(from_east, site) * z[local.in(4, 2, 0)]);
      z[local.in(2)] =
          kept(2) + (a.share(from_south, site) * own + a.share(from_north, site) * z[local.in(4, 0, 2)]);
    });
    if (!this->coarsening.x || !this->coarsening.y) {
      const int x = this->coarsening.x ? 0 : 1;
      this->transfer(team, tile, wide, x, 1 - x, 2 - x,
                     [](float from, float& to) MULTIGRID_INLINED { to += from; });
    }
    team.wait();
  }
};

/// The coarsest level: a product with its inverse. It is run over one row of cells, each a group of nodes.
struct SolveCoarsest : TileKernel {
  static constexpr int group = 8;

  const double* matrix;  ///< With room for a group after its end.
  int nx, ny;
  Nodes<const float> b;
  Nodes<float> solution;

  [[nodiscard]] Tiling groups() const { return {{0, 0, divide_up(nx * ny, group), 1}}; }

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    team.each(tile.cells(), [&](int i, int) MULTIGRID_INLINED {
      const int first = (static_cast<int>(tile.x) + i) * group;
      double sums[group] = {};
      for (int y = 0; y < ny; ++y)
        for (int x = 0; x < nx; ++x) {
          const double* const row = matrix + (y * nx + x) * nx * ny + first;
          const double value = b(x, y);
          unrolled<group>([&](int k) MULTIGRID_INLINED { sums[k] += row[k] * value; });
        }
      unrolled<group>([&](int k) MULTIGRID_INLINED {
        if (first + k < nx * ny) solution((first + k) % nx, (first + k) / nx) = static_cast<float>(sums[k]);
      });
    });
  }
};

}  // namespace multigrain::multigrid::detail
