// The block-cyclic distribution of [A b] over the process grid, and who sends to whom.
#pragma once

#include <algorithm>

#include "linpack/model/problem.hpp"

namespace multigrain::linpack {

/// Rows or columns, dealt in blocks to `parts` process rows or columns, as seen by number `part` of them.
struct Axis {
  Index block = 1;
  int parts = 1;
  int part = 0;

  [[nodiscard]] MULTIGRAIN_INLINE int owner(Index global) const {
    return static_cast<int>(global / block % parts);
  }
  [[nodiscard]] MULTIGRAIN_INLINE Index global(Index local) const {
    return (local / block * parts + part) * block + local % block;
  }
  /// How many of this part's indices are below `global`. For one of its own, that is the local index.
  [[nodiscard]] Index before(Index global) const {
    const Index cycle = block * parts;
    return global / cycle * block + std::clamp<Index>(global % cycle - part * block, 0, block);
  }
};

/// Lines start on multiples of 128 bytes, and on odd ones, so that they do not meet in the same cache sets.
inline constexpr Index line_alignment = 16;
constexpr Index stride_for(Index length) { return round_up(length, line_alignment) | line_alignment; }

/// One block column of the elimination, as one rank sees it. Its panel is the diagonal block, of which each
/// rank has a copy, on top of the rank's own rows below that block.
struct Step {
  Index first = 0, width = 0;           ///< The global columns.
  int owner_row = 0, owner_column = 0;  ///< The diagonal block's place in the process grid.
  Index top = 0, below = 0;             ///< The first local rows in and after the diagonal block.
  Index left = 0, right = 0;            ///< Likewise for columns.
  Index panel_rows = 0;

  /// A panel's pivots stand before its columns, and travel with them.
  [[nodiscard]] Index pivot_words() const { return round_up(width, line_alignment); }
  [[nodiscard]] Index panel_words() const { return pivot_words() + width * stride_for(panel_rows); }
};

/// One rank's part.
struct Layout {
  Layout(const Problem& whole, int rank)
      : problem(whole),
        down{whole.nb, whole.grid.p, row_major() ? rank / whole.grid.q : rank % whole.grid.p},
        across{whole.nb, whole.grid.q, row_major() ? rank % whole.grid.q : rank / whole.grid.p},
        rows(down.before(whole.n)),
        columns(round_up(across.before(whole.n + 1), line_alignment)) {}

  Problem problem;
  Axis down, across;
  Index rows;
  Index columns;  ///< With b, and with columns of zeros that keep the products aligned.

  [[nodiscard]] bool row_major() const { return problem.mapping == Mapping::row_major; }
  [[nodiscard]] int rank_at(int row, int column) const {
    return row_major() ? row * across.parts + column : column * down.parts + row;
  }
  [[nodiscard]] int in_my_column(int row) const { return rank_at(row % down.parts, across.part); }
  [[nodiscard]] int in_my_row(int column) const { return rank_at(down.part, column % across.parts); }

  [[nodiscard]] Index steps() const { return divide_up(problem.n, problem.nb); }
  [[nodiscard]] Index widest() const { return std::min(problem.n, problem.nb); }
  [[nodiscard]] Step step(Index number) const {
    const Index first = number * problem.nb, end = std::min(first + problem.nb, problem.n);
    return {.first = first,
            .width = end - first,
            .owner_row = down.owner(first),
            .owner_column = across.owner(first),
            .top = down.before(first),
            .below = down.before(end),
            .left = across.before(first),
            .right = across.before(end),
            .panel_rows = end - first + rows - down.before(end)};
  }
  [[nodiscard]] bool in_row_of(const Step& step) const { return down.part == step.owner_row; }
  [[nodiscard]] bool in_column_of(const Step& step) const { return across.part == step.owner_column; }
};

/// A rank's place in the binary tree that carries a panel along its process row. The column that factors the
/// next panel is served first.
struct BroadcastTree {
  BroadcastTree(const Layout& layout, const Step& step) {
    const int parts = layout.across.parts;
    const int place = (layout.across.part - step.owner_column + parts) % parts;
    if (place > 0) parent = layout.in_my_row(step.owner_column + (place - 1) / 2);
    for (const int child : {2 * place + 1, 2 * place + 2})
      if (child < parts) children.push_back(layout.in_my_row(step.owner_column + child));
  }

  std::optional<int> parent;
  std::vector<int> children;
};

/// One round of the search for a pivot in a process column.
struct PivotRound {
  int to, from;
};

/// The dissemination pattern: after ⌈log₂ P⌉ rounds, every rank has heard of every other's candidate.
inline std::vector<PivotRound> pivot_rounds(const Layout& layout) {
  std::vector<PivotRound> rounds;
  const auto [block, parts, part] = layout.down;
  for (int reach = 1; reach < parts; reach *= 2)
    rounds.push_back({layout.in_my_column(part + reach), layout.in_my_column(part + parts - reach)});
  return rounds;
}

}  // namespace multigrain::linpack
