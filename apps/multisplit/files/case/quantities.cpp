#include "multisplit/files/case/quantities.hpp"

#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "common/expression/parser.hpp"
#include "common/input/csv_numbers.hpp"
#include "common/input/input_limits.hpp"
#include "multisplit/files/forcing/gaps.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

constexpr std::size_t longest_chain = 50;
constexpr std::size_t most_definitions = 100'000;

/// Carries a refusal out through the definitions that led to it, so that it names one place only.
struct Refusal {
  InputError error;
};

template <class Read>
auto with_refusals(Read read) {
  try {
    return read();
  } catch (const Refusal& refusal) {
    throw InputError(refusal.error);
  }
}

Expr converted(Expr value, const Conversion& convert) {
  return convert.agrees_with({}) ? value : convert.offset + convert.scale * value;
}

}  // namespace

void Quantities::check_name(const app::Entry& entry, const std::string& name) {
  if (!expression::is_name(name) || name.size() > 64)
    entry.refuse("a name has up to 64 letters, digits and underscores, and does not open with a digit");
  for (const char* taken : {"t", "time", "x", "y", "z", "dx", "dy", "dz", "pi"})
    if (name == taken) entry.refuse("the name '" + name + "' has a fixed meaning; choose another");
  for (const char* word : {"and", "or", "not"})
    if (app::lower(name) == word) entry.refuse("'" + name + "' is an operator; choose another name");
}

Quantities::Quantities(CaseFile& problem, const std::optional<app::Entry>& definitions)
    : case_(problem), timeline_(problem.time_units, problem.start, problem.end), units_(problem) {
  Graph& graph = *problem.graph;
  known_ = {{"t", model_time(graph)}, {"pi", graph.constant(std::numbers::pi)}};
  for (int s = 0; s < problem.species_count(); ++s) known_[problem.species[s].name] = concentration(graph, s);
  if (!definitions) return;
  const auto members = app::at_most(most_definitions, definitions->members());
  for (const app::Entry& entry : members) {
    check_name(entry, entry.key());
    if (known_.contains(entry.key())) entry.refuse("a species has this name; choose another");
    definitions_.emplace(entry.key(), entry);
  }
  order_ = members;
}

void Quantities::offer(const std::string& name, Expr value) {
  if (!definitions_.contains(name)) known_.emplace(name, value);
}

void Quantities::check_definitions() {
  with_refusals([&] {
    for (const app::Entry& entry : order_) resolve(entry.key());
  });
}

/// Not set for any other name.
Expr Quantities::of_grid(const std::string& name) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (name == axis_names[axis]) return position(case_, axis);
    if (name == std::string("d") + axis_names[axis]) return cell_length(case_, axis);
  }
  return {};
}

Expr Quantities::resolve(const std::string& name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  if (const Expr value = of_grid(name)) return value;
  const auto definition = definitions_.find(name);
  if (definition == definitions_.end()) {
    if (app::lower(name) == "pi") return known_.at("pi");
    // Not T or Dx, which may be a temperature or a diffusivity that was never defined.
    for (const char* capitals : {"X", "Y", "Z", "DX", "DY", "DZ"})
      if (name == capitals) return of_grid(app::lower(name));
    if (name == "T")
      throw InputError("unknown name 'T'; write t for the time, or define T if it is a temperature");
    app::Words names{"x", "y", "z", "dx", "dy", "dz"};
    for (const auto& [other, value] : known_) names.push_back(other);
    for (const auto& [other, entry] : definitions_)
      if (!known_.contains(other)) names.push_back(other);
    throw InputError(fmt::format("unknown name '{}'; {}", app::printable(name), app::suggest(name, names)));
  }
  if (std::find(in_progress_.begin(), in_progress_.end(), name) != in_progress_.end())
    throw InputError("'" + name + "' is defined by itself; break the circle");
  if (in_progress_.size() >= longest_chain)
    throw InputError(fmt::format("more than {} definitions wait for each other; put each below those it uses",
                                 longest_chain));
  in_progress_.push_back(name);
  try {
    const Expr value = read(definition->second, std::nullopt);
    in_progress_.pop_back();
    return known_[name] = value;
  } catch (const InputError& error) {
    throw Refusal{error};
  }
}

