#include "multisplit/files/case/grid_shape.hpp"

#include <fmt/format.h>

#include <numbers>

#include "multisplit/files/case/bed_raster.hpp"
#include "multisplit/model/geometry.hpp"
#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

/// From a right angle, in degrees. The flux along one axis then misses under 9% of the gradient along the
/// other.
constexpr double most_skew = 5;
constexpr Index most_mapped_columns = 50'000'000;

void check_rising(const app::Entry& entry, const std::vector<double>& faces) {
  if (faces.size() < 2 || !rises(faces))
    entry.refuse(faces.size() > 2 ? "expected faces whose positions rise"
                                  : "expected [low, high], with low below high");
  if (!std::isnormal(faces.back() - faces.front()))
    entry.refuse("too long or too short to compute with; choose another unit");
}

/// The faces of that many cells, with the same stretching.
std::vector<double> resampled(const std::vector<double>& faces, Index cells) {
  std::vector<double> all(cells + 1, faces.back());
  for (Index n = 0; n < cells; ++n) {
    const Index scaled = n * (std::ssize(faces) - 1);
    all[n] = std::lerp(faces[scaled / cells], faces[scaled / cells + 1],
                       static_cast<double>(scaled % cells) / static_cast<double>(cells));
  }
  return all;
}

void read_faces(const app::Entry& entry, int axis, bool is_sized, Mesh& mesh) {
  const std::vector<double> faces = entry.numbers();
  check_rising(entry, faces);
  mesh.low[axis] = faces.front();
  mesh.high[axis] = faces.back();
  if (faces.size() > 2) mesh.set_edges(axis, is_sized ? resampled(faces, mesh.cells[axis]) : faces);
}

/// x and y at the centres, faces and corners of the cells, by row and column.
struct HalfCells {
  std::array<std::vector<double>, 2> positions;
  Index pitch = 0;

  /// The vector across a cell, along one axis of the grid.
  [[nodiscard]] std::array<double, 2> across(Index centre, int axis) const {
    const Index step = axis == 0 ? 1 : pitch;
    return {positions[0][centre + step] - positions[0][centre - step],
            positions[1][centre + step] - positions[1][centre - step]};
  }
};

void bend_grid(const app::Entry& entry, HalfCells points, CaseFile& problem) {
  const Index columns = problem.mesh.cells[0], rows = problem.mesh.cells[1];
  Centres centres;
  std::array<std::vector<double>, 2> lengths;
  double turn = 0;
  for (Index n = 0; n < columns * rows; ++n) {
    const Index centre = (2 * (n / columns) + 1) * points.pitch + 2 * (n % columns) + 1;
    const auto [ix, iy] = points.across(centre, 0);
    const auto [jx, jy] = points.across(centre, 1);
    const double cross = ix * jy - iy * jx;
    const double skew = std::abs(std::atan((ix * jx + iy * jy) / cross)) * 180 / std::numbers::pi;
    if (n == 0) turn = cross;
    const bool folds = !(cross * turn > 0);
    if (folds || !(skew <= most_skew)) {
      entry.refuse(
          fmt::format("around (x, y) = ({:.6g}, {:.6g}) the grid {}", points.positions[0][centre],
                      points.positions[1][centre],
                      folds ? "folds over, or is not a number; give each cell an area"
                            : fmt::format("is {:.0f} degrees from orthogonal; its lines must cross within {} "
                                          "degrees of a right angle",
                                          skew, most_skew)));
    }
    for (int axis = 0; axis < 2; ++axis) centres.along[axis].push_back(points.positions[axis][centre]);
    lengths[0].push_back(std::hypot(ix, iy));
    lengths[1].push_back(std::hypot(jx, jy));
  }
  set_curvilinear(problem, columns, rows, std::move(centres), std::move(lengths));
  // These reach the grid's edge, where a stream function must meet its banks.
  std::array<std::vector<double>, 3> halves;
  for (int axis = 0; axis < 2; ++axis) {
    for (Index n = 0; n <= 2 * problem.mesh.cells[axis]; ++n)
      halves[axis].push_back(static_cast<double>(n) / 2);
  }
  for (int axis = 0; axis < 2; ++axis)
    problem.geometry.positions[axis] = tabulated(problem, halves, std::move(points.positions[axis]));
}

