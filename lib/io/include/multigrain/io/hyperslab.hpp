#pragma once

#include <multigrain/halo/box.hpp>

#include <vector>

namespace multigrain::io {

/// A block of a variable, whose last dimension varies fastest.
struct Hyperslab {
  std::vector<Index> start, count;

  /// A box of a grid with that many axes, in a variable over (..., z, y, x), at the indices `outer` of the
  /// rest.
  static Hyperslab of(const std::vector<Index>& outer, const halo::Box& box, int axes);
  /// The reverse.
  [[nodiscard]] halo::Box box(int axes) const;

  [[nodiscard]] Index values() const;
  /// Blocks of at most that many values, which lie one after the other in this block's memory. None if it is
  /// empty.
  [[nodiscard]] std::vector<Hyperslab> in_parts(Index most_values) const;
};

}  // namespace multigrain::io
