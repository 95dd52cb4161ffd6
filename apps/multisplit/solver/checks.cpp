#include "multisplit/solver/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "multisplit/model/bounds.hpp"
#include "multisplit/model/geometry.hpp"
#include "multisplit/solver/time/breakdown.hpp"

namespace multigrain::multisplit {
namespace {

/// Among the centres of the owned cells of water, and their faces that water can cross.
std::optional<Point> find_point_without_value(const Workspace& workspace, const GriddedField::Frame& frame,
                                              unsigned needed) {
  const Case& problem = workspace.problem;
  const Mesh& mesh = problem.mesh;
  const std::vector<double> water = workspace.owned_values(problem.water, problem.start);
  std::array<std::vector<double>, 3> next_water;
  for (int axis = 0; axis < 3; ++axis)
    if ((needed >> axis & 1) != 0)
      next_water[axis] = workspace.owned_values(shifted(problem.water, along(axis, 2)), problem.start);
  std::vector<Shift> shifts;
  for (Index n = 0; n < std::ssize(water); ++n) {
    if (water[n] == 0) continue;
    const CellIndex cell = workspace.domain.cell_at(n);
    shifts.assign((needed & at_centres) != 0 ? 1 : 0, Shift{});
    for (int axis = 0; axis < 3; ++axis) {
      if (next_water[axis].empty()) continue;
      const bool last = cell[axis] == mesh.cells[axis] - 1 && !mesh.periodic(axis);
      if (last ? mesh.open(axis, 1) : next_water[axis][n] != 0) shifts.push_back(along(axis, 1));
      if (cell[axis] == 0 && mesh.open(axis, 0)) shifts.push_back(along(axis, -1));
    }
    for (const Shift& shift : shifts)
      if (const Point point = mesh.centre(cell, shift); !frame.find(point)) return point;
  }
  return std::nullopt;
}

void check_gaps_of(const GriddedField& field, const Workspace& workspace) {
  const Case& problem = workspace.problem;
  // The box around the owned cells and their faces.
  const Point low = problem.mesh.centre(workspace.domain.cell_at(0), {-1, -1, -1});
  const Point high =
      problem.mesh.centre(workspace.domain.cell_at(workspace.domain.owned_cells() - 1), {1, 1, 1});
  const double end = (field.needed & throughout_run) != 0 ? problem.end : problem.start;
  const std::vector<double>& times = field.times;
  std::vector<bool> checked_gaps;
  for (Index n = 0; n < std::ssize(times) && (n == 0 || times[n - 1] < end); ++n) {
    const GriddedField::Frame frame = field.read(n, low, high);
    const std::vector<double>& values = frame.values();
    field.source->check(values);
    std::vector<bool> gaps(values.size());
    std::transform(values.begin(), values.end(), gaps.begin(),
                   [](double value) { return std::isnan(value); });
    // Land is the same in every frame.
    if (field.fill || gaps == checked_gaps || std::count(gaps.begin(), gaps.end(), true) == 0) continue;
    checked_gaps = std::move(gaps);
    const auto point = find_point_without_value(workspace, frame, field.needed);
    if (!point) continue;
    const std::string date = field.source->date_of(n);
    throw InputError(fmt::format(
        "{}its values around ({:.6g}){} are missing or outside their valid range; make that land with "
        "grid.water, give its gaps a value with 'fill', or set 'valid_range' if the file's is wrong",
        field.message_prefix, fmt::join(world_point(problem, *point, problem.start), ", "),
        date.empty() ? "" : " at " + date));
  }
}

std::vector<double> checked_values(const Workspace& workspace, Expr value, const std::string& key,
                                   double least) {
  const Case& problem = workspace.problem;
  std::vector<double> values = workspace.owned_values(where(problem.water, value), problem.start);
  for (Index n = 0; n < std::ssize(values); ++n) {
    if (std::isfinite(values[n]) && values[n] >= least) continue;
    throw InputError(fmt::format(
        "{}: {}: its value at ({:.6g}) is {}; expected a finite number{}", problem.name, key,
        fmt::join(world_point(problem, problem.mesh.centre(workspace.domain.cell_at(n)), problem.start),
                  ", "),
        values[n], least == 0 ? " of at least 0" : ""));
  }
  return values;
}

constexpr std::size_t most_boxes = 100'000;

bool is_of_coordinates(Expr value) {
  const Graph& graph = *value.graph;
  return std::ranges::all_of(graph.schedule({&value, 1}), [&](int id) {
    return graph[id].op == Op::constant || graph[id].op >= Op::add ||
           (graph[id].op == CaseOp::coordinate && graph[id].shift == Shift{});
  });
}

/// The conditions on position that let a term of `root` count.
std::vector<Expr> zones_of(Expr root) {
  Graph& graph = *root.graph;
  std::vector<Expr> zones;
  std::set<int> seen;
  for (std::vector<int> open{root.id}; !open.empty();) {
    const Expr value{&graph, open.back()};
    open.pop_back();
    if (!value.varies(with_position) || !seen.insert(value.id).second) continue;
    const auto [a, b, c] = value.node().operands;
    const Op op = value.node().op;
    const bool negates = op == Op::subtract && Expr{&graph, a}.is(1) && graph[b].op == Op::less;
    if ((op == Op::less || op == Op::select || negates) && is_of_coordinates(value)) zones.push_back(value);
    if (op == Op::add || op == Op::multiply || (op == Op::select && !Expr{&graph, b}.is(0)))
      open.insert(open.end(), {a, b});
    if (op == Op::select) open.push_back(c);
    if (op == Op::divide) open.push_back(a);
  }
  return zones;
}

/// Halves the grid, axis by axis, until the zone provably holds throughout a box.
std::optional<Point> point_within(const Case& problem, Expr zone) {
  // An enclosure takes ranges for concentrations, so they stand in for the coordinates.
  Graph& graph = *problem.graph;
  const Expr root = graph.with_leaves(zone, [&](const Node& leaf) {
    return leaf.op == CaseOp::coordinate ? concentration(graph, leaf.index) : graph.constant(leaf.value);
  });
  CaseEnclosure tape(problem, {&root, 1});
  const CaseEnclosure::Places varying = tape.varying(), &inputs = tape.inputs();
  struct Part {
    std::array<Interval, 3> sides;
    std::size_t depth = 0;
  };
  std::vector<Part> parts(1);
  for (int axis = 0; axis < 3; ++axis)
    parts[0].sides[axis] = {problem.mesh.low[axis], problem.mesh.high[axis]};
  for (std::size_t next = 0; next < parts.size() && next < most_boxes; ++next) {
    Part part = parts[next];
    for (const int input : inputs) tape.set(input, part.sides[tape.node(input).index]);
    tape.enclose({}, 0, varying);
    const Interval value = tape[tape.roots()[0]].value();
    if (value.is(0)) continue;
    Point middle;
    for (int axis = 0; axis < 3; ++axis)
      middle[axis] = std::midpoint(part.sides[axis].low, part.sides[axis].high);
    if (value.low > 0 || value.high < 0) return middle;

    const int axis = tape.node(inputs[part.depth++ % inputs.size()]).index;
    if (part.sides[axis].width() < 1e-9 * (problem.mesh.high[axis] - problem.mesh.low[axis])) continue;
    parts.emplace_back(part).sides[axis].high = middle[axis];
    parts.emplace_back(part).sides[axis].low = middle[axis];
  }
  return {};
}

/// Collective. A point at which a condition on position within `value` holds, though it holds at no cell's
/// centre.
std::optional<Point> find_lost_zone(const Workspace& workspace, Expr value) {
  for (const Expr zone : zones_of(value)) {
    const bool is_met =
        std::ranges::any_of(workspace.owned_values(zone, 0), [](double at) { return at != 0; });
    if (global_max(workspace.domain.comm(), is_met ? 1 : 0) > 0) continue;
    if (const auto point = point_within(workspace.problem, zone)) return point;
  }
  return {};
}

}  // namespace

void check_water(const Workspace& workspace) {
  const Case& problem = workspace.problem;
  if (workspace.domain.grid().rank() != 0 || first_wet_slab(problem, 1)) return;
  throw InputError(problem.name +
                   (has_surface(problem)
                        ? ": every cell is land; grid.depth is the bed's depth below z = 0, and flow.level "
                          "must lie above that bed"
                        : ": grid.water: every cell is land; expected at least 0.5 in some cell"));
}

void check_field_gaps(const Workspace& workspace) {
  for (const GriddedField& field : workspace.problem.fields)
    if (field.needed != 0) check_gaps_of(field, workspace);
}

void check_coefficients(const Workspace& workspace, const Discretisation& discrete) {
  const Case& problem = workspace.problem;
  const auto check = [&](Expr value, const std::string& key, double least) {
    if (value && !value.is_constant()) std::ignore = checked_values(workspace, value, key, least);
  };
  check(problem.geometry.level, "flow.level", -HUGE_VAL);
  for (int s = 0; s < problem.species_count(); ++s) {
    if (!problem.species[s].settling.varies(with_species))
      check(problem.species[s].settling, fmt::format("species[{}].settling", s), 0);
  }
  for (int axis = 0; axis < 3; ++axis) {
    check(problem.flow.velocity[axis], fmt::format("flow.{}", "uvw"[axis]), -HUGE_VAL);
    check(problem.diffusivity[axis], fmt::format("diffusivity.{}", axis_names[axis]), 0);
  }
  check(problem.flow.stream_function, "flow.stream_function", -HUGE_VAL);
  check(problem.flow.profile, "flow.profile", 0);
  if (const auto invalid = find_invalid_coefficient(workspace, discrete, problem.start)) {
    throw InputError(fmt::format("{}: {} around ({:.6g}); correct its value there", problem.name,
                                 invalid->cause(problem),
                                 fmt::join(world_point(problem, invalid->place, problem.start), ", ")));
  }
}

std::vector<double> initial_values(const Workspace& workspace) {
  std::vector<double> all;
  for (int s = 0; s < workspace.problem.species_count(); ++s) {
    const auto values = checked_values(workspace, workspace.problem.species[s].initial,
                                       fmt::format("species[{}].initial", s), -HUGE_VAL);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::string find_lost_source(const Workspace& workspace) {
  const Case& problem = workspace.problem;
  for (const Species& species : problem.species) {
    for (const auto& [value, what] :
         {std::pair{species.initial, "the initial value"}, {species.load, "a load"}}) {
      if (const auto point = find_lost_zone(workspace, value))
        return fmt::format(
            "{}: {} of {} has a part around ({:.6g}) that holds no cell's centre, and would be lost; use "
            "more cells, widen it, or give it as a load with 'at'",
            problem.name, what, species.name, fmt::join(*point, ", "));
    }
  }
  return {};
}

}  // namespace multigrain::multisplit
