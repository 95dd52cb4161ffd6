#include "multisplit/files/output/state_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/solver/fingerprint.hpp"
#include "multisplit/files/forcing/field_file.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

using io::Type;
constexpr int newest_output_format = 2;

void describe_time(app::Dataset& file, int variable, const TimeUnits& units) {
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

bool has_time_units(const NetcdfReader& file, const TimeUnits& units) {
  try {
    const auto theirs = time_units_of(file, "time");
    return theirs && theirs->same_as(units);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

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

FieldRecords::FieldRecords(const CaseFile& problem, const Workspace& workspace, app::Dataset& file)
    : workspace_(workspace), file_(file), grid_(problem, workspace) {
  file.attribute(file.global, "Conventions", "CF-1.8");
  file.attribute(file.global, "source", std::string("mg-multisplit ") + version);
  file.attribute(file.global, "multigrain_format", output_format_of(problem), Type::int32);
  const std::string case_name = std::filesystem::path(problem.name).filename();
  file.attribute(file.global, "title", problem.title.empty() ? case_name : problem.title);
  file.attribute(file.global, "history", "mg-multisplit " + case_name);

  const std::vector<int> dimensions = grid_.define_dimensions(file);
  time_ = file.variable("time", Type::float64, {dimensions[0]});
  describe_time(file, time_, problem.time_units);
  grid_.define_variables(file);
  for (const Species& species : problem.species) {
    const int variable = species_.emplace_back(grid_.define_field(file, species.name, !species.mobile));
    file.attribute(variable, "long_name",
                   species.mobile ? "concentration of " + species.name : species.name + " on the bed");
    describe_units(file, variable, species.units);
    file.attribute(variable, "_FillValue", land_value, Type::float64);
  }
  grid_.write_steady(file);
}

void FieldRecords::append(double time, std::vector<double>& values) {
  const Subdomain& domain = workspace_.domain;
  const Case& problem = workspace_.problem;
  const std::vector<double> wet = workspace_.owned_values(is_wet(problem), time);
  const std::size_t columns = wet.size() / problem.mesh.cells[2];
  for (std::size_t s = 0; s < species_.size(); ++s) {
    const std::span own(values.data() + s * wet.size(), wet.size());
    if (problem.species[s].mobile) {
      for (std::size_t n = 0; n < wet.size(); ++n) own[n] = wet[n] != 0 ? own[n] : land_value;
      file_.write(species_[s], owned_block(domain, {records_}), own.data());
      continue;
    }
    // What lies on the bed stays there when it falls dry.
    const std::vector<double> lowest = workspace_.owned_values(on_bed(problem), time);
    std::vector<double> bed(columns, land_value);
    for (std::size_t n = 0; n < wet.size(); ++n)
      bed[n % columns] = lowest[n] != 0 ? own[n] : bed[n % columns];
    for (std::size_t n = 0; n < wet.size(); ++n) own[n] = bed[n % columns];
    file_.write(species_[s], owned_columns(domain, {records_}), bed.data());
  }
  grid_.write_record(file_, records_, time);
  file_.write(time_, {{records_++}, {domain.grid().rank() == 0 ? 1 : 0}}, &time);
}

FieldOutput::FieldOutput(const CaseFile& problem, const Workspace& workspace, std::string path,
                         std::optional<double> kept_until)
    : case_(problem), workspace_(workspace), path_(std::move(path)) {
  begin_piece();
  if (kept_until && std::filesystem::exists(path_)) copy_records(*kept_until);
}

void FieldOutput::flush() {
  if (const auto piece = std::move(piece_)) piece->dataset.file().close(file_);
}

void FieldOutput::begin_piece() { piece_ = std::make_unique<Piece>(case_, workspace_, path_); }

void FieldOutput::copy_records(double until) {
  const NetcdfReader earlier(path_);
  for (const double time : earlier.read("time")) {
    if (time > until) break;
    std::vector<double> values;
    for (const Species& species : workspace_.problem.species) {
      const io::Hyperslab block =
          (species.mobile ? owned_block : owned_columns)(workspace_.domain, {piece_->records.count()});
      const auto part = earlier.read(species.name, block.start, block.count);
      for (Index level = 0; level < (species.mobile ? 1 : case_.mesh.cells[2]); ++level)
        values.insert(values.end(), part.begin(), part.end());
    }
    write(workspace_.domain, time, std::move(values));
  }
}

void FieldOutput::check_continues(const CaseFile& problem, const std::string& path) {
  if (!std::filesystem::exists(path)) return;
  const NetcdfReader earlier(path);
  if (const auto format = earlier.numbers("", "multigrain_format");
      !format.empty() && format[0] > newest_output_format)
    earlier.refuse(
        "a restart continues its output, but this is from a newer Multigrain; choose another name");
  for (const Species& species : problem.species) {
    const auto dimensions =
        earlier.has(species.name) ? earlier.dimensions(species.name) : std::vector<NetcdfReader::Dimension>{};
    const int axes = species.mobile ? 3 : 2;
    bool fits = std::ssize(dimensions) == axes + 1 && has_time_units(earlier, problem.time_units);
    for (int axis = 0; axis < axes; ++axis)
      fits = fits && dimensions[axes - axis].length == problem.mesh.cells[axis];
    if (!fits)
      earlier.refuse("a restart continues its output, but this is from another case; choose another name");
  }
}

void FieldOutput::write(const Subdomain& /*domain*/, double time, std::vector<double> values) {
  if (!piece_) begin_piece();
  piece_->records.append(time, values);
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
