// Loads and initial values whose zone falls between the cells' centres.
#include "multisplit/solver/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "multisplit/model/bounds.hpp"
#include "multisplit/model/geometry.hpp"
#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

constexpr std::size_t most_boxes = 100'000;
/// Each costs a pass over the columns of a curvilinear grid.
constexpr int most_points_outside = 200;

/// A condition on position alone.
struct SourceZone {
  Expr value;
  /// An enclosure takes ranges for concentrations, so here they stand in for the coordinates.
  Expr of_ranges;
  /// Which coordinates are the world's, where those differ from the mesh's.
  std::array<bool, 3> in_world{};
};

/// Nothing if it depends on more.
std::optional<SourceZone> as_zone(const Case& problem, Expr value) {
  Graph& graph = *value.graph;
  const std::vector<int> nodes = graph.schedule({&value, 1});
  const auto uses = [&](int axis) { return std::ranges::count(nodes, position(problem, axis).id) > 0; };
  const bool curved = problem.geometry.centres && (uses(0) || uses(1));
  SourceZone zone{.value = value, .in_world = {curved, curved, problem.geometry.sigma && uses(2)}};
  std::map<int, Expr> made{{-1, {}}};
  for (int axis = 0; axis < 3; ++axis)
    made[(zone.in_world[axis] ? position(problem, axis) : coordinate(graph, axis)).id] =
        concentration(graph, axis);
  for (const int id : nodes) {
    const Node node = graph[id];
    const auto [a, b, c] = node.operands;
    if (node.op == Op::constant)
      made.try_emplace(id, Expr{&graph, id});
    else if (node.op >= Op::add && made.contains(a) && made.contains(b) && made.contains(c))
      made.try_emplace(id, graph.make(node.op, made[a], made[b], made[c]));
  }
  if (!made.contains(value.id)) return std::nullopt;
  zone.of_ranges = made[value.id];
  return zone;
}

/// The conditions on position that let a term of `root` count.
std::vector<SourceZone> zones_of(const Case& problem, Expr root) {
  Graph& graph = *root.graph;
  std::vector<SourceZone> zones;
  std::set<int> seen;
  for (std::vector<int> open{root.id}; !open.empty();) {
    const Expr value{&graph, open.back()};
    open.pop_back();
    if (!value.varies(with_position) || !seen.insert(value.id).second) continue;
    const auto [a, b, c] = value.node().operands;
    const Op op = value.node().op;
    const bool negates = op == Op::subtract && Expr{&graph, a}.is(1) && graph[b].op == Op::less;
    if (op == Op::less || op == Op::select || negates)
      if (const auto zone = as_zone(problem, value)) zones.push_back(*zone);
    if (op == Op::add || op == Op::multiply || (op == Op::select && !Expr{&graph, b}.is(0)))
      open.insert(open.end(), {a, b});
    if (op == Op::select) open.push_back(c);
    if (op == Op::divide) open.push_back(a);
  }
  return zones;
}

using Sides = std::array<Interval, 3>;

/// Collective. Boxes that each hold the grid at the start, in the zone's coordinates. Longitudes beyond 180
/// have a second one, since a case may count them from -180.
std::vector<Sides> boxes_around_grid(const Workspace& workspace, const SourceZone& zone) {
  const Case& problem = workspace.problem;
  Sides box;
  for (int axis = 0; axis < 3; ++axis) box[axis] = {problem.mesh.low[axis], problem.mesh.high[axis]};
  if (zone.in_world[2]) {
    const auto highest = [&](Expr value) {
      const Expr in_water = select(is_wet(problem), value, problem.graph->constant(-HUGE_VAL));
      return global_max(workspace.domain.comm(),
                        std::ranges::max(workspace.owned_values(in_water, problem.start)));
    };
    box[2] = {-highest(problem.geometry.depth), highest(surface_height(problem))};
    if (box[2].low > box[2].high) return {};
  }
  if (!zone.in_world[0]) return {box};
  const Centres& centres = *problem.geometry.centres;
  const auto [west, east] = std::ranges::minmax(centres.along[0]);
  const auto [south, north] = std::ranges::minmax(centres.along[1]);
  const double rim = (east - west + north - south) /
                     static_cast<double>(std::min(problem.mesh.cells[0], problem.mesh.cells[1]));
  box[0] = {west - rim, east + rim};
  box[1] = {south - rim, north + rim};
  if (!centres.geographic || east <= 180) return {box};
  return {box, {Interval{std::max(west, 180.0) - 360, east - 360}, box[1], box[2]}};
}

