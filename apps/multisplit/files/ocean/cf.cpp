// Files by the CF conventions, whose velocities lie at the cells' centres.
#include "multisplit/files/ocean/ocean_model.hpp"

#include <fmt/format.h>

#include "multisplit/files/ocean/cf_names.hpp"

namespace multigrain::multisplit {
namespace {

class CfReader {
 public:
  CfReader(std::shared_ptr<ModelFiles> files, ModelKeys keys)
      : files_(std::move(files)), file_(files_->first()), keys_(std::move(keys)) {}

  OceanModel read() {
    velocities_ = find_velocities(file_, keys_.velocity);
    model_.velocity_names = velocities_.names;
    if (keys_.east_and_north) velocities_.east_and_north = keys_.east_and_north;
    const CfAxes found = find_axes(*files_, velocities_.names);
    coordinates_ = found.coordinates;
    model_.cells = found.axes;
    files_->list_records(found.time_dimension, found.time_coordinate, keys_.time_units);
    check_columns(file_, model_.cells[0].length, model_.cells[1].length);
    for (int axis = 0; axis < 2; ++axis) orient(axis);
    read_grid();
    read_levels();
    read_surface_and_bed();
    for (int axis = 0; axis < 2; ++axis) model_.velocity[axis] = velocity(axis);
    return std::move(model_);
  }

 private:
  [[nodiscard]] const NetcdfReader& holder(const std::string& name) const { return *files_->holder(name); }
  [[nodiscard]] ModelVariable in_plan(const std::string& name, const std::string& units = "") const {
    return {files_, name, {model_.cells[0], model_.cells[1]}, units};
  }
  [[nodiscard]] ModelVariable component(int axis) const {
    return {files_, velocities_.names[axis], model_.cells, "m/s"};
  }

  /// The grid's axes rise with the file's coordinates.
  void orient(int axis) {
    model_.grid.cells[axis] = model_.cells[axis].length;
    const std::string& name = coordinates_[axis];
    if (name.empty()) return;
    const std::vector<double> values = holder(name).read_coordinate(name);
    const double step = values[1] - values[0];
    model_.cells[axis].reversed =
        (is_geographic(holder(name), name, 0) ? std::remainder(step, 360) : step) < 0;
  }

  /// The rising faces around a coordinate's points: its bounds times `scale`, or nothing if it has none.
  [[nodiscard]] std::vector<double> bounds_of(const std::string& name, double scale) const {
    const std::string bounds = holder(name).text(name, "bounds");
    if (!holder(name).has(bounds)) return {};
    std::vector<double> ends = holder(name).read_coordinate(bounds), faces;
    if (ends.size() != 2 * holder(name).read(name).size() ||
        std::ranges::any_of(ends, [](double end) { return std::isnan(end); }))
      return {};
    for (double& end : ends) end *= scale;
    std::ranges::sort(ends);
    for (std::size_t n = 0; n < ends.size(); n += 2) faces.push_back(ends[n]);
    faces.push_back(ends.back());
    return faces;
  }

  [[nodiscard]] std::vector<double> faces_along(const std::string& name, std::vector<double> centres,
                                                double sign) const {
    if (centres.front() > centres.back()) std::ranges::reverse(centres);
    const auto to_metres = conversion(holder(name).units(name), "m");
    std::vector<double> faces = bounds_of(name, sign * (to_metres ? to_metres->scale : 1));
    if (faces.empty()) faces = faces_around(centres);
    if (!rises(centres) || !rises(faces))
      holder(name).refuse(fmt::format("'{}' must rise or fall throughout", app::printable(name)));
    return faces;
  }

