// A field from one variable of a NetCDF file.
#include "multisplit/files/forcing/field_file.hpp"

#include <fmt/format.h>
#include <multigrain/io/hyperslab.hpp>

#include <numeric>
#include <utility>

#include "multisplit/files/forcing/gaps.hpp"
#include "multisplit/files/forcing/listed_field.hpp"
#include "multisplit/files/forcing/terrain_levels.hpp"

namespace multigrain::multisplit {
namespace {

constexpr Index most_points_on_an_axis = 100'000'000;
constexpr double most_values_in_a_frame = 0x1p32;

double product_of(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies{});
}

class NetcdfField final : public FieldSource {
 public:
  NetcdfField(const app::Entry& entry, const Mesh& mesh, const Geometry& geometry,
              const std::string& length_units, Timeline& timeline)
      : variable_(entry.find("values") ? listed_values : entry.at("variable").text()),
        time_units_(timeline.units()) {
    entry.allow_only(field_keys);
    for (const std::string& axis : field_axes)
      if (entry.find(axis) && !entry.find("values"))
        entry.at(axis).refuse("this key goes with 'values'; to name an axis of the file, use 'dimensions'");
    if (const auto key = entry.find("position_units")) key->refuse("this is for ESRI rasters; remove it");
    if (const auto key = entry.find("fill")) fill_ = key->number();
    const auto codes = read_gap_codes(entry);
    if (codes) gap_marks_.codes = codes->numbers;
    declares_codes_ = codes.has_value();
    if (const auto key = entry.find("valid_range")) {
      const std::vector<double> bounds = key->numbers(2);
      if (bounds[0] > bounds[1]) key->refuse("expected the lower bound first");
      gap_marks_.valid_range = {bounds[0], bounds[1]};
    }
    file_ = entry.find("values") ? open_listed_field(entry, mesh, geometry, timeline) : open_field(entry);
    const std::string& path = file_->path();
    message_prefix_ = entry.message_prefix() + path + ": ";
    variable_ = variable_of_field(*file_, entry);
    const std::vector<FieldDimension> dimensions = field_dimensions(*file_, variable_, entry, length_units);
    const bool holds = holds_beyond(entry);
    rank_ = dimensions.size();
    for (int n = 0; n < std::ssize(dimensions); ++n) {
      const FieldDimension& dimension = dimensions[n];
      if (dimension.length == 0) entry.refuse(path + ": the variable holds no values");
      if (dimension.length == 1) continue;
      if (dimension.length > most_points_on_an_axis)
        entry.refuse(fmt::format("{}: '{}' has over {} points; thin it out", path,
                                 app::printable(dimension.name), most_points_on_an_axis));
      if (!dimension.axis)
        entry.refuse(fmt::format(
            "cannot tell which axis the dimension '{0}' is; name it, as in dimensions = {{ x = \"{0}\" }}",
            app::printable(dimension.name)));
      const int axis = *dimension.axis;
      if (axes_[axis].dimension >= 0)
        entry.refuse(
            fmt::format("two dimensions stand for {}; tell them apart with 'dimensions'", field_axes[axis]));
      axes_[axis].dimension = n;
      // Listed times are converted already.
      const std::string time_units =
          entry.find("time_units") && !entry.find("time") ? entry.at("time_units").text() : "";
      entry.blame([&] {
        if (dimension.coordinate.empty()) return spread_axis(axis, dimension, mesh);
        if (axis == time_axis) return read_times(dimension, time_units, timeline);
        if (axis == 2 && is_parametric(*file_, dimension.coordinate))
          read_levels(dimension.coordinate, geometry, length_units);
        else
          read_positions(dimension, mesh, geometry, length_units);
        put_in_order(axis, dimension.coordinate);
        const std::string reason = objection_to_extent(axes_[axis].coordinates, axis, mesh, geometry, holds);
        if (!reason.empty())
          file_->refuse(fmt::format("'{}' {}", app::printable(dimension.coordinate), reason));
      });
    }
    if (varies_in_time()) entry.blame([&] { choose_frames(timeline.start(), timeline.end()); });
  }

  /// All but its source.
  [[nodiscard]] StatedField description() const {
    return {{.coordinates = {axes_[0].coordinates, axes_[1].coordinates, axes_[2].coordinates},
             .times = axes_[time_axis].coordinates,
             .fill = fill_,
             .needed = 0,
             .message_prefix = message_prefix_},
            file_->units(variable_),
            varies_in_time(),
            spread_};
  }

  [[nodiscard]] Block read(Index frame, const Box& box) const override {
    Block result;
    const io::Hyperslab block = block_of(box, records_.at(frame));
    const std::vector<Index>& count = block.count;
    if (product_of(count) > most_values_in_a_frame)
      file_->refuse("a rank's part of one frame has over 2^32 values; thin the field out, or use more ranks");
    for (int axis = 0; axis < 3; ++axis) {
      const int dimension = axes_[axis].dimension;
      if (dimension < 0) continue;
      Index stride = 1;
      for (std::size_t faster = dimension + 1; faster < rank_; ++faster) stride *= count[faster];
      result.strides[axis] = axes_[axis].reversed ? -stride : stride;
      if (axes_[axis].reversed) result.origin += (count[dimension] - 1) * stride;
    }
    result.values = values_in(block);
    return result;
  }

