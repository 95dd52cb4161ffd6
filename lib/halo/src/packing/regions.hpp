// Where each cell of a halo gets its value: from the cell itself, from its image across a periodic edge or in
// a mirror, from the last cell before an edge, or from a fill's value or function.
#pragma once

#include <multigrain/halo/field.hpp>

namespace multigrain::halo::detail {

/// Along one axis, adjacent values of a receiver's array whose sources lie `step` apart.
struct Segment {
  enum Zone { owned, shared_face, halo } zone = owned;
  Index at = 0;  ///< The first, in the receiver's local indices.
  Index count = 1;
  Index source = 0;                 ///< Of the first, in global indices.
  Index step = 1;                   ///< -1 in a mirror, and 0 for a zero gradient.
  std::array<bool, 2> reflected{};  ///< By side: whether it has been an odd number of times.
  int imposed_by = -1;              ///< The side whose value or function gives it, if any does.
};

/// A box of a receiver's halo.
using Region = std::array<Segment, 3>;

/// Whether cells that have one source may share a region.
enum class Repeats { together, apart };

/// The parts of the receiver's halo whose sources the sender owns, ascending by z, y and x. Both ranks call
/// this with the same arguments, so they agree on a message's contents.
std::vector<Region> sent_regions(const Grid& grid, const FieldOptions& field, bool corners, const Box& sender,
                                 const Box& receiver, Repeats repeats);

/// The sources, in global indices.
Box source_box(const Region& region);

/// A part of a halo that a value or a function gives. Its sources are the function's arguments.
struct ImposedRegion {
  Region region;
  const Fill* fill;
};
std::vector<ImposedRegion> imposed_regions(const Grid& grid, const FieldOptions& field, bool corners,
                                           const Box& receiver);

/// For each of a cell's numbers, whether the region's mirrors change its sign. Empty if it has met none.
std::vector<bool> flipped_numbers(const Field& field, const Region& region);

}  // namespace multigrain::halo::detail
