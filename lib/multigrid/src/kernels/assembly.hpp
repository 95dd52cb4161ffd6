// The kernels that bring in the caller's arrays, and make the finest level of them.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/weights.hpp"

namespace multigrain::multigrid::detail {

/// Without `from.data`, it writes `value`.
template <class From, class To>
struct CopyNodes : TileKernel {
  Nodes<const From> from;
  From value;
  Nodes<To> to;
  Area nodes;

  /// A cell of this kernel is two nodes in a row. Every other node is evenly spaced in either layout.
  [[nodiscard]] Tiling pairs() const { return {{0, nodes.y0, (nodes.width() + 1) / 2, nodes.y1}}; }

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    const Index x = nodes.x0 + 2 * tile.x;
    const int whole = static_cast<int>(smaller<Index>(tile.width, (nodes.x1 - x) / 2));
    team.each(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto read = [&](int k) MULTIGRID_INLINED {
        return from.data != nullptr ? (&from(x + k, tile.y + j))[i * (2 - from.coloured)] : value;
      };
      const To first = read(0);
      if (i < whole) (&to(x + 1, tile.y + j))[i * (2 - to.coloured)] = read(1);
      (&to(x, tile.y + j))[i * (2 - to.coloured)] = first;
    });
  }
};

/// Finds the largest weight, which is infinite if any is not valid, and the sums below.
struct Survey : TileKernel {
  enum Sum : int {
    anisotropy,  ///< log2(east / north), over the free nodes that have both.
    corners,     ///< Those nodes.
    cuts,        ///< Links of weight 0 that have a free end.
    anchors      ///< Other links, between a free node and a fixed one.
  };
  Stencils stencils;
  GivenWeights given;
  const float* fixed;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    with_weights(given, stencils, tile,
                 [&](const auto& weights) MULTIGRID_INLINED { run(team, tile, weights); });
  }

 private:
  template <class Team, class W>
  MULTIGRAIN_INLINE void run(Team& team, const Tile& tile, const W& weights) const {
    team.template largest<1>(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      Terms<1> most{};
      unrolled<8>([&](int k) MULTIGRID_INLINED {
        const double weight = weights(stencils.frame(tile, i, j), i, j, k & 1, k >> 1 & 1, 1 - k / 4, k / 4);
        most.value[0] = larger(most.value[0], weight >= 0 ? weight : HUGE_VAL);
      });
      return most;
    });
    team.template sum<4>(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      Terms<4> sums{};
      for_nodes([&](int x, int y) MULTIGRID_INLINED {
        // Truth values are 0 and 1, which vectorise with the sums.
        const auto is_free = [&](int dx, int dy) MULTIGRID_INLINED {
          return 1.0 - smaller(fixed[site(x + dx, y + dy)], 1.0F);
        };
        const double free = is_free(0, 0);
        double counts = free;
        const auto look = [&](int dx, int dy) MULTIGRID_INLINED {
          const double weight = weights(site, i, j, x, y, dx, dy);
          const double linked = weight > 0 ? 1.0 : 0.0;
          sums.value[cuts] += (weights.inside(i, j, x, y, dx, dy) - linked) * larger(free, is_free(dx, dy));
          sums.value[anchors] += linked * fabs(free - is_free(dx, dy));
          counts *= linked;
          return weight;
        };
        const double along_x = look(1, 0);
        const double along_y = look(0, 1);
        sums.value[anisotropy] += counts * (rough_log2(along_x) - rough_log2(along_y));
        sums.value[corners] += counts;
      });
      return sums;
    });
  }

  /// But for a constant, and linear between powers of 2. Unlike log2(), it has the same bits everywhere.
  MULTIGRAIN_INLINE static double rough_log2(double value) {
    std::int64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return static_cast<int>(bits >> 44) * (1.0 / 256);
  }
};

/// Makes the finest level: the weights times `scale`, with the links to fixed nodes turned into leaks.
struct Assemble : TileKernel {
  /// Weaker links count as this, so that the cycle stays within the range of single precision.
  static constexpr double weakest = 0x1p-50;

