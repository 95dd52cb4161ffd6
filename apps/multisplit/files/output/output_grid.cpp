#include "multisplit/files/output/output_grid.hpp"

#include <fmt/format.h>

#include <numeric>

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// An axis that is no length would pass for a longitude, a latitude or a pressure.
bool is_length(const std::string& units) { return is_cf_unit(units) && conversion(units, "m"); }

std::string unit_raised(const std::string& units, int power) {
  return fmt::format(fmt::runtime(units.find_first_of(" ./*") == std::string::npos ? "{}{}" : "({}){}"),
                     units, power);
}

/// From the grid's edge to each centre, in the middle row or column.
std::vector<double> distances_along(const Case& problem, int axis) {
  CellIndex first{}, line{1, 1, 1};
  first[1 - axis] = problem.mesh.cells[1 - axis] / 2;
  line[axis] = problem.mesh.cells[axis];
  std::vector<double> distances = sampled(problem, cell_length(problem, axis), problem.start, first, line);
  for (double end = 0; double& length : distances) {
    end += length;
    length = end - length / 2;
  }
  return distances;
}

std::string name_of_axis(const Case& problem, int axis) {
  if (axis == 2) return problem.geometry.sigma ? "s" : "z";
  return !problem.geometry.centres ? axis_names[axis] : axis == 0 ? "xi" : "eta";
}

}  // namespace

int output_format_of(const Case& problem) {
  return is_plain_box(problem) && std::ranges::all_of(problem.species, &Species::mobile) ? 1 : 2;
}

void describe_units(app::Dataset& file, int variable, const std::string& units) {
  if (is_cf_unit(units))
    file.attribute(variable, "units", units);
  else if (!units.empty())
    file.attribute(variable, "comment", "in " + units);
}

std::vector<int> define_grid(io::Writer& file, const Mesh& mesh, std::vector<int> outer) {
  for (int axis = 2; axis >= 0; --axis) outer.push_back(file.dimension(axis_names[axis], mesh.cells[axis]));
  return outer;
}

std::string OutputGrid::free_name(std::string name) const {
  while (std::ranges::count(case_.species, name, &Species::name) > 0) name += '_';
  return name;
}

const std::vector<int>& OutputGrid::define_dimensions(app::Dataset& file) {
  dimensions_ = {file.dimension("time", app::Dataset::unlimited)};
  for (int axis = 2; axis >= 0; --axis)
    dimensions_.push_back(file.dimension(free_name(name_of_axis(case_, axis)), case_.mesh.cells[axis]));
  ends_ = -1;
  return dimensions_;
}

int OutputGrid::define_listed(app::Dataset& file, const std::string& name, const std::vector<int>& dimensions,
                              std::vector<double> values, Attributes attributes) {
  const int variable = file.variable(free_name(name), io::Type::float64, dimensions);
  for (const auto& [key, text] : attributes) file.attribute(variable, key, text);
  listed_.push_back({variable, std::move(values), dimensions.size()});
  return variable;
}

int OutputGrid::define_sampled(app::Dataset& file, const std::string& name, Sampled sampled,
                               const std::string& units, Attributes attributes) {
  std::vector<int> dimensions = dimensions_;
  if (sampled.by_column) dimensions.erase(dimensions.begin() + 1);
  if (!sampled.timed) dimensions.erase(dimensions.begin());
  // Single precision keeps what moves with the surface from outweighing a species.
  const bool single = sampled.timed && !sampled.by_column;
  sampled.variable =
      file.variable(free_name(name), single ? io::Type::float32 : io::Type::float64, dimensions);
  for (const auto& [key, text] : attributes) {
    const bool needs_length = key == std::string_view("standard_name") || key == std::string_view("positive");
    if (!text.empty() && (!needs_length || is_length(case_.length_units)))
      file.attribute(sampled.variable, key, text);
  }
  describe_units(file, sampled.variable, units);
  return sampled_.emplace_back(sampled).variable;
}

