#include <multigrain/core/buffer.hpp>
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/gather.hpp>
#include <multigrain/io/reader.hpp>
#include <multigrain/io/writer.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "contents.hpp"

namespace multigrain::io {
namespace {

using detail::Coordinate;
using detail::Item;
using detail::time_name;

std::string shortest_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// A whole file, or a piece with one record. Construction is collective, and refuses what cannot be written.
class Snapshot {
 public:
  Snapshot(const std::string& path, const halo::Grid& grid, const Variables& variables,
           const Options& options, std::optional<double> time)
      : path_(path),
        grid_(grid),
        options_(options),
        time_(time),
        items_(detail::items_of(path, grid, variables, options)),
        coordinates_(detail::coordinates_of(grid, items_, options)) {
    for (const Coordinate& coordinate : coordinates_)
      declared_.push_back({.name = coordinate.dimension.name, .dimensions = {coordinate.dimension}});
    if (time_) declared_.push_back({.name = time_name, .has_records = true});
    std::erase_if(items_, [&](const Item& item) { return is_the_time(item); });
    for (const Item& item : items_) declare(item);
    for (const Attribute& attribute : options_.attributes) std::ignore = owner_of(attribute);
  }

  [[nodiscard]] const std::vector<Declaration>& declared() const { return declared_; }

  void define(Writer& file) const {
    std::map<std::string, int> dimensions;
    if (time_) dimensions[time_name] = file.dimension(time_name, Writer::unlimited);
    for (const Declaration& variable : declared_) {
      std::vector<int> ids;
      if (variable.has_records) ids.push_back(dimensions.at(time_name));
      for (const auto& [name, length] : variable.dimensions) {
        if (!dimensions.contains(name)) dimensions[name] = file.dimension(name, length);
        ids.push_back(dimensions.at(name));
      }
      file.variable(variable.name, variable.type, ids);
    }
    file.attribute(Writer::global, "source", std::string("Multigrain ") + version);
    file.attribute(Writer::global, detail::format_name, detail::format, Type::int32);
    // Not on the other axes, which ParaView would then take for a longitude and a latitude.
    if (time_) file.attribute(time_id(), "axis", "T");
    for (const Attribute& attribute : options_.attributes) define(file, attribute);
  }

  /// Each position comes from a block at the low end of the other axes.
  void write_coordinates(Writer& file) const {
    for (int id = 0; id < std::ssize(coordinates_); ++id) {
      const Coordinate& coordinate = coordinates_[id];
      const int axis = coordinate.axis;
      halo::FieldOptions points;
      points.staggered[axis] = coordinate.on_faces;
      const halo::Box box = halo::owned_box(grid_, points, grid_.rank());
      const bool writes = box.begin[(axis + 1) % 3] == 0 && box.begin[(axis + 2) % 3] == 0;
      file.write(id, {{box.begin[axis]}, {writes ? box.size(axis) : 0}}, Type::float64,
                 [&](const Hyperslab& part, void* values) {
                   for (Index i = 0; i < part.count[0]; ++i)
                     static_cast<double*>(values)[i] = coordinate.at(part.start[0] + i, grid_, options_);
                 });
    }
  }

  void write_values(Writer& file, gpu::StreamHandle stream) const {
    const std::vector<Index> record(time_ ? 1 : 0, 0);
    const Hyperslab number{record, std::vector<Index>(record.size(), grid_.rank() == 0 ? 1 : 0)};
    if (time_) file.write(time_id(), number, &*time_);
    auto id = static_cast<int>(declared_.size() - items_.size());
    for (const Item& item : items_) {
      const Type stored = declared_[id].type;
      if (item.number != nullptr) file.write(id, number, stored, item.number);
      for (Index n = 0; item.number == nullptr && n < item.components(); ++n)
        file.write(id, item.block(grid_, record, n), stored, [&](const Hyperslab& part, void* values) {
          const Buffer<double> wide(stored != item.declared.type ? part.values() : 0);
          halo::copy_out(grid_, item.field, part.box(grid_.dimensions()), item.first_component + n,
                         wide.size() > 0 ? wide.data() : values, stream);
          round_to_floats(item, wide.span(), static_cast<float*>(values));
        });
      ++id;
    }
  }

