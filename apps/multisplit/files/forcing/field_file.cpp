#include "multisplit/files/forcing/field_file.hpp"

#include <fmt/format.h>

#include "common/text/spelling.hpp"
#include "multisplit/files/forcing/computed_field.hpp"
#include "multisplit/files/forcing/esri_raster.hpp"
#include "multisplit/files/forcing/gaps.hpp"
#include "multisplit/files/forcing/listed_field.hpp"

namespace multigrain::multisplit {
namespace {

StatedField raster_field(const app::Entry& entry, const Mesh& mesh, const Geometry& geometry,
                         const std::string& length_units) {
  entry.allow_only({"file", "fill", "missing", "beyond", "units", "position_units"});
  const std::string path = entry.at("file").file_path();
  EsriRaster raster = read_esri_raster(entry, length_units);
  StatedField field{{.needed = 0, .message_prefix = entry.message_prefix() + path + ": "}};
  if (const auto fill = entry.find("fill")) field.fill = fill->number();
  for (int axis = 0; axis < 2; ++axis) {
    std::vector<double>& centres = field.coordinates[axis] = {};
    for (Index n = 0; n < raster.cells[axis]; ++n)
      centres.push_back(raster.corner[axis] + (static_cast<double>(n) + 0.5) * raster.cell_size[axis]);
    if (const std::string reason = objection_to_extent(centres, axis, mesh, geometry, holds_beyond(entry));
        !reason.empty())
      entry.refuse(fmt::format("{}: its {} {}", path, axis_names[axis], reason));
  }
  const auto rows = [values = std::move(raster.values), columns = raster.cells[0]](Index, const Box& box) {
    std::vector<double> part;
    for (Index j = box[1].first; j < box[1].second; ++j)
      part.insert(part.end(), values.begin() + j * columns + box[0].first,
                  values.begin() + j * columns + box[0].second);
    return part;
  };
  field.source = std::make_shared<ComputedField>(rows, 1, 0);
  return field;
}

/// Gives a field of x and y a point at each centre of a curvilinear grid, whose fields go by its indices.
void lay_on_centres(GriddedField& field, const Mesh& mesh, const std::shared_ptr<const Centres>& centres) {
  GriddedField flat = field;
  flat.fill = NAN;
  const auto at_centres = [flat, centres, columns = mesh.cells[0]](Index frame, const Box& box) {
    const std::vector<double>& heights = flat.coordinates[2];
    std::vector<Point> points;
    Point low{HUGE_VAL, HUGE_VAL, heights.front()}, high{-HUGE_VAL, -HUGE_VAL, heights.back()};
    for (Index n = 0; n < points_in(plan_of(box)); ++n) {
      const Index cell =
          (box[1].first + n / points_along(box, 0)) * columns + box[0].first + n % points_along(box, 0);
      const Point& point = points.emplace_back(Point{centres->along[0][cell], centres->along[1][cell], 0});
      for (int axis = 0; axis < 2; ++axis) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
    }
    const GriddedField::Frame around = flat.read(frame, low, high);
    flat.source->check(around.values());
    std::vector<double> values;
    for (const double height : heights)
      for (const Point& point : points) values.push_back(around.at({point[0], point[1], height}));
    return values;
  };
  field.source = std::make_shared<ComputedField>(at_centres, std::ssize(field.coordinates[2]), 0);
  for (int axis = 0; axis < 2; ++axis) field.coordinates[axis] = mesh.centres(axis);
}

bool names_raster(const app::Entry& entry) {
  return !entry.find("variable") && entry.find("file") && is_esri_raster(entry.at("file").file_path());
}

}  // namespace

// Values at the centres of cells end short of the edge, but by less than their spacing.
std::string objection_to_extent(const std::vector<double>& all, int axis, const Mesh& mesh,
                                const Geometry& geometry, bool holds) {
  double from = mesh.low[axis], to = mesh.high[axis];
  double first = mesh.coordinate(axis, 0), last = mesh.coordinate(axis, mesh.cells[axis] - 1);
  if (axis < 2 && geometry.centres) {
    if (geometry.centres->geographic)
      return "holds lengths, but the grid's positions are degrees; use a variable of flow.file, or put the "
             "values on the grid's cells and set spread = [\"x\", \"y\"]";
    first = from = std::ranges::min(geometry.centres->along[axis]);
    last = to = std::ranges::max(geometry.centres->along[axis]);
  }
  if (holds || all.size() < 2) return "";
  const double low = all.front() - 1.001 * (all[1] - all.front());
  const double high = all.back() + 1.001 * (all.back() - all[all.size() - 2]);
  const bool outside = all.front() > to || all.back() < from;
  if (!outside && low <= first && high >= last) return "";
  return fmt::format(
      "spans {:.9g} to {:.9g}, {} the grid's {} to {}; use the same coordinates in both, or set "
      "beyond = \"hold\" to hold its end values",
      all.front(), all.back(), outside ? "outside" : "only part of", from, to);
}

bool names_field(const app::Entry& entry) {
  if (const auto values = entry.find("values"); values && !entry.find("file"))
    return !entry.find("time") || values->array().shape.size() > 1;
  const auto file = entry.find("file");
  return entry.find("variable") || (file && app::lower(file->text()).ends_with(".nc")) || names_raster(entry);
}

std::unique_ptr<NetcdfReader> open_field(const app::Entry& entry) {
  if (entry.find("values")) return open_listed_field(entry);
  const std::string path = entry.at("file").file_path();
  return entry.blame([&] { return std::make_unique<NetcdfReader>(path); });
}

std::string variable_of_field(const NetcdfReader& file, const app::Entry& entry) {
  if (entry.find("values")) return listed_values;
  const std::string& name = entry.at("variable").text();
  if (name.empty()) entry.at("variable").refuse("expected the name of a variable");
  const app::Words variables = file.variables();
  const auto found = app::find_name(name, variables);
  return found ? variables[*found] : name;
}

StatedField read_field(const app::Entry& entry, const Mesh& mesh, const std::string& length_units,
                       Timeline& timeline, const Geometry& geometry) {
  StatedField field = names_raster(entry) ? raster_field(entry, mesh, geometry, length_units)
                                          : read_netcdf_field(entry, mesh, length_units, timeline, geometry);
  const unsigned horizontal = field.axes() & (with_x | with_y);
  if (!geometry.centres || (horizontal & ~field.spread) == 0) return field;
  if ((horizontal & field.spread) != 0)
    entry.refuse("on a curvilinear grid, give it coordinates along both x and y, or spread it along both");
  lay_on_centres(field, mesh, geometry.centres);
  return field;
}

std::array<std::optional<FieldExtent>, 2> extent_of_field(const app::Entry& entry,
                                                          const std::string& length_units) {
  std::array<std::optional<FieldExtent>, 2> extent;
  if (names_raster(entry)) {
    const EsriRaster raster = read_esri_raster(entry, length_units);
    for (int axis = 0; axis < 2; ++axis)
      extent[axis] = {raster.corner[axis],
                      raster.corner[axis] + static_cast<double>(raster.cells[axis]) * raster.cell_size[axis],
                      raster.cells[axis]};
    return extent;
  }
  const auto file = open_field(entry);
  for (const FieldDimension& dimension :
       field_dimensions(*file, variable_of_field(*file, entry), entry, length_units)) {
    if (dimension.axis.value_or(2) > 1 || dimension.coordinate.empty() || dimension.length < 2 ||
        dimension.length > most_cells_on_an_axis)
      continue;
    entry.blame([&] {
      const Conversion convert = to_positions(*file, dimension, length_units);
      const std::vector<double> points = file->read_coordinate(dimension.coordinate);
      const double first = convert(points.front()), last = convert(points.back());
      const double half = std::abs(last - first) / static_cast<double>(2 * (dimension.length - 1));
      if (half > 0)
        extent.at(*dimension.axis) = {std::min(first, last) - half, std::max(first, last) + half,
                                      dimension.length};
    });
  }
  return extent;
}

}  // namespace multigrain::multisplit
