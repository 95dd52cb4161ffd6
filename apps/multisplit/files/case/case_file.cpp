#include "multisplit/files/case/case_file.hpp"

#include <fmt/format.h>

#include <set>

#include "common/input/input_limits.hpp"
#include "multisplit/files/case/bed_raster.hpp"
#include "multisplit/files/case/equation.hpp"
#include "multisplit/files/case/grid_shape.hpp"
#include "multisplit/files/case/places.hpp"
#include "multisplit/files/units/listed_times.hpp"
#include "multisplit/kernels/array.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

using app::Entry;

constexpr unsigned in_space_and_time = with_position | with_time;
constexpr std::size_t most_sites = 10'000;
constexpr std::size_t most_reactions = 2000;
constexpr std::size_t most_output_times = 1'000'000;

/// The table under `key`, or an empty one.
Entry section(const Entry& parent, const char* key, const app::Words& allowed) {
  Entry table = parent.find(key).value_or(Entry({.kind = Entry::Kind::table}, ""));
  table.allow_only(allowed);
  return table;
}

std::string text_or(const Entry& table, const char* key, const std::string& absent) {
  const auto entry = table.find(key);
  return entry ? entry->text() : absent;
}

/// What [boundary] gives for one side: its own entry, or the one for both sides of the axis.
std::optional<Entry> boundary_entry(const Entry& file, int axis, int side) {
  const Entry boundaries =
      section(file, "boundary", {"x", "y", "z", "x_min", "x_max", "y_min", "y_max", "z_min", "z_max"});
  const auto own = boundaries.find(axis_names[axis] + std::string(side == 0 ? "_min" : "_max"));
  const auto both = boundaries.find(axis_names[axis]);
  if (own && both) own->refuse(fmt::format("'{}' sets this side already; keep one", axis_names[axis]));
  return own ? own : both;
}

void read_grid(const Entry& grid, const std::optional<CellIndex>& size, CaseFile& problem) {
  Mesh& mesh = problem.mesh;
  if (const auto scheme = grid.find("scheme"))
    mesh.scheme = static_cast<Scheme>(scheme->choice({"limited", "upwind", "central"}));
  problem.length_units = text_or(grid, "units", problem.length_units);
  if (const auto cells = grid.find("size")) {
    const auto counts = cells->list();
    if (counts.size() != 3) cells->refuse("expected the cells along x, y and z, as in [100, 1, 10]");
    for (int axis = 0; axis < 3; ++axis) mesh.cells[axis] = counts[axis].count(1, most_cells_on_an_axis);
  }
  mesh.cells = size.value_or(mesh.cells);
  if (static_cast<double>(mesh.cells[0] * mesh.cells[1]) * static_cast<double>(mesh.cells[2]) > 1e15)
    throw InputError(problem.name + ": the grid has more than 1e15 cells; choose a smaller size");
}

void read_boundary_kinds(const Entry& file, Mesh& mesh) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2;
    const auto entry = boundary_entry(file, axis, side);
    if (!entry) continue;
    if (entry->is_table()) entry->allow_only({"type", "values"});
    const Entry type = entry->is_table() ? entry->at("type") : *entry;
    mesh.boundary[axis][side] =
        static_cast<BoundaryKind>(type.choice({"no_flux", "fixed", "outflow", "periodic"}));
    if (mesh.boundary[axis][side] == BoundaryKind::periodic && !file.at("boundary").find(axis_names[axis]))
      type.refuse(fmt::format("both sides are periodic together; write {} = \"periodic\"", axis_names[axis]));
    if (mesh.open(axis, side) && mesh.scheme == Scheme::central)
      type.refuse("the central scheme has mirrored (no_flux) and periodic boundaries only");
  }
}

