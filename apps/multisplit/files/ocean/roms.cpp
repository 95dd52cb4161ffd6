// ROMS and CROCO. Their outermost rho points are boundary values: the cells are those with u and v on all
// four faces.
#include "multisplit/files/ocean/ocean_model.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {
namespace {

std::string roms_velocity(const ModelFiles& files, const ModelKeys& keys, int axis) {
  if (!keys.velocity[axis].empty()) return keys.velocity[axis];
  return std::string(axis == 0 ? "u" : "v") + (files.first().has("u") ? "" : "bar");
}

class RomsReader {
 public:
  RomsReader(std::shared_ptr<ModelFiles> files, ModelKeys keys)
      : files_(std::move(files)), file_(files_->first()), keys_(std::move(keys)) {}

  OceanModel read() {
    for (int axis = 0; axis < 2; ++axis) model_.velocity_names[axis] = roms_velocity(*files_, keys_, axis);
    read_time_and_levels();
    depth_ = needed(keys_.depth.empty() ? "h" : keys_.depth);
    // The mask of the faces shows that the model had one.
    if (!keys_.mask.empty() || !files_->first_of({"mask_rho", "mask_u"}).empty())
      mask_ = needed(keys_.mask.empty() ? "mask_rho" : keys_.mask);
    for (int axis = 0; axis < 2; ++axis) rho_[axis] = whole_axes(depth_)[axis].length;
    check_columns(file_, rho_[0], rho_[1]);
    for (int axis = 0; axis < 2; ++axis) find_cells(axis);
    model_.cells = axes_at_cells(depth_);
    model_.cells[2] = levels_;
    read_grid();

    model_.level =
        optional_at_cells(keys_.level.empty() ? files_->first_of({"zeta"}) : needed(keys_.level), "m");
    model_.wet_mask = optional_at_cells(files_->first_of({"wetdry_mask_rho"}));
    check_unmasked_land();
    water_ = water_reader();
    find_level_datum();
    model_.depth = [depth = at_cells(depth_, "m"), water = water_](Index, const Box& box) {
      std::vector<double> values = depth.read(0, box);
      const std::vector<double> flags = water(0, box);
      for (std::size_t n = 0; n < values.size(); ++n) values[n] = flags[n] > 0.5 ? values[n] : NAN;
      return values;
    };
    model_.staggered = true;
    for (int axis = 0; axis < 2; ++axis) {
      model_.velocity[axis] = velocity(axis);
      model_.walls[axis] = {is_wall(axis, 0), is_wall(axis, model_.grid.cells[axis])};
    }
    return std::move(model_);
  }

 private:
  [[nodiscard]] std::string needed(const std::string& name) const {
    if (files_->holder(name) == nullptr)
      file_.refuse(fmt::format(
          "it has no variable '{}'; if the grid has a file of its own, name that in flow.grid_file",
          app::printable(name)));
    return name;
  }

  /// Above 0.5 in water. Without a mask, land is where the first record has no surface, unless that may be
  /// dry.
  [[nodiscard]] BoxReader water_reader() const {
    if (!mask_.empty()) return [mask = at_cells(mask_)](Index, const Box& box) { return mask.read(0, box); };
    return [level = keys_.missing_is_dry || model_.wet_mask ? std::nullopt : model_.level](Index,
                                                                                           const Box& box) {
      std::vector<double> values = level ? level->read(0, box) : std::vector<double>(points_in(box));
      for (double& value : values) value = std::isnan(value) ? 0 : 1;
      return values;
    };
  }

  [[nodiscard]] Box all_cells() const {
    return {{{0, model_.grid.cells[0]}, {0, model_.grid.cells[1]}, {0, 1}}};
  }
  [[nodiscard]] Index last_record() const { return std::ssize(files_->times()) - 1; }
  /// Some from all of the run, and few enough for every rank to read.
  [[nodiscard]] std::vector<Index> sampled_records() const {
    constexpr Index most = 32;
    std::vector<Index> records;
    for (Index n = last_record(); n >= 0; n -= last_record() / most + 1) records.push_back(n);
    return records;
  }

