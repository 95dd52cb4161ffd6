#include "multisplit/files/ocean/model_files.hpp"

#include <fmt/format.h>

#include <map>

#include "multisplit/files/forcing/field_file.hpp"

namespace multigrain::multisplit {

ModelFiles::ModelFiles(app::Words paths, const std::string& grid_path)
    : paths_(std::move(paths)), first_(paths_.at(0)) {
  if (!grid_path.empty()) grid_.emplace(grid_path);
}

const NetcdfReader* ModelFiles::holder(const std::string& variable) const {
  return first_.has(variable) ? &first_ : grid_ && grid_->has(variable) ? &*grid_ : nullptr;
}

app::Words ModelFiles::variables() const {
  app::Words names = first_.variables();
  for (const std::string& name : grid_ ? grid_->variables() : app::Words{})
    if (!first_.has(name)) names.push_back(name);
  return names;
}

std::string ModelFiles::first_of(const app::Words& names) const {
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return holder(name) != nullptr; });
  return found == names.end() ? "" : *found;
}

void ModelFiles::list_records(const std::string& dimension, const std::string& coordinate,
                              const std::string& units) {
  time_dimension_ = dimension;
  if (coordinate.empty()) {
    if (paths_.size() > 1) first_.refuse("it states no time, so it cannot be one of a series; name one file");
    return;
  }
  std::map<double, Record> by_time;
  for (std::size_t n = 0; n < paths_.size(); ++n) {
    const NetcdfReader file(paths_[n]);
    const std::string name = app::printable(coordinate);
    std::vector<double> times = file.read_coordinate(coordinate);
    std::optional<TimeUnits> own;
    try {
      own = time_units_of(file, coordinate, units);
    } catch (const InputError& error) {
      file.refuse(fmt::format("'{}': {}; flow.time_units replaces the file's units", name, error.what()));
    }
    if (!own) file.refuse(fmt::format("'{}' states no unit; give one with flow.time_units", name));
    if (n == 0) time_units_ = own;
    if (own->dated != time_units_->dated || own->calendar != time_units_->calendar)
      file.refuse(
          fmt::format("its times are not in the calendar of {}; use the files of one run", paths_[0]));
    Timeline(*time_units_, 0, 0).convert(times, *own);
    for (Index place = 0; place < std::ssize(times); ++place) {
      if (std::isnan(times[place]))
        file.refuse(fmt::format("record {} has no time in '{}'; cut that record off", place, name));
      const auto [kept, is_new] = by_time.try_emplace(times[place]);
      if (!is_new && kept->second.file == n)
        file.refuse(
            fmt::format("'{}' holds {} twice; keep one record", name, time_units_->describe(times[place])));
      kept->second = {n, place};
    }
  }
  if (by_time.empty()) first_.refuse("it holds no records");
  times_.clear();
  records_.clear();
  for (const auto& [time, record] : by_time) {
    times_.push_back(time);
    records_.push_back(record);
  }
}

std::pair<const NetcdfReader&, Index> ModelFiles::open(Index record) const {
  constexpr std::size_t most_open = 3;
  const auto [file, place] = records_.at(record);
  if (file == 0) return {first_, place};
  const auto found = std::ranges::find(open_, paths_[file], &NetcdfReader::path);
  if (found != open_.end()) return {*found, place};
  if (open_.size() == most_open) open_.pop_back();
  return {open_.emplace_front(paths_[file]), place};
}

ModelVariable::ModelVariable(std::shared_ptr<const ModelFiles> files, std::string name, ModelAxes axes,
                             const std::string& units)
    : files_(std::move(files)), name_(std::move(name)), axes_(std::move(axes)) {
  const NetcdfReader* holder = files_->holder(name_);
  const NetcdfReader& file = holder != nullptr ? *holder : files_->first();
  for (const auto& [dimension, length] : file.dimensions(name_)) {
    if (&file == &files_->first() && dimension == files_->time_dimension())
      timed_ = true;
    else if (length != 1 && std::ranges::count(axes_, dimension, &ModelAxis::dimension) == 0)
      file.refuse(
          fmt::format("'{}' runs along '{}', which is no axis of its grid; keep one index of that dimension",
                      app::printable(name_), app::printable(dimension)));
  }
  const std::string stated = file.units(name_);
  if (units.empty() || app::trim(stated).empty()) return;
  const auto convert = conversion(stated, units);
  if (!convert)
    file.refuse(fmt::format("'{}' is in '{}'; expected a unit such as {}", app::printable(name_),
                            app::printable(stated), units));
  convert_ = *convert;
}

std::vector<double> ModelVariable::read(Index record, const Box& box) const {
  // Without a dimension of time, each file of a series is one record.
  const bool in_series = timed_ || (files_->time_dimension().empty() && files_->first().has(name_));
  const auto [file, place] =
      in_series ? files_->open(record) : std::pair<const NetcdfReader&, Index>{*files_->holder(name_), 0};
  const std::vector<NetcdfReader::Dimension> dimensions = file.dimensions(name_);
  std::vector<Index> start(dimensions.size(), 0), count(dimensions.size(), 1);
  std::array<Index, 3> strides{};
  Index origin = 0;
  for (Index n = std::ssize(dimensions) - 1, stride = 1; n >= 0; stride *= count[n--]) {
    if (timed_ && dimensions[n].name == files_->time_dimension()) start[n] = place;
    const auto* const along = std::ranges::find(axes_, dimensions[n].name, &ModelAxis::dimension);
    if (along == axes_.end()) continue;
    if (dimensions[n].length != along->length)
      file.refuse(fmt::format(
          "'{}' has {} points along '{}', where the grid has {}; use files of one grid, cut alike",
          app::printable(name_), dimensions[n].length, app::printable(along->dimension), along->length));
    const auto axis = static_cast<int>(along - axes_.begin());
    count[n] = points_along(box, axis);
    start[n] =
        along->reversed ? along->length - along->first - box[axis].second : along->first + box[axis].first;
    strides[axis] = along->reversed ? -stride : stride;
    if (along->reversed) origin += (count[n] - 1) * stride;
  }
  std::vector<double> stored = file.read(name_, start, count), values;
  file.unpack(name_, stored);
  values.reserve(points_in(box));
  for (Index k = 0; k < points_along(box, 2); ++k)
    for (Index j = 0; j < points_along(box, 1); ++j)
      for (Index i = 0; i < points_along(box, 0); ++i)
        values.push_back(convert_(stored[origin + k * strides[2] + j * strides[1] + i * strides[0]]));
  return values;
}

}  // namespace multigrain::multisplit
