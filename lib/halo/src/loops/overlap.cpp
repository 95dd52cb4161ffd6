#include <multigrain/core/error.hpp>
#include <multigrain/halo/overlap.hpp>

#include <algorithm>

namespace multigrain::halo {

void overlap_boxes(const Executor& executor, const Grid& grid, Exchange& exchange, Index radius,
                   const std::function<void(const Box&)>& work, const std::array<int, 3>& order) {
  constexpr Index slabs = 8;
  const bool on_gpu = executor.on_gpu();
  Box rest = grid.interior(radius);
  if (std::any_of(order.begin(), order.end(), [](int axis) { return axis < 0 || axis > 2; }))
    throw InputError("an order names the axes 0, 1 and 2");
  if (exchange.direction() == Direction::reverse)
    throw InputError(
        "halo overlap: a reverse exchange must follow the work that writes the halo; run it afterwards");
  int axis = order[0];
  for (const int slower : order)
    if (rest.size(slower) >= slabs) axis = slower;
  const Index thickness = divide_up(rest.size(axis), slabs);

  Pending pending = exchange.start(executor.stream);
  // The rest goes in one loop, which gives each thread much the same cells as the program's other loops do.
  while (!on_gpu && !rest.empty() && !pending.progress()) {
    Box slab = rest;
    slab.end[axis] = rest.begin[axis] = std::min(rest.begin[axis] + thickness, rest.end[axis]);
    work(slab);
  }
  if (!rest.empty()) work(rest);
  pending.finish();
  for (const Box& box : grid.rim(radius)) work(box);
}

}  // namespace multigrain::halo
