#include "multisplit/files/ocean/flow_file.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <filesystem>

#include "multisplit/files/forcing/gaps.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// No current is this fast, and no sea this high: such a value is a code for a gap.
constexpr double fastest_current_m_s = 50, highest_level_m = 9000;

/// A name, a pattern such as "his_*.nc", or a list of either.
app::Words paths_matching(const app::Entry& key) {
  app::Words paths;
  for (const app::Entry& entry : key.is_list() ? key.list() : std::vector{key}) {
    const std::string& name = entry.text();
    const std::string path = entry.file_path();
    std::error_code ignored;
    if (name.find_first_of("*?[") == std::string::npos || std::filesystem::exists(path, ignored)) {
      paths.push_back(path);
      continue;
    }
    // The case's own folder is no pattern.
    std::string pattern;
    const std::size_t folder = path.ends_with(name) ? path.size() - name.size() : 0;
    for (std::size_t n = 0; n < path.size(); ++n)
      pattern += (n < folder && std::string_view("*?[\\").find(path[n]) != std::string::npos ? "\\" : "") +
                 path.substr(n, 1);
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): one thread reads a case
    if (glob(pattern.c_str(), 0, nullptr, &found) != 0)
      entry.refuse(fmt::format("no file matches {}", app::printable(path)));
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  if (paths.empty()) key.refuse("expected the name of a NetCDF file");
  return paths;
}

ModelKeys read_model_keys(const app::Entry& flow, const ModelFiles& files) {
  ModelKeys keys;
  if (const auto names = flow.find("variables")) {
    names->allow_only({"u", "v", "level", "depth", "mask"});
    const app::Words known = files.variables();
    const auto named = [&](const char* key) -> std::string {
      const auto entry = names->find(key);
      if (entry && files.holder(entry->text()) == nullptr)
        entry->refuse(fmt::format("{} has no variable '{}'; {}", files.first().path(),
                                  app::printable(entry->text()), app::suggest(entry->text(), known)));
      return entry ? entry->text() : "";
    };
    keys = {.velocity = {named("u"), named("v")},
            .level = named("level"),
            .depth = named("depth"),
            .mask = named("mask")};
    if (keys.velocity[0].empty() != keys.velocity[1].empty()) names->refuse("name both 'u' and 'v'");
  }
  if (const auto key = flow.find("time_units")) keys.time_units = key->text();
  if (const auto key = flow.find("directions"))
    keys.east_and_north = key->choice({"grid", "east-north"}) == 1;
  if (const auto key = flow.find("vertical_transform")) keys.transform = static_cast<int>(key->count(1, 2));
  if (const auto key = flow.find("missing")) keys.missing_is_dry = key->choice({"refuse", "dry"}) == 1;
  return keys;
}

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// Faces that are even to single precision need no list.
void set_faces(Mesh& mesh, int axis, const std::vector<double>& faces) {
  mesh.set_edges(axis, faces);
  for (Index n = 0; n < mesh.cells[axis]; ++n)
    if (std::abs(faces[n + 1] - faces[n] - mesh.spacing(axis)) > 1e-5 * mesh.spacing(axis)) return;
  mesh.edges[axis].clear();
}

Expr added(Case& problem, GriddedField field, double fill) {
  field.fill = fill;
  problem.fields.push_back(std::move(field));
  return field_value(problem, static_cast<int>(problem.fields.size()) - 1);
}

[[noreturn]] void refuse_gap(const ModelFiles& files, const std::string& variable, Index record,
                             const std::array<Index, 2>& cell) {
  files.open(record).first.refuse(fmt::format(
      R"('{}' has no value in the water at cell ({}, {}){}; set flow.missing = "dry" if such cells are dry, or flow.variables.mask if they are land)",
      app::printable(variable), cell[0], cell[1],
      files.time_units() ? " at " + files.time_units()->describe(files.times()[record]) : ""));
}

}  // namespace

