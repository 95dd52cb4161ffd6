#include "jacobi/model/plate.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>

#include "common/text/words.hpp"
#include "jacobi/model/thin_layers.hpp"

namespace multigrain::jacobi {
namespace {

bool is_well_formed(const Shape& shape) {
  if (const auto* image = std::get_if<Image>(&shape))
    return image->width > 0 && image->height > 0 && image->width * image->height == std::ssize(image->pixels);
  if (const auto* polygon = std::get_if<Polygon>(&shape))
    return polygon->corners.size() >= 3 &&
           std::ranges::all_of(polygon->corners, [](Point at) { return std::isfinite(at.x + at.y); });
  if (const auto* circle = std::get_if<Circle>(&shape)) return circle->radius >= 0;
  const auto& box = std::get<Rectangle>(shape);
  return box.x0 <= box.x1 && box.y0 <= box.y1;
}

bool has_area_on(const Plate& plate, const Shape& shape) {
  const double margin = Plate::slack * plate.spacing();
  const Rectangle box = bounds_of(shape, plate.area());
  return std::min(box.x1 - box.x0, box.y1 - box.y0) > margin &&
         overlap(shape, grown(plate.area(), -margin), plate.area(), 0);
}

}  // namespace

std::vector<double> Plate::potentials() const {
  std::vector<double> all;
  for (int side = 0; side < Edges::count; ++side)
    if (const auto& edge = edges[side]) all.push_back(*edge);
  for (const Electrode& electrode : electrodes)
    if (!electrode.floating) all.push_back(electrode.potential);
  return all;
}

void Plate::hold(std::size_t terminal, double potential) {
  if (terminal >= Edges::count)
    electrodes[terminal - Edges::count].potential = potential;
  else if (auto& edge = edges[static_cast<int>(terminal)])
    edge = potential;
}

std::string Plate::label_of(std::size_t electrode) const {
  return fmt::format("electrode[{}] '{}'", electrode, app::printable(electrodes[electrode].name));
}

void check_plate(const Plate& plate) {
  const auto require = [&](bool met, std::string_view rule) {
    if (!met) throw InputError(fmt::format("{}: {}", plate.name, rule));
  };
  const auto require_shape = [&](const Shape& shape) {
    require(is_well_formed(shape),
            "a shape needs sizes of at least 0, a polygon three corners, and an image all its pixels");
  };
  for (const Index nodes : {plate.nx, plate.ny})
    require(nodes >= Plate::fewest_nodes && nodes <= Plate::most_nodes, "a side needs from 3 to 2^30 nodes");
  require(plate.width > 0 && std::isfinite(plate.width), "the width must be finite and above 0");
  const std::vector<double> potentials = plate.potentials();
  require(!potentials.empty(),
          "it has no fixed potential, so the field is not determined; give one to an edge or an electrode");
  for (const double potential : potentials) require(std::isfinite(potential), "potentials must be finite");
  for (const Electrode& electrode : plate.electrodes) require_shape(electrode.shape);
  for (const Region& region : plate.dielectrics)
    require(region.value >= Plate::least_permittivity && region.value <= Plate::most_permittivity,
            "a permittivity must be positive, from 1e-6 to 1e6");
  for (const Region& region : plate.charges)
    require(std::isfinite(region.value), "charge densities must be finite");
  for (const auto& [kind, regions] :
       {std::pair{"dielectric", &plate.dielectrics}, {"charge", &plate.charges}})
    for (std::size_t number = 0; number < regions->size(); ++number) {
      const Shape& shape = (*regions)[number].shape;
      require_shape(shape);
      require(
          has_area_on(plate, shape),
          fmt::format("{}[{}] covers no area of the plate, which spans [0, {:g}] by [0, {:g}]; move it, or "
                      "give it a width and a height",
                      kind, number, plate.width, plate.height()));
    }
  for (const Probe& probe : plate.probes) require(plate.contains(probe.x, probe.y), "probes must lie on it");
  ThinLayers(plate).check(plate);
}

}  // namespace multigrain::jacobi
