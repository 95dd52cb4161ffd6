// The copies that fill a region of a halo, or that add it to its sources.
#pragma once

#include "packing/copy.hpp"
#include "packing/regions.hpp"

namespace multigrain::halo::detail {

/// From the fastest to the slowest.
using AxisOrder = std::array<int, 3>;

/// For one field, as if both ends of a copy lay in an array of this layout. Each run is an element or a part
/// of one, and the loops follow `order`.
struct RegionCopies {
  int number;
  const Field& field;
  const Layout& layout;
  AxisOrder order;

  /// One for each component, with both ends on the region itself.
  [[nodiscard]] std::vector<Copy> in_place(const Region& region) const;
  /// From the sources, which lie in the block `owner`, to the region.
  [[nodiscard]] std::vector<Copy> filling(const Region& region, const Box& owner) const;
  /// The transpose of that.
  [[nodiscard]] std::vector<Copy> adding(const Region& region, const Box& owner) const;
  /// Writes these bytes, which hold all components, into each cell.
  [[nodiscard]] std::vector<Copy> setting(const Region& region, std::span<const std::byte> cell) const;
};

}  // namespace multigrain::halo::detail