void read_time(const Entry& time, FlowFile* flow_file, CaseFile& problem) {
  time.allow_only({"start", "end", "max_step", "switches", "units", "calendar"});
  if (flow_file != nullptr) problem.time_units.calendar = flow_file->calendar();
  if (const auto calendar = time.find("calendar")) {
    const std::string& text = calendar->text();
    problem.time_units.calendar = calendar->blame([&] { return parse_calendar(text); });
  }
  if (const auto units = time.find("units")) {
    const std::string& text = units->text();
    problem.time_units = units->blame([&] { return parse_time_units(text, problem.time_units.calendar); });
  }
  const auto [first, last] =
      flow_file != nullptr ? flow_file->set_clock(problem.time_units) : std::pair{0.0, 0.0};
  problem.start = time.find("start") ? time_of(time.at("start"), problem.time_units) : first;
  problem.end = last > first && last > problem.start && !time.find("end")
                    ? last
                    : time_of(time.at("end"), problem.time_units);
  if (!(problem.end > problem.start))
    time.at("end").refuse(fmt::format("expected a time after the start{}",
                                      first != 0 ? fmt::format(", which is {}", problem.start) : ""));
  if (!std::isnormal(problem.end - problem.start))
    time.at("end").refuse("the run is too long or too short to compute with; choose another unit");
  if (const auto longest = time.find("max_step")) {
    problem.max_step = longest->positive();
    if (problem.max_step < 1e-10 * (problem.end - problem.start))
      longest->refuse("the run would take more than 1e10 steps; allow longer ones");
  }
  if (const auto switches = time.find("switches")) problem.switches = times_of(*switches, problem.time_units);
  std::sort(problem.switches.begin(), problem.switches.end());
}

void read_water(const Entry& grid, Quantities& quantities, CaseFile& problem) {
  problem.water =
      1.0 - less(quantities.read_or(grid, "water", with_position, 1, {.needed = to_find_land}), 0.5);
  if (!problem.water.is(1) && problem.mesh.scheme == Scheme::central)
    grid.at("water").refuse("land needs the scheme 'limited' or 'upwind'");
}

/// Expressions need the names before the rest of [[species]] can be read.
void name_species(const Entry& file, CaseFile& problem) {
  for (const Entry& entry : app::at_most(most_species, file.tables("species"))) {
    entry.allow_only({"name", "initial", "units", "atol", "settling", "deposition", "settles_to", "mobile",
                      "nonnegative"});
    const Entry name = entry.at("name");
    Quantities::check_name(name, name.text());
    for (const Species& other : problem.species)
      if (other.name == name.text()) name.refuse("another species has this name");
    problem.species.push_back({.name = name.text(), .units = text_or(entry, "units", "")});
    if (const auto mobile = entry.find("mobile")) problem.species.back().mobile = mobile->boolean();
  }
  if (problem.species.empty()) file.refuse("expected at least one [[species]] with a name");
}

void read_species(const Entry& entry, const CaseFile& problem, Quantities& quantities, Species& species) {
  const Expr zero = problem.graph->constant(0);
  const bool central = problem.mesh.scheme == Scheme::central;
  const Dimension concentration{.concentration = 1,
                                .species = static_cast<int>(&species - problem.species.data())};
  species.initial = quantities.read_or(entry, "initial", in_space_and_time, 0, {concentration, at_centres});
  species.production = species.load = zero;
  species.outside.fill({zero, zero});
  if (const auto atol = entry.find("atol")) species.atol = atol->positive();
  species.settling = quantities.read_or(entry, "settling", in_space_and_time | with_species, 0,
                                        {Dimension{.length = 1, .time = -1}});
  if (species.settling.is_constant() && species.settling.node().value < 0)
    entry.at("settling").refuse("expected a downward speed of at least 0");
  if (species.settles() && central)
    entry.at("settling").refuse("settling needs the scheme 'limited' or 'upwind'");
  if (species.settles() && !species.mobile)
    entry.at("settling").refuse("a species on the bed does not settle; remove this or 'mobile'");
  if (!species.mobile && central) entry.at("mobile").refuse("a bed needs the scheme 'limited' or 'upwind'");
  species.deposition = entry.number_or("deposition", 1);
  if (species.deposition < 0 || species.deposition > 1)
    entry.at("deposition").refuse("expected a fraction from 0 to 1");
  const auto nonnegative = entry.find("nonnegative");
  species.nonnegative = nonnegative ? nonnegative->boolean() : !central;
}