/// Where x or y is an expression of i and j, which run from 0 to 1 across the grid.
void map_grid(const app::Entry& grid, const app::Entry& mapped, const std::optional<app::Entry>& definitions,
              CaseFile& problem) {
  Mesh& mesh = problem.mesh;
  CaseFile square = problem;
  square.graph = std::make_shared<Graph>(*problem.graph);
  square.mesh = {.cells = {2 * mesh.cells[0] + 1, 2 * mesh.cells[1] + 1, 1}, .scheme = Scheme::central};
  Quantities quantities(square, definitions);
  std::array<Expr, 2> positions;
  for (int axis = 0; axis < 2; ++axis)
    quantities.offer(axis == 0 ? "i" : "j", coordinate(*square.graph, axis));
  for (int axis = 0; axis < 2; ++axis) {
    const auto entry = grid.find(axis_names[axis]);
    if (entry && entry->is_text()) positions[axis] = quantities.read(*entry, with_x | with_y);
  }
  const auto leans = [&](int axis) { return positions[axis] && positions[axis].varies(1U << (1 - axis)); };
  if (!leans(0) && !leans(1)) {
    for (int axis = 0; axis < 2; ++axis) {
      if (!positions[axis]) continue;
      CellIndex line{1, 1, 1};
      line[axis] = square.mesh.cells[axis];
      const std::vector<double> halves = sampled(square, positions[axis], 0, {}, line);
      std::vector<double> faces;
      for (std::size_t n = 0; n < halves.size(); n += 2) faces.push_back(halves[n]);
      check_rising(grid.at(axis_names[axis]), faces);
      mesh.set_edges(axis, std::move(faces));
    }
    return;
  }
  if (!positions[0] || !positions[1])
    mapped.refuse("a curvilinear grid needs both x and y as expressions of i and j");
  if (mesh.cells[0] * mesh.cells[1] > most_mapped_columns)
    mapped.refuse(
        fmt::format("a curvilinear grid has up to {} columns; choose a smaller size", most_mapped_columns));
  bend_grid(mapped,
            {{sampled(square, positions[0], 0, {}, square.mesh.cells),
              sampled(square, positions[1], 0, {}, square.mesh.cells)},
             square.mesh.cells[0]},
            problem);
}

}  // namespace

void read_axes(const app::Entry& grid, const std::optional<app::Entry>& definitions, bool is_sized,
               CaseFile& problem) {
  std::optional<app::Entry> mapped;
  for (int axis = 0; axis < 3; ++axis) {
    const auto entry = grid.find(axis_names[axis]);
    if (entry && entry->is_text() && axis < 2)
      mapped = entry;
    else if (entry)
      read_faces(*entry, axis, is_sized, problem.mesh);
  }
  if (const auto sigma = grid.find("sigma")) {
    if (!bed_key(grid) || grid.find("z")) sigma->refuse("this goes with 'depth', in place of 'z'");
    read_faces(*sigma, 2, is_sized, problem.mesh);
    if (problem.mesh.low[2] != -1 || problem.mesh.high[2] != 0)
      sigma->refuse("expected the faces of the levels, from -1 at the bed to 0 at the surface");
  }
  if (mapped) map_grid(grid, *mapped, definitions, problem);
  if (bed_key(grid) && !grid.find("z"))
    follow_bed(problem, problem.graph->constant(1), problem.mesh.edges[2]);
}

void read_bed_and_surface(const app::Entry& grid, const app::Entry& flow, Quantities& quantities,
                          CaseFile& problem) {
  const Mesh& mesh = problem.mesh;
  Geometry& geometry = problem.geometry;
  Graph& graph = *problem.graph;
  for (int axis = 0; axis < 2 && (geometry.centres || !mesh.edges[0].empty() || !mesh.edges[1].empty());
       ++axis) {
    Expr part = 1 / (mesh.high[axis] - mesh.low[axis]) * (-mesh.low[axis] + coordinate(graph, axis));
    if (!mesh.edges[axis].empty()) {
      std::array<std::vector<double>, 3> faces;
      faces[axis] = mesh.edges[axis];
      part = tabulated(problem, faces, resampled({0, 1}, mesh.cells[axis]));
    }
    quantities.offer(axis == 0 ? "i" : "j", part);
  }
  if (geometry.sigma) quantities.offer("sigma", geometry.sigma);

  const Dimension length{.length = 1};
  if (const auto dry = grid.find("dry_depth"))
    geometry.dry_depth = dry->positive();
  else if (const auto from_metres =
               is_unit(problem.length_units) ? conversion("m", problem.length_units) : std::nullopt)
    geometry.dry_depth = from_metres->scale * Geometry{}.dry_depth;
  if (bed_key(grid) && !problem.flow_file) geometry.depth = read_depth(grid, quantities, problem);
  if (const auto level = flow.find("level"))
    geometry.level = quantities.read(*level, with_x | with_y | with_time, {length});

  if (!is_plain_box(problem) && mesh.scheme == Scheme::central)
    grid.at("scheme").refuse("uneven cells, a bed and a level need the scheme 'limited' or 'upwind'");
}

}  // namespace multigrain::multisplit
