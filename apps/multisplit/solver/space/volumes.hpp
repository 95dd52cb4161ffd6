#pragma once

#include "multisplit/model/discretisation.hpp"
#include "multisplit/solver/space/column_layout.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

/// The volumes of a subdomain's cells at the integrator's states, on the host.
class Volumes {
 public:
  /// The age of the step that is being tried. The newest state has the age 0.
  static constexpr int under_way = history_depth;

  Volumes(const Workspace& workspace, const Discretisation& discrete);

  /// What turns a species' value in an owned cell into a mass: the volume, or the area of the bed.
  [[nodiscard]] double measure(const CellIndex& cell, int species, int age) const;

  /// Over the mesh's cell_volume(), by age. There is one for all ages if the flow is corrected once, and none
  /// if it never is.
  std::vector<Plane> columns;

 private:
  const Workspace& workspace_;
  ColumnLayout layout_;
  std::vector<double> shares_, areas_;  ///< Of the owned cells, and of the owned columns.
};

}  // namespace multigrain::multisplit
