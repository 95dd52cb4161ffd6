#include "multisplit/model/discretisation.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// A dry column conducts this part of what its film would. Ponds behind it can then follow the given level,
/// and yet next to nothing crosses a dry bank.
constexpr double seepage = 0.01;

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

/// The sizes of each cell's low face, over those that the mesh's spacings give. All are 1 in a plain box.
struct FaceShape {
  FaceShape(const Case& problem, int axis);

  Expr area;      ///< That is open to the flow.
  Expr distance;  ///< Between the centres on either side.
  Expr rest;      ///< Its height but for the swell, by which its column's faces share a discharge.
  Expr openness;
  Expr film;   ///< The area that is left when it is dry.
  Expr depth;  ///< Of the water.
};

FaceShape::FaceShape(const Case& problem, int axis) {
  const Mesh& mesh = problem.mesh;
  Graph& graph = *problem.graph;
  area = distance = rest = openness = film = depth = graph.constant(1);
  if (is_plain_box(problem)) return;
  const auto size = [&](int of) { return cell_length(problem, of) / graph.constant(mesh.spacing(of)); };
  const auto below = [&](Expr value) { return shifted(value, along(axis, -2)); };
  const auto least = [&](Expr value) { return call(Op::minimum, value, below(value)); };
  const auto mean = [&](Expr value) {
    return value.varies(1U << axis) ? 0.5 * (value + below(value)) : value;
  };
  // On the grid's edge, the value of the ghost, which lies there, or of the cell inside.
  const auto between = [&](Expr value, bool of_ghost) {
    if (mesh.periodic(axis) || !value.varies(1U << axis)) return mean(value);
    const Expr index = cell_index(graph, axis);
    return select(less(index, 0.5), of_ghost ? below(value) : value,
                  select(less(static_cast<double>(mesh.cells[axis]) - 0.5, index),
                         of_ghost ? value : below(value), mean(value)));
  };
  distance = between(size(axis), false);
  if (axis == 2) {
    area = size(0) * size(1);
    return;
  }
  const Column column(problem);
  const Expr width = 1 / mesh.spacing(2) * mean(size(1 - axis));
  const bool follows_bed = static_cast<bool>(problem.geometry.sigma);
  rest = follows_bed ? mean(column.rest) : least(column.rest);
  openness = least(column.openness);
  area = width * openness *
         (follows_bed ? between(column.rest * column.swell, true) : rest * between(column.swell, true));
  film = width * rest * least(column.swell);
  depth = between(column.depth, true);
}

/// The discharge between the ends of a face is the difference of the stream function, so no column gains or
/// loses water. The profile shares it among the levels that are open. The result is the velocity that a face
/// of a plain box would have.
Expr velocity_from_stream(const Case& problem, int axis, Expr open, Expr height) {
  const int across = 1 - axis;
  const auto at_end = [&](int side) {
    Shift corner = along(axis, -1);
    corner[across] = side;
    return shifted(problem.flow.stream_function, corner);
  };
  const Expr discharge = axis == 0 ? at_end(1) - at_end(-1) : at_end(-1) - at_end(1);
  const Expr weight = where(open, height * shifted(problem.flow.profile, along(axis, -1)));
  const Expr area = problem.mesh.spacing(across) * problem.mesh.spacing(2) * column_sum(weight);
  return where(area, weight / area) * discharge;
}

/// A correction is the flow with the least kinetic energy. The flow of a discharge meets friction instead,
/// and by Chezy's law its speed grows with the root of the depth.
Expr correction_weight(const Case& problem, int axis, Expr open, const FaceShape& face) {
  Expr area = face.area;
  if (problem.flow.discharge) area = area * call(Op::sqrt, 1 / problem.geometry.dry_depth * face.depth);
  if (surface_moves(problem)) area = area + seepage * face.film;
  if (!problem.flow.profile.is(1)) {
    const Expr profile = shifted(problem.flow.profile, along(axis, -1));
    const Expr total = column_sum(where(open, face.rest * profile));
    area = area * where(total, profile * column_sum(where(open, face.rest)) / total);
  }
  const double spacing = problem.mesh.spacing(axis);
  return where(open, 1 / (spacing * spacing) * (area / face.distance));
}