/// What a species deposits may stay on the bed as another.
void read_deposit(const Entry& entry, int from, CaseFile& problem) {
  const auto target = entry.find("settles_to");
  if (!target) return;
  const Species& own = problem.species[from];
  Species& bed = problem.species[species_named(problem, *target, target->text())];
  if (!own.settles()) target->refuse("this species does not settle; give it a 'settling' speed");
  if (bed.mobile) target->refuse("expected a species on the bed; give it mobile = false");
  bed.production =
      bed.production + own.deposition * positive_part(own.settling) * concentration(*problem.graph, from);
}

void read_reaction(const Entry& entry, Quantities& quantities, CaseFile& problem) {
  entry.allow_only({"equation", "k", "k_reverse", "rate"});
  const Entry written = entry.at("equation");
  const std::string& text = written.text();
  const Equation equation = written.blame([&] { return parse_equation(text, problem.each(&Species::name)); });
  const auto value = [&](const char* key) {
    return quantities.read(entry.at(key), in_space_and_time | with_species);
  };
  if (entry.find("k").has_value() == entry.find("rate").has_value())
    entry.refuse("give either 'k', for mass action, or 'rate', for the whole rate law");
  Expr rate = entry.find("rate") ? value("rate") : mass_action(value("k"), equation.left);
  if (equation.reversible && entry.find("k"))
    rate = rate - mass_action(value("k_reverse"), equation.right);
  else if (const auto unused = entry.find("k_reverse"))
    unused->refuse("this goes with 'k' and an equation with '<->'");

  std::map<int, double> net;
  for (const auto& [species, count] : equation.left) net[species] -= count;
  for (const auto& [species, count] : equation.right) net[species] += count;
  // One that names a species of the bed takes place there, and its rate is per area.
  const bool is_on_bed =
      std::ranges::any_of(net, [&](const auto& one) { return !problem.species[one.first].mobile; });
  const Expr in_water = is_on_bed ? where(on_bed(problem), rate / cell_length(problem, 2)) : rate;
  for (const auto& [species, count] : net) {
    Expr& production = problem.species[species].production;
    const Expr own = problem.species[species].mobile ? in_water : rate;
    production = count < 0 ? production - -count * own : production + count * own;
  }
}

void read_discharge(const Entry& flow, Quantities& quantities, CaseFile& problem) {
  const auto discharge = flow.find("discharge"), inlet = flow.find("inlet");
  if (!discharge) {
    if (inlet) inlet->refuse("an inlet goes with a 'discharge'");
    return;
  }
  if (flow.find("u") || flow.find("v") || flow.find("stream_function") || !problem.flow.velocity[2].is(0))
    discharge->refuse("the flow is worked out from this; give no velocities or stream function beside it");
  problem.flow.discharge = quantities.read(*discharge, with_time, {Dimension{.length = 3, .time = -1}});
  std::vector<int> open;
  for (int side = 0; side < 4; ++side)
    if (problem.mesh.open(side / 2, side % 2)) open.push_back(side);
  if (problem.flow.discharge.is(0)) return;
  if (open.size() < 2)
    discharge->refuse(
        "it needs a side to enter by and one to leave by; open them in [boundary], as with x = \"outflow\"");
  problem.flow.inlet = inlet ? inlet->choice({"x_min", "x_max", "y_min", "y_max"}) : open.front();
  if (std::ranges::count(open, problem.flow.inlet) == 0)
    inlet->refuse("that side is closed; open it in [boundary]");
  if (top_is_open(problem))
    discharge->refuse("it would leave through the top; close z_max, or give a 'level'");
}

