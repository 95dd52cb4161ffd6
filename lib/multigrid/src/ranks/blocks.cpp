#include "ranks/blocks.hpp"

#include <algorithm>

namespace multigrain::multigrid::detail {
namespace {

constexpr Index patch_nodes = 2 * patch_side;

/// Moves every cut by move(position, axis), which must keep their order. The blocks then still tile the grid.
template <class Move>
Blocks with_cuts_moved(const Blocks& blocks, const Move& move) {
  Blocks moved{move(blocks.nx, 0), move(blocks.ny, 1), {}};
  for (const Area& area : blocks.areas) {
    const Area to{move(area.x0, 0), move(area.y0, 1), move(area.x1, 0), move(area.y1, 1)};
    moved.areas.push_back(to.empty() ? Area{} : to);
  }
  return moved;
}

}  // namespace

Area intersect(const Area& a, const Area& b) {
  const Area both{std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
  return both.empty() ? Area{} : both;
}

Area grown(const Area& area, Index by) {
  return area.empty() ? Area{} : Area{area.x0 - by, area.y0 - by, area.x1 + by, area.y1 + by};
}

Area cells_of(const Area& nodes) {
  return {nodes.x0 / 2, nodes.y0 / 2, (nodes.x1 + 1) / 2, (nodes.y1 + 1) / 2};
}

Blocks Blocks::of(const halo::Grid& grid) {
  Blocks blocks{grid.cells(0), grid.cells(1), {}};
  for (int rank = 0; rank < grid.size(); ++rank) {
    const halo::Box& box = grid.owned(rank);
    blocks.areas.push_back(box.empty() ? Area{} : Area{box.begin[0], box.begin[1], box.end[0], box.end[1]});
  }
  return blocks;
}

bool Blocks::split(int axis) const {
  return std::ranges::any_of(areas, [&](const Area& area) { return (axis == 0 ? area.x0 : area.y0) > 0; });
}

Blocks Blocks::snapped() const {
  return with_cuts_moved(*this, [&](Index cut, int axis) {
    const Index end = axis == 0 ? nx : ny;
    const Index nearest = (cut + patch_nodes / 2) / patch_nodes * patch_nodes;
    return cut == end || (nearest > 0 && nearest > end - patch_nodes / 2) ? end : nearest;
  });
}

Blocks Blocks::on_one_rank() const {
  return with_cuts_moved(*this, [&](Index cut, int axis) { return cut == 0 ? 0 : axis == 0 ? nx : ny; });
}

bool Blocks::workable() const {
  Index widest = 0;
  Index tallest = 0;
  for (const Area& area : areas) {
    if (area.x0 % 2 != 0 || area.y0 % 2 != 0) return false;
    widest = std::max(widest, area.width());
    tallest = std::max(tallest, area.height());
  }
  return widest >= std::min(nx, patch_nodes / 2) && tallest >= std::min(ny, patch_nodes / 2);
}

Blocks Blocks::coarsened(Coarsening coarsening) const {
  return with_cuts_moved(*this, [&](Index cut, int axis) {
    return (axis == 0 ? coarsening.x : coarsening.y) ? (cut + 1) / 2 : cut;
  });
}

Blocks Blocks::grown(Index by) const {
  Blocks wider = *this;
  for (Area& area : wider.areas) area = intersect(detail::grown(area, by), whole());
  return wider;
}

}  // namespace multigrain::multigrid::detail
