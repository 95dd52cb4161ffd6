#include "solver/hierarchy.hpp"

namespace multigrain::multigrid::detail {
namespace {

/// Gauss-Seidel smooths only along strong links. So while one axis has links over twice as strong as the
/// other's, it alone is coarsened, which takes a factor of 4 from their ratio.
std::vector<Coarsening> plan_for(Index nx, Index ny, double anisotropy, Index direct_nodes) {
  std::vector<Coarsening> plan;
  while (nx * ny > direct_nodes) {
    const Coarsening step{.x = anisotropy >= -1 || ny == 1, .y = anisotropy <= 1 || nx == 1};
    if (step.x) nx = (nx + 1) / 2;
    if (step.y) ny = (ny + 1) / 2;
    anisotropy += 2 * (static_cast<int>(step.y) - static_cast<int>(step.x));
    plan.push_back(step);
  }
  return plan;
}

}  // namespace

Hierarchy::Hierarchy(Context& context) : context_(context) {
  // Whole patches give the sums of conjugate gradients their fixed order.
  const Blocks given = Blocks::of(context.grid);
  const Blocks blocks =
      given.nx * given.ny <= context.options.direct_nodes ? given.on_one_rank() : given.snapped();
  levels_.emplace_back(context, 5, blocks, blocks);
}

void Hierarchy::coarsen(double anisotropy, const double* weights) {
  const Blocks& top = finest().layout().blocks();
  const std::vector<Coarsening> plan = plan_for(top.nx, top.ny, anisotropy, context_.options.direct_nodes);
  if (plan != plan_)
    while (levels_.size() > 1) levels_.pop_back();
  plan_ = plan;

  for (std::size_t l = 0; l < plan.size(); ++l) {
    if (l + 1 < levels_.size()) {
      levels_[l + 1].clear();
    } else {
      const Blocks arriving = levels_[l].layout().blocks().coarsened(plan[l]);
      levels_.emplace_back(context_, 9, arriving,
                           l + 1 == plan.size()  ? arriving.on_one_rank()
                           : arriving.workable() ? arriving
                                                 : arriving.snapped());
    }
    levels_[l].coarsen(plan[l], levels_[l + 1], weights);
  }
  levels_.back().invert(weights);
}

void Hierarchy::cycle() {
  const std::size_t last = levels_.size() - 1;
  for (std::size_t l = 0; l < last; ++l) levels_[l].descend(levels_[l + 1]);
  levels_[last].solve_directly();
  for (std::size_t l = last; l > 0; --l) levels_[l - 1].ascend(levels_[l]);
}

void Hierarchy::add_statistics(Statistics& total) const {
  for (const Level& level : levels_) level.add_statistics(total);
}

}  // namespace multigrain::multigrid::detail