void discretise_faces(const Case& problem, int axis, Discretisation& discrete) {
  Graph& graph = *problem.graph;
  const Expr zero = graph.constant(0);
  discrete.face_rates[axis] = {zero, zero};
  discrete.fluxes[axis] = discrete.velocities[axis] = discrete.diffusivities[axis] = zero;
  if (axis < 2) discrete.correction_weights[axis] = zero;
  if (!problem.mesh.couples(axis)) return;
  const double spacing = problem.mesh.spacing(axis);
  const Expr to_water = face_opening(
      problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::no_flux ? 0.0 : 1.0; });
  // A fixed value lies half a cell away.
  const Expr to_diffusion =
      face_opening(problem, axis, [](BoundaryKind kind) { return kind == BoundaryKind::fixed ? 2.0 : 0.0; });
  const FaceShape face(problem, axis);
  const auto if_open = [](Expr open, Expr size) { return size.is_constant() ? size : where(open, size); };

  const bool from_stream = axis < 2 && problem.flow.stream_function;
  const Expr velocity = discrete.velocities[axis] =
      from_stream ? velocity_from_stream(problem, axis, to_water, face.rest)
      : axis == 2 && has_surface(problem)
          ? zero
          : where(to_water, shifted(problem.flow.velocity[axis], along(axis, -1)));
  const Expr diffusivity = problem.diffusivity[axis], mean = mean_along_links(problem, diffusivity, axis);
  discrete.diffusivities[axis] = where(to_diffusion, mean);
  discrete.forcing.push_back({Discretisation::Forcing::Place::faces,
                              axis,
                              {velocity, where(to_diffusion, diffusivity),
                               where(to_diffusion, shifted(diffusivity, along(axis, -1)))}});
  if (axis < 2) discrete.correction_weights[axis] = correction_weight(problem, axis, to_water, face);

  const Expr advection = discrete.fluxes[axis] =
      1 / spacing * velocity * if_open(to_water, from_stream ? face.openness : face.area);
  const Expr diffusion =
      where(to_diffusion, 1 / (spacing * spacing) * to_diffusion * mean * (face.area / face.distance));
  if (problem.mesh.scheme == Scheme::central)
    discrete.face_rates[axis] = {diffusion + 0.5 * advection, diffusion - 0.5 * advection};
  else
    discrete.face_rates[axis] = {diffusion + positive_part(advection), diffusion + positive_part(-advection)};
  discrete.present[axis] = !discrete.face_rates[axis][0].is(0) || !discrete.face_rates[axis][1].is(0);
}

void discretise_volumes(const Case& problem, Discretisation& discrete) {
  const Column column(problem);
  const Expr rest = where(problem.water, column.rest), total = column_sum(rest);
  discrete.volume_share = where(total, rest / total);
  Expr swell = column.swell;
  if (const Expr level = problem.geometry.level) {
    swell = swell + (level - level);  // so that a level which is not a number shows
    discrete.forcing.push_back({Discretisation::Forcing::Place::faces, 0, {where(total, level)}});
  }
  discrete.column_volume = where(total, 1 / problem.mesh.cell_volume() * plan_area(problem) * total * swell);
}

void discretise_settling(const Case& problem, Discretisation& discrete) {
  Graph& graph = *problem.graph;
  const Expr area = plan_area(problem) / graph.constant(problem.mesh.spacing(0) * problem.mesh.spacing(1));
  Discretisation::Forcing laws{.place = Discretisation::Forcing::Place::fixed_rates};
  for (int s = 0; s < problem.species_count(); ++s) {
    const Expr law = problem.species[s].settling, own = concentration(graph, s);
    const bool is_same = law.is(0) || (law.is_constant() && area.is(1));
    discrete.place_of_speed.push_back(is_same ? -1 : static_cast<int>(discrete.settling_speeds.size()));
    if (is_same) continue;
    const Expr flux = positive_part(law) * own;
    for (const Expr speed : {positive_part(law), graph.derivatives({&flux, 1}, own)[0]})
      discrete.settling_speeds.push_back(where(problem.water, area * speed));
    laws.values.push_back(where(problem.water, at_fixed_concentrations(law)));
  }
  discrete.forcing.push_back(laws);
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
  discretise_volumes(problem, *this);
  discretise_settling(problem, *this);
  if (!is_plain_box(problem) || problem.flow.discharge || problem.loads_bring_water()) correct_flow(problem);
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
  for (const PointLoad& load : problem.point_loads)
    timed_forcing.insert(timed_forcing.end(), {load.rate, load.water});
  if (problem.flow.discharge) timed_forcing.push_back(problem.flow.discharge);
  std::erase_if(timed_forcing, [](Expr value) { return !value.varies(with_time); });
}

void Discretisation::correct_flow(const Case& problem) {
  unsigned varies = column_volume.node().varies | variation(problem.each_water());
  if (problem.flow.discharge) varies |= problem.flow.discharge.node().varies;
  for (int axis = 0; axis < 3; ++axis) {
    varies |= variation(face_rates[axis]);
    present[axis] = present[axis] || problem.mesh.couples(axis);
  }
  const bool fills = problem.loads_bring_water() && !problem.mesh.open(0) && !problem.mesh.open(1);
  correction = fills || (varies & (with_time | with_frame)) != 0 ? Correction::each_step : Correction::once;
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
