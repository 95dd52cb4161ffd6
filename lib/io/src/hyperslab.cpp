#include <multigrain/io/hyperslab.hpp>

#include <algorithm>
#include <functional>
#include <numeric>

namespace multigrain::io {

Hyperslab Hyperslab::of(const std::vector<Index>& outer, const halo::Box& box, int axes) {
  Hyperslab block{outer, std::vector<Index>(outer.size(), 1)};
  for (int axis = axes - 1; axis >= 0; --axis) {
    block.start.push_back(box.begin[axis]);
    block.count.push_back(box.empty() ? 0 : box.size(axis));
  }
  return block;
}

halo::Box Hyperslab::box(int axes) const {
  halo::Box cells{.end = {1, 1, 1}};
  for (int axis = 0; axis < axes; ++axis) {
    cells.begin[axis] = start.rbegin()[axis];
    cells.end[axis] = cells.begin[axis] + count.rbegin()[axis];
  }
  return cells;
}

Index Hyperslab::values() const {
  return std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies{});
}

std::vector<Hyperslab> Hyperslab::in_parts(Index most_values) const {
  if (values() == 0) return {};
  if (values() <= most_values) return {*this};
  const auto axis = std::find_if(count.begin(), count.end(), [](Index n) { return n > 1; }) - count.begin();
  const Index layers = std::max<Index>(most_values / (values() / count[axis]), 1);
  std::vector<Hyperslab> parts;
  for (Index done = 0; done < count[axis]; done += layers) {
    Hyperslab slab = *this;
    slab.start[axis] += done;
    slab.count[axis] = std::min(layers, count[axis] - done);
    for (Hyperslab& part : slab.in_parts(most_values)) parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace multigrain::io