  void check(std::span<const double> values) const override {
    if (const auto codes = declares_codes_ ? std::vector<double>{} : find_gap_codes(values); !codes.empty())
      throw InputError(message_prefix_ + undeclared_gap_codes({.numbers = codes}));
  }
  [[nodiscard]] std::string date_of(Index frame) const override {
    return varies_in_time() ? time_units_.describe(axes_[time_axis].coordinates[frame]) : "";
  }

 private:
  static constexpr int time_axis = 3;
  struct Axis {
    int dimension = -1;
    std::vector<double> coordinates{0.0};  ///< Rising.
    bool reversed = false;
  };

  [[nodiscard]] bool varies_in_time() const { return axes_[time_axis].dimension >= 0; }

  void spread_axis(int axis, const FieldDimension& dimension, const Mesh& mesh) {
    const std::string name = app::printable(dimension.name);
    if (axis == time_axis) file_->refuse("it needs a variable '" + name + "' that holds the times");
    spread_ |= 1U << axis;
    Mesh spread = mesh;
    if (dimension.length != mesh.cells[axis]) spread.edges[axis].clear();
    spread.cells[axis] = dimension.length;
    axes_[axis].coordinates = spread.centres(axis);
  }

  void read_positions(const FieldDimension& dimension, const Mesh& mesh, const Geometry& geometry,
                      const std::string& length_units) {
    const int axis = *dimension.axis;
    const std::string& name = dimension.coordinate;
    const Conversion convert = to_positions(*file_, dimension, length_units);
    if (axis == 2 && geometry.sigma)
      file_->refuse(
          fmt::format("'{}' holds fixed heights, but the case's levels follow the bed; give it on sigma "
                      "levels, or fix the case's levels with grid.z",
                      app::printable(name)));
    const std::string positive = app::lower(file_->text(name, "positive"));
    const bool depths =
        axis == 2 && (positive.empty() ? file_->text(name, "standard_name") == "depth" : positive == "down");
    std::vector<double>& coordinates = axes_[axis].coordinates = file_->read_coordinate(name);
    for (double& position : coordinates)
      position = depths ? mesh.high[2] - convert(position) : convert(position);
  }

  /// In metres, if a term of the levels' formula is the same everywhere and always.
  [[nodiscard]] std::optional<double> uniform_term(const std::string& coordinate, const char* term) const {
    constexpr double most_values = 1e7;
    const std::string name = formula_term(*file_, coordinate, term);
    if (!file_->has(name)) return term == std::string_view("eta") ? std::optional(0.0) : std::nullopt;
    double count = 1;
    for (const auto& dimension : file_->dimensions(name)) count *= static_cast<double>(dimension.length);
    std::vector<double> values = count <= most_values ? read_metres(*file_, name) : std::vector<double>{};
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty() || std::ranges::min(values) != std::ranges::max(values)) return std::nullopt;
    return values[0];
  }

  /// Levels that follow the bed are shares of the case's own column, or else heights over a flat bed.
  void read_levels(const std::string& name, const Geometry& geometry, const std::string& length_units) {
    TerrainLevels levels;
    try {
      levels = read_terrain_levels(*file_, name);
    } catch (const InputError& error) {
      throw InputError(error.what() +
                       std::string(R"(, or set spread = ["z"] if its points span the grid evenly)"));
    }
    const auto depth = uniform_term(name, "depth"), level = geometry.sigma ? 0.0 : uniform_term(name, "eta");
    const bool fits = geometry.sigma
                          ? geometry.sigma.node().op == CaseOp::coordinate && (levels.transform == 0 || depth)
                          : depth && level;
    if (!fits)
      file_->refuse(fmt::format(
          "'{}' holds an {} over a bed or under a surface that varies or is not stated; read the file with "
          "flow.file, or give plain sigma levels to a case with grid.depth and no grid.z",
          app::printable(name), file_->text(name, "standard_name")));
    const Conversion convert = conversion("m", length_units).value_or(Conversion{});
    std::vector<double>& coordinates = axes_[2].coordinates = levels.s;
    for (std::size_t k = 0; k < coordinates.size(); ++k) {
      const double share = levels.share(k, depth.value_or(0));
      coordinates[k] = geometry.sigma
                           ? share
                           : convert(level.value_or(0) + (depth.value_or(0) + level.value_or(0)) * share);
    }
  }

  void read_times(const FieldDimension& dimension, const std::string& given_units, Timeline& timeline) {
    const std::string& name = dimension.coordinate;
    std::vector<double>& times = axes_[time_axis].coordinates = file_->read_coordinate(name);
    try {
      if (const auto units = time_units_of(*file_, name, given_units)) timeline.convert(times, *units);
    } catch (const InputError& error) {
      file_->refuse(
          fmt::format("'{}': {}{}", app::printable(name), error.what(),
                      given_units.empty() ? "; the key 'time_units' replaces the file's units" : ""));
    }
    put_in_order(time_axis, name);
  }