/// The bed and the surface let no water through.
void check_closed_to_water(const Entry& file, const Entry& flow, const CaseFile& problem) {
  if (!has_surface(problem)) return;
  if (flow.find("w") && !problem.flow.velocity[2].is(0))
    flow.at("w").refuse("with a depth or a level, w follows from continuity; remove this");
  for (int side = 0; side < 2; ++side) {
    const BoundaryKind kind = problem.mesh.boundary[2][side];
    if (kind == BoundaryKind::outflow || kind == BoundaryKind::periodic)
      boundary_entry(file, 2, side)
          ->refuse(
              "with a depth or a level, no water crosses the bed or the surface; remove this, or make it "
              "'fixed'");
  }
}

void read_flow(const Entry& flow, Quantities& quantities, CaseFile& problem) {
  const auto w = flow.find("w");
  const auto stream_function = flow.find("stream_function");
  problem.flow.w_from_continuity =
      w ? w->is_text() && app::lower(app::trim(w->text())) == "continuity" : stream_function.has_value();
  for (int axis = 0; axis < 3; ++axis) {
    const Usage use{Dimension{.length = 1, .time = -1}, 1U << axis | throughout_run};
    problem.flow.velocity[axis] =
        axis == 2 && problem.flow.w_from_continuity
            ? problem.graph->constant(0)
            : quantities.read_or(flow, std::array{"u", "v", "w"}[axis], in_space_and_time, 0, use);
  }
  if (stream_function) {
    if (flow.find("u") || flow.find("v")) stream_function->refuse("give this or 'u' and 'v', not both");
    problem.flow.stream_function =
        quantities.read(*stream_function, with_x | with_y | with_time, {Dimension{.length = 3, .time = -1}});
  }
  read_discharge(flow, quantities, problem);
  if (const auto profile = flow.find("profile")) {
    if (!stream_function && !problem.flow.discharge)
      profile->refuse("a profile goes with a 'stream_function' or a 'discharge'");
    problem.flow.profile = quantities.read(*profile, with_position);
  }
  if (problem.mesh.scheme == Scheme::central && (stream_function || problem.flow.w_from_continuity))
    flow.refuse("a stream function or w = \"continuity\" needs the scheme 'limited' or 'upwind'");
  if (problem.mesh.periodic(2) && problem.flow.w_from_continuity)
    flow.refuse("w from continuity starts at a bed, which a periodic z lacks; give 'w'");
}

void read_diffusivity(const Entry& table, Quantities& quantities, CaseFile& problem) {
  for (int axis = 0; axis < 3; ++axis) {
    const Usage use{Dimension{.length = 2, .time = -1}, 1U << axis | at_centres | throughout_run};
    const Expr value = problem.diffusivity[axis] =
        quantities.read_or(table, axis_names[axis], in_space_and_time, 0, use);
    if (value.is_constant() && value.node().value < 0)
      table.at(axis_names[axis]).refuse("expected at least 0");
  }
}

void read_boundary_values(const Entry& file, Quantities& quantities, CaseFile& problem) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2;
    const auto entry = boundary_entry(file, axis, side);
    const auto values = entry && entry->is_table() ? entry->find("values") : std::nullopt;
    if (!values) continue;
    if (!problem.mesh.open(axis, side)) values->refuse("only 'fixed' and 'outflow' boundaries take values");
    for (const Entry& value : values->members()) {
      const int species = species_named(problem, value, value.key());
      if (!problem.species[species].mobile)
        value.refuse("this species stays on the bed, so no boundary brings it");
      const Usage use{Dimension{.concentration = 1, .species = species}, 1U << axis | throughout_run};
      problem.species[species].outside[axis][side] = quantities.read(value, in_space_and_time, use);
    }
  }
}

