#include "multisplit/files/checkpoint.hpp"

#include <fmt/format.h>

#include <bit>

#include "multisplit/files/field_output.hpp"

namespace multigrain::multisplit {
namespace {

/// Calls `visit(name, number)` for the scalars of `progress`, which are stored as attributes.
template <class Visit>
void each_scalar(Progress& progress, Visit visit) {
  StepControl& control = progress.control;
  visit("epoch", control.epoch);
  visit("elapsed", control.elapsed);
  visit("step", control.step);
  visit("order", control.order);
  visit("known", control.known);
  visit("unchanged", control.unchanged);
  visit("caution", control.caution);
  for (std::size_t n = 0; n < control.gaps.size(); ++n) visit(fmt::format("gap_{}", n), control.gaps[n]);
  visit("factor_time", progress.factor_time);
  visit("factor_gamma", progress.factor_gamma);
  visit("factor_age", progress.factor_age);
  visit("usual_iterations", progress.usual_iterations);
  visit("steps", progress.steps);
  visit("rejected_steps", progress.rejected_steps);
  visit("unsolved_steps", progress.unsolved_steps);
  visit("outer_iterations", progress.outer_iterations);
}

/// The lists, which are stored as variables if they are not empty.
std::array<std::pair<std::string, std::vector<double>*>, 6> lists_of(Checkpoint& checkpoint) {
  return {{{"sizes", &checkpoint.progress.sizes},
           {"lowest", &checkpoint.progress.lowest},
           {"initial_masses", &checkpoint.progress.initial_masses},
           {"budget_masses", &checkpoint.progress.masses},
           {"probe_times", &checkpoint.probes.times},
           {"probe_values", &checkpoint.probes.values}}};
}

/// What a restart must share with the run that wrote the file.
std::array<std::pair<std::string, std::string>, 2> identity_of(const Case& problem) {
  const Mesh& mesh = problem.mesh;
  std::string species;
  for (const Species& one : problem.species) species += (species.empty() ? "" : " ") + one.name;
  return {{{"species", species},
           {"grid", fmt::format("{} {} from ({}) to ({})", fmt::join(mesh.cells, "x"),
                                mesh.scheme == Scheme::central ? "nodes" : "cells", fmt::join(mesh.low, ", "),
                                fmt::join(mesh.high, ", "))}}};
}

/// The same, but a file need not have these.
std::array<std::pair<std::string, std::string>, 2> units_of(const Case& problem) {
  const TimeUnits& time = problem.time_units;
  return {{{"time_units", fmt::format("{} s{}", time.unit_s,
                                      time.dated ? fmt::format(" from Unix time {}", time.origin_s) : "")},
           {"grid_units", problem.length_units}}};
}

/// A file with the attribute "land" has the variable "water", unless all its cells are water.
void check_same_land(const NetcdfReader& file, const Workspace& workspace) {
  if (file.text("", "land").empty()) return;
  const Case& problem = workspace.problem;
  const std::vector<double> water = workspace.owned_values(problem.water, problem.start);
  if (water != (file.has("water") ? read_owned(file, "water", workspace.domain, {})
                                  : std::vector<double>(water.size(), 1)))
    file.refuse("written with other cells as land; restart with the same grid.water");
}

std::string probes_of(const Case& problem) {
  std::string text;
  for (const Site& probe : problem.probes) text += fmt::format("({})", fmt::join(probe.at, ", "));
  return text.empty() ? "none" : text;
}

/// Terms of a checksum whose order does not matter. The mixing is SplitMix64's.
std::uint64_t hash_of(double value, Index place) {
  std::uint64_t bits =
      std::bit_cast<std::uint64_t>(value) + static_cast<std::uint64_t>(place + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::uint64_t hash_of_fields(const Workspace& workspace, int layer, std::span<const double> values) {
  const Subdomain& domain = workspace.domain;
  const auto& cells = workspace.problem.mesh.cells;
  const int row = domain.owned().size(0);
  std::uint64_t sum = 0;
  for (Index n = 0; n < std::ssize(values); n += row) {
    const auto cell = domain.cell_at(n);
    const Index field = Index{layer} * workspace.problem.species_count() + n / domain.owned_cells();
    const Index first = ((field * cells[2] + cell[2]) * cells[1] + cell[1]) * cells[0] + cell[0];
    for (int i = 0; i < row; ++i) sum += hash_of(values[n + i], first + i);
  }
  return sum;
}

std::uint64_t hash_of_rest(Checkpoint& checkpoint) {
  std::uint64_t sum = 0;
  Index place = -1;
  each_scalar(checkpoint.progress,
              [&](const std::string&, auto value) { sum += hash_of(static_cast<double>(value), --place); });
  for (const auto& [name, list] : lists_of(checkpoint)) {
    for (const double value : *list) sum += hash_of(value, --place);
  }
  return sum;
}

std::uint64_t total_of(std::uint64_t part, MPI_Comm comm) {
  global_sum(comm, std::span(&part, 1));
  return part;
}

}  // namespace

// The layers of "state" are the past states, the newest first, and then the state that was last linearised
// about. With it, a restart on the same layout repeats an unbroken run bit for bit.
void write_checkpoint(const std::string& path, const LocalSystem& system, const Integrator& integrator,
                      const ProbeSeries& probes) {
  using Type = app::ParallelNetcdf::Type;
  const Workspace& workspace = system.workspace();
  const Subdomain& domain = workspace.domain;
  const Case& problem = workspace.problem;
  Checkpoint checkpoint{integrator.progress(), probes};
  global_sum(domain.comm(), checkpoint.progress.masses);
  const int known = checkpoint.progress.control.known;

  app::ParallelNetcdf file(domain.comm(), path);
  file.attribute(file.global, "multigrain_checkpoint", "multisplit");
  file.attribute(file.global, "multigrain_format", checkpoint_format, Type::int32);
  for (const auto& [name, text] : identity_of(problem)) file.attribute(file.global, name, text);
  for (const auto& [name, text] : units_of(problem)) file.attribute(file.global, name, text);
  const bool has_land = !problem.water.is(1);
  file.attribute(file.global, "land", std::string(has_land ? "where water is 0" : "none"));
  file.attribute(file.global, "probes", probes_of(problem));
  each_scalar(checkpoint.progress, [&](const std::string& name, auto value) {
    file.attribute(file.global, name, static_cast<double>(value));
  });
  std::vector<std::pair<int, const std::vector<double>*>> lists;
  for (const auto& [name, list] : lists_of(checkpoint)) {
    if (!list->empty())
      lists.emplace_back(
          file.variable(name, Type::float64, {file.dimension(name + "_count", std::ssize(*list))}), list);
  }
  const int layers = file.dimension("layer", known + 1);
  const std::vector<int> axes =
      define_grid(file, problem.mesh, {layers, file.dimension("species", problem.species_count())});
  const int water = has_land ? file.variable("water", Type::float64, {axes[2], axes[3], axes[4]}) : -1;
  const int state = file.variable("state", Type::float64, axes);
  const int checksum = file.variable("checksum", Type::float64, {file.dimension("checksum_halves", 2)});

  for (const auto& [variable, list] : lists) write_whole(file, variable, domain, *list);
  if (has_land)
    write_owned(file, water, domain, {}, workspace.owned_values(problem.water, problem.start).data());
  std::uint64_t sum = domain.grid().rank() == 0 ? hash_of_rest(checkpoint) : 0;
  for (int layer = 0; layer <= known; ++layer) {
    const auto values =
        domain.download(workspace.backend, layer < known ? integrator.past(layer) : system.linearised());
    sum += hash_of_fields(workspace, layer, values);
    for (int s = 0; s < problem.species_count(); ++s)
      write_owned(file, state, domain, {layer, s}, values.data() + s * domain.owned_cells());
  }
  sum = total_of(sum, domain.comm());
  write_whole(file, checksum, domain,
              {static_cast<double>(sum >> 32), static_cast<double>(sum & 0xffffffff)});
  file.close();
}

Checkpoint read_checkpoint(const std::string& path, const LocalSystem& system, const Integrator& integrator) {
  const Workspace& workspace = system.workspace();
  const Subdomain& domain = workspace.domain;
  const Case& problem = workspace.problem;
  const NetcdfReader file(path);
  if (file.text("", "multigrain_checkpoint") != "multisplit")
    file.refuse("not a checkpoint of mg-multisplit; --checkpoint writes one");
  if (file.numbers("", "multigrain_format") != std::vector<double>{checkpoint_format})
    file.refuse(fmt::format("this release reads checkpoints of format {}; use a newer Multigrain",
                            checkpoint_format));
  for (const auto& [name, text] : identity_of(problem)) {
    if (file.text("", name) != text)
      file.refuse(fmt::format("written for the {} {}, not {}; restart with the same case and size", name,
                              app::printable(file.text("", name)), text));
  }
  for (const auto& [name, text] : units_of(problem)) {
    if (const std::string stored = file.text("", name); !stored.empty() && stored != text)
      file.refuse(fmt::format("its {} are {}, not {}; restart with the same units", name,
                              app::printable(stored), app::printable(text)));
  }
  check_same_land(file, workspace);
  const std::string probes = file.text("", "probes");
  if (probes != probes_of(problem) && probes != "none" && !problem.probes.empty())
    file.refuse(
        "its probes differ from the case's, so their series would be lost; restart with the same probes in "
        "the same order, or with none");

  const auto demand = [&](bool sound) {
    if (!sound) file.refuse(damaged_checkpoint);
  };
  Checkpoint checkpoint;
  each_scalar(checkpoint.progress, [&]<class T>(const std::string& name, T& value) {
    const auto stored = file.numbers("", name);
    demand(stored.size() == 1 && std::abs(stored[0]) < static_cast<double>(std::numeric_limits<T>::max()));
    value = static_cast<T>(stored[0]);
  });
  for (const auto& [name, list] : lists_of(checkpoint)) {
    if (file.has(name)) *list = file.read(name);
  }
  const Progress& progress = checkpoint.progress;
  const int known = progress.control.known;
  const std::size_t count = problem.species.size();
  const auto checksum = file.read("checksum");
  demand(
      known >= 1 && known <= history_depth && progress.control.order >= 1 &&
      progress.control.order <= std::max(known - 1, 1) && progress.sizes.size() == count &&
      progress.lowest.size() == count && progress.initial_masses.size() == count &&
      progress.masses.size() == count * history_depth * budget_terms && checksum.size() == 2 &&
      std::all_of(checksum.begin(), checksum.end(), [](double half) { return half >= 0 && half < 0x1p32; }));

  for (int layer = 0; layer <= known; ++layer) {
    std::vector<double> values;
    for (int s = 0; s < problem.species_count(); ++s) {
      const auto part = read_owned(file, "state", domain, {layer, s});
      values.insert(values.end(), part.begin(), part.end());
    }
    checkpoint.imbalance += hash_of_fields(workspace, layer, values);
    domain.upload(workspace.backend, values, layer < known ? integrator.past(layer) : system.state());
  }
  if (domain.grid().rank() == 0) {
    checkpoint.imbalance += hash_of_rest(checkpoint) - (static_cast<std::uint64_t>(checksum[0]) << 32 |
                                                        static_cast<std::uint64_t>(checksum[1]));
  } else {
    std::fill(checkpoint.progress.masses.begin(), checkpoint.progress.masses.end(), 0.0);
  }
  if (probes != probes_of(problem)) checkpoint.probes = {};
  return checkpoint;
}

bool is_whole(const Checkpoint& checkpoint, MPI_Comm comm) {
  return total_of(checkpoint.imbalance, comm) == 0;
}

}  // namespace multigrain::multisplit