  void read_grid() {
    ModelGrid& grid = model_.grid;
    const std::array<std::string, 2> degrees = find_positions(*files_, model_.cells, true);
    const bool geographic = !degrees[0].empty() && !degrees[1].empty();
    const std::array<std::string, 2> names =
        geographic ? degrees : find_positions(*files_, model_.cells, false);
    if (names[0].empty() || names[1].empty())
      file_.refuse(
          fmt::format("'{}' has neither longitudes and latitudes nor x and y in a unit of length; add them, "
                      "or name a file with them in flow.grid_file",
                      app::printable(velocities_.names[0])));
    if (!geographic) check_projection();
    const auto along_one = [&](const std::string& name) { return holder(name).dimensions(name).size() == 1; };
    aligned_ = along_one(names[0]) && along_one(names[1]);
    if (aligned_ && !geographic) {
      for (int axis = 0; axis < 2; ++axis)
        grid.faces[axis] = faces_along(names[axis], read_metres(holder(names[axis]), names[axis]), 1);
      return;
    }

    const Box all{{{0, grid.cells[0]}, {0, grid.cells[1]}, {0, 1}}};
    const std::string units = geographic ? "" : "m";
    grid.centres = {{in_plan(names[0], units).read(0, all), in_plan(names[1], units).read(0, all)},
                    geographic};
    // Rounding in single precision skews a fine grid a little.
    if (const double skew = grid.skew(); !(skew < 0.1) || !grid.complete_centres())
      file_.refuse(
          fmt::format("the lines of '{}' and '{}' do not cross at right angles; interpolate the flow to a "
                      "grid whose lines do",
                      app::printable(names[0]), app::printable(names[1])));
    grid.measure_lengths();
    if (!aligned_ && !velocities_.east_and_north.has_value())
      file_.refuse(fmt::format(
          R"('{}' has no standard name that tells where it points; set flow.directions to "east-north" or "grid")",
          app::printable(velocities_.names[0])));
  }

  /// Without longitudes and latitudes, a map's x and y must be true lengths, and its y must point north.
  void check_projection() const {
    const std::string mapping = file_.text(velocities_.names[0], "grid_mapping");
    if (files_->holder(mapping) == nullptr) return;
    const std::string kind = holder(mapping).text(mapping, "grid_mapping_name");
    if (kind == "mercator" || kind.ends_with("stereographic") ||
        (!kind.empty() && velocities_.east_and_north.value_or(false)))
      file_.refuse(
          fmt::format("its projection '{}' stretches or turns the grid; add the longitude and latitude of "
                      "each cell, or name a file with them in flow.grid_file",
                      app::printable(kind)));
  }

  void read_levels() {
    ModelAxis& axis = model_.cells[2];
    const std::string& name = coordinates_[2];
    if (name.empty()) return;
    const NetcdfReader& file = holder(name);
    if (is_parametric(file, name)) {
      TerrainLevels centres = read_terrain_levels(file, name);
      axis.reversed = centres.s.front() > centres.s.back();
      if (axis.reversed) {
        std::ranges::reverse(centres.s);
        std::ranges::reverse(centres.curve);
      }
      std::vector<double> faces = centres.transform == 0 ? bounds_of(name, 1) : std::vector<double>{};
      if (!faces.empty() && faces.back() > 0.5) faces = bounds_of(name, -1);
      model_.terrain =
          faces.empty() ? faces_of_levels(file, centres) : checked_faces(file, {.s = faces, .curve = faces});
      return;
    }
    one_layer_ = axis.length == 1;
    if (one_layer_) return;
    std::vector<double> heights = read_metres(file, name);
    // Depths and heights alike lie under the surface, whatever sign they have.
    const double sign = heights.front() + heights.back() > 0 ? -1 : 1;
    for (double& height : heights) height *= sign;
    if (std::ranges::max(heights) > 0 || (sign < 0 && app::lower(file.text(name, "positive")) == "up"))
      file.refuse(
          fmt::format("'{}' has levels above 0; expected depths below the surface", app::printable(name)));
    axis.reversed = heights.front() > heights.back();
    std::vector<double>& faces = model_.fixed_levels = faces_along(name, heights, sign);
    if (-faces.back() > faces.back() - faces.end()[-2])
      file.refuse(fmt::format(
          "'{}' begins {:.6g} m down, and says nothing of the flow above; keep the levels up to the surface",
          app::printable(name), -std::ranges::max(heights)));
    faces.back() = 0;
  }

  /// By the case's key, the levels' formula, or the standard names.
  [[nodiscard]] std::string find(const std::string& given, const char* term,
                                 const app::Words& standard_names) const {
    if (!given.empty()) return given;
    const std::string& levels = coordinates_[2];
    const std::string named = levels.empty() ? "" : formula_term(holder(levels), levels, term);
    return files_->holder(named) != nullptr ? named : find_by_standard_name(*files_, standard_names);
  }