  /// For one rank. The number of the file's records that precede this one. Refuses a file of another kind.
  [[nodiscard]] Index records_before(const Reader& earlier) const {
    const auto refuse = [&](const std::string& reason) {
      earlier.refuse("cannot append to it, since " + reason + "; choose another name");
    };
    detail::check_format(earlier);
    const auto [their, our] = std::ranges::mismatch(earlier.variables(), declared_);
    if (their != earlier.variables().end() || our != declared_.end())
      refuse("it has " + (their == earlier.variables().end() ? "nothing" : their->text()) +
             " where this run has " + (our == declared_.end() ? "nothing" : our->text()));
    for (const Coordinate& coordinate : coordinates_) {
      const std::vector<double> stored = earlier.read(coordinate.dimension.name);
      for (Index i = 0; i < std::ssize(stored); ++i)
        if (stored[i] != coordinate.at(i, grid_, options_))
          refuse("its coordinate " + coordinate.dimension.name + " differs");
    }
    for (const Attribute& attribute : options_.attributes) {
      const auto [id, name] = owner_of(attribute);
      if (name == "units" && id != Writer::global && earlier.text(declared_[id].name, name) != attribute.text)
        refuse("its " + attribute.name + " differ");
    }
    const std::vector<double> times = earlier.read(time_name);
    return std::ranges::find_if(times, [&](double time) { return !(time < time_); }) - times.begin();
  }

 private:
  [[nodiscard]] int time_id() const { return static_cast<int>(coordinates_.size()); }

  /// PnetCDF would refuse an infinity too, which a float holds.
  void round_to_floats(const Item& item, std::span<const double> values, float* rounded) const {
    for (const double value : values) {
      *rounded = static_cast<float>(value);
      if (std::isinf(*rounded++) && !std::isinf(value))
        throw Error(path_ + ": cannot write " + item.declared.name + ": a float cannot hold its value " +
                    shortest_text(value) + "; leave out `single_precision`");
    }
  }

  [[nodiscard]] auto find(const std::string& name) const {
    return std::ranges::find(declared_, name, &Declaration::name);
  }

  /// A list that serves for restarts too may hold the record's own time.
  [[nodiscard]] bool is_the_time(const Item& item) const {
    if (!time_ || item.number == nullptr || item.declared != Declaration{.name = time_name}) return false;
    return on_all_ranks(grid_.comm(), *static_cast<const double*>(item.number) == *time_);
  }

  void declare(const Item& item) {
    Declaration variable = item.declared;
    if (time_ && variable.name == time_name)
      throw InputError(path_ + ": a variable named 'time' must be a double that equals the record's time, " +
                       shortest_text(*time_) + "; or choose another name");
    if (std::ranges::count(declared_, variable.name, &Declaration::name) > 0)
      throw InputError(path_ + ": the name '" + variable.name + "' is that of a coordinate; choose another");
    if (item.number != nullptr)
      multigrain::detail::require_same(
          grid_.comm(),
          {static_cast<const char*>(item.number), static_cast<std::size_t>(bytes_of(variable.type))},
          path_ + ": the number '" + variable.name + "'");
    else if (options_.single_precision && variable.type == Type::float64)
      variable.type = Type::float32;
    variable.has_records = time_.has_value();
    declared_.push_back(std::move(variable));
  }