  /// Whether the faces of that index carry no flow, since land lies beyond or the model closed that side.
  [[nodiscard]] bool is_wall(int axis, Index face) const {
    Box faces = all_cells();
    faces[axis] = {face, face + 1};
    faces[2] = {0, levels_.length};
    return std::ranges::none_of(sampled_records(), [&](Index record) {
      return std::ranges::any_of(model_.velocity[axis](record, faces),
                                 [](double speed) { return std::abs(speed) > 0; });
    });
  }

  /// CROCO and the older ROMS write 0 on land, which only the mask tells from still water.
  void check_unmasked_land() const {
    const std::string options = file_.text("", "CPP-options") + file_.text("", "CPP_options");
    if (!mask_.empty() || !model_.level || model_.wet_mask || options.find("MASKING") == std::string::npos)
      return;
    const std::vector<double> levels = model_.level->read(last_record(), all_cells());
    if (std::ranges::count(levels, 0.0) > 0 &&
        std::ranges::none_of(levels, [](double level) { return std::isnan(level); }))
      file_.refuse(
          "its run had a land mask, but it has no 'mask_rho'; keep that in the file, or name a file with it "
          "in flow.grid_file");
  }

  /// Where h is at most Dcrit, CROCO may write the water's depth as zeta. That goes by its version, which the
  /// file does not state. Since it never leaves less water than Dcrit, a level that does shows it.
  void find_level_datum() {
    const std::vector<double> least = constants({"Dcrit"});
    if (least.size() != 1 || !model_.level || model_.wet_mask) return;
    const std::vector<double> depths = at_cells(depth_, "m").read(0, all_cells()),
                              water = water_(0, all_cells());
    for (const Index record : sampled_records()) {
      const std::vector<double> levels = model_.level->read(record, all_cells());
      for (std::size_t n = 0; n < levels.size(); ++n) {
        if (!(water[n] > 0.5 && depths[n] <= least[0] && levels[n] > 0 &&
              depths[n] + levels[n] < least[0] / 2))
          continue;
        model_.level_from_bed_within = least[0];
        return;
      }
    }
  }

  /// A variable's last two dimensions.
  [[nodiscard]] ModelAxes whole_axes(const std::string& name) const {
    const NetcdfReader& file = *files_->holder(needed(name));
    const auto all = file.dimensions(name);
    if (all.size() < 2) file.refuse(fmt::format("expected '{}' over eta and xi", app::printable(name)));
    return {{{all.back().name, all.back().length}, {all.end()[-2].name, all.end()[-2].length}}};
  }

  [[nodiscard]] std::vector<double> whole(const std::string& name) const {
    const ModelAxes axes = whole_axes(name);
    return ModelVariable(files_, name, axes).read(0, {{{0, axes[0].length}, {0, axes[1].length}, {0, 1}}});
  }

  [[nodiscard]] ModelAxes axes_at_cells(const std::string& name) const {
    ModelAxes axes = whole_axes(name);
    for (int axis = 0; axis < 2; ++axis) axes[axis] = {axes[axis].dimension, rho_[axis], first_[axis]};
    return axes;
  }
  [[nodiscard]] ModelVariable at_cells(const std::string& name, const std::string& units = "") const {
    return {files_, name, axes_at_cells(name), units};
  }
  [[nodiscard]] std::optional<ModelVariable> optional_at_cells(const std::string& name,
                                                               const std::string& units = "") const {
    return name.empty() ? std::nullopt : std::optional(at_cells(name, units));
  }

  /// CROCO keeps some in attributes of the file.
  [[nodiscard]] std::vector<double> constants(const app::Words& names) const {
    for (const std::string& name : names) {
      if (const NetcdfReader* file = files_->holder(name)) return file->read_coordinate(name);
      if (std::vector<double> values = file_.numbers("", name); !values.empty()) return values;
    }
    return {};
  }