/// A point in the zone's coordinates as one of the world, or nothing if it lies outside the grid.
std::optional<Point> point_in_grid(const Case& problem, const SourceZone& zone, const Point& point) {
  const Mesh& mesh = problem.mesh;
  Point in_mesh = point;
  try {
    if (zone.in_world[0]) in_mesh = mesh_point(problem, {point[0], point[1], NAN});
  } catch (const OutsideGrid&) {
    return std::nullopt;
  }
  in_mesh[2] = zone.in_world[2] ? mesh.high[2] : point[2];
  if (zone.in_world[2]) {
    const Expr inside =
        is_wet(problem) * less(-problem.geometry.depth, point[2]) * less(point[2], surface_height(problem));
    const CellIndex column{mesh.nearest(0, in_mesh[0]), mesh.nearest(1, in_mesh[1]), 0};
    if (sampled(problem, inside, problem.start, column, {1, 1, 1})[0] == 0) return std::nullopt;
  }
  Point world = world_point(problem, in_mesh, problem.start);
  for (int axis = 0; axis < 3; ++axis) world[axis] = zone.in_world[axis] ? point[axis] : world[axis];
  return world;
}

/// Halves a box, axis by axis, until the zone provably holds throughout a part whose middle is in the grid.
std::optional<Point> point_within(const Case& problem, const SourceZone& zone, const Sides& whole) {
  CaseEnclosure tape(problem, {&zone.of_ranges, 1});
  const CaseEnclosure::Places varying = tape.varying(), &inputs = tape.inputs();
  struct Part {
    Sides sides;
    std::size_t depth = 0;
  };
  std::vector<Part> parts{{whole}};
  int outside = 0;
  for (std::size_t next = 0; next < std::min(parts.size(), most_boxes) && outside < most_points_outside;
       ++next) {
    Part part = parts[next];
    for (const int input : inputs) tape.set(input, part.sides[tape.node(input).index]);
    tape.enclose({}, 0, varying);
    const Interval value = tape[tape.roots()[0]].value();
    if (value.is(0)) continue;
    Point middle;
    for (int axis = 0; axis < 3; ++axis)
      middle[axis] = std::midpoint(part.sides[axis].low, part.sides[axis].high);
    const bool holds = value.low > 0 || value.high < 0;
    if (const auto point = holds ? point_in_grid(problem, zone, middle) : std::nullopt) return point;
    outside += holds ? 1 : 0;

    const std::size_t turn = part.depth++;
    const int axis = holds ? static_cast<int>(turn % 3) : tape.node(inputs[turn % inputs.size()]).index;
    if (part.sides[axis].width() < 1e-9 * whole[axis].width()) continue;
    parts.emplace_back(part).sides[axis].high = middle[axis];
    parts.emplace_back(part).sides[axis].low = middle[axis];
  }
  return {};
}

/// Collective. A point at which a condition on position within `value` holds, though it holds at no cell's
/// centre.
std::optional<Point> find_lost_zone(const Workspace& workspace, Expr value) {
  const Case& problem = workspace.problem;
  for (const SourceZone& zone : zones_of(problem, value)) {
    const bool is_met = std::ranges::any_of(workspace.owned_values(zone.value, problem.start),
                                            [](double at) { return at != 0; });
    if (on_any_rank(workspace.domain.comm(), is_met)) continue;
    for (const Sides& box : boxes_around_grid(workspace, zone))
      if (const auto point = point_within(problem, zone, box)) return point;
  }
  return {};
}

std::string remedy_for_zone_at(const Case& problem, const Point& point) {
  const auto& centres = problem.geometry.centres;
  if (centres && centres->geographic && point[0] < 0 && std::ranges::min(centres->along[0]) >= 0 &&
      std::ranges::max(centres->along[0]) > 180)
    return fmt::format("the grid's longitudes run from 0 to 360, so write x near {:.6g}", point[0] + 360);
  return "use more cells, widen it, or give it as a load with 'at'";
}

}  // namespace

std::string find_lost_source(const Workspace& workspace) {
  const Case& problem = workspace.problem;
  for (const Species& species : problem.species) {
    for (const auto& [value, what] :
         {std::pair{species.initial, "the initial value"}, {species.load, "a load"}}) {
      if (const auto point = find_lost_zone(workspace, value))
        return fmt::format(
            "{}: {} of {} has a part around ({:.6g}) that holds no cell's centre, and would be lost; {}",
            problem.name, what, species.name, fmt::join(*point, ", "), remedy_for_zone_at(problem, *point));
    }
  }
  return {};
}

}  // namespace multigrain::multisplit
