#include "multisplit/solver/space/settling_speeds.hpp"

namespace multigrain::multisplit {

SettlingSpeeds::SettlingSpeeds(Workspace& workspace, const Discretisation& discrete, Transport& transport)
    : workspace_(workspace), transport_(transport), cells_(workspace.domain.solved()) {
  const Case& problem = workspace.problem;
  if (!problem.settles()) return;
  std::vector<Settling> settling;
  for (int s = 0; s < problem.species_count(); ++s) {
    const int place = discrete.place_of_speed[s];
    const double speed = place < 0 ? problem.species[s].settling.node().value : 1;
    settling.push_back({speed / problem.mesh.spacing(2), problem.species[s].deposition, place});
  }
  by_species_ = workspace.backend.upload(settling);
  transport.settling = by_species_.data();

  const std::vector<Expr>& speeds = discrete.settling_speeds;
  if (speeds.empty()) return;
  const bool steady = (variation(speeds) & ~with_position) == 0;
  const unsigned varies = steady ? variation(speeds) : with_position;
  speeds_ = workspace.domain.coefficient(workspace.backend, varies, static_cast<int>(speeds.size()));
  transport.faces[2].speeds = speeds_;
  if (steady) {
    workspace.fill(speeds_, varies, speeds, problem.start);
    return;
  }
  held_ = workspace.domain.coefficient(workspace.backend, varies, static_cast<int>(speeds.size()));
  laws_.emplace(workspace, speeds, CompiledProgram::Results::stored);
  follow_state_ = (variation(speeds) & with_species) != 0;
  if (problem.mesh.boundary[2][1] == BoundaryKind::fixed) ++cells_.end[2];  // matter falls in from its ghosts
}

void SettlingSpeeds::set_time(double time) {
  if (!laws_) return;
  laws_->set_time(time);
  if (!follow_state_)
    workspace_.backend.run(Evaluate{.program = laws_->program(), .output = speeds_}, cells_);
}

void SettlingSpeeds::set_state(const Array& state) {
  if (!follow_state_) return;
  workspace_.backend.run(Evaluate{.program = laws_->program(), .output = speeds_, .state = state}, cells_);
  workspace_.backend.run(HinderSettling{.transport = transport_, .state = state}, workspace_.domain.solved());
}

Array SettlingSpeeds::hold() {
  if (!laws_) return speeds_;
  workspace_.backend.copy(held_.memory.data(), speeds_.memory.data(), speeds_.memory.bytes());
  Array slopes = speeds_.over(held_.memory.data());
  if (follow_state_) slopes.data += slopes.component_stride;
  return slopes;
}

}  // namespace multigrain::multisplit
