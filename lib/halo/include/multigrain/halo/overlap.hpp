// A stencil over a rank's block, with its exchange hidden behind the interior.
#pragma once

#include <multigrain/core/loops/for_each.hpp>
#include <multigrain/halo/exchange.hpp>

#include <functional>

namespace multigrain::halo {

/// Collective. Starts `exchange`, calls `work` for the interior while the messages travel, finishes, and
/// calls it for the rim. Each owned cell is in exactly one of those boxes. `work` reads at most `radius`
/// cells away, writes none of the exchanged fields, and on a GPU queues its kernels on the executor's stream.
///
/// On a CPU the interior comes in slabs until the messages have arrived, with Pending::progress() between
/// them. The slabs are cut across the last axis in `order` that is long enough.
void overlap_boxes(const Executor& executor, const Grid& grid, Exchange& exchange, Index radius,
                   const std::function<void(const Box&)>& work, const std::array<int, 3>& order = {0, 1, 2});

inline namespace MULTIGRAIN_LOOPS {

/// The same, for a kernel as for_each takes it.
template <Traversal traversal = Traversal{}, class Kernel>
void overlap(const Executor& executor, const Grid& grid, Exchange& exchange, Index radius,
             const Kernel& kernel) {
  const auto work = [&](const Box& box) { multigrain::for_each<traversal>(executor, box, kernel); };
  overlap_boxes(executor, grid, exchange, radius, std::cref(work), traversal.order);
}

}  // namespace MULTIGRAIN_LOOPS
}  // namespace multigrain::halo
