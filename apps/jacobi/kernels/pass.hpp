// What a kernel is told. Coordinates count from the first element of a block's arrays, margins included.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "jacobi/kernels/stencil.hpp"

namespace multigrain::jacobi {

/// The nodes with x0 <= x < x1 and y0 <= y < y1.
struct Rect {
  Index x0 = 0, y0 = 0, x1 = 0, y1 = 0;

  [[nodiscard]] constexpr Index width() const { return x1 - x0; }
  [[nodiscard]] constexpr Index height() const { return y1 - y0; }
  [[nodiscard]] constexpr bool empty() const { return x1 <= x0 || y1 <= y0; }
  [[nodiscard]] constexpr Index nodes() const { return empty() ? 0 : width() * height(); }
  [[nodiscard]] constexpr Rect grown(Index by) const { return {x0 - by, y0 - by, x1 + by, y1 + by}; }
  [[nodiscard]] constexpr Rect moved(Index x, Index y) const { return {x0 + x, y0 + y, x1 + x, y1 + y}; }
  [[nodiscard]] constexpr Rect within(const Rect& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1), std::min(y1, other.y1)};
  }
};

/// The shape of a block's arrays, and which of its nodes are fixed. Node (x, y) is element y * pitch + x. In
/// a narrow block x exceeds the pitch, and what a kernel reads beside a row is part of other rows. That does
/// no harm: it lies behind a fixed edge, or further off than the sweeps reach.
struct Domain {
  /// Kernels may read this far left of the nodes that they need.
  static constexpr Index left_slack = 32;
  /// And this far past the last element.
  static constexpr Index end_slack = 2048;
  /// The side of the squares that `patches` describes.
  static constexpr int patch = 32;
  static constexpr int has_fixed = 1, has_free = 2;

  Index pitch = 0;
  Index rows = 0;
  Index patches_across = 0;
  const std::uint8_t* fixed_bits = nullptr;  ///< One for each element, lowest first.
  const std::uint8_t* patches = nullptr;     ///< has_fixed | has_free, row after row.
  Links links;

  [[nodiscard]] MULTIGRAIN_INLINE bool is_fixed(Index element) const {
    return ((fixed_bits[element >> 3] >> (element & 7)) & 1) != 0;
  }

  /// What the patches under `area` hold. Workers that share the search each take every `stride`th patch.
  [[nodiscard]] MULTIGRAIN_INLINE int kinds_in(const Rect& area, int first = 0, int stride = 1) const {
    const int across = static_cast<int>((area.x1 - 1) / patch - area.x0 / patch + 1);
    const int count = across * static_cast<int>((area.y1 - 1) / patch - area.y0 / patch + 1);
    const std::uint8_t* corner = patches + area.y0 / patch * patches_across + area.x0 / patch;
    int kinds = 0;
    for (int i = first; i < count; i += stride) kinds |= corner[i / across * patches_across + i % across];
    return kinds;
  }
};

/// Some sweeps in one trip over memory. To write an area, it needs `from` in that area grown by `sweeps`.
struct Pass {
  /// So that 4^sweeps fits in single precision.
  static constexpr int most_sweeps = 48;

  Domain domain;
  bool single = false;  ///< The arrays hold floats, not doubles.
  int sweeps = 1;
  const void* from = nullptr;
  void* to = nullptr;
  // The field one sweep earlier, and each sweep's coefficients. All are null for plain sweeps.
  const void* from_before = nullptr;
  void* to_before = nullptr;
  const Step<double>* steps = nullptr;
};

}  // namespace multigrain::jacobi
