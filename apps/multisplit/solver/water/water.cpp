#include "multisplit/solver/water/water.hpp"

#include <fmt/format.h>

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// The part of rtol by which a volume may miss its aim. The misses differ from step to step, and more would
/// show in the steps' error estimates.
constexpr double volume_share_of_rtol = 1e-3;
/// A formula of higher order needs a column's past volumes to combine to this part of its present one. Near
/// 0, it would magnify the differences between the past concentrations.
constexpr double least_retained = 0.5;
/// The errors of a column count in full once it is deeper than dry by this many dry depths.
constexpr double wetting_range = 4;
/// A step may not take a column below this part of its given volume.
constexpr double least_volume = 0.25;
/// Mixing between the levels of a shallow column is stiff, and goes with the square of its depth.
constexpr double stale_swell = 0.05;
/// Below this, a solve on the host ends before the GPU's launches would.
constexpr Index fewest_columns_for_gpu = 100'000;
/// Inverting more, for each step's weights, takes longer than the iterations that it saves.
constexpr int direct_nodes = 40;
/// In lengths of the last step. Further on, a guess would magnify what that step made up for.
constexpr double furthest_extrapolation = 2;

/// Collective.
bool land_lies_on_water(const Workspace& workspace) {
  const Case& problem = workspace.problem;
  if (!problem.water.varies(with_z)) return false;
  const std::vector<double> water = workspace.owned_values(problem.water, problem.start);
  const Index level = workspace.domain.owned_cells() / problem.mesh.cells[2];
  const bool found =
      !std::equal(water.begin(), water.end() - level, water.begin() + level, std::less_equal());
  return on_any_rank(workspace.domain.comm(), found);
}

bool gives_velocities(const Case& problem) {
  return problem.flow.stream_function ||
         std::ranges::any_of(problem.flow.velocity, [](Expr velocity) { return !velocity.is(0); });
}

/// Collective. Over the owned columns of all ranks.
template <class OfColumn>
Water::Outcome worst_outcome(const ColumnGrid& grid, OfColumn of_column) {
  const double worst =
      grid.largest(grid.domain().owned(), [&](Index n) { return static_cast<int>(of_column(n)); });
  return static_cast<Water::Outcome>(global_max(grid.domain().comm(), static_cast<int>(worst)));
}

}  // namespace

Water::Water(Workspace& workspace, const Discretisation& discrete, Coefficients& coefficients)
    : workspace_(workspace),
      case_(workspace.problem),
      volumes_(coefficients.volumes()),
      transport_(coefficients.transport()),
      moves_(discrete.correction == Discretisation::Correction::each_step),
      is_judged_(gives_velocities(case_)),
      gives_vertical_(!case_.flow.velocity[2].is(0) && !has_surface(case_)),
      given_(workspace, discrete, coefficients),
      slopes_(given_.fluxes),
      surplus_(given_.gain),
      retained_(given_.gain),
      wetness_(given_.gain),
      factored_volumes_(given_.gain),
      device_parts_(given_.device_plane(2)) {
  for (std::size_t age = 0; age < volumes_.columns.size(); ++age)
    device_volumes_.push_back(given_.device_plane());
}

Point Water::surface_of(const CellIndex& column) const {
  return case_.mesh.centre({column[0], column[1], case_.mesh.cells[2] - 1});
}

/// False if something is not a number.
bool Water::evaluate(double time) {
  given_.evaluate(time_ = time);
  fault_ = given_.fault;
  const double total = given_.traffic + grid_->sum(workspace_.domain.owned(), [&](Index n) {
    return given_.volumes[n] + given_.gain[n];
  });
  if (!on_all_ranks(workspace_.domain.comm(), std::isfinite(total))) {
    const auto [volume, column] = grid_->find_peak([&](Index n) { return given_.volumes[n]; });
    if (volume == HUGE_VAL) fault_ = {"flow.level is not a finite number", surface_of(column)};
    return false;
  }
  if (flow_ && surface_moves(case_)) flow_->set_weights(given_.weights);
  return !fault_;
}

bool Water::evaluate_at(double time) {
  workspace_.set_time(time);
  return evaluate(time);
}

void Water::set_volumes(int age, const Plane& volumes) {
  volumes_.columns[age] = volumes;
  given_.upload({&volumes}, device_volumes_[age]);
}