  void put_in_order(int axis, const std::string& coordinate) {
    std::vector<double>& coordinates = axes_[axis].coordinates;
    axes_[axis].reversed = coordinates.front() > coordinates.back();
    if (axes_[axis].reversed) std::reverse(coordinates.begin(), coordinates.end());
    for (std::size_t n = 1; n < coordinates.size(); ++n) {
      if (!(coordinates[n] > coordinates[n - 1]))
        file_->refuse("'" + app::printable(coordinate) + "' must rise or fall throughout");
    }
  }

  /// Keeps the frames from the last one up to `start` to the first one from `end` on. One without any value
  /// is left out, and so is bridged by its neighbours.
  void choose_frames(double start, double end) {
    const std::vector<double> all = std::move(axes_[time_axis].coordinates);
    Box whole;
    for (int axis = 0; axis < 3; ++axis) whole[axis] = {0, std::ssize(axes_[axis].coordinates)};
    const auto record_of = [&](Index n) { return axes_[time_axis].reversed ? std::ssize(all) - 1 - n : n; };
    // Where the last frame had a value, the next nearly always has one too.
    std::optional<io::Hyperslab> probe;
    const auto counts = [&](Index n) {
      if (probe) probe->start[axes_[time_axis].dimension] = record_of(n);
      if (fill_ || (probe && !std::isnan(values_in(*probe)[0]))) return true;
      const auto found = find_value(block_of(whole, record_of(n)));
      if (found) probe = found;
      return found.has_value();
    };
    Index n = std::max<Index>(std::upper_bound(all.begin(), all.end(), start) - all.begin() - 1, 0);
    while (n > 0 && !counts(n)) --n;
    std::vector<double>& times = axes_[time_axis].coordinates = {};
    records_.clear();
    for (; n < std::ssize(all) && (times.empty() || times.back() < end); ++n) {
      if (!counts(n)) continue;
      times.push_back(all[n]);
      records_.push_back(record_of(n));
    }
    if (times.empty())
      file_->refuse(
          fmt::format("every value of '{}' is missing or outside its valid range; set 'valid_range' if "
                      "the file's is wrong",
                      app::printable(variable_)));
  }

  /// A block of one value that is not missing.
  [[nodiscard]] std::optional<io::Hyperslab> find_value(io::Hyperslab block) const {
    constexpr double piece = 0x1p20;
    if (product_of(block.count) > piece) {
      const auto slowest =
          std::find_if(block.count.begin(), block.count.end(), [](Index n) { return n > 1; }) -
          block.count.begin();
      const Index whole = block.count[slowest];
      block.count[slowest] = whole / 2;
      if (auto found = find_value(block)) return found;
      block.start[slowest] += whole / 2;
      block.count[slowest] = whole - whole / 2;
      return find_value(block);
    }
    const std::vector<double> values = values_in(block);
    Index at = std::find_if(values.begin(), values.end(), [](double value) { return !std::isnan(value); }) -
               values.begin();
    if (at == std::ssize(values)) return std::nullopt;
    for (std::size_t dimension = rank_; dimension-- > 0;) {
      block.start[dimension] += at % block.count[dimension];
      at /= std::exchange(block.count[dimension], 1);
    }
    return block;
  }

  /// `record` counts the file's times, in its own order.
  [[nodiscard]] io::Hyperslab block_of(const Box& box, Index record) const {
    io::Hyperslab block{std::vector<Index>(rank_, 0), std::vector<Index>(rank_, 1)};
    if (varies_in_time()) block.start[axes_[time_axis].dimension] = record;
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [dimension, all, reversed] = axes_[axis];
      if (dimension < 0) continue;
      const auto [first, end] = box[axis];
      block.start[dimension] = reversed ? std::ssize(all) - end : first;
      block.count[dimension] = end - first;
    }
    return block;
  }

  [[nodiscard]] std::vector<double> values_in(const io::Hyperslab& block) const {
    std::vector<double> values = file_->read(variable_, block.start, block.count);
    file_->unpack(variable_, values, gap_marks_);
    return values;
  }

  std::unique_ptr<NetcdfReader> file_;
  std::string variable_;
  TimeUnits time_units_;  ///< The case's.
  std::string message_prefix_;
  std::size_t rank_ = 0;
  std::array<Axis, 4> axes_;
  std::vector<Index> records_{0};  ///< For each frame, its place in the file.
  GapMarks gap_marks_;
  unsigned spread_ = 0;
  bool declares_codes_ = false;
  std::optional<double> fill_;
};

}  // namespace

StatedField read_netcdf_field(const app::Entry& entry, const Mesh& mesh, const std::string& length_units,
                              Timeline& timeline, const Geometry& geometry) {
  const auto source = std::make_shared<NetcdfField>(entry, mesh, geometry, length_units, timeline);
  StatedField field = source->description();
  field.source = source;
  return field;
}

}  // namespace multigrain::multisplit