Expr Quantities::read_table(const app::Entry& entry, const std::optional<Dimension>& dimension) {
  // A misspelt key may be the one that tells a series from a field.
  app::Words keys = series_keys;
  std::copy_if(field_keys.begin(), field_keys.end(), std::back_inserter(keys), [](const std::string& key) {
    return std::count(series_keys.begin(), series_keys.end(), key) == 0;
  });
  entry.allow_only(keys);
  std::ignore = holds_beyond(entry);
  const auto file = entry.find("file");
  if (file) case_.input_files.push_back(file->file_path());
  const bool gridded = names_field(entry);
  StatedField field;
  if (gridded) {
    field = !file && !entry.find("values") && case_.flow_file
                ? case_.flow_file->field(entry, case_.mesh)
                : read_field(entry, case_.mesh, case_.length_units, timeline_, case_.geometry);
  }
  StatedSeries series = gridded ? StatedSeries{} : read_series(entry, timeline_, series_files_);
  std::string unit = gridded ? field.units : series.units;
  if (const auto given = entry.find("units")) unit = given->text();
  if (app::is_gap(app::trim(unit))) unit.clear();

  Conversion convert;
  entry.blame([&] {
    if (!entry.find("units")) {
      for (const std::string& mentioned : series.mentioned_units)
        units_.check_makes_no_difference(mentioned, dimension);
    }
    if (unit.empty()) return;
    const std::string stated = std::exchange(unit, dimension ? "" : units_.unit_like(unit));
    convert = dimension ? units_.to(*dimension, stated) : conversion(stated, unit).value();
  });
  Expr value;
  if (gridded) {
    if (field.has_times) timed_field_entries_.emplace(case_.fields.size(), entry);
    case_.fields.push_back(std::move(field));
    value = field_value(case_, static_cast<int>(case_.fields.size()) - 1,
                        [&](Expr frame) { return converted(frame, convert); });
  } else {
    for (double& listed : series.values) listed = convert(listed);
    case_.series.push_back(std::move(series));
    series_entries_.push_back(entry);
    value = case_.graph->leaf(CaseOp::series, static_cast<int>(case_.series.size()) - 1, with_time);
  }
  if (!unit.empty()) units_of_tables_[value.id] = unit;
  return value;
}

Expr Quantities::read(const app::Entry& entry, const std::optional<Dimension>& dimension) {
  Graph& graph = *case_.graph;
  if (entry.is_number()) return graph.constant(entry.number());
  if (entry.is_text()) {
    const Expr value = entry.blame([&] {
      return parse_expression(entry.text(), graph, [&](const std::string& name) { return resolve(name); });
    });
    if (value.is_constant() && !std::isfinite(value.node().value))
      entry.refuse("its value is not a finite number");
    // The bare name of a table is converted as that table would be here.
    const auto table = units_of_tables_.find(value.id);
    if (!dimension || table == units_of_tables_.end()) return value;
    return converted(value, entry.blame([&] { return units_.to(*dimension, table->second); }));
  }
  if (entry.is_array()) return read_table(entry.under("values"), dimension);
  if (!entry.is_table())
    entry.refuse("expected a number, an expression in quotes, or a table for a series or field");
  return read_table(entry, dimension);
}

void Quantities::note_need(Expr value, unsigned needed) {
  const Graph& graph = *case_.graph;
  const double end = (needed & throughout_run) != 0 ? case_.end : case_.start;
  needs_.resize(graph.size());
  for (std::vector<int> waiting{value.id}; !waiting.empty();) {
    const int id = waiting.back();
    waiting.pop_back();
    if (id < 0 || (needed & ~needs_[id]) == 0) continue;
    needs_[id] |= needed;
    const Node& node = graph[id];
    waiting.insert(waiting.end(), node.operands.begin(), node.operands.end());
    if (node.op == CaseOp::series)
      check_covers(case_.series[node.index], series_entries_[node.index], timeline_, end);
    if (node.op != CaseOp::field_before) continue;
    GriddedField& field = case_.fields[node.index];
    field.needed |= needed;
    if ((needed & to_find_bed) != 0) field.fill = field.fill.value_or(NAN);
    if ((needed & to_find_land) != 0) field.fill = field.fill.value_or(0);  // its gaps may mark the land
    if (const auto timed = timed_field_entries_.find(node.index); timed != timed_field_entries_.end())
      check_covers(field.times.front(), field.times.back(), timed->second, timeline_, end);
  }
}

Expr Quantities::read(const app::Entry& entry, unsigned allowed, const Usage& use) {
  const Expr value = with_refusals([&] { return read(entry, use.dimension); });
  const std::array<std::pair<unsigned, const char*>, 5> causes{{{with_species, "concentrations"},
                                                                {with_time, "time"},
                                                                {with_z, "z"},
                                                                {with_y, "position"},
                                                                {with_x, "position"}}};
  for (const auto& [bit, cause] : causes)
    if (value.varies(bit & ~allowed)) entry.refuse(std::string("this value may not depend on ") + cause);
  note_need(value, use.needed);
  return value;
}

Expr Quantities::read_or(const app::Entry& table, const char* key, unsigned allowed, double absent,
                         const Usage& use) {
  const auto entry = table.find(key);
  return entry ? read(*entry, allowed, use) : case_.graph->constant(absent);
}

}  // namespace multigrain::multisplit