  void read_time_and_levels() {
    auto outer = file_.dimensions(model_.velocity_names[0]);
    outer.resize(outer.size() - 2);
    if (!outer.empty() && (outer.back().name.starts_with("s_") || outer.size() > 1)) {
      levels_ = {outer.back().name, outer.back().length};
      outer.pop_back();
    }
    const std::string dimension = outer.empty() ? "" : outer[0].name;
    std::string coordinate;
    // The first that has dates, or else the last that is there.
    for (const std::string& name :
         {std::string("ocean_time"), dimension, std::string("time"), std::string("scrum_time")})
      if (file_.has(name) && (coordinate.empty() || !has_origin(file_.units(coordinate)))) coordinate = name;
    if (coordinate.empty() && !outer.empty() && outer[0].length != 1)
      file_.refuse(fmt::format("it needs a variable '{}' that holds the times", app::printable(dimension)));
    files_->list_records(dimension, coordinate, keys_.time_units);

    if (!levels_.dimension.empty()) return read_levels();
    if (model_.velocity_names[0] == "u" && keys_.velocity[0].empty())
      file_.refuse(
          "'u' holds one level alone; keep all of them, or name depth-averaged velocities in flow.variables");
  }

  [[nodiscard]] int transform() const {
    if (keys_.transform != 0) return keys_.transform;
    const std::vector<double> stated = constants({"Vtransform"});
    if (stated.size() == 1 && (stated[0] == 1 || stated[0] == 2)) return static_cast<int>(stated[0]);
    const std::string kind = app::lower(app::trim(file_.text("", "VertCoordType")));
    const std::string formula =
        file_.has(levels_.dimension) ? file_.text(levels_.dimension, "standard_name") : "";
    if (kind == "new" || kind == "sm09" || formula == "ocean_s_coordinate_g2") return 2;
    // CROCO names the newer transform, and is silent on the older.
    if (kind == "old" || formula.starts_with("ocean_s_coordinate") || !file_.numbers("", "sc_w").empty())
      return 1;
    file_.refuse("it does not state its Vtransform; set flow.vertical_transform to 1 or 2");
  }

  /// The faces around levels whose curve the file gives only by its parameters.
  [[nodiscard]] TerrainLevels stretched(TerrainLevels centres) const {
    const std::vector<double> kind = constants({"Vstretching"}), surface = constants({"theta_s"}),
                              bed = constants({"theta_b"});
    if (kind.size() != 1 || (kind[0] != 1 && kind[0] != 2 && kind[0] != 4) || surface.size() != 1 ||
        bed.size() != 1 || centres.s.empty())
      file_.refuse(
          "its levels need 'Cs_w' or 'Cs_r', or else 's_rho', 'theta_s', 'theta_b' and a 'Vstretching' of 1, "
          "2 or 4; keep them in the file");
    centres.curve = centres.s;
    TerrainLevels faces = faces_of_levels(file_, std::move(centres));
    for (double& point : faces.curve)
      point = stretching(static_cast<int>(kind[0]), surface[0], bed[0], point);
    return checked_faces(file_, std::move(faces));
  }

  void read_levels() {
    if (const std::string& name = levels_.dimension; file_.has(name) && conversion(file_.units(name), "m"))
      file_.refuse("its staggered velocities lie at fixed depths; interpolate them to the cells' centres");
    const std::vector<double> critical = constants({"hc"}), at_faces = constants({"Cs_w"});
    const bool faces = !at_faces.empty();
    TerrainLevels levels{.transform = transform(),
                         .s = faces ? constants({"sc_w", "s_w"}) : constants({"sc_r", "sc_rho", "s_rho"}),
                         .curve = faces ? at_faces : constants({"Cs_r", "Cs_rho"})};
    const auto count = static_cast<double>(levels_.length);
    for (auto k = std::ssize(levels.s); levels.s.size() < levels.curve.size(); ++k)
      levels.s.push_back((static_cast<double>(k) + (faces ? 0 : 0.5)) / count - 1);
    if (critical.size() != 1) file_.refuse("its levels need 'hc'; keep that in the file");
    levels.critical_depth = critical[0];
    if (levels.curve.empty()) {
      model_.terrain = stretched(levels);
      return;
    }
    if (std::ssize(levels.curve) != levels_.length + (faces ? 1 : 0))
      file_.refuse(
          "it holds only some of its levels; keep all, or name depth-averaged velocities in flow.variables");
    model_.terrain = faces ? checked_faces(file_, levels) : faces_of_levels(file_, levels);
  }

