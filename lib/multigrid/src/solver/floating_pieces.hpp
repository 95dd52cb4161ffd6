// The sets of linked free nodes that have no link to a fixed one: the operator's null space.
#pragma once

#include "solver/level.hpp"

namespace multigrain::multigrid::detail {

/// All its work is done by the host. All calls but count() are collective.
class FloatingPieces {
 public:
  /// None.
  FloatingPieces() = default;
  FloatingPieces(Context& context, const Level& finest);

  /// Of the whole grid.
  [[nodiscard]] Index count() const { return count_; }

  /// Takes its mean from each piece of four planes, but not from their halos. Returns the largest |mean|.
  double centre(Context& context, const LevelLayout& layout, double* planes) const;

  /// Linked nodes in a row, within one patch so that their sum is the same on any ranks.
  struct Run {
    Index x, y;
    Index piece;
    int length;
  };

 private:
  std::vector<Run> runs_;
  std::vector<std::int64_t> sizes_;  ///< In nodes, by piece.
  Index shared_ = 0;  ///< The first pieces cross between ranks, and have the same numbers on all.
  Index count_ = 0;
};

}  // namespace multigrain::multigrid::detail
