#include "multisplit/solver/space/volumes.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {

Volumes::Volumes(const Workspace& workspace, const Discretisation& discrete)
    : workspace_(workspace), layout_(workspace.domain) {
  const Case& problem = workspace.problem;
  if (!std::ranges::all_of(problem.species, &Species::mobile))
    areas_ = workspace.values_in(workspace.domain.owned().layer(2, 0), plan_area(problem), problem.start);
  if (discrete.correction == Discretisation::Correction::never) return;
  columns.assign(discrete.correction == Discretisation::Correction::once ? 1 : history_depth + 1,
                 layout_.plane());
  shares_ = workspace.owned_values(discrete.volume_share, problem.start);
}

double Volumes::measure(const CellIndex& cell, int species, int age) const {
  const Case& problem = workspace_.problem;
  const bool mobile = problem.species[species].mobile;
  if (mobile && columns.empty()) return problem.mesh.volume(cell);
  const Cells& owned = workspace_.domain.owned();
  const auto [i, j, k] = workspace_.domain.local(cell);
  const Index column = (i - owned.begin[0]) + Index{j - owned.begin[1]} * owned.size(0);
  if (!mobile) return areas_[column];
  return problem.mesh.volume(cell) * shares_[column + Index{k} * owned.size(0) * owned.size(1)] *
         columns[columns.size() > 1 ? age : 0][layout_.at(i, j)];
}

}  // namespace multigrain::multisplit
