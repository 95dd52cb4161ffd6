#include "multisplit/model/geometry.hpp"

#include <fmt/format.h>

#include <numbers>

#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

/// Of the dry depth. Under a steady surface no film is needed, and only a column with next to nothing is
/// land.
constexpr double least_steady_depth = 1e-3;

Expr at_most(Expr value, double most) { return call(Op::minimum, value, value.graph->constant(most)); }
Expr at_least(Expr value, double least) { return call(Op::maximum, value, value.graph->constant(least)); }

Expr mesh_width(const Case& problem, int axis) {
  return problem.mesh.edges[axis].empty() ? problem.graph->constant(problem.mesh.spacing(axis))
                                          : problem.graph->leaf(CaseOp::cell_width, axis, 1U << axis);
}

Expr has_bed(const Case& problem) { return less(-HUGE_VAL, problem.geometry.depth); }
Expr bed_depth(const Case& problem) { return where(has_bed(problem), problem.geometry.depth); }

Expr level_of(const Case& problem) {
  const Geometry& geometry = problem.geometry;
  return geometry.level ? geometry.level : problem.graph->constant(geometry.sigma ? 0 : problem.mesh.high[2]);
}

/// The part of a fixed level that lies above the bed.
Expr cut_height(const Case& problem) {
  const Expr height = mesh_width(problem, 2);
  if (!problem.geometry.depth) return height;
  const Expr top = coordinate(*problem.graph, 2) + 0.5 * height;
  return where(has_bed(problem), positive_part(call(Op::minimum, height, top + bed_depth(problem))));
}

Expr depth_at_rest(const Case& problem) {
  if (problem.water && problem.water.varies(with_z)) return column_sum(problem.water * cut_height(problem));
  const Mesh& mesh = problem.mesh;
  if (!problem.geometry.depth) return problem.graph->constant(mesh.high[2] - mesh.low[2]);
  return positive_part(mesh.high[2] + at_most(bed_depth(problem), -mesh.low[2]));
}

/// Negative where the bed stands above the level.
Expr level_above_bed(const Case& problem) {
  if (problem.geometry.sigma) return where(has_bed(problem), bed_depth(problem) + level_of(problem));
  return depth_at_rest(problem) + (-problem.mesh.high[2] + level_of(problem));
}

/// From the nearest centre, by the directions of the grid's axes there.
std::array<double, 2> indices_of(const Case& problem, const Point& world) {
  const Centres& centres = *problem.geometry.centres;
  const CellIndex& cells = problem.mesh.cells;
  const double shrink = centres.geographic ? std::cos(world[1] * std::numbers::pi / 180) : 1;
  const auto offset = [&](Index n) {
    const double east = centres.along[0][n] - world[0];
    return std::array{shrink * (centres.geographic ? std::remainder(east, 360) : east),
                      centres.along[1][n] - world[1]};
  };
  Index nearest = 0;
  double least = HUGE_VAL;
  for (Index n = 0; n < cells[0] * cells[1]; ++n) {
    const auto [x, y] = offset(n);
    if (x * x + y * y >= least) continue;
    least = x * x + y * y;
    nearest = n;
  }
  std::array<double, 2> indices{};
  for (int axis = 0; axis < 2; ++axis) {
    const Index index = axis == 0 ? nearest % cells[0] : nearest / cells[0],
                stride = axis == 0 ? 1 : cells[0];
    const Index before = index > 0 ? 1 : 0, after = index + 1 < cells[axis] ? 1 : 0;
    const auto from = offset(nearest - before * stride), to = offset(nearest + after * stride);
    const double x = to[0] - from[0], y = to[1] - from[1];
    const double along = before + after == 0
                             ? 0
                             : -static_cast<double>(before + after) *
                                   (offset(nearest)[0] * x + offset(nearest)[1] * y) / (x * x + y * y);
    indices[axis] = static_cast<double>(index) + 0.5 + along;
    // A curved edge bulges a little beyond its cells.
    if (!(std::abs(along) < 0.75))
      throw OutsideGrid(axis, "outside the grid; give a point within one of its cells");
    indices[axis] = std::clamp(indices[axis], 0.0, static_cast<double>(cells[axis]));
  }
  return indices;
}

