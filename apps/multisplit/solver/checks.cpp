#include "multisplit/solver/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

}  // namespace multigrain::multisplit
