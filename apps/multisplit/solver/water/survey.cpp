// The members of Water that measure the correction which a flow needs, and refuse one that needs too much.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "multisplit/model/geometry.hpp"
#include "multisplit/solver/water/water.hpp"

namespace multigrain::multisplit {
namespace {

/// A surface that follows the flow may double or halve a depth.
constexpr double widest_swing = 2;
constexpr int survey_times = 8;
/// Of the run, for the rate at which the level moves in the survey.
constexpr double survey_interval = 1e-7;
/// A correction is measured again when a step's own has grown by this factor.
constexpr double growth_to_measure = 1.05;
/// A step's own correction holds the error of its formula, and less than this would be measured in most
/// steps.
constexpr double negligible_correction = 1e-3;
/// The part of rtol by which flow that land blocks may change a concentration over the run.
constexpr double blocked_share_of_rtol = 0.01;

/// The start, and one in each part of the run, at phases that no tide keeps in step with.
std::vector<double> times_to_survey(const Case& problem, bool moves) {
  std::vector<double> times{problem.start};
  for (int n = 0; n < survey_times && moves; ++n) {
    const double phase = 0.05 + 0.9 * std::fmod((n + 1) * std::numbers::phi, 1.0);
    times.push_back(std::lerp(problem.start, problem.end, (n + phase) / survey_times));
  }
  return times;
}

/// The times of the records on either side of `time`, if the level and the velocities change by records
/// alone.
std::optional<std::array<double, 2>> records_around(const Case& problem, double time) {
  const Flow& flow = problem.flow;
  std::vector<Expr> roots{problem.geometry.level, flow.stream_function, flow.profile};
  roots.insert(roots.end(), flow.velocity.begin(), flow.velocity.end());
  std::erase_if(roots, [](Expr root) { return !root; });
  const Graph& graph = *problem.graph;
  double begin = -HUGE_VAL, end = HUGE_VAL;
  for (const int id :
       graph.schedule(roots, [](const Node& node) { return (node.varies & with_time) == 0; })) {
    const Node& node = graph[id];
    const bool is_series = node.op == CaseOp::series;
    if (node.op == CaseOp::time || (is_series && problem.series[node.index].period != 0)) return {};
    if (!is_series && node.op != CaseOp::field_weight) continue;
    const auto& times = is_series ? problem.series[node.index].times : problem.fields[node.index].times;
    const auto next = std::ranges::upper_bound(times, time);
    if (next != times.begin()) begin = std::max(begin, next[-1]);
    if (next != times.end()) end = std::min(end, *next);
  }
  if (!std::isfinite(end - begin)) return {};
  return std::array{begin, end};
}

const char* balance_remedy(const Flow& flow) {
  return flow.is_from_model
             ? "Open the boundaries that the flow crosses, give the model's rivers as loads with water, "
               "or use its native output, with the level and with records closer in time; "
               "flow.max_correction allows more"
             : "Open the boundaries that the flow crosses, give its bed and surface with grid.depth and "
               "flow.level, or give flow.discharge in its place; flow.max_correction allows more";
}

}  // namespace

std::string Water::refusal(const Breakdown& fault, double time) const {
  return fmt::format("{}: {} at (x, y, z) = ({:.6g}) and t = {:.8g}. {}", case_.name, fault.cause,
                     fmt::join(world_point(case_, fault.place, time), ", "), time,
                     fault.remedy.empty() ? "Correct its value there" : fault.remedy);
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

/// This rank's part of the flow that carries a surplus away, which is left in `slopes`.
double Water::traffic_for(const Plane& surplus, FacePlanes& slopes) {
  slopes = {grid_->plane(), grid_->plane()};
  if (top_is_open(case_)) return 0;
  // A correction is wanted to a few digits of the flow, and a steady one to the rounding.
  const auto rate = [&](Index n) {
    return given_.volumes[n] > 0 ? std::abs(surplus[n]) / given_.volumes[n] : 0;
  };
  const double tolerance = moves_ && !has_overhangs_ ? 1e-4 * grid_->find_peak(rate).value : 0;
  flow_->solve({surplus, given_.volumes, given_.discharge, tolerance}, slopes);
  return flow_->traffic(slopes);
}

Point Water::furthest_out(const Plane& surplus) {
  return surface_of(grid_->find_peak([&](Index n) { return std::abs(surplus[n]); }).column);
}

/// Between two records the level moves at one rate while the velocities change, so even an exact flow is out
/// of balance there: one way at first, and then the other. What displaces matter is the correction's integral
/// over time. This takes the larger of those to the middle and to the end, over the time between the records.
std::optional<Water::Need> Water::measure_between(double begin, double end) {
  // The times are just within the records, and the middle is last so that the solves have its weights.
  constexpr std::array shares{1e-9, 1 - 1e-9, 0.5};
  struct Integral {
    std::array<double, 3> of_rates, of_volumes;  ///< Weights for those times, by a parabola through them.
    Plane surplus, inflow;
  };
  std::array integrals{Integral{{1.0 / 6, 1.0 / 6, 4.0 / 6}, {-1, 1, 0}, grid_->plane(), grid_->plane()},
                       Integral{{5.0 / 24, -1.0 / 24, 8.0 / 24}, {-1, 0, 1}, grid_->plane(), grid_->plane()}};
  double traffic = 0;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    if (!evaluate_at(std::lerp(begin, end, shares[k]))) return {};
    traffic += integrals[0].of_rates[k] * given_.traffic;
    for (Integral& sum : integrals) {
      grid_->each(workspace_.domain.owned(), [&](Index n) {
        sum.surplus[n] +=
            sum.of_rates[k] * given_.gain[n] - sum.of_volumes[k] * given_.volumes[n] / (end - begin);
        sum.inflow[n] += sum.of_rates[k] * given_.inflow[n];
      });
    }
  }
  Need need{.until = end};
  FacePlanes slopes;
  for (const Integral& sum : integrals) {
    const double of_loads = case_.loads_bring_water() ? traffic_for(sum.inflow, slopes) : 0;
    std::array sums{traffic_for(sum.surplus, slopes) - of_loads, traffic + of_loads};
    global_sum(workspace_.domain.comm(), sums);
    need.flow = std::max(need.flow, sums[1]);
    if (sums[0] < need.correction) continue;
    need.correction = sums[0];
    need.place = furthest_out(sum.surplus);
  }
  return need;
}

/// With the level's rate of change over the `interval` before `time`, or after it if that is negative. It
/// leaves the coefficients with the corrected flow, which is final if that is steady.
std::optional<Water::Need> Water::measure(double time, double interval) {
  const Subdomain& domain = workspace_.domain;
  const bool swells = surface_moves(case_);
  const auto records = swells && is_judged_ ? records_around(case_, time - interval) : std::nullopt;
  const auto between = records ? measure_between(records->front(), records->back()) : std::nullopt;
  if (swells && !evaluate_at(time - interval)) return {};
  const Plane before = given_.volumes;
  if (moves_ && !evaluate_at(time)) return {};
  grid_->each(domain.owned(), [&](Index n) {
    surplus_[n] = given_.gain[n] - (swells ? (given_.volumes[n] - before[n]) / interval : 0);
  });
  const Point place = furthest_out(surplus_);

  FacePlanes slopes;
  // The flow that carries the loads' water away is no error of the given one.
  const double of_loads = traffic_of_loads_ =
      case_.loads_bring_water() ? traffic_for(given_.inflow, slopes) : 0;
  const double horizontal = traffic_for(surplus_, slopes);
  const GivenFlow::Vertical vertical = given_.correct(slopes, device_volumes_.front(), true);
  if (!moves_) slopes_ = slopes;
  const double counted = gives_vertical_ ? 1 : 0;
  std::array sums{horizontal + counted * vertical.changed - of_loads,
                  given_.traffic + counted * vertical.given + of_loads};
  global_sum(domain.comm(), sums);
  const double blocked = has_overhangs_ ? global_max(domain.comm(), vertical.blocked) : 0;
  Need need = between.value_or(
      Need{.correction = is_judged_ ? std::max(sums[0], 0.0) : 0, .flow = sums[1], .place = place});
  need.time = time;
  need.blocked = blocked;
  return need;
}

/// Whether that much blocked water, over the mesh's cell_volume(), would show in the results.
bool Water::strands(double volume) const { return volume > blocked_share_of_rtol * case_.solver.rtol; }

/// For the flow that was corrected last.
Breakdown Water::blockage() {
  const Plane blocked = given_.blocked();
  return {
      "the flow does not conserve water under and over the land that lies between the levels of the column",
      surface_of(grid_->find_peak([&](Index n) { return blocked[n]; }).column),
      {},
      "Give velocities that go around that land, or fill the cells below it with grid.water"};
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
    const auto need = measure(time, -survey_interval * (case_.end - case_.start));
    if (!need) continue;
    if (strands(need->blocked * (case_.end - case_.start))) return refusal(blockage(), time);
    needs.push_back(*need);
  }
  for (const Need& need : needs) peak_flow_ = std::max(peak_flow_, need.flow);
  for (const Need& need : needs) record(need);
  if (balance_.correction <= case_.flow.max_correction) return "";
  // A tide in a box, whose level was not given.
  const bool swings =
      std::ranges::any_of(case_.flow.velocity, [](Expr one) { return one.varies(with_time); });
  if (swings && !case_.geometry.level && !top_is_open(case_) && !gives_vertical_ &&
      std::ranges::all_of(case_.species, &Species::mobile)) {
    balance_ = {.surface_follows_flow = true};
    return "";
  }
  return refusal({excess(), balance_.place, {}, balance_remedy(case_.flow)}, balance_.time);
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

std::optional<Breakdown> Water::watch(double size) {
  const Subdomain& domain = workspace_.domain;
  if (has_overhangs_) stranded_ += size * global_max(domain.comm(), vertical_.blocked);
  if (strands(stranded_)) return blockage();
  const Plane& volumes = volumes_.columns[0];
  const auto ratio = [&](Index n) { return given_.volumes[n] > 0 ? volumes[n] / given_.volumes[n] : 1; };
  const auto swing = [&](Index n) { return std::max(ratio(n), 1 / ratio(n)); };
  const double most = std::max(grid_->largest(domain.owned(), ratio), 1.0);
  const double least = 1 - grid_->largest(domain.owned(), [&](Index n) { return 1 - ratio(n); });
  std::array largest{std::max(most - 1, 1 - least), std::max(most, 1 / least)};
  global_max(domain.comm(), largest);
  balance_.departure = std::max(balance_.departure, largest[0]);
  const bool follows = balance_.surface_follows_flow;
  if (follows ? largest[1] > widest_swing : largest[0] > case_.flow.max_correction) {
    return Breakdown{follows ? "the flow does not conserve water, and has doubled or halved the depth"
                             : "water with no open side cannot keep to the level that is given",
                     surface_of(grid_->find_peak(swing).column),
                     {},
                     follows ? balance_remedy(case_.flow)
                     : case_.flow.is_from_model
                         ? "Open a boundary, or give what fills it as a load with water"
                         : "Open a boundary, or give a flow.level that keeps its volume"};
  }
  if (!is_judged_ || follows || time_ <= measured_until_) return {};

  // A step's own correction also makes up for the last one's miss, which is much in a very short step.
  std::array own{flow_->traffic(slopes_) + vertical_.changed - traffic_of_loads_,
                 given_.traffic + vertical_.given};
  global_sum(domain.comm(), own);
  const double known = std::max(growth_to_measure * balance_.correction, negligible_correction);
  if (own[0] <= std::min(known, case_.flow.max_correction) * std::max(peak_flow_, own[1])) return {};
  const auto need = measure(time_, std::max(1e-3 * size, 1e-2 * survey_interval * (case_.end - case_.start)));
  if (need) measured_until_ = need->until;
  if (!need || record(*need)) return {};
  return Breakdown{excess(), balance_.place, {}, balance_remedy(case_.flow)};
}

}  // namespace multigrain::multisplit