double s_of_height(const Case& problem, const Point& in_mesh, double height) {
  const Mesh& mesh = problem.mesh;
  const Index levels = mesh.cells[2];
  const std::vector<double> faces =
      sampled(problem, shifted(position(problem, 2), along(2, -1)), problem.start,
              {mesh.nearest(0, in_mesh[0]), mesh.nearest(1, in_mesh[1]), 0}, {1, 1, levels + 1});
  const double bed = faces.front(), surface = faces.back(), depth = surface - bed;
  if (!(depth > 0)) return -1;
  const bool matters = levels > 1 && depth > problem.geometry.dry_depth && !surface_moves(problem);
  if (matters && (height < bed - depth || height > surface + depth))
    throw OutsideGrid(
        2, fmt::format("outside the water, whose z runs from {:.6g} to {:.6g} there", bed, surface));
  const Index k = std::upper_bound(faces.begin() + 1, faces.end() - 1, height) - faces.begin() - 1;
  return std::lerp(mesh.coordinate(2, k, -1), mesh.coordinate(2, k, 1),
                   std::clamp((height - faces[k]) / (faces[k + 1] - faces[k]), 0.0, 1.0));
}

}  // namespace

void set_curvilinear(Case& problem, Index columns, Index rows, Centres centres,
                     std::array<std::vector<double>, 2> lengths) {
  Mesh& mesh = problem.mesh;
  for (int axis = 0; axis < 2; ++axis) {
    mesh.cells[axis] = axis == 0 ? columns : rows;
    mesh.low[axis] = 0;
    mesh.high[axis] = static_cast<double>(mesh.cells[axis]);
    mesh.edges[axis].clear();
  }
  Geometry& geometry = problem.geometry;
  const std::array<std::vector<double>, 3> points{mesh.centres(0), mesh.centres(1), {}};
  for (int axis = 0; axis < 2; ++axis) {
    geometry.lengths[axis] = tabulated(problem, points, std::move(lengths[axis]));
    geometry.positions[axis] = tabulated(problem, points, centres.along[axis]);
  }
  geometry.centres = std::make_shared<Centres>(std::move(centres));
}

void follow_bed(Case& problem, Expr depth, std::vector<double> edges) {
  Mesh& mesh = problem.mesh;
  mesh.low[2] = -1;
  mesh.high[2] = 0;
  mesh.edges[2].clear();
  if (!edges.empty()) mesh.set_edges(2, std::move(edges));
  problem.geometry.depth = depth;
  problem.geometry.sigma = coordinate(*problem.graph, 2);
}

// Shchepetkin and McWilliams, Ocean Modelling 9 (2005). Both transforms blend s with the curve.
void stretch_levels(Case& problem, int transform, double critical_depth, std::vector<double> curve) {
  std::vector<double> faces(curve.size());
  for (Index k = 0; k < std::ssize(faces); ++k) faces[k] = problem.mesh.coordinate(2, k, -1);
  const Expr s = coordinate(*problem.graph, 2), depth = positive_part(bed_depth(problem));
  const Expr blend =
      transform == 1 ? positive_part(-critical_depth + depth) / depth : depth / (critical_depth + depth);
  problem.geometry.sigma =
      s + where(depth, blend) * (tabulated(problem, {{{}, {}, std::move(faces)}}, std::move(curve)) - s);
}

bool is_plain_box(const Case& problem) {
  const Geometry& geometry = problem.geometry;
  return !geometry.centres && !geometry.depth && !geometry.level &&
         std::ranges::all_of(problem.mesh.edges, &std::vector<double>::empty);
}

bool has_surface(const Case& problem) { return problem.geometry.depth || problem.geometry.level; }

bool top_is_open(const Case& problem) { return problem.mesh.open(2, 1) && !has_surface(problem); }

bool surface_moves(const Case& problem) {
  return problem.geometry.level && problem.geometry.level.varies(with_time);
}

