#include "multisplit/model/discretisation.hpp"

namespace multigrain::multisplit {
namespace {

/// For each cell's low face: 1 between two cells of water, `at_boundary(kind)` between water and a boundary,
/// else 0.
template <class AtBoundary>
Expr face_opening(const Case& problem, int axis, AtBoundary at_boundary) {
  const Mesh& mesh = problem.mesh;
  const Expr above = problem.water;
  const Expr below = problem.graph->shifted(above, along(axis, -2));
  if (mesh.periodic(axis) || mesh.mirrored(axis)) return below * above;
  const Expr index = problem.graph->cell_index(axis);
  return select(less(index, 0.5), at_boundary(mesh.boundary[axis][0]) * above,
                select(less(static_cast<double>(mesh.cells[axis]) - 0.5, index),
                       at_boundary(mesh.boundary[axis][1]) * below, below * above));
}

/// The discharge between the ends of a face is the difference of the stream function, so no column gains or
/// loses water. The profile shares it among the levels that are open.
Expr velocity_from_stream(const Case& problem, int axis, Expr open) {
  Graph& graph = *problem.graph;
  const int across = 1 - axis;
  const auto at_end = [&](int side) {
    Shift corner = along(axis, -1);
    corner[across] = side;
    return graph.shifted(problem.flow.stream_function, corner);
  };
  const Expr discharge = axis == 0 ? at_end(1) - at_end(-1) : at_end(-1) - at_end(1);
  const Expr weight = where(open, graph.shifted(problem.flow.profile, along(axis, -1)));
  const Expr area = problem.mesh.spacing(across) * problem.mesh.spacing(2) * call(Op::column_sum, weight);
  return where(area, weight / area) * discharge;
}

std::array<Expr, 2> rates_of_faces(const Case& problem, int axis) {
  Graph& graph = *problem.graph;
  if (!problem.mesh.couples(axis)) return {graph.constant(0), graph.constant(0)};
  const double spacing = problem.mesh.spacing(axis);
  const Expr to_water = face_opening(
      problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::no_flux ? 0.0 : 1.0; });
  // A fixed value lies half a cell away.
  const Expr to_diffusion =
      face_opening(problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::fixed ? 2.0 : 0.0; });

  const Expr velocity = axis < 2 && problem.flow.stream_function
                            ? velocity_from_stream(problem, axis, to_water)
                            : where(to_water, graph.shifted(problem.flow.velocity[axis], along(axis, -1)));
  const Expr advection = 1 / spacing * velocity;
  const Expr diffusion = where(to_diffusion, 1 / (spacing * spacing) * to_diffusion *
                                                 graph.shifted(problem.diffusivity[axis], along(axis, -1)));
  if (problem.mesh.scheme == Scheme::central)
    return {diffusion + 0.5 * advection, diffusion - 0.5 * advection};
  return {diffusion + positive_part(advection), diffusion + positive_part(-advection)};
}

}  // namespace

Discretisation::Discretisation(const Case& problem) : production(problem.each(&Species::production)) {
  for (int axis = 0; axis < 3; ++axis) {
    face_rates[axis] = rates_of_faces(problem, axis);
    present[axis] = !face_rates[axis][0].is(0) || !face_rates[axis][1].is(0);
  }
  present[2] = present[2] || problem.settles() || (problem.flow.w_from_continuity && problem.mesh.couples(2));

  const int count = problem.species_count();
  jacobian.resize(static_cast<std::size_t>(count) * count);
  for (int column = 0; column < count; ++column) {
    const std::vector<Expr> slopes = problem.graph->derivatives(production, column);
    for (int row = 0; row < count; ++row) jacobian[row * count + column] = slopes[row];
    loads.push_back(where(problem.water, problem.species[column].load));
  }
}

std::vector<Expr> Discretisation::roots(const Case& problem) const {
  std::vector<Expr> all = production;
  all.insert(all.end(), jacobian.begin(), jacobian.end());
  all.insert(all.end(), loads.begin(), loads.end());
  for (int axis = 0; axis < 3; ++axis) {
    all.insert(all.end(), face_rates[axis].begin(), face_rates[axis].end());
    for (const Species& species : problem.species)
      all.insert(all.end(), species.outside[axis].begin(), species.outside[axis].end());
  }
  for (const PointLoad& load : problem.point_loads) all.push_back(load.rate);
  return all;
}

Expr reach_of_cells(const Case& problem, const std::array<bool, 3>& ghosts) {
  const Mesh& mesh = problem.mesh;
  Expr reach = problem.water;
  for (int axis = 0; axis < 3; ++axis) {
    if (!ghosts[axis] || mesh.periodic(axis) || mesh.scheme == Scheme::central) continue;
    const Expr index = problem.graph->cell_index(axis);
    const auto cells = static_cast<double>(mesh.cells[axis]);
    const auto nearest_ghost = [&](int side) {
      return mesh.boundary[axis][side] == BoundaryKind::fixed ? 2.0 : 0.0;
    };
    reach = select(less(index, -0.5), nearest_ghost(0) * less(-1.5, index),
                   select(less(cells - 0.5, index), nearest_ghost(1) * less(index, cells + 0.5), reach));
  }
  return reach;
}

}  // namespace multigrain::multisplit
