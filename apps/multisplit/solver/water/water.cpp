#include "multisplit/solver/water/water.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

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
/// A surface that follows the flow may double or halve a depth.
constexpr double widest_swing = 2;
/// Mixing between the levels of a shallow column is stiff, and goes with the square of its depth.
constexpr double stale_swell = 0.05;
constexpr int survey_times = 8;
/// Of the run, for the rate at which the level moves in the survey.
constexpr double survey_interval = 1e-7;
/// A correction is measured again when a step's own has grown by this factor.
constexpr double growth_to_measure = 1.05;
constexpr double negligible_correction = 1e-6;
/// Below this, a solve on the host ends before the GPU's launches would.
constexpr Index fewest_columns_for_gpu = 100'000;

bool gives_velocities(const Case& problem) {
  return problem.flow.stream_function ||
         std::ranges::any_of(problem.flow.velocity, [](Expr velocity) { return !velocity.is(0); });
}

bool gives_vertical_flow(const Case& problem) {
  return !problem.flow.velocity[2].is(0) && !has_surface(problem);
}

/// The start, and one in each part of the run, at phases that no tide keeps in step with.
std::vector<double> times_to_survey(const Case& problem, bool moves) {
  std::vector<double> times{problem.start};
  for (int n = 0; n < survey_times && moves; ++n) {
    const double phase = 0.05 + 0.9 * std::fmod((n + 1) * std::numbers::phi, 1.0);
    times.push_back(std::lerp(problem.start, problem.end, (n + phase) / survey_times));
  }
  return times;
}

constexpr const char* balance_remedy =
    "Open the boundaries that the flow crosses, give its bed and surface with grid.depth and flow.level, or "
    "give "
    "flow.discharge in its place; flow.max_correction allows more";

}  // namespace

Water::Water(Workspace& workspace, const Discretisation& discrete, Coefficients& coefficients)
    : workspace_(workspace),
      case_(workspace.problem),
      volumes_(coefficients.volumes()),
      transport_(coefficients.transport()),
      moves_(discrete.correction == Discretisation::Correction::each_step),
      is_judged_(gives_velocities(case_)),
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

std::string Water::refusal(const Breakdown& fault, double time) const {
  return fmt::format("{}: {} at (x, y, z) = ({:.6g}) and t = {:.8g}. {}", case_.name, fault.cause,
                     fmt::join(world_point(case_, fault.place, time), ", "), time,
                     fault.remedy.empty() ? "Correct its value there" : fault.remedy);
}

