#include "multisplit/files/case/places.hpp"

#include <fmt/format.h>

#include "multisplit/model/geometry.hpp"
#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

/// The z that lies at a depth below the surface at the start, in the column of a point of the mesh.
double height_at_depth(const app::Entry& key, const Case& problem, const Point& column) {
  const Mesh& mesh = problem.mesh;
  const CellIndex top{mesh.nearest(0, column[0]), mesh.nearest(1, column[1]), mesh.cells[2] - 1};
  const auto value = [&](Expr of) { return sampled(problem, of, problem.start, top, {1, 1, 1})[0]; };
  const double depth = key.not_negative(), water = value(Column(problem).depth);
  // Land has a refusal of its own, and a column that is dry has no depth yet.
  if (value(is_wet(problem)) == 0) return NAN;
  if (depth > water)
    key.refuse(fmt::format("the water is only {:.6g} deep there at the start; give a smaller depth", water));
  if (problem.geometry.sigma) return value(surface_height(problem)) - depth;
  return std::max(mesh.high[2] - depth / value(Column(problem).swell), mesh.low[2]);
}

}  // namespace

Location read_location(const app::Entry& entry, const Case& problem, std::string name) {
  const app::Entry at = entry.at("at");
  const std::vector<double> given = at.numbers();
  if (given.size() != 2 && given.size() != 3) at.refuse("expected [x, y, z], or [x, y] for the surface");
  Point world{given[0], given[1], given.size() == 3 ? given[2] : NAN};
  const auto& centres = problem.geometry.centres;
  const auto located = [&] {
    try {
      return mesh_point(problem, world);
    } catch (const OutsideGrid& error) {
      if (!centres || error.axis == 2)
        (error.axis < std::ssize(given) ? at.list()[error.axis] : at).refuse(error.what());
      if (!centres->geographic) at.refuse(error.what());
      const auto [west, east] = std::ranges::minmax(centres->along[0]);
      const auto [south, north] = std::ranges::minmax(centres->along[1]);
      at.refuse(
          fmt::format("{}. The grid's x is the longitude, from {:.5g} to {:.5g}, and its y the latitude, "
                      "from {:.5g} to {:.5g}",
                      error.what(), west, east, south, north));
    }
  };
  if (const auto depth = entry.find("depth")) {
    if (given.size() == 3) depth->refuse("this takes the place of z; give 'at' as [x, y]");
    world[2] = height_at_depth(*depth, problem, located());
  }
  return {std::move(name), located(), at.message_prefix()};
}

void read_thresholds(const app::Entry& entry, Case& problem) {
  const int probe = static_cast<int>(problem.probes.size()) - 1;
  if (entry.is_table()) {
    for (const app::Entry& one : entry.members())
      problem.thresholds.push_back({probe, species_named(problem, one, one.key()), one.number()});
    return;
  }
  for (int s = 0; s < problem.species_count(); ++s) problem.thresholds.push_back({probe, s, entry.number()});
}

Slice read_slice(const app::Entry& picture, const Case& problem) {
  const Mesh& mesh = problem.mesh;
  Slice slice;
  if (const auto species = picture.find("species"))
    slice.species = species_named(problem, *species, species->text());
  const bool on_the_bed = !problem.species[slice.species].mobile;
  slice.axis = mesh.cells[2] > 1 && mesh.cells[1] == 1 && !on_the_bed ? 1 : 2;
  slice.index = mesh.cells[slice.axis] - 1;
  const app::Words keys{"x", "y", "z", "column", "row"};
  for (int n = 0, given = 0; n < std::ssize(keys); ++n) {
    const auto key = picture.find(keys[n]);
    if (!key) continue;
    if (++given > 1) key->refuse("a slice lies at one of x, y and z, or along one column or row");
    if (on_the_bed) key->refuse("this species lies on the bed, and is shown on a map; remove this key");
    const int axis = slice.axis = n % 3;
    if (n > 2) {
      slice.index = key->count(0, mesh.cells[axis] - 1);
    } else if (axis == 2 && problem.geometry.sigma) {
      slice.height = key->number();
    } else if (axis < 2 && problem.geometry.centres) {
      key->refuse(
          "on a curvilinear grid, a section follows one of its lines; give the number of a 'column' or a "
          "'row'");
    } else if (key->number() < mesh.low[axis] || key->number() > mesh.high[axis]) {
      key->refuse(fmt::format("outside the grid, whose {} runs from {} to {}", keys[n], mesh.low[axis],
                              mesh.high[axis]));
    } else {
      slice.index = mesh.nearest(axis, key->number());
    }
  }
  return slice;
}

}  // namespace multigrain::multisplit