FlowFile::FlowFile(const app::Entry& flow) : flow_(flow), paths_(paths_matching(flow.at("file"))) {
  for (const char* key : {"u", "v", "w", "stream_function", "profile", "level", "discharge", "inlet"})
    if (const auto given = flow.find(key))
      given->refuse("flow.file gives the flow and the level; remove this key");
  const auto grid_key = flow.find("grid_file");
  const std::string grid_path = grid_key ? grid_key->file_path() : "";
  files_ = flow.blame([&] { return std::make_shared<ModelFiles>(paths_, grid_path); });
  if (grid_key) paths_.push_back(grid_path);
  const ModelKeys keys = read_model_keys(flow, *files_);
  model_ = flow.at("file").blame(
      [&] { return is_roms(*files_, keys) ? read_roms(files_, keys) : read_cf(files_, keys); });
  dries_ = keys.missing_is_dry || model_.wet_mask.has_value();
}

std::shared_ptr<FlowFile> open_flow_file(const app::Entry& flow, bool resized) {
  if (const auto file = flow.find("file")) {
    if (resized) file->refuse("its grid cannot be given another size; cut the file, or run it as it is");
    return std::make_shared<FlowFile>(flow);
  }
  for (const std::string& key : flow_file_keys)
    if (const auto given = flow.find(key)) given->refuse("this goes with flow.file");
  return nullptr;
}

Calendar FlowFile::calendar() const { return files_->time_units().value_or(TimeUnits{}).calendar; }

GriddedField FlowFile::field_of(BoxReader reader, const Mesh& mesh, const Staggering& points,
                                bool timed) const {
  GriddedField field{.message_prefix = flow_.at("file").message_prefix()};
  for (int axis = 0; axis < 3; ++axis) {
    if (points[axis] < 0) continue;
    std::vector<double>& coordinates = field.coordinates[axis] = {};
    if (points[axis] == 1) coordinates.push_back(mesh.low[axis]);
    for (Index n = 0; n < mesh.cells[axis]; ++n)
      coordinates.push_back(points[axis] == 1 && n + 1 == mesh.cells[axis]
                                ? mesh.high[axis]
                                : mesh.coordinate(axis, n, points[axis]));
  }
  if (timed) field.times = times_;
  field.source =
      std::make_shared<ComputedField>(std::move(reader), std::ssize(field.coordinates[2]), first_record_);
  return field;
}

void FlowFile::set_grid(const app::Entry& grid, const std::string& length_units, Case& problem) {
  for (const char* key : {"size", "x", "y", "z", "sigma", "bed"})
    if (const auto given = grid.find(key)) given->refuse("flow.file gives the grid; remove this key");
  const auto to_case = conversion("m", length_units);
  if (!to_case) grid.at("units").refuse("flow.file needs a unit of length here, such as \"m\"");
  per_metre_ = to_case->scale;
  const auto given_depth = grid.find("depth");
  if (given_depth && model_.has_depth) given_depth->refuse("flow.file gives the depth; remove this key");
  if (!given_depth && !model_.has_depth)
    flow_.at("file").refuse(
        fmt::format("{}: it holds no depth for its flow; name that variable in flow.variables.depth, "
                    "or give the thickness of the moving layer as a number in grid.depth",
                    paths_[0]));

  Mesh& mesh = problem.mesh;
  ModelGrid& plan = model_.grid;
  if (plan.rectilinear()) {
    for (int axis = 0; axis < 2; ++axis) set_faces(mesh, axis, scaled(plan.faces[axis], per_metre_));
  } else {
    for (int axis = 0; axis < 2; ++axis) {
      plan.lengths[axis] = scaled(std::move(plan.lengths[axis]), per_metre_);
      if (!plan.centres.geographic)
        plan.centres.along[axis] = scaled(std::move(plan.centres.along[axis]), per_metre_);
    }
    set_curvilinear(problem, plan.cells[0], plan.cells[1], std::move(plan.centres), std::move(plan.lengths));
  }
  for (int axis = 0; axis < 2; ++axis)
    for (int side = 0; side < 2; ++side)
      mesh.boundary[axis][side] = model_.walls[axis][side] ? BoundaryKind::no_flux : BoundaryKind::outflow;

  const BoxReader in_case_units = [depth = model_.depth, per_metre = per_metre_,
                                   layer = given_depth ? given_depth->positive() : 0](Index, const Box& box) {
    std::vector<double> values = scaled(depth(0, box), per_metre);
    for (double& value : values) value = layer > 0 && !std::isnan(value) ? layer : value;
    return values;
  };
  GriddedField bed = field_of(in_case_units, mesh, {0, 0, -1}, false);
  // Every record asks for it again, and the field keeps it.
  model_.depth = [source = bed.source](Index, const Box& box) { return source->read(0, box).values; };
  const Expr depth = added(problem, std::move(bed), NAN);
  if (!model_.fixed_levels.empty()) {
    set_faces(mesh, 2, scaled(model_.fixed_levels, per_metre_));
    problem.geometry.depth = depth;
    return;
  }
  const TerrainLevels& levels = model_.terrain;
  follow_bed(problem, depth);
  set_faces(mesh, 2, levels.s);
  if (levels.transform != 0)
    stretch_levels(problem, levels.transform, per_metre_ * levels.critical_depth, levels.curve);
}