/// False if something is not a number.
bool Water::evaluate(double time) {
  given_.evaluate(time_ = time);
  fault_ = given_.fault;
  double total = given_.traffic;
  grid_->in_turn(workspace_.domain.owned(), [&](Index n) { total += given_.volumes[n] + given_.gain[n]; });
  if (global_max(workspace_.domain.comm(), std::isfinite(total) ? 0 : 1) > 0) {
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

/// The sides through which water only ever enters.
unsigned Water::find_inlets() {
  std::array<double, 8> largest{};  // by side, the flux in and the flux out
  for (const double time : times_to_survey(case_, moves_)) {
    if (!evaluate_at(time)) continue;
    for (std::size_t side = 0; side < 4; ++side) {
      grid_->in_turn(grid_->side_faces(workspace_.domain.owned(), static_cast<int>(side)), [&](Index n) {
        const double inward = (side % 2 == 0 ? 1 : -1) * given_.fluxes[side / 2][n];
        largest[2 * side] = std::max(largest[2 * side], inward);
        largest[2 * side + 1] = std::max(largest[2 * side + 1], -inward);
      });
    }
  }
  global_max(workspace_.domain.comm(), largest);
  unsigned inlets = 0;
  for (std::size_t side = 0; side < 4; ++side) {
    if (largest[2 * side + 1] < 1e-9 * largest[2 * side] && !case_.mesh.periodic(static_cast<int>(side / 2)))
      inlets |= 1U << side;
  }
  return inlets;
}

void Water::set_volumes(int age, const Plane& volumes) {
  volumes_.columns[age] = volumes;
  given_.upload({&volumes}, device_volumes_[age]);
}

std::string Water::set_up() {
  const Subdomain& domain = workspace_.domain;
  grid_.emplace(domain);
  PotentialFlow::Sides sides{.held = is_judged_ ? find_inlets() : 0};
  if (case_.flow.discharge && !case_.flow.discharge.is(0)) sides.inlet = case_.flow.inlet;
  if (!evaluate_at(case_.start))
    return refusal(fault_.value_or(Breakdown{"the flow is not a finite number", case_.mesh.low}),
                   case_.start);
  const bool on_gpu = workspace_.backend.memory() != Memory::host &&
                      domain.owned_cells() / case_.mesh.cells[2] >= fewest_columns_for_gpu;
  flow_.emplace(*grid_, case_.mesh, given_.weights, given_.volumes, sides,
                multigrid::Options{.device = on_gpu ? Device::gpu : Device::cpu,
                                   .stream = workspace_.backend.stream()});
  for (int age = 0; age < std::ssize(device_volumes_); ++age) set_volumes(age, given_.volumes);

  last_aims_ = given_.volumes;

  std::string reason = is_judged_ ? survey() : "";
  if (!moves_ && !is_judged_) measure(case_.start, 0);
  if (!moves_ && reason.empty()) reason = check_outlets();
  if (sides.inlet && !flow_->passes_discharge()) {
    return fmt::format(
        "{}: flow.discharge: no water leads from {}_{} to another open side; open the sides that the river "
        "crosses, and check grid.depth and flow.level",
        case_.name, axis_names[*sides.inlet / 2], *sides.inlet % 2 == 0 ? "min" : "max");
  }
  return reason;
}

/// With the level's rate of change over the `interval` before `time`, or after it if that is negative. It
/// leaves the coefficients with the corrected flow, which is final if that is steady.
std::optional<Water::Need> Water::measure(double time, double interval) {
  const Subdomain& domain = workspace_.domain;
  const bool swells = surface_moves(case_);
  if (swells && !evaluate_at(time - interval)) return {};
  const Plane before = given_.volumes;
  if (moves_ && !evaluate_at(time)) return {};
  grid_->each(domain.owned(), [&](Index n) {
    surplus_[n] = given_.gain[n] - (swells ? (given_.volumes[n] - before[n]) / interval : 0);
  });
  const Point place = surface_of(grid_->find_peak([&](Index n) { return std::abs(surplus_[n]); }).column);

  FacePlanes slopes;
  const auto traffic_for = [&](const Plane& surplus) {
    slopes = {grid_->plane(), grid_->plane()};
    if (top_is_open(case_)) return 0.0;
    // A correction is wanted to a few digits of the flow, and a steady one to the rounding.
    const double fastest = grid_
                               ->find_peak([&](Index n) {
                                 return given_.volumes[n] > 0 ? std::abs(surplus[n]) / given_.volumes[n] : 0;
                               })
                               .value;
    flow_->solve({surplus, given_.volumes, given_.discharge, moves_ ? 1e-4 * fastest : 0}, slopes);
    return flow_->traffic(slopes);
  };
  // The flow that carries the loads' water away is no error of the given one.
  const double of_loads = traffic_of_loads_ = case_.loads_bring_water() ? traffic_for(given_.inflow) : 0;
  const double horizontal = traffic_for(surplus_);
  const GivenFlow::Vertical vertical = given_.correct(slopes, device_volumes_.front(), true);
  if (!moves_) slopes_ = slopes;
  const double counted = gives_vertical_flow(case_) ? 1 : 0;
  std::array sums{horizontal + counted * vertical.changed - of_loads,
                  given_.traffic + counted * vertical.given + of_loads,
                  vertical.blocked * case_.mesh.spacing(2)};
  global_sum(domain.comm(), sums);
  return Need{time, std::max(sums[0], 0.0), sums[1], place, sums[2] > 1e-13 * sums[1]};
}

/// False if it is too large.
bool Water::record(const Need& need) {
  peak_flow_ = std::max(peak_flow_, need.flow);
  if (peak_flow_ > 0 && need.correction > balance_.correction * peak_flow_) {
    balance_.correction = need.correction / peak_flow_;
    balance_.time = need.time;
    balance_.place = need.place;
  }
  return balance_.correction <= case_.flow.max_correction;
}

std::string Water::excess() const {
  return fmt::format(
      "to conserve water, the flow would need a correction of {:.0f}%. It is furthest out of balance",
      100 * balance_.correction);
}

std::string Water::survey() {
  std::vector<Need> needs;
  for (const double time : times_to_survey(case_, moves_)) {
    // What is not a number at a later time stops the run there.
    if (const auto need = measure(time, -survey_interval * (case_.end - case_.start))) needs.push_back(*need);
  }
  for (const Need& need : needs) peak_flow_ = std::max(peak_flow_, need.flow);
  for (const Need& need : needs) {
    record(need);
    if (!need.is_blocked) continue;
    return refusal(
        {"the flow does not conserve water, and cannot be corrected where land lies between the levels "
         "of a column. It is furthest out of balance",
         need.place,
         {},
         "Give a flow that goes around that land, or fill the cells below it with grid.water"},
        need.time);
  }
  if (balance_.correction <= case_.flow.max_correction) return "";
  // A tide in a box, whose level was not given.
  const bool swings =
      std::ranges::any_of(case_.flow.velocity, [](Expr one) { return one.varies(with_time); });
  if (swings && !case_.geometry.level && !top_is_open(case_) && !gives_vertical_flow(case_) &&
      transport_.immobile == 0) {
    balance_ = {.surface_follows_flow = true};
    return "";
  }
  return refusal({excess(), balance_.place, {}, balance_remedy}, balance_.time);
}

/// For a steady flow, which would fill or empty a body of water that has no way out.
std::string Water::check_outlets() {
  if (top_is_open(case_)) return "";
  const double scale = grid_
                           ->find_peak([&](Index n) {
                             return std::abs(given_.fluxes[0][n]) + std::abs(given_.fluxes[1][n]) +
                                    std::abs(given_.gain[n]) + std::abs(given_.discharge);
                           })
                           .value;
  const auto [kept, column] =
      grid_->find_peak([&](Index n) { return std::abs(given_.gain[n] + flow_->gain(slopes_, n)); });
  if (kept <= 1e-10 * scale) return "";
  return refusal({"water enters or leaves a part of the grid that has no open side",
                  surface_of(column),
                  {},
                  "Join it to an open boundary, or move what feeds it"},
                 case_.start);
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
  const auto anywhere = [&](auto holds) {
    bool found = false;
    grid_->in_turn(domain.owned(), [&](Index n) { found = found || holds(n); });
    return global_max(domain.comm(), found ? 1 : 0) > 0;
  };
  // The error test passes over shallow columns, so they have this bound instead.
  const double most_change = 1 + std::min(2 * std::pow(case_.solver.rtol, 0.25), 0.35);
  const double shallow = (1 + wetting_range) * case_.geometry.dry_depth;
  if (surface_moves(case_) && anywhere([&](Index n) {
        const auto [least, most] = std::minmax(given_.volumes[n], last_aims_[n]);
        return most > most_change * least && given_.depths[n] * least < shallow * given_.volumes[n];
      }))
    return Outcome::hurried;
  if (order > 1 && surface_moves(case_) && anywhere([&](Index n) {
        return retained_[n] < least_retained * std::min(given_.volumes[n], past[0][n]);
      }))
    return Outcome::drains;

  const bool vents = top_is_open(case_);
  if (!vents && !balance_.surface_follows_flow) {
    const double tolerance = volume_share_of_rtol * case_.solver.rtol / formula.gamma;
    if (!flow_->solve({surplus_, given_.volumes, given_.discharge, tolerance}, slopes_))
      return Outcome::invalid;
  }
  grid_->each(domain.solved(), [&](Index n) {
    volumes[n] = retained_[n] + (vents ? 0 : formula.gamma * (given_.gain[n] + flow_->gain(slopes_, n)));
    retained_[n] = volumes[n] > 0 ? retained_[n] / volumes[n] : 0;
  });
  if (anywhere([&](Index n) { return volumes[n] < 0.5 / widest_swing * given_.volumes[n]; }))
    return Outcome::drains;
  if (surface_moves(case_)) weigh_columns(order);
  given_.upload({&volumes}, device_volumes_.back());
  given_.upload({&retained_, &wetness_}, device_parts_);
  vertical_ = given_.correct(slopes_, device_volumes_.back(), gives_vertical_flow(case_));
  const auto has_swollen = [&](Index n) {
    return std::abs(volumes[n] - factored_volumes_[n]) > stale_swell * volumes[n];
  };
  if (!transport_.faces[2].present || !anywhere(has_swollen)) return Outcome::balanced;
  factored_volumes_ = volumes;
  return Outcome::swollen;
}

/// The concentration in a film jumps as the flood reaches it, and the steps of all cells would have to follow
/// each such jump, though it holds next to no mass. An error estimate looks back on one state more than the
/// formula.
void Water::weigh_columns(int order) {
  const double dry = case_.geometry.dry_depth;
  grid_->each(workspace_.domain.solved(), [&](Index n) {
    double least = given_.volumes[n];
    for (int age = 0; age <= order; ++age) least = std::min(least, volumes_.columns[age][n]);
    const double depth = least > 0 ? given_.depths[n] * least / given_.volumes[n] : 0;
    wetness_[n] = std::clamp((depth - dry) / (wetting_range * dry), 0.0, 1.0);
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
  last_aims_ = given_.volumes;
  std::ranges::rotate(volumes_.columns, volumes_.columns.end() - 1);
  std::ranges::rotate(device_volumes_, device_volumes_.end() - 1);
}

std::optional<Breakdown> Water::watch(double size) {
  const Subdomain& domain = workspace_.domain;
  const Plane& volumes = volumes_.columns[0];
  const auto ratio = [&](Index n) { return given_.volumes[n] > 0 ? volumes[n] / given_.volumes[n] : 1; };
  const auto swing = [&](Index n) { return std::max(ratio(n), 1 / ratio(n)); };
  std::array<double, 2> largest{};
  grid_->in_turn(domain.owned(), [&](Index n) {
    largest = {std::max(largest[0], std::abs(ratio(n) - 1)), std::max(largest[1], swing(n))};
  });
  global_max(domain.comm(), largest);
  balance_.departure = std::max(balance_.departure, largest[0]);
  const bool follows = balance_.surface_follows_flow;
  if (follows ? largest[1] > widest_swing : largest[0] > case_.flow.max_correction) {
    return Breakdown{
        follows ? "the flow does not conserve water, and has doubled or halved the depth"
                : "water with no open side cannot keep to the level that is given",
        surface_of(grid_->find_peak(swing).column),
        {},
        follows ? balance_remedy : "Open a boundary, or give a flow.level that keeps its volume"};
  }
  if (!is_judged_ || follows) return {};

  // A step's own correction also makes up for the last one's miss, which is much in a very short step.
  std::array own{flow_->traffic(slopes_) + vertical_.changed - traffic_of_loads_,
                 given_.traffic + vertical_.given};
  global_sum(domain.comm(), own);
  const double known = std::max(growth_to_measure * balance_.correction, negligible_correction);
  if (own[0] <= std::min(known, case_.flow.max_correction) * std::max(peak_flow_, own[1])) return {};
  const auto need = measure(time_, std::max(1e-2 * size, 1e-2 * survey_interval * (case_.end - case_.start)));
  if (!need || record(*need)) return {};
  return Breakdown{excess(), balance_.place, {}, balance_remedy};
}

std::array<double, 2> Water::bytes(const Case& problem, const Subdomain& domain) {
  constexpr int planes_on_host = 50;  // with the multigrid solver's
  const double plane = domain.coefficient_bytes(with_x | with_y);
  return {GivenFlow::bytes(problem, domain) + (history_depth + 3) * plane,
          planes_on_host * plane + domain.coefficient_bytes(with_position)};
}

}  // namespace multigrain::multisplit
