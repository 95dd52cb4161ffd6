#include "multisplit/files/output/state_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/solver/fingerprint.hpp"
#include "multisplit/files/forcing/field_file.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"

namespace multigrain::multisplit {
namespace {

using io::Type;
constexpr int output_format = 1;
constexpr double land_value = 9.9692099683868690e+36;  // NetCDF's default fill

/// CF allows only what UDUNITS reads.
void describe_units(io::Writer& file, int variable, const std::string& units) {
  if (is_cf_unit(units))
    file.attribute(variable, "units", units);
  else if (!units.empty())
    file.attribute(variable, "comment", "in " + units);
}

void describe_time(io::Writer& file, int variable, const TimeUnits& units) {
  file.attribute(variable, "standard_name", "time");
  file.attribute(variable, "axis", "T");
  const std::string text = is_cf_unit(units.unit)
                               ? units.text()
                               : fmt::format("{} s{}", units.unit_s, units.text().substr(units.unit.size()));
  file.attribute(variable, "units", units.dated ? text : text + " since 1970-01-01 00:00:00");
  file.attribute(variable, "calendar", calendar_name(units.calendar));
  if (!units.dated)
    file.attribute(variable, nominal_origin, "The case has no dates: this is the time from its t = 0.");
}

void describe_position(io::Writer& file, int variable, int axis, const std::string& units) {
  file.attribute(variable, "long_name", std::string(axis_names[axis]) + " of the grid");
  describe_units(file, variable, units);
  // An axis that is no length would pass for a longitude, a latitude or a pressure.
  if (!is_cf_unit(units) || !conversion(units, "m")) return;
  constexpr std::array standard_names{"projection_x_coordinate", "projection_y_coordinate", "height"};
  file.attribute(variable, "standard_name", standard_names.at(axis));
  file.attribute(variable, "axis", std::string(1, "XYZ"[axis]));
  if (axis == 2) file.attribute(variable, "positive", "up");
}

bool has_time_units(const NetcdfReader& file, const TimeUnits& units) {
  try {
    const auto theirs = time_units_of(file, "time");
    return theirs && theirs->same_as(units);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<int> define_grid(io::Writer& file, const Mesh& mesh, std::vector<int> outer) {
  for (int axis = 2; axis >= 0; --axis) outer.push_back(file.dimension(axis_names[axis], mesh.cells[axis]));
  return outer;
}

std::uint64_t fingerprint_of_owned(const Workspace& workspace, int layer, std::span<const double> values) {
  const Subdomain& domain = workspace.domain;
  const auto& cells = workspace.problem.mesh.cells;
  const int row = domain.owned().size(0);
  std::uint64_t sum = 0;
  for (Index n = 0; n < std::ssize(values); n += row) {
    const auto cell = domain.cell_at(n);
    const Index field = Index{layer} * workspace.problem.species_count() + n / domain.owned_cells();
    const Index first = ((field * cells[2] + cell[2]) * cells[1] + cell[1]) * cells[0] + cell[0];
    for (int i = 0; i < row; ++i) sum += app::fingerprint(values[n + i], first + i);
  }
  return sum;
}

FieldOutput::FieldOutput(const CaseFile& problem, const Workspace& workspace, std::string path,
                         std::optional<double> kept_until)
    : case_(problem),
      workspace_(workspace),
      path_(std::move(path)),
      water_(workspace.owned_values(workspace.problem.water, 0)) {
  begin_piece();
  if (kept_until && std::filesystem::exists(path_)) copy_records(*kept_until);
}

void FieldOutput::flush() {
  if (const auto piece = std::move(piece_)) piece->close(file_);
}

void FieldOutput::begin_piece() {
  piece_ = std::make_unique<io::Writer>(workspace_.domain.comm(), path_);
  io::Writer& file = *piece_;
  records_ = 0;
  species_.clear();
  file.attribute(file.global, "Conventions", "CF-1.8");
  file.attribute(file.global, "source", std::string("mg-multisplit ") + version);
  file.attribute(file.global, "multigrain_format", output_format, Type::int32);
  const std::string case_name = std::filesystem::path(case_.name).filename();
  file.attribute(file.global, "title", case_.title.empty() ? case_name : case_.title);
  file.attribute(file.global, "history", "mg-multisplit " + case_name);

  const std::vector<int> dimensions = define_grid(file, case_.mesh, {file.dimension("time", file.unlimited)});
  time_ = file.variable("time", Type::float64, {dimensions[0]});
  describe_time(file, time_, case_.time_units);
  std::array<int, 3> coordinates{};
  for (int axis = 0; axis < 3; ++axis) {
    coordinates[axis] = file.variable(axis_names[axis], Type::float64, {dimensions[3 - axis]});
    describe_position(file, coordinates[axis], axis, case_.length_units);
  }
  for (const Species& species : case_.species) {
    const int variable = species_.emplace_back(file.variable(species.name, Type::float64, dimensions));
    file.attribute(variable, "long_name", "concentration of " + species.name);
    describe_units(file, variable, species.units);
    file.attribute(variable, "_FillValue", land_value);
  }

  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> positions(case_.mesh.cells[axis]);
    for (Index n = 0; n < std::ssize(positions); ++n) positions[n] = case_.mesh.coordinate(axis, n);
    file.write_whole(coordinates[axis], positions);
  }
}

void FieldOutput::copy_records(double until) {
  const NetcdfReader earlier(path_);
  for (const double time : earlier.read("time")) {
    if (time > until) break;
    std::vector<double> values;
    for (const Species& species : workspace_.problem.species) {
      const io::Hyperslab block = owned_block(workspace_.domain, {records_});
      const auto part = earlier.read(species.name, block.start, block.count);
      values.insert(values.end(), part.begin(), part.end());
    }
    write(workspace_.domain, time, std::move(values));
  }
}

void FieldOutput::check_continues(const CaseFile& problem, const std::string& path) {
  if (!std::filesystem::exists(path)) return;
  const NetcdfReader earlier(path);
  if (const auto format = earlier.numbers("", "multigrain_format");
      !format.empty() && format[0] > output_format)
    earlier.refuse(
        "a restart continues its output, but this is from a newer Multigrain; choose another name");
  for (const Species& species : problem.species) {
    const auto dimensions =
        earlier.has(species.name) ? earlier.dimensions(species.name) : std::vector<NetcdfReader::Dimension>{};
    bool fits = dimensions.size() == 4 && has_time_units(earlier, problem.time_units);
    for (int axis = 0; axis < 3; ++axis)
      fits = fits && dimensions[3 - axis].length == problem.mesh.cells[axis];
    if (!fits)
      earlier.refuse("a restart continues its output, but this is from another case; choose another name");
  }
}

void FieldOutput::write(const Subdomain& domain, double time, std::vector<double> values) {
  if (!piece_) begin_piece();
  for (std::size_t s = 0; s < species_.size(); ++s) {
    double* own = values.data() + s * water_.size();
    for (std::size_t n = 0; n < water_.size(); ++n) own[n] = water_[n] != 0 ? own[n] : land_value;
    piece_->write(species_[s], owned_block(domain, {records_}), own);
  }
  piece_->write(time_, {{records_++}, {domain.grid().rank() == 0 ? 1 : 0}}, &time);
  last_time_ = time;
  last_fingerprint_ = fingerprint_of_owned(workspace_, 0, values);
}

std::string FieldOutput::last_record() const {
  if (last_time_ == -HUGE_VAL) return no_record;
  std::uint64_t sum = last_fingerprint_;
  global_sum(workspace_.domain.comm(), std::span(&sum, 1));
  return fmt::format("t = {}, fingerprint {:016x}", last_time_, sum);
}

}  // namespace multigrain::multisplit