  /// With as many faces as rho points, each face normally follows the point of its index. The positions or
  /// the masks tell if it comes before it.
  [[nodiscard]] bool faces_come_first(int axis) const {
    const Index stride = axis == 0 ? 1 : rho_[0];
    for (const std::string what : {"lon", "lat", "x", "y", "mask"}) {
      const std::string of_faces = what + (axis == 0 ? "_u" : "_v");
      if (files_->holder(of_faces) == nullptr || files_->holder(what + "_rho") == nullptr) continue;
      const std::vector<double> faces = whole(of_faces), points = whole(what + "_rho");
      if (faces.size() != points.size() || std::ssize(points) != rho_[0] * rho_[1]) continue;
      const auto misfit = [&](Index n, Index other) {
        const double between = what == "mask" ? points[n] * points[other] : (points[n] + points[other]) / 2;
        return std::fmax(std::abs(faces[n] - between), 0);
      };
      double if_before = 0, if_after = 0;
      for (Index n = 0; n < std::ssize(points); ++n) {
        if (const Index index = n / stride % rho_[axis]; index == 0 || index == rho_[axis] - 1) continue;
        if_before += misfit(n, n - stride);
        if_after += misfit(n, n + stride);
      }
      if (if_before < 0.2 * if_after || if_after < 0.2 * if_before) return if_before < if_after;
    }
    return false;
  }

  void find_cells(int axis) {
    const std::string& name = model_.velocity_names[axis];
    const ModelAxes axes = whole_axes(name);
    const Index faces = axes[axis].length;
    if (std::abs(faces - rho_[axis]) > 1 || axes[1 - axis].length != rho_[1 - axis] || faces < 2)
      file_.refuse(fmt::format(
          "'{}' has {} x {} points, which are not the faces of the {} x {} of '{}'; cut all "
          "variables and the grid alike, to 3 x 3 points or more",
          app::printable(name), axes[0].length, axes[1].length, rho_[0], rho_[1], app::printable(depth_)));
    first_[axis] = faces > rho_[axis] || (faces == rho_[axis] && faces_come_first(axis)) ? 0 : 1;
    model_.grid.cells[axis] = faces - 1;
  }

  void read_grid() {
    ModelGrid& grid = model_.grid;
    const Box all = all_cells();
    const std::array<std::string, 2> systems[] = {
        {"lon_rho", "lat_rho"}, {"nav_lon_rho", "nav_lat_rho"}, {"x_rho", "y_rho"}};
    for (const auto& names : systems) {
      if (files_->holder(names[0]) == nullptr) continue;
      // They may each run along one axis.
      const auto values = [&](const std::string& name) {
        const bool is_list = files_->holder(needed(name))->dimensions(name).size() < 2;
        return ModelVariable(files_, name, axes_at_cells(is_list ? depth_ : name)).read(0, all);
      };
      Centres centres{{values(names[0]), values(names[1])}, names[0] != "x_rho"};
      // A run on a plane may have a longitude and a latitude of 0 everywhere.
      if (centres.geographic && centres.along[0].front() == centres.along[0].back() &&
          centres.along[1].front() == centres.along[1].back() && centres.along[0].size() > 1)
        continue;
      grid.centres = std::move(centres);
      break;
    }
    const bool placed = !grid.centres.along[0].empty();
    if (placed && files_->holder("pm") == nullptr && std::ranges::min(grid.cells) > 1 &&
        grid.complete_centres())
      grid.measure_lengths();
    else
      read_metrics(all);
    if (placed) check_metrics();
    if (!grid.centres.geographic) straighten();
    if (!grid.rectilinear() && (!placed || !grid.complete_centres()))
      file_.refuse(
          "its cells need positions, in lon_rho and lat_rho or x_rho and y_rho; name a file with them in "
          "flow.grid_file");
  }

  void read_metrics(const Box& all) {
    for (int axis = 0; axis < 2; ++axis) {
      std::vector<double>& lengths = model_.grid.lengths[axis] =
          at_cells(axis == 0 ? "pm" : "pn").read(0, all);
      // Land may lack them.
      const auto known = std::ranges::find_if(lengths, [](double metric) { return metric > 0; });
      if (known == lengths.end()) file_.refuse("'pm' and 'pn' must be above 0");
      for (double last = *known; double& length : lengths) length = 1 / (last = length > 0 ? length : last);
    }
  }