std::pair<double, double> FlowFile::set_clock(TimeUnits& units) {
  times_ = files_->times();
  if (const auto& theirs = files_->time_units()) {
    if (theirs->dated && units.calendar != theirs->calendar)
      flow_.at("file").refuse(
          fmt::format("its calendar is {}; remove time.calendar", calendar_name(theirs->calendar)));
    flow_.at("file").blame([&] {
      if (theirs->dated && !units.dated)
        units = parse_time_units(units.unit + " since " + theirs->describe(times_[0]), theirs->calendar,
                                 theirs->zone);
      Timeline(units, 0, 0).convert(times_, *theirs);
    });
  }
  units_ = units;
  // An origin is rounded to a microsecond.
  if (std::abs(times_[0] * units.unit_s) < 1e-4) times_[0] = 0;
  if (times_.size() == 1) return {0, 0};
  return {times_.front() <= 0 && times_.back() > 0 ? 0 : times_.front(), times_.back()};
}

/// A file that is missing from a series would be bridged by a straight line, whatever the tide did meanwhile.
void FlowFile::check_series(Index first, Index last) const {
  std::vector<double> gaps;
  for (std::size_t n = 1; n < times_.size(); ++n) gaps.push_back(times_[n] - times_[n - 1]);
  std::ranges::sort(gaps);
  const auto key = flow_.find("longest_gap");
  const double longest = key ? key->positive() : gaps.empty() ? 0 : 1.5 * gaps[(gaps.size() - 1) / 2];
  for (Index n = first; n < last; ++n) {
    const double gap = times_[n + 1] - times_[n];
    if (gap <= longest * (1 + 1e-6) || (!key && files_->path_of(n) == files_->path_of(n + 1))) continue;
    flow_.at("file").refuse(
        fmt::format("it has no record between {} in {} and {} in {}; add the file that is missing, or set "
                    "flow.longest_gap = {:.7g} to interpolate",
                    units_.describe(times_[n]), files_->path_of(n), units_.describe(times_[n + 1]),
                    files_->path_of(n + 1), gap));
  }
}

void FlowFile::choose_records(const Case& problem) {
  const double slack = 1e-6 * (problem.end - problem.start);
  if (!holds_beyond(flow_) && times_.size() > 1 &&
      (times_.front() > problem.start + slack || times_.back() < problem.end - slack))
    flow_.at("file").refuse(fmt::format(
        R"(its records reach from {} to {}, and the run from {} to {}; shorten the run, or set flow.beyond = "hold" to hold the flow at their ends)",
        units_.describe(times_.front()), units_.describe(times_.back()), units_.describe(problem.start),
        units_.describe(problem.end)));
  first_record_ = std::max<Index>(std::ranges::upper_bound(times_, problem.start) - times_.begin() - 1, 0);
  const auto last = std::min(std::ranges::lower_bound(times_, problem.end), times_.end() - 1);
  check_series(first_record_, last - times_.begin());
  times_ = std::vector(times_.begin() + first_record_, last + 1);
}

/// The surface of a dry column lies on its bed.
BoxReader FlowFile::level_reader() const {
  return [files = files_, level = *model_.level, wet_mask = model_.wet_mask, depth = model_.depth,
          dries = dries_, per_metre = per_metre_,
          from_bed_within = per_metre_ * model_.level_from_bed_within](Index record, const Box& box) {
    std::vector<double> values = level.read(record, box);
    const std::vector<double> depths = depth(0, box), wet = wet_mask ? wet_mask->read(record, box)
                                                                     : std::vector<double>(values.size(), 1);
    const Index width = points_along(box, 0);
    for (Index n = 0; n < std::ssize(values); ++n) {
      const bool missing = !(std::abs(values[n]) < highest_level_m), land = std::isnan(depths[n]);
      if (missing && !land && !dries)
        refuse_gap(*files, level.name(), record, {box[0].first + n % width, box[1].first + n / width});
      const double datum = depths[n] <= from_bed_within ? -depths[n] : 0;
      values[n] = land || missing || wet[n] < 0.5 ? -depths[n] : datum + per_metre * values[n];
    }
    return values;
  };
}

