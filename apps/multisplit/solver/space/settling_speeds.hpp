#pragma once

#include "multisplit/model/discretisation.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

/// How fast each species settles in the cells of a subdomain.
class SettlingSpeeds {
 public:
  /// Sets the members of `transport` that concern settling. It must outlive this.
  SettlingSpeeds(Workspace& workspace, const Discretisation& discrete, Transport& transport);

  /// The workspace must be at that time.
  void set_time(double time);
  void set_state(const Array& state);
  /// With time or with concentrations.
  [[nodiscard]] bool vary() const { return laws_.has_value(); }
  /// The speeds for the factors as they are now, which stay until the next call.
  Array hold();

 private:
  Workspace& workspace_;
  const Transport& transport_;
  Buffer<Settling> by_species_;
  Storage speeds_, held_;
  Cells cells_;
  std::optional<CompiledProgram> laws_;
  bool follow_state_ = false;
};

}  // namespace multigrain::multisplit
