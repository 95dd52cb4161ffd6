#include "multisplit/model/discretisation.hpp"

namespace multigrain::multisplit {
namespace {

/// For each cell's low face: 1 between two cells of water, `at_boundary(kind)` between water and a boundary,
/// else 0.
template <class AtBoundary>
Expr face_opening(const Case& problem, int axis, AtBoundary at_boundary) {
  const Mesh& mesh = problem.mesh;
  const Expr above = problem.water;
  const Expr below = shifted(above, along(axis, -2));
  if (mesh.periodic(axis) || mesh.mirrored(axis)) return below * above;
  const Expr index = cell_index(*problem.graph, axis);
  return select(less(index, 0.5), at_boundary(mesh.boundary[axis][0]) * above,
                select(less(static_cast<double>(mesh.cells[axis]) - 0.5, index),
                       at_boundary(mesh.boundary[axis][1]) * below, below * above));
}

/// The same formula with each concentration held at a constant of its own, near 1.
Expr at_fixed_concentrations(Expr root) {
  Graph& graph = *root.graph;
  return graph.with_leaves(root, [&](const Node& leaf) {
    return leaf.op == CaseOp::species ? graph.constant(1 + 1 / std::sqrt(2.0 + leaf.index))
                                      : graph.intern(leaf);
  });
}

/// The same formula where one concentration is 0.
Expr without(Expr root, int species) {
  Graph& graph = *root.graph;
  return graph.with_leaves(root, [&](const Node& leaf) {
    return leaf.op == CaseOp::species && leaf.index == species ? graph.constant(0) : graph.intern(leaf);
  });
}

/// The discharge between the ends of a face is the difference of the stream function, so no column gains or
/// loses water. The profile shares it among the levels that are open.
Expr velocity_from_stream(const Case& problem, int axis, Expr open) {
  const int across = 1 - axis;
  const auto at_end = [&](int side) {
    Shift corner = along(axis, -1);
    corner[across] = side;
    return shifted(problem.flow.stream_function, corner);
  };
  const Expr discharge = axis == 0 ? at_end(1) - at_end(-1) : at_end(-1) - at_end(1);
  const Expr weight = where(open, shifted(problem.flow.profile, along(axis, -1)));
  const Expr area = problem.mesh.spacing(across) * problem.mesh.spacing(2) * column_sum(weight);
  return where(area, weight / area) * discharge;
}

void discretise_faces(const Case& problem, int axis, Discretisation& discrete) {
  Graph& graph = *problem.graph;
  const Expr zero = graph.constant(0);
  discrete.face_rates[axis] = {zero, zero};
  discrete.velocities[axis] = discrete.diffusivities[axis] = zero;
  if (!problem.mesh.couples(axis)) return;
  const double spacing = problem.mesh.spacing(axis);
  const Expr to_water = face_opening(
      problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::no_flux ? 0.0 : 1.0; });
  // A fixed value lies half a cell away.
  const Expr to_diffusion =
      face_opening(problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::fixed ? 2.0 : 0.0; });

  const Expr velocity = discrete.velocities[axis] =
      axis < 2 && problem.flow.stream_function
          ? velocity_from_stream(problem, axis, to_water)
          : where(to_water, shifted(problem.flow.velocity[axis], along(axis, -1)));
  const Expr diffusivity = problem.diffusivity[axis], mean = mean_along_links(problem, diffusivity, axis);
  discrete.diffusivities[axis] = where(to_diffusion, mean);
  discrete.forcing.push_back({Discretisation::Forcing::Place::faces,
                              axis,
                              {velocity, where(to_diffusion, diffusivity),
                               where(to_diffusion, shifted(diffusivity, along(axis, -1)))}});

  const Expr advection = 1 / spacing * velocity;
  const Expr diffusion = where(to_diffusion, 1 / (spacing * spacing) * to_diffusion * mean);
  if (problem.mesh.scheme == Scheme::central)
    discrete.face_rates[axis] = {diffusion + 0.5 * advection, diffusion - 0.5 * advection};
  else
    discrete.face_rates[axis] = {diffusion + positive_part(advection), diffusion + positive_part(-advection)};
  discrete.present[axis] = !discrete.face_rates[axis][0].is(0) || !discrete.face_rates[axis][1].is(0);
}

bool mixes_time_and_species(Expr rate) {
  const Graph& graph = *rate.graph;
  const auto has_both = [&](int id) { return (~graph[id].varies & (with_time | with_species)) == 0; };
  return has_both(rate.id) && std::ranges::any_of(graph.schedule({&rate, 1}, is_prepared), [&](int id) {
           const Node& node = graph[id];
           return node.op == Op::divide ? has_both(node.operands[1])
                                        : node.op > Op::divide && node.op != Op::select && has_both(id);
         });
}

Discretisation::Forcing values_in_ghosts(const Case& problem, int axis, int side) {
  using Place = Discretisation::Forcing::Place;
  Discretisation::Forcing ghosts{side == 0 ? Place::low_ghosts : Place::high_ghosts, axis};
  // A value beside land meets a rate of 0, but must still be a number.
  const Expr beside_water = shifted(problem.water, along(axis, side == 0 ? 2 : -2));
  for (const Species& species : problem.species) {
    const Expr value = species.outside[axis][side];
    ghosts.values.push_back(value.varies(with_position) ? where(beside_water, value) : value);
  }
  return ghosts;
}

}  // namespace

Discretisation::Discretisation(const Case& problem) : production(problem.each(&Species::production)) {
  for (int axis = 0; axis < 3; ++axis) {
    discretise_faces(problem, axis, *this);
    for (int side = 0; side < 2; ++side) {
      if (problem.mesh.open(axis, side)) forcing.push_back(values_in_ghosts(problem, axis, side));
    }
  }
  present[2] = present[2] || problem.settles() || (problem.flow.w_from_continuity && problem.mesh.couples(2));

  const int count = problem.species_count();
  jacobian.resize(static_cast<std::size_t>(count) * count);
  for (int column = 0; column < count; ++column) {
    const std::vector<Expr> slopes =
        problem.graph->derivatives(production, concentration(*problem.graph, column));
    for (int row = 0; row < count; ++row) jacobian[row * count + column] = slopes[row];
    loads.push_back(where(problem.water, problem.species[column].load));
    growth_of_traces.push_back(where(problem.water, without(slopes[column], column)));
  }

  Forcing in_cells{.values = loads}, fixed{.place = Forcing::Place::fixed_rates};
  for (const Expr rate : production) {
    in_cells.values.push_back(where(problem.water, rate));
    if (mixes_time_and_species(rate)) fixed.values.push_back(at_fixed_concentrations(in_cells.values.back()));
  }
  forcing.insert(forcing.end(), {in_cells, fixed});
  for (const Forcing& some : forcing)
    timed_forcing.insert(timed_forcing.end(), some.values.begin(), some.values.end());
  for (const PointLoad& load : problem.point_loads) timed_forcing.push_back(load.rate);
  std::erase_if(timed_forcing, [](Expr value) { return !value.varies(with_time); });
}

Expr reach_of_cells(const Case& problem, const std::array<bool, 3>& ghosts) {
  const Mesh& mesh = problem.mesh;
  Expr reach = problem.water;
  for (int axis = 0; axis < 3; ++axis) {
    if (!ghosts[axis] || mesh.periodic(axis) || mesh.scheme == Scheme::central) continue;
    const Expr index = cell_index(*problem.graph, axis);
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