Column::Column(const Case& problem) {
  const Geometry& geometry = problem.geometry;
  Graph& graph = *problem.graph;
  const Expr given = level_above_bed(problem);
  depth = positive_part(given);
  openness = graph.constant(1);
  if (surface_moves(problem)) {
    // A parabola joins the film to the level, so that the flow has no jump as a column dries.
    const double dry = geometry.dry_depth;
    openness = at_most(1 / dry * depth, 1);
    depth = at_least(given, dry) + dry / 2 * (-1.0 + openness * openness);
  }
  if (geometry.sigma) {
    rest = geometry.sigma.id == coordinate(graph, 2).id
               ? mesh_width(problem, 2)
               : shifted(geometry.sigma, along(2, 1)) - shifted(geometry.sigma, along(2, -1));
    swell = depth;
  } else {
    const Expr at_rest = depth_at_rest(problem);
    rest = cut_height(problem);
    swell = geometry.level ? where(at_rest, graph.constant(1) / at_rest) * depth : graph.constant(1);
  }
}

Expr position(const Case& problem, int axis) {
  const Geometry& geometry = problem.geometry;
  if (axis < 2 && geometry.centres) return geometry.positions[axis];
  if (axis < 2 || !geometry.sigma) return coordinate(*problem.graph, axis);
  return Column(problem).depth * (1.0 + geometry.sigma) - bed_depth(problem);
}

Expr cell_length(const Case& problem, int axis) {
  if (axis < 2) return problem.geometry.centres ? problem.geometry.lengths[axis] : mesh_width(problem, axis);
  const Column column(problem);
  return column.rest * column.swell;
}

Expr plan_area(const Case& problem) { return cell_length(problem, 0) * cell_length(problem, 1); }

Expr surface_height(const Case& problem) {
  return level_of(problem) + (Column(problem).depth - level_above_bed(problem));
}

Expr is_wet(const Case& problem) {
  const Expr water = (problem.water ? problem.water : problem.graph->constant(1)) * above_bed(problem);
  return surface_moves(problem) ? water * less(problem.geometry.dry_depth, level_above_bed(problem)) : water;
}

Expr above_bed(const Case& problem) {
  const Geometry& geometry = problem.geometry;
  const double least = least_steady_depth * geometry.dry_depth;
  Expr water = geometry.depth ? has_bed(problem) : problem.graph->constant(1);
  if (geometry.depth && !geometry.sigma) water = water * less(least, cut_height(problem));
  // A level that is not a number makes no land, and is refused.
  if ((geometry.sigma || geometry.level) && !surface_moves(problem))
    water = water * (1.0 - less(level_above_bed(problem), least));
  return water;
}

Expr on_bed(const Case& problem) {
  const Expr water = (problem.water ? problem.water : problem.graph->constant(1)) * above_bed(problem);
  if (problem.mesh.cells[2] == 1) return water;
  const Expr lowest = less(cell_index(*problem.graph, 2), 0.5);
  return water * select(lowest, lowest, 1.0 - shifted(water, along(2, -2)));
}

Point mesh_point(const Case& problem, const Point& world) {
  const Mesh& mesh = problem.mesh;
  Point point = world;
  if (problem.geometry.centres) std::ranges::copy(indices_of(problem, world), point.begin());
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == 2 && std::isnan(world[2])) {
      point[2] = mesh.high[2];
    } else if (axis == 2 && problem.geometry.sigma) {
      point[2] = s_of_height(problem, point, world[2]);
    } else if (point[axis] < mesh.low[axis] || point[axis] > mesh.high[axis]) {
      throw OutsideGrid(axis, fmt::format("outside the grid, whose {} runs from {} to {}", axis_names[axis],
                                          mesh.low[axis], mesh.high[axis]));
    }
  }
  return point;
}

Point world_point(const Case& problem, const Point& in_mesh, double time) {
  CellIndex cell{};
  for (int axis = 0; axis < 3; ++axis) cell[axis] = problem.mesh.nearest(axis, in_mesh[axis]);
  Point world = in_mesh;
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < 2 ? problem.geometry.centres != nullptr : static_cast<bool>(problem.geometry.sigma))
      world[axis] = sampled(problem, position(problem, axis), time, cell, {1, 1, 1})[0];
  }
  return world;
}

}  // namespace multigrain::multisplit