  /// The variable that it belongs to, and its own name.
  [[nodiscard]] std::pair<int, std::string> owner_of(const Attribute& attribute) const {
    const std::size_t colon = attribute.name.rfind(':');
    const std::string name = attribute.name.substr(colon + 1);
    if (name.empty())
      throw InputError(path_ + ": the attribute '" + attribute.name +
                       "' has no name; write \"title\" or \"h:units\"");
    if (colon == std::string::npos || colon == 0) return {Writer::global, name};
    const std::string owner = attribute.name.substr(0, colon);
    if (find(owner) != declared_.end()) return {static_cast<int>(find(owner) - declared_.begin()), name};
    if (owner == time_name)
      return {Writer::global, ""};  // so that a restart file can share an Output's options
    throw InputError(path_ + ": the attribute '" + attribute.name +
                     "' is for a variable that the file does not get");
  }

  void define(Writer& file, const Attribute& attribute) const {
    const auto [id, name] = owner_of(attribute);
    if (name.empty()) return;
    const bool of_stored_values =
        name == "_FillValue" || name == "missing_value" || name.starts_with("valid_");
    const auto put = [&, key = name](int variable) {
      if (attribute.numbers.empty())
        file.attribute(variable, key, attribute.text);
      else
        file.attribute(variable, key, attribute.numbers,
                       of_stored_values && variable >= 0 ? declared_[variable].type : Type::float64);
    };
    put(id);
    // The faces' coordinate follows that of the cells, and has its units.
    if (id >= 0 && id + 1 < std::ssize(coordinates_) && coordinates_[id + 1].on_faces && name == "units")
      put(id + 1);
  }

  const std::string& path_;
  const halo::Grid& grid_;
  const Options& options_;
  std::optional<double> time_;
  std::vector<Item> items_;
  std::vector<Coordinate> coordinates_;
  /// The coordinates, the time and the items, by their number in the file.
  std::vector<Declaration> declared_;
};

void remove_dead_runs_parts(const std::string& path, const halo::Grid& grid) {
  agree(grid.comm(), [&] {
    if (grid.rank() == 0) PartFolder::remove_abandoned(end_of_links(path));
  });
}

}  // namespace

void save(const std::string& path, const halo::Grid& grid, const Variables& variables, const Options& options,
          gpu::StreamHandle stream) {
  detail::check_options(path, grid, options);
  const Snapshot snapshot(path, grid, variables, options, std::nullopt);
  remove_dead_runs_parts(path, grid);
  Writer file(grid.comm(), path);
  snapshot.define(file);
  snapshot.write_coordinates(file);
  snapshot.write_values(file, stream);
  file.close();
}

Output::Output(std::string path, halo::Grid grid, Options options)
    : path_(std::move(path)), grid_(std::move(grid)), options_(std::move(options)) {
  detail::check_options(path_, grid_, options_);
  remove_dead_runs_parts(path_, grid_);
  Writer::check_writable(grid_.comm(), path_);
}

void Output::write(double time, const Variables& variables, gpu::StreamHandle stream) {
  const Snapshot snapshot(path_, grid_, variables, options_, time);
  multigrain::detail::require_same(grid_.comm(), wire::pack(time), path_ + ": a record's time");
  if (!std::isfinite(time)) throw InputError(path_ + ": a record's time must be finite");
  if (last_time_ && time <= *last_time_)
    throw InputError(path_ + ": times must rise, but " + shortest_text(time) + " follows " +
                     shortest_text(*last_time_));
  if (last_time_ && snapshot.declared() != declared_)
    throw InputError(path_ + ": every record must have the variables of the first, in the same order");
  if (!last_time_ && options_.append)
    agree(grid_.comm(), [&] {
      if (grid_.rank() == 0 && std::filesystem::exists(path_))
        file_.continue_after(path_, snapshot.records_before(Reader(path_)));
    });

  Writer piece(grid_.comm(), path_);
  snapshot.define(piece);
  if (!last_time_) snapshot.write_coordinates(piece);
  snapshot.write_values(piece, stream);
  piece.close(file_);
  last_time_ = time;
  declared_ = snapshot.declared();
}

}  // namespace multigrain::io