  Stencils stencils;
  GivenWeights given;
  const float* fixed;
  double scale;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    with_weights(given, stencils, tile,
                 [&](const auto& weights) MULTIGRID_INLINED { run(team, tile, weights); });
  }

 private:
  template <class Team, class W>
  MULTIGRAIN_INLINE void run(Team& team, const Tile& tile, const W& weights) const {
    team.stage(tile.cells(), [&](int i, int j) MULTIGRID_INLINED {
      const auto site = stencils.frame(tile, i, j);
      for_nodes([&](int x, int y) MULTIGRID_INLINED {
        const float free = fixed[site(x, y)] == 0 ? 1.0F : 0.0F;
        float diagonal = 0;
        float lost = 0;
        for_neighbours<5>([&](int dx, int dy) MULTIGRID_INLINED {
          const double weight = weights(site, i, j, x, y, dx, dy);
          const float link = free * static_cast<float>(larger(weight * scale, weight > 0 ? weakest : 0));
          const float kept = fixed[site(x + dx, y + dy)] == 0 ? link : 0;
          diagonal += link;
          lost += link - kept;
          if (dx + dy > 0) stencils.of(dx > 0 ? east : north)[site(x, y)] = kept;
        });
        stencils.of(leak)[site(x, y)] = lost;
        stencils.of(inverse)[site(x, y)] = inverse_of(diagonal);
      });
    });
  }
};

/// Finds the Kind of each patch of a level. What it leaves unread follows from the rest.
struct Classify : TileKernel {
  Stencils stencils;
  int points;
  const double* weights;  ///< GivenWeights::planes.
  Tiling tiling;
  Kind* kinds;

  template <class Team>
  MULTIGRAIN_INLINE void operator()(Team& team, const Tile& tile) const {
    const Area cells = stencils.cells();
    const Span around = tile.grown(reach + 1, {-1, -1, cells.x1 + 1, cells.y1 + 1});
    const auto mark_changes = [&](const auto* planes) MULTIGRID_INLINED {
      team.mark(around, [&](int i, int j) MULTIGRID_INLINED {
        const auto site = stencils.frame(tile, i, j);
        const auto own = planes[site.at];
        const std::remove_const_t<decltype(own)> others[] = {
            planes[site.in(1)], planes[site.in(2)], planes[site.in(3)],
            planes[site.at - (j > around.j0 ? site.pitch : 0)]};
        const auto left = planes[site.at - 1];
        int changes = i > around.i0 && own != left ? 1 : 0;
        unrolled<4>([&](int k) MULTIGRID_INLINED { changes |= own != others[k] ? 1 : 0; });
        return changes;
      });
    };
    const int patches = static_cast<int>(divide_up(tile.width, patch_side));
    const auto kind_of = [&](int patch) MULTIGRID_INLINED {
      const bool active = stencils.of(inverse)[stencils.frame(tile, patch * patch_side, 0).at] > 0;
      return team.marked(patch) ? Kind::general : active ? Kind::uniform : Kind::empty;
    };

    mark_changes(stencils.of(inverse));
    unsigned candidates = 0;
    unsigned empties = 0;
    for (int patch = 0; patch < patches; ++patch) {
      const Kind kind = kind_of(patch);
      candidates |= (kind == Kind::uniform ? 1U : 0U) << patch;
      empties |= (kind == Kind::empty ? 1U : 0U) << patch;
    }
    if (candidates != 0 && points == 5 && weights != nullptr)
      for (int axis = 0; axis < 2; ++axis) mark_changes(weights + 4 * axis * stencils.frame.plane);
    if (candidates != 0 && points == 9)
      for (int quantity = leak; quantity <= north_west; ++quantity) mark_changes(stencils.of(quantity));

    const Index first =
        (tile.y - tiling.area.y0) / patch_side * tiling.columns() + (tile.x - tiling.area.x0) / patch_side;
    for (int patch = 0; patch < patches; ++patch) {
      const Kind kind = empties >> patch & 1 ? Kind::empty : kind_of(patch);
      team.each({0, 0, 1, 1}, [&](int, int) MULTIGRID_INLINED { kinds[first + patch] = kind; });
    }
  }
};

}  // namespace multigrain::multigrid::detail