void OutputGrid::define_axis(app::Dataset& file, int axis) {
  const Mesh& mesh = case_.mesh;
  const bool curved = axis < 2 && case_.geometry.centres;
  const std::string name = name_of_axis(case_, axis);
  const int variable = define_listed(
      file, name, {dimensions_[3 - axis]},
      curved ? distances_along(workspace_.problem, axis) : mesh.centres(axis),
      {{"long_name", curved ? "distance along the grid's middle line" : name + " of the grid"}});
  describe_units(file, variable, case_.length_units);
  if (is_length(case_.length_units)) {
    constexpr std::array standard_names{"projection_x_coordinate", "projection_y_coordinate", "height"};
    file.attribute(variable, "standard_name", standard_names.at(axis));
    file.attribute(variable, "axis", std::string(1, "XYZ"[axis]));
    if (axis == 2) file.attribute(variable, "positive", "up");
  }
  if (curved || output_format_of(case_) == 1) return;
  if (ends_ < 0) ends_ = file.dimension(free_name("ends"), 2);
  std::vector<double> bounds;
  for (Index n = 0; n < mesh.cells[axis]; ++n)
    bounds.insert(bounds.end(), {n > 0 ? bounds.back() : mesh.low[axis],
                                 n + 1 < mesh.cells[axis] ? mesh.coordinate(axis, n, 1) : mesh.high[axis]});
  file.attribute(variable, "bounds", free_name(name + "_bounds"));
  define_listed(file, name + "_bounds", {dimensions_[3 - axis], ends_}, std::move(bounds));
}

void OutputGrid::define_centres(app::Dataset& file) {
  const bool degrees = case_.geometry.centres->geographic;
  for (int axis = 0; axis < 2; ++axis) {
    const Expr value = position(workspace_.problem, axis);
    const std::string name = !degrees ? axis_names[axis] : axis == 0 ? "lon" : "lat";
    const std::string meaning = !degrees    ? "projection_" + name + "_coordinate"
                                : axis == 0 ? "longitude"
                                            : "latitude";
    const std::string units = !degrees ? case_.length_units : axis == 0 ? "degrees_east" : "degrees_north";
    define_sampled(
        file, name, {.value = value, .by_column = true}, units,
        {{"long_name", degrees ? meaning : name + " of the cell's centre"}, {"standard_name", meaning}});
    in_plan_ += (axis == 0 ? "" : " ") + free_name(name);
    // ParaView reads curvilinear coordinates only in degrees, and loads no others beside a field of cells.
    if (!degrees)
      define_sampled(file, "cell_" + name, {.value = value}, units,
                     {{"long_name", name + ", for each level"}});
  }
}

void OutputGrid::define_levels(app::Dataset& file) {
  const TerrainLevels terrain = case_.flow_file ? case_.flow_file->terrain() : TerrainLevels{};
  const std::string s = free_name("s"),
                    surface = fmt::format("eta: {} depth: {}", free_name("level"), free_name("depth"));
  const bool plain = terrain.transform == 0;
  const int variable = define_listed(file, "s", {dimensions_[1]}, case_.mesh.centres(2),
                                     {{"long_name", "level, from -1 at the bed to 0 at the surface"},
                                      {"units", "1"},
                                      {"axis", "Z"},
                                      {"positive", "up"}});
  if (is_length(case_.length_units)) {
    file.attribute(
        variable, "standard_name",
        plain ? "ocean_sigma_coordinate" : fmt::format("ocean_s_coordinate_g{}", terrain.transform));
    file.attribute(variable, "computed_standard_name", "altitude");
    file.attribute(variable, "formula_terms",
                   plain ? fmt::format("sigma: {} {}", s, surface)
                         : fmt::format("s: {} C: {} {} depth_c: {}", s, free_name("stretching"), surface,
                                       free_name("critical_depth")));
  }
  if (!plain) {
    std::vector<double> curve;
    for (std::size_t k = 1; k < terrain.curve.size(); ++k)
      curve.push_back(std::midpoint(terrain.curve[k - 1], terrain.curve[k]));
    define_listed(file, "stretching", {dimensions_[1]}, curve,
                  {{"long_name", "stretching of the levels"}, {"units", "1"}});
    define_listed(
        file, "critical_depth", {},
        {conversion("m", case_.length_units).value_or(Conversion{})(terrain.critical_depth)},
        {{"long_name", "depth above which the levels are nearly even"}, {"units", case_.length_units}});
  }
  // It is a number on land too, since plots refuse coordinates with gaps.
  define_sampled(file, "z", {.value = position(workspace_.problem, 2), .timed = surface_moves(case_)},
                 case_.length_units,
                 {{"long_name", "height of the cell's centre"},
                  {"standard_name", "altitude"},
                  {"positive", "up"},
                  {"coordinates", in_plan_}});
}