BoxReader FlowFile::velocity_reader(int axis) const {
  return [files = files_, velocity = model_.velocity[axis], name = model_.velocity_names[axis],
          depth = model_.depth, axis, behind = model_.staggered ? 1 : 0, cells = model_.grid.cells[axis],
          dries = dries_, factor = per_metre_ * units_.unit_s](Index record, const Box& box) {
    std::vector<double> values = velocity(record, box);
    Box around = plan_of(box);
    around[axis] = {std::max<Index>(box[axis].first - behind, 0), std::min(box[axis].second, cells)};
    const std::vector<double> depths = depth(0, around);
    const Index width = points_along(box, 0), columns = points_in(plan_of(box));
    for (Index n = 0; n < columns; ++n) {
      std::array<Index, 2> cell{box[0].first + n % width, box[1].first + n / width};
      bool land = false;
      for (const Index index : {cell[axis] - behind, cell[axis]}) {
        cell[axis] = std::clamp<Index>(index, 0, cells - 1);
        land = land ||
               std::isnan(
                   depths[(cell[1] - around[1].first) * points_along(around, 0) + cell[0] - around[0].first]);
      }
      for (Index at = n; at < std::ssize(values); at += columns) {
        const bool missing = !(std::abs(values[at]) < fastest_current_m_s);
        if (missing && !land && !dries) refuse_gap(*files, name, record, cell);
        values[at] = land || missing ? 0 : factor * values[at];
      }
    }
    return values;
  };
}

void FlowFile::set_flow(Case& problem) {
  choose_records(problem);
  const Mesh& mesh = problem.mesh;
  if (model_.level)
    problem.geometry.level = added(problem, field_of(level_reader(), mesh, {0, 0, -1}, true), 0);
  for (int axis = 0; axis < 2; ++axis) {
    Staggering points{};
    points[axis] = model_.staggered ? 1 : 0;
    problem.flow.velocity[axis] = added(problem, field_of(velocity_reader(axis), mesh, points, true), 0);
  }
  problem.flow.velocity[2] = problem.graph->constant(0);
}

StatedField FlowFile::field(const app::Entry& source, const Mesh& mesh) const {
  source.allow_only({"variable", "units", "fill"});
  const std::string& name = source.at("variable").text();
  return source.blame([&] {
    const NetcdfReader& file = files_->holder(name) != nullptr ? *files_->holder(name) : files_->first();
    ModelAxes axes = model_.cells;
    Staggering points{0, 0, -1};
    for (const auto& [dimension, length] : file.dimensions(name)) {
      // XIOS names the dimensions of rho points anew for each group of variables.
      for (int axis = 0; axis < 2 && model_.staggered; ++axis) {
        const std::string letter = axis == 0 ? "x" : "y";
        if (dimension == letter + "_rho" || dimension == letter + "_w") axes[axis].dimension = dimension;
      }
      if (dimension == axes[2].dimension) points[2] = 0;
      if (dimension != "s_w" || length != mesh.cells[2] + 1) continue;
      points[2] = 1;
      axes[2] = {dimension, length, 0, axes[2].reversed};
    }
    const ModelVariable variable(files_, name, axes);
    const BoxReader reader = [variable, depth = model_.depth, cut = !model_.fixed_levels.empty()](
                                 Index record, const Box& box) {
      std::vector<double> values = variable.read(record, box);
      const std::vector<double> depths = depth(0, plan_of(box));
      for (Index n = 0; n < std::ssize(values); ++n)
        if (std::isnan(depths[n % std::ssize(depths)])) values[n] = NAN;
      if (cut) extend_downwards(values, box);
      return values;
    };
    StatedField stated{field_of(reader, mesh, points, variable.varies_in_time()), file.units(name)};
    stated.needed = 0;
    stated.message_prefix = source.message_prefix();
    if (const auto fill = source.find("fill")) stated.fill = fill->number();
    return stated;
  });
}

}  // namespace multigrain::multisplit