void read_load(const Entry& entry, Quantities& quantities, CaseFile& problem) {
  entry.allow_only({"name", "species", "at", "depth", "rate", "water"});
  const auto water = entry.find("water");
  const bool is_clean = water && !entry.find("species") && !entry.find("rate");
  const int species = is_clean ? 0 : species_named(problem, entry.at("species"), entry.at("species").text());
  const int extent = !entry.find("at") ? 0 : problem.species[species].mobile ? 3 : 2;
  const Usage use{Dimension{.length = extent, .time = -1, .concentration = 1, .species = species}};
  if (!entry.find("at")) {
    if (entry.find("depth")) entry.at("depth").refuse("this goes with 'at'");
    if (water) water->refuse("water enters at a point; give the load its 'at'");
    Expr& load = problem.species[species].load;
    load = load + quantities.read(entry.at("rate"), in_space_and_time, use);
    return;
  }
  const PointLoad& load = problem.point_loads.emplace_back(
      PointLoad{read_location(entry, problem, text_or(entry, "name", "")), species,
                is_clean ? problem.graph->constant(0) : quantities.read(entry.at("rate"), with_time, use),
                quantities.read_or(entry, "water", with_time, 0, {Dimension{.length = 3, .time = -1}})});
  if (load.water.is_constant() && load.water.node().value < 0)
    water->refuse("expected a volume per time of at least 0; a load cannot take water out");
  if (water && problem.mesh.scheme == Scheme::central)
    water->refuse("this needs the scheme 'limited' or 'upwind'");
}

void read_probes(const Entry& file, CaseFile& problem) {
  std::set<std::string> names;
  for (const Entry& entry : app::at_most(most_sites, file.tables("probe"))) {
    entry.allow_only({"name", "at", "depth", "threshold"});
    const std::string name = text_or(entry, "name", fmt::format("probe{}", problem.probes.size() + 1));
    if (!names.insert(name).second) entry.refuse("another probe has this name");
    problem.probes.push_back(read_location(entry, problem, name));
    if (const auto threshold = entry.find("threshold")) read_thresholds(*threshold, problem);
  }
}

/// Listed times, or the start, each multiple of the interval after it, and the end.
std::vector<double> read_times(const Entry& output, const char* list_key, const char* interval_key,
                               const CaseFile& problem, std::vector<double> otherwise) {
  const auto listed = output.find(list_key);
  const auto interval = output.find(interval_key);
  if (listed && interval) listed->refuse(fmt::format("give this or '{}', not both", interval_key));
  if (!listed && !interval) return otherwise;
  std::vector<double> times;
  if (listed) {
    for (const Entry& entry : app::at_most(most_output_times, listed->list())) {
      const double before = times.empty() ? -HUGE_VAL : times.back();
      const double time = times.emplace_back(time_of(entry, problem.time_units, before));
      if (time < problem.start || time > problem.end) entry.refuse("outside the time of the run");
      if (time <= before) entry.refuse("expected rising times");
    }
    return times;
  }
  const double count = (problem.end - problem.start) / interval->positive();
  if (count > most_output_times)
    interval->refuse("this gives more than a million times; choose a longer interval");
  for (int n = 0; n < count - 1e-9; ++n) times.push_back(problem.start + n * interval->number());
  times.push_back(problem.end);
  return times;
}

void read_output(const Entry& output, CaseFile& problem) {
  OutputSettings& settings = problem.output;
  settings.field_times = read_times(output, "times", "every", problem, {problem.start, problem.end});
  settings.probe_times = read_times(output, "probe_times", "probe_every", problem, settings.field_times);
  if (static_cast<double>(settings.probe_times.size() * problem.probes.size()) * problem.species_count() >
      5e7)
    output.refuse("the probes would take more than 5e7 values; sample them less often");

  problem.picture =
      read_slice(section(output, "picture", {"species", "x", "y", "z", "column", "row"}), problem);
}

void read_solver(const Entry& solver, SolverSettings& settings) {
  settings.rtol = solver.number_or("rtol", settings.rtol);
  if (settings.rtol < tightest_rtol || settings.rtol > loosest_rtol)
    solver.at("rtol").refuse(fmt::format("expected a number from {} to {}", tightest_rtol, loosest_rtol));
  if (const auto entry = solver.find("iteration"))
    settings.iteration = static_cast<Iteration>(entry->choice({"sync", "async"}));
  if (const auto entry = solver.find("overlap"))
    settings.overlap = static_cast<int>(entry->count(0, widest_overlap));
  if (const auto entry = solver.find("max_order")) settings.max_order = static_cast<int>(entry->count(2, 5));
  if (const auto entry = solver.find("anderson")) settings.anderson = entry->boolean();
  if (const auto entry = solver.find("test_forcing")) settings.test_forcing = entry->boolean();
}

}  // namespace