void OutputGrid::define_water(app::Dataset& file) {
  const Case& problem = workspace_.problem;
  const std::string& units = case_.length_units;
  const Expr fill = problem.graph->constant(land_value), bed = problem.geometry.depth;
  const auto with_gaps = [&](int variable) {
    file.attribute(variable, "_FillValue", land_value, io::Type::float64);
  };
  if (bed) {
    with_gaps(define_sampled(file, "depth",
                             {.value = select(less(-HUGE_VAL, bed), bed, fill), .by_column = true}, units,
                             {{"long_name", "depth of the bed below z = 0"},
                              {"standard_name", "sea_floor_depth_below_geoid"},
                              {"coordinates", in_plan_}}));
  }
  if (has_surface(problem)) {
    const Expr level = select(column_sum(is_wet(problem)), surface_height(problem), fill);
    with_gaps(define_sampled(file, "level", {.value = level, .by_column = true, .timed = true}, units,
                             {{"long_name", "height of the surface above z = 0"},
                              {"standard_name", "sea_surface_height_above_geoid"},
                              {"coordinates", in_plan_}}));
  }
  define_sampled(
      file, "area", {.value = plan_area(problem), .by_column = true}, unit_raised(units, 2),
      {{"long_name", "area of the column"}, {"standard_name", "cell_area"}, {"coordinates", in_plan_}});
  define_sampled(file, "volume",
                 {.value = where(is_wet(problem), plan_area(problem) * cell_length(problem, 2)),
                  .timed = surface_moves(problem)},
                 unit_raised(units, 3),
                 {{"long_name", "volume of water in the cell"}, {"coordinates", in_space_}});
}

void OutputGrid::define_variables(app::Dataset& file) {
  const Geometry& geometry = case_.geometry;
  listed_.clear();
  sampled_.clear();
  in_plan_.clear();
  if (geometry.centres) define_centres(file);
  for (int axis = 0; axis < 2; ++axis) define_axis(file, axis);
  in_space_ = !geometry.sigma ? in_plan_ : in_plan_.empty() ? "z" : "z " + in_plan_;
  if (geometry.sigma)
    define_levels(file);
  else
    define_axis(file, 2);
  if (output_format_of(case_) > 1) define_water(file);
}

int OutputGrid::define_field(app::Dataset& file, const std::string& name, bool by_column) const {
  std::vector<int> dimensions = dimensions_;
  if (by_column) dimensions.erase(dimensions.begin() + 1);
  const int variable = file.variable(name, io::Type::float64, dimensions);
  if (const std::string& coordinates = by_column ? in_plan_ : in_space_; !coordinates.empty())
    file.attribute(variable, "coordinates", coordinates);
  return variable;
}

void OutputGrid::write(app::Dataset& file, const Sampled& sampled, const std::vector<Index>& record,
                       double time) const {
  const Subdomain& domain = workspace_.domain;
  const Cells cells = sampled.by_column ? domain.owned().layer(2, 0) : domain.owned();
  file.write(sampled.variable, (sampled.by_column ? owned_columns : owned_block)(domain, record),
             workspace_.values_in(cells, sampled.value, time).data());
}

void OutputGrid::write_steady(app::Dataset& file) const {
  const Index own = workspace_.domain.grid().rank() == 0 ? 1 : 0;
  for (const auto& [variable, values, rank] : listed_) {
    const Index count = own * std::ssize(values);
    const io::Hyperslab whole = rank == 0   ? io::Hyperslab{}
                                : rank == 1 ? io::Hyperslab{{0}, {count}}
                                            : io::Hyperslab{{0, 0}, {count / 2, 2}};
    file.write(variable, whole, values.data());
  }
  for (const Sampled& sampled : sampled_)
    if (!sampled.timed) write(file, sampled, {}, case_.start);
}

void OutputGrid::write_record(app::Dataset& file, Index record, double time) const {
  for (const Sampled& sampled : sampled_)
    if (sampled.timed) write(file, sampled, {record}, time);
}

}  // namespace multigrain::multisplit
