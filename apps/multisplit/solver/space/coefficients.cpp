#include "multisplit/solver/space/coefficients.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

using Correction = Discretisation::Correction;

bool has_own_volumes(const Case& problem, Correction correction) {
  return correction == Correction::each_step || !is_plain_box(problem);
}

bool derives_vertical(const Case& problem) {
  return problem.flow.w_from_continuity && problem.mesh.couples(2);
}

unsigned variation_of_rates(const Case& problem, const Discretisation& discrete, int axis) {
  if (discrete.correction != Correction::never && problem.mesh.couples(axis))
    return with_position | (discrete.correction == Correction::each_step ? with_time : 0U);
  unsigned varies = variation(discrete.face_rates[axis]);
  if (axis == 2 && derives_vertical(problem))
    varies |= with_position | variation(discrete.face_rates[0]) | variation(discrete.face_rates[1]);
  return (varies & with_frame) != 0 ? varies | with_time : varies;
}

Expr reach_in(const Case& problem, const Subdomain& domain) {
  const auto has_ghosts = [&](int axis) { return domain.stored().size(axis) > domain.solved().size(axis); };
  return reach_of_cells(problem, {has_ghosts(0), has_ghosts(1), has_ghosts(2)});
}

}  // namespace

Coefficients::Coefficients(Workspace& workspace, const Discretisation& discrete)
    : workspace_(workspace), correction_(discrete.correction), volumes_(workspace, discrete) {
  const Case& problem = workspace.problem;
  const Expr reach = reach_in(problem, workspace.domain);
  reach_ = workspace.domain.coefficient(workspace.backend, reach.node().varies);
  workspace.fill(reach_, reach.node().varies, {&reach, 1}, problem.start);
  transport_.reach = reach_;
  transport_.limited = problem.mesh.scheme == Scheme::limited;
  transport_.species = problem.species_count();
  for (int s = 0; s < problem.species_count(); ++s) {
    if (!problem.species[s].mobile) transport_.immobile.add(s);
  }
  set_up_shares();
  for (int axis = 0; axis < 3; ++axis) set_up_axis(axis, discrete);
  if (has_own_volumes(problem, correction_)) set_up_volumes();
  settling_.emplace(workspace, discrete, transport_);
  if (!axes_[2].compiled) derive_vertical();
}

void Coefficients::set_up_volumes() {
  const auto array = [&] { return workspace_.domain.coefficient(workspace_.backend, with_position); };
  transport_.volume = volume_ = array();
  per_volume_ = array();
  for (Faces& faces : transport_.faces) faces.per_volume = per_volume_;
  if (correction_ == Correction::each_step && transport_.faces[2].present) held_per_volume_ = array();
}

void Coefficients::set_up_shares() {
  const Subdomain& domain = workspace_.domain;
  const Mesh& mesh = workspace_.problem.mesh;
  share_ = domain.coefficient(workspace_.backend, with_x | with_y);
  std::vector<double> copy(share_.memory.size());
  for (int j = domain.owned().begin[1]; j < domain.owned().end[1]; ++j) {
    for (int i = domain.owned().begin[0]; i < domain.owned().end[0]; ++i)
      share_.over(copy.data()).row(j, 0)[i] =
          mesh.share(0, domain.origin()[0] + i) * mesh.share(1, domain.origin()[1] + j);
  }
  workspace_.backend.copy(share_.memory.data(), copy.data(), share_.memory.bytes());
  transport_.share = share_;
}

void Coefficients::set_up_axis(int axis, const Discretisation& discrete) {
  const Case& problem = workspace_.problem;
  const Subdomain& domain = workspace_.domain;
  Faces& faces = transport_.faces[axis];
  faces = {.present = discrete.present[axis],
           .first = domain.stored().begin[axis],
           .last = domain.stored().end[axis] - 1,
           .wraps = axis == 2 && problem.mesh.periodic(2)};
  if (problem.mesh.mirrored(axis)) {
    faces.mirror_low = static_cast<int>(-domain.origin()[axis]);
    faces.mirror_high = static_cast<int>(problem.mesh.cells[axis] - 1 - domain.origin()[axis]);
  }

  Axis& own = axes_[axis];
  const unsigned varies = variation_of_rates(problem, discrete, axis);
  own.rates = domain.coefficient(workspace_.backend, varies, 2);
  faces.rates = own.rates;
  if ((varies & with_time) == 0)
    return workspace_.fill(own.rates, varies, discrete.face_rates[axis], problem.start);
  own.compiled.emplace(workspace_, discrete.face_rates[axis], CompiledProgram::Results::stored);
  own.faces = domain.solved();
  ++own.faces.end[axis];
  for (int other = 1; other < 3; ++other) {
    if ((varies >> other & 1) == 0) own.faces.end[other] = 1;
  }
  if (axis == 2) held_vertical_ = domain.coefficient(workspace_.backend, varies, 2);
}

void Coefficients::derive_vertical() const {
  if (!derives_vertical(workspace_.problem) || correction_ != Correction::never) return;
  workspace_.backend.run(
      Continuity{.transport = transport_, .open_surface = workspace_.problem.mesh.open(2, 1)},
      workspace_.domain.solved());
}

void Coefficients::set_given_rates(double time) {
  for (Axis& axis : axes_) {
    if (!axis.compiled) continue;
    axis.compiled->set_time(time);
    workspace_.backend.run(Evaluate{.program = axis.compiled->program(),
                                    .output = axis.rates,
                                    .skips_land = axis.rates.array.y_stride != 0},
                           axis.faces);
  }
}

void Coefficients::set_time(double time) {
  settling_->set_time(time);
  if (correction_ != Correction::never) return;
  set_given_rates(time);
  if (axes_[2].compiled) derive_vertical();
}

Faces Coefficients::hold_vertical() {
  const auto hold = [&](const Storage& now, const Storage& held) {
    if (held.memory.size() == 0) return now.array;
    workspace_.backend.copy(held.memory.data(), now.memory.data(), now.memory.bytes());
    return now.over(held.memory.data());
  };
  Faces vertical = transport_.faces[2];
  vertical.rates = hold(axes_[2].rates, held_vertical_);
  vertical.per_volume = hold(per_volume_, held_per_volume_);
  vertical.speeds = settling_->hold();
  return vertical;
}

double Coefficients::bytes(const Case& problem, const Subdomain& domain, const Discretisation& discrete) {
  double total =
      domain.coefficient_bytes(reach_in(problem, domain).node().varies) + domain.coefficient_bytes(with_y);
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned varies = variation_of_rates(problem, discrete, axis);
    const int copies = axis == 2 && (varies & with_time) != 0 ? 2 : 1;
    total += copies * domain.coefficient_bytes(varies, 2);
  }
  const int per_cell = 2 * static_cast<int>(discrete.settling_speeds.size()) +
                       (has_own_volumes(problem, discrete.correction) ? 3 : 0);
  return total + (per_cell > 0 ? domain.coefficient_bytes(with_position, per_cell) : 0);
}

}  // namespace multigrain::multisplit