int species_named(const Case& problem, const Entry& entry, const std::string& name) {
  return entry.blame([&] { return find_species(name, problem.each(&Species::name)); });
}

CaseFile read_case(const Entry& file, const std::string& path, const std::optional<CellIndex>& size) {
  file.check_format(1);
  file.allow_only({"format", "title", "grid", "time", "define", "flow", "diffusivity", "species", "reaction",
                   "boundary", "load", "probe", "output", "solver"});
  CaseFile problem;
  problem.name = path;
  problem.title = text_or(file, "title", "");
  const Entry grid =
      section(file, "grid",
              {"size", "x", "y", "z", "sigma", "depth", "bed", "dry_depth", "scheme", "water", "units"});
  app::Words flow_keys{"u",     "v",         "w",     "stream_function", "profile",
                       "level", "discharge", "inlet", "max_correction"};
  flow_keys.insert(flow_keys.end(), flow_file_keys.begin(), flow_file_keys.end());
  const Entry flow = section(file, "flow", flow_keys);
  read_grid(grid, size, problem);
  const std::shared_ptr<FlowFile> flow_file = open_flow_file(flow, size.has_value());
  if (flow_file) flow_file->set_grid(grid, problem.length_units, problem);
  read_boundary_kinds(file, problem.mesh);
  if (flow_file && !flow_file->varies_in_time() && !(file.find("time") && file.at("time").find("end")))
    flow.at("file").refuse("it holds one record, so its flow is steady; give the run's length in time.end");
  read_time(flow_file && !file.find("time") ? section(file, "time", {}) : file.at("time"), flow_file.get(),
            problem);
  name_species(file, problem);
  if (flow_file) {
    flow_file->set_flow(problem);
    problem.input_files = flow_file->paths();
    problem.flow_file = flow_file;
  } else {
    fit_grid_to_bed(grid, file.find("define"), size || grid.find("size"), problem);
    read_axes(grid, file.find("define"), size || grid.find("size"), problem);
  }

  Quantities quantities(problem, file.find("define"));
  read_bed_and_surface(grid, flow, quantities, problem);
  read_water(grid, quantities, problem);
  quantities.check_definitions();
  const auto species = file.tables("species");
  for (std::size_t s = 0; s < species.size(); ++s)
    read_species(species[s], problem, quantities, problem.species[s]);
  for (int s = 0; s < problem.species_count(); ++s) read_deposit(species[s], s, problem);
  for (const Entry& entry : app::at_most(most_reactions, file.tables("reaction")))
    read_reaction(entry, quantities, problem);
  if (!flow_file) read_flow(flow, quantities, problem);
  // A model's output lacks its rivers and what happened between its frames, which no user can mend.
  if (flow_file) problem.flow.max_correction = 0.5;
  problem.flow.is_from_model = flow_file != nullptr;
  if (const auto most = flow.find("max_correction")) problem.flow.max_correction = most->positive();
  check_closed_to_water(file, flow, problem);
  read_diffusivity(section(file, "diffusivity", {"x", "y", "z"}), quantities, problem);
  read_boundary_values(file, quantities, problem);
  for (const Entry& entry : app::at_most(most_sites, file.tables("load")))
    read_load(entry, quantities, problem);
  read_probes(file, problem);
  read_output(section(file, "output", {"times", "every", "probe_times", "probe_every", "picture"}), problem);
  read_solver(
      section(file, "solver", {"rtol", "iteration", "overlap", "max_order", "anderson", "test_forcing"}),
      problem.solver);
  return problem;
}

}  // namespace multigrain::multisplit
