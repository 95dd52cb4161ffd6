// The time, the water and the flow in the files of ROMS and CROCO.
#include "multisplit/files/ocean/roms.hpp"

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
    const std::string depth = roms_variable(*files_, keys_.depth.empty() ? "h" : keys_.depth);
    // The mask of the faces shows that the model had one.
    if (!keys_.mask.empty() || !files_->first_of({"mask_rho", "mask_u"}).empty())
      mask_ = roms_variable(*files_, keys_.mask.empty() ? "mask_rho" : keys_.mask);
    model_.cells = cells_.emplace(files_, depth, model_.velocity_names).axes_of(depth);
    model_.cells[2] = levels_;
    model_.grid = read_roms_grid(*cells_);

    model_.level = optional_at_cells(
        keys_.level.empty() ? files_->first_of({"zeta"}) : roms_variable(*files_, keys_.level), "m");
    model_.wet_mask = optional_at_cells(files_->first_of({"wetdry_mask_rho"}));
    check_unmasked_land();
    water_ = water_reader();
    const ModelVariable bed = cells_->variable(depth, "m");
    find_level_datum(bed);
    model_.depth = [bed, water = water_](Index, const Box& box) {
      std::vector<double> values = bed.read(0, box);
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
  /// Above 0.5 in water. Without a mask, land is where the first record has no surface, unless that may be
  /// dry.
  [[nodiscard]] BoxReader water_reader() const {
    if (!mask_.empty())
      return [mask = cells_->variable(mask_)](Index, const Box& box) { return mask.read(0, box); };
    return [level = keys_.missing_is_dry || model_.wet_mask ? std::nullopt : model_.level](Index,
                                                                                           const Box& box) {
      std::vector<double> values = level ? level->read(0, box) : std::vector<double>(points_in(box));
      for (double& value : values) value = std::isnan(value) ? 0 : 1;
      return values;
    };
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
    Box faces = cells_->all();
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
    const std::vector<double> levels = model_.level->read(last_record(), cells_->all());
    if (std::ranges::count(levels, 0.0) > 0 &&
        std::ranges::none_of(levels, [](double level) { return std::isnan(level); }))
      file_.refuse(
          "its run had a land mask, but it has no 'mask_rho'; keep that in the file, or name a file with it "
          "in flow.grid_file");
  }

  /// Where h is at most Dcrit, CROCO may write the water's depth as zeta. That goes by its version, which the
  /// file does not state. Since it never leaves less water than Dcrit, a level that does shows it.
  void find_level_datum(const ModelVariable& bed) {
    const std::vector<double> least = roms_constants(*files_, {"Dcrit"});
    if (least.size() != 1 || !model_.level || model_.wet_mask) return;
    const std::vector<double> depths = bed.read(0, cells_->all()), water = water_(0, cells_->all());
    for (const Index record : sampled_records()) {
      const std::vector<double> levels = model_.level->read(record, cells_->all());
      for (std::size_t n = 0; n < levels.size(); ++n) {
        if (!(water[n] > 0.5 && depths[n] <= least[0] && levels[n] > 0 &&
              depths[n] + levels[n] < least[0] / 2))
          continue;
        model_.level_from_bed_within = least[0];
        return;
      }
    }
  }

  [[nodiscard]] std::optional<ModelVariable> optional_at_cells(const std::string& name,
                                                               const std::string& units = "") const {
    return name.empty() ? std::nullopt : std::optional(cells_->variable(name, units));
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

    if (!levels_.dimension.empty())
      model_.terrain = read_roms_levels(*files_, levels_, keys_.transform);
    else if (model_.velocity_names[0] == "u" && keys_.velocity[0].empty())
      file_.refuse(
          "'u' holds one level alone; keep all of them, or name depth-averaged velocities in flow.variables");
  }

  /// The mask of the points on either side closes a face, whatever it holds: packing spoils fill values.
  [[nodiscard]] BoxReader velocity(int axis) const {
    ModelAxes axes = cells_->whole_axes(model_.velocity_names[axis]);
    axes[1 - axis].first = cells_->first(1 - axis);
    axes[2] = levels_;
    return [axis, velocity = ModelVariable(files_, model_.velocity_names[axis], axes, "m/s"), mask = water_,
            points = std::pair{-cells_->first(axis), cells_->rho_points(axis) - cells_->first(axis)}](
               Index record, const Box& box) {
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
  std::string mask_;
  BoxReader water_;
  ModelAxis levels_;
  std::optional<RomsCells> cells_;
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
