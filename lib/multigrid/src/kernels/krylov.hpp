// The three passes of conjugate gradients. On uniform tiles they move 12, 12 and 28
// bytes a node. Only the solution u and the caller's operator are in double precision.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/weights.hpp"

namespace multigrain::multigrid::detail {

/// Writes b = scale (f - A u). Its maxima are those of Residual, and then that of |u|.
template <bool has_source>
struct FindResidual : TileKernel {
  Stencils stencils;
  GivenWeights given;
  const double* u;
  const double* f;
  double scale;
  float* b;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    if (tile.kind == Kind::uniform)
      run(team, tile, Weights<Source::uniform_tile>(given, stencils, tile));
    else
      with_weights(given, stencils, tile,
                   [&](const auto& weights) MULTIGRID_INLINED { run(team, tile, weights); });
  }

 private:
  /// A term is rounded five times on its way into the residual, and the sum of weights three times more.
  static constexpr double rounding = 5 * DBL_EPSILON;

  template <class Team, class W>
  MULTIGRAIN_INLINE void run(Team& team, const Tile& tile, const W& weights) const {
    constexpr bool uniform = W::is_uniform;
    const float* const inverses = stencils.of(inverse);
    team.template largest<3>(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      double around[4][4];
      unrolled<16>([&](int k) MULTIGRID_INLINED { around[k / 4][k % 4] = u[site(k % 4 - 1, k / 4 - 1)]; });
      Terms<3> most{};
      for_nodes([&](int x, int y) MULTIGRID_INLINED {
        double r = has_source ? f[site(x, y)] : -0.0;  // adding to -0 is no operation
        double size = has_source ? fabs(r) : -0.0;
        double diagonal = -0.0;
        for_neighbours<5>([&](int dx, int dy) MULTIGRID_INLINED {
          // Each link is taken upwards, so that the two nodes of a cell that share it share its flux.
          const double weight = weights(site, i, j, x, y, dx, dy);
          const double rise = around[1 + y + larger(dy, 0)][1 + x + larger(dx, 0)] -
                              around[1 + y + smaller(dy, 0)][1 + x + smaller(dx, 0)];
          const double flux =
              weight * (!W::is_stored || weight > 0 ? rise : 0);  // a dry node may hold anything
          r += dx + dy > 0 ? flux : -flux;
          size += fabs(flux);
          diagonal += weight;
        });
        const bool free = uniform || inverses[site(x, y)] > 0;
        // NaN becomes infinite, or the maximum would skip it.
        const double bound = free ? smaller(fabs(r) + rounding * size, HUGE_VAL) : 0;
        b[site(x, y)] = static_cast<float>((free ? r : 0) * scale);
        most.value[0] = larger(most.value[0], bound);
        most.value[1] = larger(most.value[1], bound * (1 / larger(diagonal, DBL_MIN)));
        most.value[2] = larger(free ? fabs(around[1 + y][1 + x]) : 0, most.value[2]);
      });
      return most;
    });
  }
};

/// Sums z'b, z'Az, z'Ap, p'Ap and p'b: all that a step needs. Those with A go link by link, and so do not
/// cancel.
struct FindProducts : TileKernel {
  Stencils stencils;
  const float* b;
  const float* z;
  const float* p;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    with_coefficients<5>(stencils, tile, [&](const auto& a) MULTIGRID_INLINED {
      team.template sum<5>(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
        const auto site = stencils.frame(tile, i, j);
        Terms<5> sums{{-0.0, -0.0, -0.0, -0.0, -0.0}};
        const auto add = [&](double weight, double of_z, double of_p) MULTIGRID_INLINED {
          sums.value[1] += weight * of_z * of_z;
          sums.value[2] += weight * of_z * of_p;
          sums.value[3] += weight * of_p * of_p;
        };
        for_nodes([&](int x, int y) MULTIGRID_INLINED {
          const float own_z = z[site(x, y)];
          const float own_p = p[site(x, y)];
          const double own_b = b[site(x, y)];
          sums.value[0] += own_b * own_z;
          sums.value[4] += own_b * own_p;
          if (!a.is_uniform) add(a(leak, site, x, y), own_z, own_p);  // on a uniform tile it is 0
          add(a(east, site, x, y), z[site(x + 1, y)] - own_z, p[site(x + 1, y)] - own_p);
          add(a(north, site, x, y), z[site(x, y + 1)] - own_z, p[site(x, y + 1)] - own_p);
        });
        return sums;
      });
    });
  }
};

/// p = z + beta p, and u += alpha p.
struct Advance : TileKernel {
  Frame frame;
  double alpha, beta;
  const float* z;
  float* p;
  double* u;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    team.each(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = frame(tile, i, j);
      double direction[4];
      double before[4];
      unrolled<4>([&](int k) MULTIGRID_INLINED {
        // The zero's sign would tell a node in a skipped tile from one that was visited.
        direction[k] = z[site.in(k)] + beta * p[site.in(k)] + 0.0;
        before[k] = u[site.in(k)];
      });
      unrolled<4>([&](int k) MULTIGRID_INLINED {
        const double after = before[k] + alpha * direction[k];
        p[site.in(k)] = static_cast<float>(direction[k]);
        u[site.in(k)] = direction[k] != 0 ? after : before[k];
      });
    });
  }
};

}  // namespace multigrain::multigrid::detail