std::string Water::set_up() {
  const Subdomain& domain = workspace_.domain;
  grid_.emplace(domain);
  has_overhangs_ = land_lies_on_water(workspace_);
  PotentialFlow::Sides sides{.held = is_judged_ ? find_inlets() : 0};
  if (case_.flow.discharge && !case_.flow.discharge.is(0)) sides.inlet = case_.flow.inlet;
  if (!evaluate_at(case_.start))
    return refusal(fault_.value_or(Breakdown{"the flow is not a finite number", case_.mesh.low}),
                   case_.start);
  const bool on_gpu = workspace_.backend.memory() != Memory::host &&
                      domain.owned_cells() / case_.mesh.cells[2] >= fewest_columns_for_gpu;
  flow_.emplace(*grid_, case_.mesh, given_.weights, given_.volumes, sides,
                multigrid::Options{
                    .device = on_gpu ? Device::gpu : Device::cpu,
                    .stream = workspace_.backend.stream(),
                    .direct_nodes = surface_moves(case_) ? direct_nodes : multigrid::Options{}.direct_nodes});
  for (int age = 0; age < std::ssize(device_volumes_); ++age) set_volumes(age, given_.volumes);

  last_aims_ = given_.volumes;

  std::string reason = is_judged_ || has_overhangs_ || !moves_ ? survey() : "";
  if (!moves_ && reason.empty()) reason = check_outlets();
  if (sides.inlet && !flow_->passes_discharge()) {
    return fmt::format(
        "{}: flow.discharge: no water leads from {}_{} to another open side; open the sides that the river "
        "crosses, and check grid.depth and flow.level",
        case_.name, axis_names[*sides.inlet / 2], *sides.inlet % 2 == 0 ? "min" : "max");
  }
  return reason;
}

std::vector<double> Water::volumes_at(int age) const {
  std::vector<double> owned;
  grid_->in_turn(workspace_.domain.owned(), [&](Index n) { owned.push_back(volumes_.columns[age][n]); });
  return owned;
}

void Water::resume(std::span<const double> times, const std::vector<std::vector<double>>& past) {
  evaluate_at(times[0]);
  last_aims_ = given_.volumes;
  for (int age = 0; age < std::ssize(times); ++age) {
    if (past.empty()) {
      evaluate_at(times[age]);
    } else {
      auto value = past[age].begin();
      grid_->in_turn(workspace_.domain.owned(), [&](Index n) { given_.volumes[n] = *value++; });
      grid_->exchange(given_.volumes);
    }
    set_volumes(age, given_.volumes);
  }
}

Water::Outcome Water::begin_step(double time, const Formula& formula) {
  if (!evaluate(time)) return Outcome::invalid;
  const Subdomain& domain = workspace_.domain;
  const int order = static_cast<int>(formula.psi.size());
  const std::vector<Plane>& past = volumes_.columns;
  Plane& volumes = volumes_.columns[Volumes::under_way];
  grid_->each(domain.solved(), [&](Index n) {
    retained_[n] = past[0][n];
    for (int age = 1; age < order; ++age) retained_[n] += formula.psi[age] * (past[age][n] - past[0][n]);
    surplus_[n] = given_.gain[n] - (given_.volumes[n] - retained_[n]) / formula.gamma;
  });
  if (const Outcome outcome = surface_moves(case_) ? check_drying() : Outcome::balanced;
      outcome != Outcome::balanced)
    return outcome;

  const bool vents = top_is_open(case_);
  if (!vents && !balance_.surface_follows_flow) {
    const double tolerance = has_overhangs_ ? 0 : volume_share_of_rtol * case_.solver.rtol / formula.gamma;
    guess_slopes(time);
    if (!flow_->solve({surplus_, given_.volumes, given_.discharge, tolerance}, slopes_))
      return Outcome::invalid;
  }
  grid_->each(domain.solved(), [&](Index n) {
    volumes[n] = retained_[n] + (vents ? 0 : formula.gamma * (given_.gain[n] + flow_->gain(slopes_, n)));
    retained_[n] = volumes[n] > 0 ? retained_[n] / volumes[n] : 0;
  });
  const bool has_levels = transport_.faces[2].present;
  const Outcome outcome = worst_outcome(*grid_, [&](Index n) {
    if (volumes[n] < least_volume * given_.volumes[n]) return Outcome::drains;
    const bool swollen = has_levels && std::abs(volumes[n] - factored_volumes_[n]) > stale_swell * volumes[n];
    return swollen ? Outcome::swollen : Outcome::balanced;
  });
  if (outcome == Outcome::drains) return outcome;
  if (outcome == Outcome::swollen) grid_->copy(volumes, factored_volumes_);
  if (surface_moves(case_)) weigh_columns(order);
  given_.upload({&volumes}, device_volumes_.back());
  given_.upload({&retained_, &wetness_}, device_parts_);
  vertical_ = given_.correct(slopes_, device_volumes_.back(), gives_vertical_ || has_overhangs_);
  if (!gives_vertical_) vertical_.changed = vertical_.given = 0;
  return outcome;
}