  void check_metrics() const {
    const ModelGrid& grid = model_.grid;
    for (int axis = 0; axis < 2; ++axis) {
      double by_centres = 0, by_metrics = 0;
      for (Index n = 0; n < std::ssize(grid.lengths[axis]) && grid.cells[axis] > 1; ++n) {
        const auto [east, north] = grid.step(n, axis);
        if (std::isnan(east + north)) continue;
        by_centres += std::hypot(east, north);
        by_metrics += grid.lengths[axis][n];
      }
      if (by_centres > 1.5 * by_metrics)
        file_.refuse(
            fmt::format("its points are {:.2g} times as far apart as '{}' says; cut it without a stride",
                        by_centres / by_metrics, axis == 0 ? "pm" : "pn"));
    }
  }

  /// Makes a grid on a plane rectilinear, if its lines run along x and y.
  void straighten() {
    ModelGrid& grid = model_.grid;
    std::array<std::vector<double>, 2> faces;
    for (int axis = 0; axis < 2; ++axis) {
      const std::vector<double>&lengths = grid.lengths[axis], &centres = grid.centres.along[axis];
      const Index stride = axis == 0 ? 1 : grid.cells[0];
      faces[axis] = {centres.empty() ? 0 : centres[0] - lengths[0] / 2};
      for (Index n = 0; n < grid.cells[axis]; ++n)
        faces[axis].push_back(faces[axis].back() + lengths[n * stride]);
      for (Index n = 0; n < std::ssize(lengths); ++n) {
        const Index index = n / stride % grid.cells[axis];
        const double low = faces[axis][index], width = faces[axis][index + 1] - low;
        if (!(std::abs(lengths[n] - width) < 1e-4 * width) ||
            (!centres.empty() && !(std::abs(centres[n] - low - width / 2) < 0.05 * width)))
          return;
      }
    }
    grid.faces = std::move(faces);
  }

  /// The mask of the points on either side closes a face, whatever it holds: packing spoils fill values.
  [[nodiscard]] BoxReader velocity(int axis) const {
    ModelAxes axes = whole_axes(model_.velocity_names[axis]);
    axes[1 - axis].first = first_[1 - axis];
    axes[2] = levels_;
    return [axis, velocity = ModelVariable(files_, model_.velocity_names[axis], axes, "m/s"), mask = water_,
            points = std::pair{-first_[axis], rho_[axis] - first_[axis]}](Index record, const Box& box) {
      std::vector<double> values = velocity.read(record, box);
      Box around = plan_of(box);
      around[axis] = {std::max(box[axis].first - 1, points.first), std::min(box[axis].second, points.second)};
      const std::vector<double> water = mask(0, around);
      for (Index n = 0; n < std::ssize(values); ++n) {
        for (const Index side : {-1, 0}) {
          std::array<Index, 2> at{n % points_along(box, 0), n / points_along(box, 0) % points_along(box, 1)};
          at[axis] = std::clamp<Index>(at[axis] + box[axis].first + side - around[axis].first, 0,
                                       points_along(around, axis) - 1);
          if (!(water[at[1] * points_along(around, 0) + at[0]] > 0.5)) values[n] = 0;
        }
      }
      return values;
    };
  }

  std::shared_ptr<ModelFiles> files_;
  const NetcdfReader& file_;
  ModelKeys keys_;
  OceanModel model_;
  std::string depth_, mask_;
  BoxReader water_;
  ModelAxis levels_;
  std::array<Index, 2> rho_{},
      first_{};  ///< The number of rho points, and that of the first cell among them.
};

}  // namespace

bool is_roms(const ModelFiles& files, const ModelKeys& keys) {
  const std::string u = roms_velocity(files, keys, 0);
  const auto dimensions =
      files.first().has(u) ? files.first().dimensions(u) : std::vector<NetcdfReader::Dimension>{};
  return dimensions.size() >= 2 && (dimensions.back().name == "xi_u" || dimensions.back().name == "x_u");
}

OceanModel read_roms(const std::shared_ptr<ModelFiles>& files, const ModelKeys& keys) {
  return RomsReader(files, keys).read();
}

}  // namespace multigrain::multisplit
