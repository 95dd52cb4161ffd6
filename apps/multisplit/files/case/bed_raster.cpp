#include "multisplit/files/case/bed_raster.hpp"

#include <fmt/format.h>

#include "common/expression/parser.hpp"

namespace multigrain::multisplit {
namespace {

/// The first field that a value is, or that it uses through its definitions.
std::optional<app::Entry> field_within(const app::Entry& value,
                                       const std::optional<app::Entry>& definitions) {
  std::map<std::string, app::Entry> unseen;
  for (const app::Entry& entry : definitions ? definitions->members() : std::vector<app::Entry>{})
    unseen.emplace(entry.key(), entry);
  std::vector<app::Entry> found{value};
  for (std::size_t next = 0; next < found.size(); ++next) {
    app::Entry entry = found[next];
    if (entry.is_array()) return entry.under("values");
    if (entry.is_table() && names_field(entry)) return entry;
    if (!entry.is_text()) continue;
    Graph graph;
    entry.blame([&] {
      return parse_expression(entry.text(), graph, [&](const std::string& name) {
        if (const auto node = unseen.extract(name)) found.push_back(node.mapped());
        return model_time(graph);
      });
    });
  }
  return std::nullopt;
}

/// A NetCDF variable may say whether it holds elevations or depths.
void check_sense(const app::Entry& key, bool wants_elevations) {
  if (key.is_array()) return check_sense(key.under("values"), wants_elevations);
  if (!key.is_table() || !(key.find("variable") || (key.find("values") && names_field(key)))) return;
  const auto file = open_field(key);
  const std::string variable = variable_of_field(*file, key);
  if (!file->has(variable)) return;
  const std::string positive = app::lower(file->text(variable, "positive")),
                    meaning = file->text(variable, "standard_name");
  const bool up =
      positive.empty() ? meaning.starts_with("height") || meaning.ends_with("altitude") : positive == "up";
  const bool down = positive.empty() ? meaning.find("depth") != std::string::npos : positive == "down";
  if (wants_elevations ? down : up)
    key.refuse(fmt::format("{}: '{}' holds {}; give it as grid.{}", file->path(), app::printable(variable),
                           up ? "elevations" : "depths", up ? "bed" : "depth"));
}

}  // namespace

std::optional<app::Entry> bed_key(const app::Entry& grid) {
  const auto depth = grid.find("depth"), bed = grid.find("bed");
  if (depth && bed) bed->refuse("give the bed's elevation here or its 'depth', not both");
  return depth ? depth : bed;
}

void fit_grid_to_bed(const app::Entry& grid, const std::optional<app::Entry>& definitions, bool is_sized,
                     CaseFile& problem) {
  const auto key = bed_key(grid);
  const auto mapped = [&](const char* axis) { return grid.find(axis) && grid.at(axis).is_text(); };
  if (!key || mapped("x") || mapped("y") || (is_sized && grid.find("x") && grid.find("y"))) return;
  const auto field = field_within(*key, definitions);
  if (!field) return;
  const auto extents = extent_of_field(*field, problem.length_units);
  Mesh& mesh = problem.mesh;
  for (int axis = 0; axis < 2; ++axis) {
    const std::optional<FieldExtent>& extent = extents.at(axis);
    if (!extent) continue;
    mesh.low[axis] = extent->low;
    mesh.high[axis] = extent->high;
    if (is_sized) continue;
    const auto given = grid.find(axis_names[axis]);
    const std::vector<double> ends = given ? given->numbers() : std::vector<double>{};
    const double share = ends.size() > 1 ? (ends.back() - ends.front()) / (extent->high - extent->low) : 1;
    mesh.cells[axis] = std::llround(
        std::clamp(share * static_cast<double>(extent->cells), 1.0, double{most_cells_on_an_axis}));
  }
}

Expr read_depth(const app::Entry& grid, Quantities& quantities, const Case& problem) {
  const bool elevations = !grid.find("depth");
  const app::Entry key = grid.at(elevations ? "bed" : "depth");
  check_sense(key, elevations);
  const Expr given = quantities.read(key, with_x | with_y, {Dimension{.length = 1}, to_find_bed});
  Expr depth = elevations ? -given : given;
  // A maximum or a comparison would hide a gap.
  for (const int id : problem.graph->schedule({&given, 1})) {
    const Expr part{problem.graph.get(), id};
    if (part.node().op == CaseOp::field_before && id != given.id)
      depth = select(less(-HUGE_VAL, part), depth, part);
  }
  return depth;
}

}  // namespace multigrain::multisplit