/// From those of the last two steps.
void Water::guess_slopes(double time) {
  const auto& [newer, older] = past_flows_;
  if (!older.time || *older.time >= *newer.time) return;  // the shortest steps may share an end
  const double reach = std::min((time - *newer.time) / (*newer.time - *older.time), furthest_extrapolation);
  for (int axis = 0; axis < 2; ++axis) {
    const Plane &last = newer.slopes[axis], &before = older.slopes[axis];
    grid_->each(ColumnGrid::faces(workspace_.domain.solved(), axis),
                [&](Index n) { slopes_[axis][n] = last[n] + reach * (last[n] - before[n]); });
  }
}

/// The error test passes over shallow columns, so the change of their depth is bounded instead.
Water::Outcome Water::check_drying() {
  const double most_change = 1 + std::min(2 * std::pow(case_.solver.rtol, 0.25), 0.35);
  const double shallow = (1 + wetting_range) * case_.geometry.dry_depth;
  const auto is_hurried = [&](Index n) {
    const auto [least, most] = std::minmax(given_.volumes[n], last_aims_[n]);
    return most > most_change * least && given_.depths[n] * least < shallow * given_.volumes[n];
  };
  const Outcome outcome = worst_outcome(*grid_, [&](Index n) {
    if (is_hurried(n)) return Outcome::hurried;
    const bool drains = retained_[n] < least_retained * std::min(given_.volumes[n], volumes_.columns[0][n]);
    return drains ? Outcome::drains : Outcome::balanced;
  });
  if (outcome == Outcome::hurried) {
    fault_ = {"flow.level jumps",
              surface_of(grid_->find_peak(is_hurried).column),
              {},
              "Let it change gradually, as a series with linear interpolation does"};
  }
  return outcome;
}

/// The concentration in a film jumps as the flood reaches it, and the steps of all cells would have to follow
/// each such jump, though it holds next to no mass. An error estimate looks back on one state more than the
/// formula.
void Water::weigh_columns(int order) {
  const double dry = case_.geometry.dry_depth, per_range = 1 / (wetting_range * dry);
  const auto past = std::span(volumes_.columns).first(order + 1);
  grid_->each(workspace_.domain.solved(), [&](Index n) {
    double least = given_.volumes[n];
    for (const Plane& volumes : past) least = std::min(least, volumes[n]);
    const double depth = least > 0 ? given_.depths[n] * least / given_.volumes[n] : 0;
    wetness_[n] = std::clamp((depth - dry) * per_range, 0.0, 1.0);
  });
}

Array Water::wetness() const {
  Array array = device_parts_;
  array.data += array.component_stride;
  return surface_moves(case_) ? array : Array{};
}

void Water::weigh_past(std::span<const Storage> states, const Formula& formula, const Array& psi) const {
  const int order = static_cast<int>(formula.psi.size());
  WeighPast kernel{.transport = transport_,
                   .size = order,
                   .columns = device_volumes_.back(),
                   .retained = device_parts_,
                   .psi = psi};
  for (int age = 0; age < order; ++age) {
    kernel.states[age] = states[age].array.data;
    kernel.volumes[age] = device_volumes_[age].array.data;
    kernel.weights[age] = formula.psi[age];
  }
  workspace_.backend.run(kernel, workspace_.domain.owned());
}

void Water::accept_step() {
  std::swap(past_flows_[0], past_flows_[1]);
  past_flows_[0].time = time_;
  for (int axis = 0; axis < 2; ++axis) grid_->copy(slopes_[axis], past_flows_[0].slopes[axis]);
  grid_->copy(given_.volumes, last_aims_);
  std::rotate(volumes_.columns.begin(), volumes_.columns.end() - 1, volumes_.columns.end());
  std::rotate(device_volumes_.begin(), device_volumes_.end() - 1, device_volumes_.end());
}

std::array<double, 2> Water::bytes(const Case& problem, const Subdomain& domain) {
  constexpr int planes_on_host = 55;  // with the multigrid solver's
  const double plane = domain.coefficient_bytes(with_x | with_y);
  return {GivenFlow::bytes(problem, domain) + (history_depth + 3) * plane,
          planes_on_host * plane + domain.coefficient_bytes(with_position)};
}

}  // namespace multigrain::multisplit
