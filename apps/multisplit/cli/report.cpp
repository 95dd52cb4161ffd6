#include "multisplit/cli/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace multigrain::multisplit {
namespace {

using app::Json;

Json probes_as_json(const Case& problem, const ProbeSeries& series) {
  const std::size_t per_time = problem.probes.size() * problem.species.size();
  Json probes = Json::array();
  for (std::size_t p = 0; p < problem.probes.size(); ++p) {
    Json& probe = probes.emplace_back();
    probe["name"] = problem.probes[p].name;
    probe["times"] = series.times;
    for (std::size_t s = 0; s < problem.species.size(); ++s) {
      std::vector<double> values(series.times.size());
      for (std::size_t n = 0; n < values.size(); ++n)
        values[n] = series.values[n * per_time + p * problem.species.size() + s];
      probe["values"][problem.species[s].name] = values;
    }
  }
  for (const Exposure& exposure : series.exposures) {
    const auto if_arrived = [&](double time) { return exposure.arrived() ? Json(time) : Json(); };
    probes[exposure.threshold.probe]["exposure"][problem.species[exposure.threshold.species].name] = {
        {"threshold", exposure.threshold.value},   {"since", exposure.since},
        {"arrival", if_arrived(exposure.arrival)}, {"last_above", if_arrived(exposure.last_above)},
        {"time_above", exposure.time_above},       {"peak", exposure.peak},
        {"peak_time", exposure.peak_time}};
  }
  return probes;
}

std::string exposure_lines(const CaseFile& problem, const Results& results) {
  constexpr std::size_t most_shown = 24;
  const std::vector<Exposure>& all = results.probes.exposures;
  const TimeUnits& units = problem.time_units;
  const auto when = [&](double time) {
    const double whole_seconds = std::round(time * units.unit_s) / units.unit_s;
    return fmt::format("t = {:.6g}{}", time, units.dated ? " (" + units.describe(whole_seconds) + ")" : "");
  };
  std::string text;
  for (const Exposure& one : std::span(all).first(std::min(all.size(), most_shown))) {
    if (one.peak == -HUGE_VAL) continue;
    text += fmt::format("{}{}: {} ", app::printable(problem.probes[one.threshold.probe].name),
                        one.since > problem.start ? fmt::format(", since t = {:.6g}", one.since) : "",
                        problem.species[one.threshold.species].name);
    text += one.arrived() ? fmt::format("exceeds {:.6g} at {}, for {:.6g} {} {}", one.threshold.value,
                                        when(one.arrival), one.time_above, units.unit,
                                        one.last_above < results.time ? "in all" : "so far")
                          : fmt::format("does not exceed {:.6g}", one.threshold.value);
    text += fmt::format("; peak {:.6g} at {}\n", one.peak, when(one.peak_time));
  }
  if (all.size() > most_shown)
    text += fmt::format("{} more thresholds are in the run record\n", all.size() - most_shown);
  return text;
}

std::string budget_table(const Case& problem, const std::vector<Budget>& budgets) {
  std::size_t width = 7;
  for (const Species& species : problem.species) width = std::max(width, species.name.size());
  std::string text = fmt::format("{:<{}}", "mass of", width);
  for (const char* term : {"initial", "inflow", "outflow", "sources", "reacted", "final", "defect"})
    text += fmt::format(" {:>12}", term);
  for (std::size_t s = 0; s < budgets.size(); ++s) {
    const Budget& budget = budgets[s];
    text += fmt::format("\n{:<{}}", problem.species[s].name, width);
    for (const double mass :
         {budget.initial, budget.inflow, budget.outflow, budget.sources, budget.reacted, budget.final})
      text += fmt::format(" {:>12.6g}", mass);
    text += fmt::format(" {:>12.2g}", budget.defect());
  }
  return text + "\n";
}

std::string water_line(const WaterBalance& water) {
  if (water.surface_follows_flow)
    return fmt::format(
        "water: no flow.level is given, so the surface follows the flow; depths change by up to {:.2g}%\n",
        100 * water.departure);
  std::string text;
  if (water.correction > 1e-12)
    text = fmt::format(
        "water: the flow is corrected by up to {:.3g}%, at t = {:.6g}; it is furthest out of balance at "
        "({:.6g})\n",
        100 * water.correction, water.time, fmt::join(water.place, ", "));
  if (water.departure > 1e-3)
    text +=
        fmt::format("water: where no side is open, the depth departs from the given one by up to {:.2g}%\n",
                    100 * water.departure);
  return text;
}

std::string last_probe_values(const Case& problem, const ProbeSeries& series) {
  constexpr std::size_t most_shown = 12;
  if (series.times.empty()) return "";
  auto value = series.values.end() - static_cast<Index>(problem.probes.size() * problem.species.size());
  std::string text;
  for (std::size_t p = 0; p < std::min(problem.probes.size(), most_shown); ++p) {
    text += fmt::format("{} at t = {:.6g}:", app::printable(problem.probes[p].name), series.times.back());
    for (const Species& species : problem.species) text += fmt::format("  {} {:.6g}", species.name, *value++);
    text += "\n";
  }
  return text;
}

}  // namespace

