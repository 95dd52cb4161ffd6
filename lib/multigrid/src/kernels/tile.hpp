// How values lie in memory, and what a kernel is.
//
// A *cell* is 2 x 2 nodes. A node's *colour* is (x & 1) + 2 (y & 1), and each colour has a plane of its own.
// So a sweep over one colour reads and writes with unit stride, and a cell is one node of the next level.
//
// A kernel is a struct whose operator() does one tile for a *team*: a CPU thread, or a block of GPU threads.
// It is the one formula of both devices. It fuses no multiply-add, and the team offers:
//
//   each(span, f)        calls f(i, j) for the cells of a span, counted from the tile's first cell
//   stage(span, f)       the same for an f that may be called twice for a cell
//   stages<n>(span, f)   n of those as f(stage, i, j), each of which reads the cells around from those before
//   alternately(span, f) the same as f(first, n, j), with i = first + 2 n, for an f that walks a coarse row
//   wait()               ends the calls so far, for the whole team
//   sum<n>(span, f)      adds the Terms that f returns to Totals::sums, in an order that no layout changes
//   largest<n>(span, f)  the same for Totals::largest; the terms are not negative
//   mark(span, f)        marks each patch that has a cell within reach + 1 for which f returns 1
//   marked(patch)        whether it has been marked, by its number in the tile
//   scratch(), site(i, j)  Kernel::scratch_planes planes that cover the tile and its reach
#pragma once

#include <multigrain/core/exact_sum.hpp>
#include <multigrain/core/portable.hpp>

#include <cstdint>
#include <utility>

/// For a lambda whose integer arguments must become constants.
#define MULTIGRID_INLINED __attribute__((always_inline))

namespace multigrain::multigrid::detail {

/// The side of a *patch*, in cells. A tile is one patch, or on the CPU several in a row.
inline constexpr int patch_side = 32;
/// A sum over a patch adds each column of a strip of this many rows, then the columns pairwise, then the
/// strips.
inline constexpr int strip_rows = 8;
/// The cells around a tile that its fused sweeps depend on.
inline constexpr int reach = 3;

/// Calls f(0) to f(count - 1), unrolled.
template <int count, int first = 0, class F>
MULTIGRAIN_INLINE void unrolled(F&& f) {
  if constexpr (first < count) {
    f(first);
    unrolled<count, first + 1>(f);
  }
}

template <class T>
MULTIGRAIN_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
MULTIGRAIN_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

/// Nodes or cells of a level, in global indices: x0 <= x < x1 and y0 <= y < y1.
struct Area {
  Index x0 = 0, y0 = 0, x1 = 0, y1 = 0;

  [[nodiscard]] MULTIGRAIN_INLINE Index width() const { return x1 - x0; }
  [[nodiscard]] MULTIGRAIN_INLINE Index height() const { return y1 - y0; }
  [[nodiscard]] MULTIGRAIN_INLINE bool empty() const { return x1 <= x0 || y1 <= y0; }
  [[nodiscard]] Index count() const { return empty() ? 0 : width() * height(); }
  friend bool operator==(const Area&, const Area&) = default;
};

/// The same, counted from a tile's first cell.
struct Span {
  int i0, j0, i1, j1;
};

/// What a patch holds, with one cell more than its reach around it.
enum class Kind : std::uint8_t {
  general,
  uniform,  ///< Every node has the same coefficients, so they are read once.
  empty     ///< No node is free, so no kernel visits it.
};

struct Tile {
  Index x, y;  ///< Its first cell.
  int width, height;
  Kind kind;

  [[nodiscard]] MULTIGRAIN_INLINE Span cells() const { return {0, 0, width, height}; }
  /// With `by` cells around it, as far as they are in `within`.
  [[nodiscard]] MULTIGRAIN_INLINE Span grown(int by, const Area& within) const {
    return {static_cast<int>(larger<Index>(-by, within.x0 - x)),
            static_cast<int>(larger<Index>(-by, within.y0 - y)),
            static_cast<int>(smaller<Index>(width + by, within.x1 - x)),
            static_cast<int>(smaller<Index>(height + by, within.y1 - y))};
  }
};

MULTIGRAIN_INLINE int colour_of(int x, int y) { return (x & 1) + 2 * (y & 1); }

/// A cell's position in arrays of planes. The arguments x and y count nodes from the cell's first.
template <class Offset>
struct Site {
  Offset at, pitch, plane;

  /// In plane `number`, the cell that holds a node.
  [[nodiscard]] MULTIGRAIN_INLINE Offset in(int number, int x = 0, int y = 0) const {
    return at + (number * plane + (y >> 1) * pitch + (x >> 1));
  }
  MULTIGRAIN_INLINE Offset operator()(int x, int y) const { return in(colour_of(x, y), x, y); }
};

/// The layout that all arrays of a level share on one rank.
struct Frame {
  Index origin = 0;  ///< The position that global cell (0, 0) would have.
  Index pitch = 0;
  Index plane = 0;

  MULTIGRAIN_INLINE Site<Index> operator()(const Tile& tile, int i, int j) const {
    return {(origin + tile.y * pitch + tile.x) + (j * pitch + i), pitch, plane};
  }
};

/// An array by global node: in four planes of colours, or in plain rows.
template <class T>
struct Nodes {
  T* data = nullptr;
  Frame frame;
  int coloured = 0;  ///< 1 or 0.

  MULTIGRAIN_INLINE T& operator()(Index x, Index y) const {
    return data[frame.origin + (y >> coloured) * frame.pitch + (x >> coloured) +
                ((x & coloured) + 2 * (y & coloured)) * frame.plane];
  }
  /// The array that follows `count` others of its size.
  [[nodiscard]] MULTIGRAIN_INLINE Nodes after(int count) const {
    return {data + count * (coloured ? 4 : 1) * frame.plane, frame, coloured};
  }
  [[nodiscard]] Nodes<const T> read_only() const { return {data, frame, coloured}; }
};

/// Plain rows that begin with the first node of `area`.
template <class T>
Nodes<T> rows_of(T* data, const Area& area, Index pitch) {
  return {data, {-area.y0 * pitch - area.x0, pitch, pitch * area.height()}, 0};
}

template <int count>
struct Terms {
  double value[count];
};

/// What one kernel's sums and maxima come to.
struct Totals {
  static constexpr int count = 5;
  std::int64_t sums[count][ExactSum::word_count];
  double largest[count];
};

/// The cells that a kernel is run over.
struct Tiling {
  Area area;
  const Kind* kinds = nullptr;  ///< By rows of patches. Without them, all are general.

  [[nodiscard]] MULTIGRAIN_INLINE Index columns() const { return divide_up(area.width(), patch_side); }
  [[nodiscard]] MULTIGRAIN_INLINE Index rows() const { return divide_up(area.height(), patch_side); }
  [[nodiscard]] MULTIGRAIN_INLINE Kind kind(Index column, Index row) const {
    return kinds != nullptr ? kinds[row * columns() + column] : Kind::general;
  }
  [[nodiscard]] MULTIGRAIN_INLINE Tile tile(Index column, Index row, int patches = 1) const {
    const Index x = area.x0 + column * patch_side;
    const Index y = area.y0 + row * patch_side;
    return {x, y, static_cast<int>(smaller<Index>(patches * patch_side, area.x1 - x)),
            static_cast<int>(smaller<Index>(patch_side, area.y1 - y)), kind(column, row)};
  }
};

/// The defaults of a kernel.
struct TileKernel {
  static constexpr int scratch_planes = 0;
};

}  // namespace multigrain::multigrid::detail
