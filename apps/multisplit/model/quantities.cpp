#include "multisplit/model/quantities.hpp"

#include <fmt/format.h>

#include <numbers>

#include "common/input_limits.hpp"
#include "multisplit/model/parser.hpp"

namespace multigrain::multisplit {
namespace {

constexpr std::size_t longest_chain = 50;
constexpr std::size_t most_definitions = 100'000;

/// Carries a refusal out through the definitions that led to it, so that it names one place only.
struct Refusal {
  InputError error;
};

/// A warning if the times of a series seem to be on another clock than the run's.
std::string check_span(const Series& series, const Case& problem) {
  const double first = series.times.front(), last = series.times.back();
  const bool steps = series.interpolation == Series::Interpolation::step;
  if (series.period > 0 || (first == last && (!steps || first < problem.end))) return "";
  if (first >= problem.end || last < problem.start)
    return fmt::format(
        "its times, {} to {}, miss the run's, {} to {}, so it is {} throughout; give them in {}, or as dates "
        "such as 2024-06-01",
        first, last, problem.start, problem.end, series.at((problem.start + problem.end) / 2),
        problem.time_units.text);
  // Spreadsheets count days from 1900. These are the years 1982 to 2064.
  const bool like_day_numbers = first > 30'000 && last < 60'000 && series.times.size() > 2;
  if (like_day_numbers && last - first < 1e-3 * (problem.end - problem.start) && series.values.back() != 0)
    return fmt::format(
        "its times, {} to {}, are read as {} and cover little of the run; if they are a spreadsheet's day "
        "numbers, save them as dates such as 2024-06-01",
        first, last, problem.time_units.text);
  return "";
}

}  // namespace

void Quantities::check_name(const app::Entry& entry, const std::string& name) {
  if (!is_name(name) || name.size() > 64)
    entry.refuse("a name has up to 64 letters, digits and underscores, and does not open with a digit");
  for (const char* taken : {"t", "time", "x", "y", "z", "dx", "dy", "dz", "pi"})
    if (name == taken) entry.refuse("the name '" + name + "' has a fixed meaning; choose another");
  for (const char* word : {"and", "or", "not"})
    if (app::lower(name) == word) entry.refuse("'" + name + "' is an operator; choose another name");
}

Quantities::Quantities(Case& problem, const std::optional<app::Entry>& definitions) : case_(problem) {
  Graph& graph = *problem.graph;
  known_ = {{"t", graph.time()}, {"pi", graph.constant(std::numbers::pi)}};
  for (int axis = 0; axis < 3; ++axis) {
    known_[axis_names[axis]] = graph.coordinate(axis);
    known_[std::string("d") + axis_names[axis]] = graph.constant(problem.mesh.spacing(axis));
  }
  for (int s = 0; s < problem.species_count(); ++s) known_[problem.species[s].name] = graph.species(s);
  if (!definitions) return;
  const auto members = app::at_most(most_definitions, definitions->members());
  for (const app::Entry& entry : members) {
    check_name(entry, entry.key());
    if (known_.contains(entry.key())) entry.refuse("a species has this name; choose another");
    definitions_.emplace(entry.key(), entry);
  }
  try {
    for (const app::Entry& entry : members) resolve(entry.key());
  } catch (const Refusal& refusal) {
    throw InputError(refusal.error);
  }
}

Expr Quantities::resolve(const std::string& name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const auto definition = definitions_.find(name);
  if (definition == definitions_.end()) {
    if (app::lower(name) == "pi") return known_.at("pi");
    // Not T or Dx, which may be a temperature or a diffusivity that was never defined.
    for (const char* capitals : {"X", "Y", "Z", "DX", "DY", "DZ"})
      if (name == capitals) return known_.at(app::lower(name));
    if (name == "T")
      throw InputError("unknown name 'T'; write t for the time, or define T if it is a temperature");
    app::Words names;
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
    const Expr value = read(definition->second);
    in_progress_.pop_back();
    return known_[name] = value;
  } catch (const InputError& error) {
    throw Refusal{error};
  }
}

Expr Quantities::read_field(const app::Entry& entry) {
  Graph& graph = *case_.graph;
  const int index = static_cast<int>(case_.fields.size());
  const GriddedField& field =
      case_.fields.emplace_back(entry, case_.mesh, case_.time_units, case_.length_units);
  const std::vector<double>& times = field.times();
  if (times.size() == 1) return graph.leaf(Op::field_before, index, field.axes() | with_x);
  if (times.front() > case_.end || times.back() < case_.start) {
    entry.refuse(fmt::format("its times, {} to {}, miss the run's; check the units of time in both files",
                             times.front(), times.back()));
  }
  const Expr before = graph.leaf(Op::field_before, index, field.axes() | with_x | with_frame);
  const Expr after = graph.leaf(Op::field_after, index, field.axes() | with_x | with_frame);
  return before + graph.leaf(Op::field_weight, index, with_time) * (after - before);
}

Expr Quantities::read(const app::Entry& entry) {
  Graph& graph = *case_.graph;
  if (entry.is_number()) return graph.constant(entry.number());
  if (entry.is_text()) {
    const Expr value = entry.blame([&] {
      return parse_expression(entry.text(), graph, [&](const std::string& name) { return resolve(name); });
    });
    if (value.is_constant() && !std::isfinite(value.node().value))
      entry.refuse("its value is not a finite number");
    return value;
  }
  if (!entry.is_table())
    entry.refuse("expected a number, an expression in quotes, or a table for a series or field");
  // A misspelt key may be the one that tells a series from a field.
  entry.allow_only({"points", "file", "column", "time_column", "interpolation", "period", "variable",
                    "dimensions", "fill"});
  const auto file = entry.find("file");
  if (file) case_.input_files.push_back(file->file_path());
  if (entry.find("variable") || (file && app::lower(file->text()).ends_with(".nc"))) return read_field(entry);
  Series& series = case_.series.emplace_back(read_series(entry, case_.time_units, &series_files_));
  if (const std::string doubt = file ? check_span(series, case_) : ""; !doubt.empty())
    series.warnings.push_back(file->file_path() + ": " + doubt);
  return graph.leaf(Op::series, static_cast<int>(case_.series.size()) - 1, with_time);
}

Expr Quantities::read(const app::Entry& entry, unsigned allowed) {
  const Expr value = read(entry);
  const std::array<std::pair<unsigned, const char*>, 5> causes{{{with_species, "concentrations"},
                                                                {with_time, "time"},
                                                                {with_z, "z"},
                                                                {with_y, "position"},
                                                                {with_x, "position"}}};
  for (const auto& [bit, cause] : causes)
    if (value.varies(bit & ~allowed)) entry.refuse(std::string("this value may not depend on ") + cause);
  return value;
}

Expr Quantities::read_or(const app::Entry& table, const char* key, unsigned allowed, double absent) {
  const auto entry = table.find(key);
  return entry ? read(*entry, allowed) : case_.graph->constant(absent);
}

}  // namespace multigrain::multisplit