app::Report report_of(const CaseFile& problem, const Results& results) {
  const Counts& counts = results.counts;
  const Layout& layout = results.layout;
  const double unknowns = static_cast<double>(problem.mesh.cell_count()) * problem.species_count();
  app::Report report{.work = {unknowns * static_cast<double>(counts.steps_of_this_run), "unknown-steps"},
                     .steps = static_cast<double>(counts.passes)};

  Json& config = report.config;
  config["size"] = fmt::format("{}", fmt::join(problem.mesh.cells, "x"));
  config["scheme"] = std::array{"limited", "upwind", "central"}.at(static_cast<int>(problem.mesh.scheme));
  config["iteration"] = problem.solver.iteration == Iteration::sync ? "sync" : "async";
  config["overlap"] = layout.overlap;
  config["rtol"] = problem.solver.rtol;
  config["subdomains"] = fmt::format("{}", fmt::join(layout.subdomains, "x"));
  if (layout.exchange) {
    config["comm"] = std::string(name(layout.exchange->variant));
    config["transport"] = std::string(name(layout.exchange->transport));
  }

  Json& json = report.results;
  json["time"] = results.time;
  for (const auto& [key, count] : {std::pair{"steps", counts.steps},
                                   {"rejected_steps", counts.rejected_steps},
                                   {"unsolved_steps", counts.unsolved_steps},
                                   {"outer_iterations", counts.outer_iterations},
                                   {"krylov_iterations", counts.krylov_iterations},
                                   {"jacobians", counts.factorisations}}) {
    json[key] = count;
  }
  json["bytes_per_unknown"] = layout.bytes / unknowns;
  json["compiled_kernels"] = layout.compiled_kernels;
  json["water"] = {{"correction", results.water.correction},
                   {"time", results.water.time},
                   {"at", results.water.place},
                   {"departure", results.water.departure},
                   {"surface_follows_flow", results.water.surface_follows_flow}};
  json["probes"] = probes_as_json(problem, results.probes);
  for (std::size_t s = 0; s < problem.species.size(); ++s) {
    const std::string& species = problem.species[s].name;
    const Budget& budget = results.budgets[s];
    json["atol"][species] = results.absolute_tolerances[s];
    json["lowest"][species] = results.lowest[s] + 0.0;
    for (const auto& [key, mass] : {std::pair{"initial", budget.initial},
                                    {"final", budget.final},
                                    {"inflow", budget.inflow},
                                    {"outflow", budget.outflow},
                                    {"sources", budget.sources},
                                    {"reacted", budget.reacted},
                                    {"defect", budget.defect()}}) {
      json["budget"][species][key] = mass;
    }
  }
  if (const auto& breakdown = results.breakdown) {
    json["breakdown"]["cause"] = breakdown->cause;
    std::string where;
    if (breakdown->species) {
      const std::string& species = problem.species[*breakdown->species].name;
      json["breakdown"]["species"] = species;
      where = ", for " + species;
    }
    json["breakdown"]["at"] = breakdown->place;
    where += fmt::format(" at (x, y, z) = ({:.6g}). {}", fmt::join(breakdown->place, ", "),
                         !breakdown->remedy.empty() ? breakdown->remedy
                         : breakdown->species       ? "Check its rates, loads and boundary values there"
                                                    : "Correct its value there");
    report.failure = fmt::format("stopped at t = {:.8g}: {}{}. The output up to this time is kept",
                                 results.time, breakdown->cause, where);
  }

  report.text =
      (problem.title.empty() ? "" : app::printable(problem.title) + "\n") +
      fmt::format(
          "{} cells, {} species, t = {:.8g}: {} steps ({} more rejected), {} outer iterations, {} "
          "Jacobians\n",
          fmt::join(problem.mesh.cells, "x"), problem.species.size(), results.time, counts.steps,
          counts.rejected_steps + counts.unsolved_steps, counts.outer_iterations, counts.factorisations) +
      budget_table(problem, results.budgets) + water_line(results.water) +
      last_probe_values(problem, results.probes) + exposure_lines(problem, results);
  return report;
}

}  // namespace multigrain::multisplit