  void read_surface_and_bed() {
    // One level says nothing of the water under it: the case gives that layer's thickness.
    one_layer_ = one_layer_ || velocities_.at_surface;
    const std::string level = one_layer_ ? "" : find(keys_.level, "eta", surface_names);
    const std::string depth = one_layer_ ? "" : find(keys_.depth, "depth", bed_names);
    const std::string mask = keys_.mask.empty() ? find_land_mask(*files_, model_.cells) : keys_.mask;
    if (!level.empty()) model_.level = in_plan(level, "m");
    if (const std::string wet = files_->first_of({"wetdry_mask_rho"}); !wet.empty())
      model_.wet_mask = in_plan(wet);
    model_.has_depth = !depth.empty() || !model_.fixed_levels.empty();

    const auto optional = [&](const std::string& name, const char* units) {
      return name.empty() ? std::nullopt : std::optional(in_plan(name, units));
    };
    model_.depth = [bed = optional(depth, "m"), mask = optional(mask, ""), u = component(0),
                    faces = model_.fixed_levels, levels = model_.levels(),
                    sign =
                        !depth.empty() && app::lower(holder(depth).text(depth, "positive")) == "up" ? -1 : 1,
                    marks_land =
                        !mask.empty() && holder(mask).text(mask, "standard_name") == "land_binary_mask",
                    dries = keys_.missing_is_dry || model_.wet_mask.has_value()](Index, const Box& box) {
      const Index columns = points_in(box);
      std::vector<double> depths = bed ? bed->read(0, box) : std::vector<double>(columns, HUGE_VAL);
      const std::vector<double> masks = mask ? mask->read(0, box) : std::vector<double>(columns, 1);
      const std::vector<double> flow = u.read(0, {box[0], box[1], {faces.empty() ? levels - 1 : 0, levels}});
      for (Index n = 0; n < columns; ++n) {
        Index with_flow = 0;  // from the top down
        for (Index at = std::ssize(flow) - columns + n; at >= 0 && !std::isnan(flow[at]); at -= columns)
          ++with_flow;
        const bool land =
            (marks_land ? masks[n] > 0.5 : !(masks[n] > 0.5)) || (with_flow == 0 && !(dries && bed));
        depths[n] = land ? NAN : sign * depths[n];
        // A known bed may lie in the first level that has no values, above that level's own depth.
        if (!faces.empty())
          depths[n] = std::min(depths[n], -faces[std::max<Index>(levels - with_flow - (bed ? 1 : 0), 0)]);
      }
      return depths;
    };
  }

  [[nodiscard]] BoxReader velocity(int axis) const {
    BoxReader reader = [own = component(axis)](Index record, const Box& box) {
      return own.read(record, box);
    };
    if (!aligned_ && velocities_.east_and_north.value_or(false)) {
      reader = [axis, east = component(0), north = component(1), grid = turning_grid()](Index record,
                                                                                        const Box& box) {
        std::vector<double> values = east.read(record, box);
        const std::vector<double> northward = north.read(record, box);
        const Index width = points_along(box, 0), columns = points_in(plan_of(box));
        for (Index n = 0; n < columns; ++n) {
          const auto [x, y] =
              grid->step((box[1].first + n / width) * grid->cells[0] + box[0].first + n % width, axis);
          const double length = std::hypot(x, y);
          for (Index at = n; at < std::ssize(values); at += columns)
            values[at] = (values[at] * x + northward[at] * y) / length;
        }
        return values;
      };
    }
    if (model_.fixed_levels.empty()) return reader;
    return [reader](Index record, const Box& box) {
      std::vector<double> values = reader(record, box);
      extend_downwards(values, box);
      return values;
    };
  }

  [[nodiscard]] std::shared_ptr<const ModelGrid> turning_grid() const {
    return std::make_shared<ModelGrid>(ModelGrid{.cells = model_.grid.cells, .centres = model_.grid.centres});
  }

  std::shared_ptr<ModelFiles> files_;
  const NetcdfReader& file_;
  ModelKeys keys_;
  OceanModel model_;
  CfVelocities velocities_;
  std::array<std::string, 3> coordinates_;
  bool aligned_ = false;  ///< Its axes run east and north, or along x and y.
  bool one_layer_ = false;
};

}  // namespace

OceanModel read_cf(const std::shared_ptr<ModelFiles>& files, const ModelKeys& keys) {
  return CfReader(files, keys).read();
}

}  // namespace multigrain::multisplit
