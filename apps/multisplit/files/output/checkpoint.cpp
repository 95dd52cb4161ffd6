#include "multisplit/files/output/state_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/checkpoint/checkpoint_file.hpp"
#include "common/solver/fingerprint.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int checkpoint_format = 3;

/// What a restart must share with the run that wrote the file.
app::CheckpointHeader::Named<std::string> identity_of(const Case& problem) {
  const Mesh& mesh = problem.mesh;
  return {{"species", fmt::to_string(fmt::join(problem.each(&Species::name), " "))},
          {"grid", fmt::format("{} {} from ({}) to ({})", fmt::join(mesh.cells, "x"),
                               mesh.scheme == Scheme::central ? "nodes" : "cells", fmt::join(mesh.low, ", "),
                               fmt::join(mesh.high, ", "))}};
}

/// The same, but a file need not have these.
std::array<std::pair<std::string, std::string>, 2> units_of(const CaseFile& problem) {
  const TimeUnits& time = problem.time_units;
  const double origin_s = seconds_between({}, time.origin, Calendar::proleptic_gregorian);
  return {{{"time_units", fmt::format("{} s{}", time.unit_s,
                                      time.dated ? fmt::format(" from Unix time {}", origin_s) : "")},
           {"grid_units", problem.length_units}}};
}

/// A file with the attribute "land" has the variable "water", unless all its cells are water.
void check_same_land(const io::Reader& file, const Workspace& workspace) {
  if (file.text("", "land").empty()) return;
  const Case& problem = workspace.problem;
  const std::vector<double> water = workspace.owned_values(problem.water, problem.start);
  if (water != (file.has("water") ? file.read("water", owned_block(workspace.domain, {}))
                                  : std::vector<double>(water.size(), 1)))
    file.refuse("written with other cells as land; restart with the same grid.water");
}

/// The volume that the grid, the bed and the level give each owned column.
std::vector<double> shape_at(const Workspace& workspace, double time) {
  const Case& problem = workspace.problem;
  return workspace.values_in(workspace.domain.owned().layer(2, 0),
                             column_sum(where(problem.water, plan_area(problem) * cell_length(problem, 2))),
                             time);
}

void check_same_shape(const io::Reader& file, const Workspace& workspace, double time) {
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a); };
  if (file.has("shape") ? !std::ranges::equal(file.read("shape", owned_columns(workspace.domain, {})),
                                              shape_at(workspace, time), agree)
                        : !is_plain_box(workspace.problem))
    file.refuse("written with cells of other volumes; restart with the same grid, depth and level");
}

/// Their places come after those of any state.
std::uint64_t fingerprint_of_volumes(const Workspace& workspace, int age, std::span<const double> volumes) {
  const Mesh& mesh = workspace.problem.mesh;
  const Index first =
      (Integrator::vectors * Index{workspace.problem.species_count()} + age) * mesh.cell_count();
  std::uint64_t sum = 0;
  for (Index n = 0; n < std::ssize(volumes); ++n) {
    const CellIndex cell = workspace.domain.cell_at(n);
    sum += app::fingerprint(volumes[n], first + cell[1] * mesh.cells[0] + cell[0]);
  }
  return sum;
}

std::string probes_of(const Case& problem) {
  std::string text;
  for (const Location& probe : problem.probes) text += fmt::format("({})", fmt::join(probe.at, ", "));
  return text.empty() ? "none" : text;
}

app::CheckpointHeader header_of(SavedState& checkpoint, std::vector<double>& exposures, const Case& problem) {
  Progress& progress = checkpoint.progress;
  StepControl& control = progress.control;
  app::CheckpointHeader header{.driver = "multisplit",
                               .format = checkpoint_format,
                               .identity = identity_of(problem),
                               .remedy = "restart with the same case and size",
                               .scalars = {{"epoch", &control.epoch},
                                           {"elapsed", &control.elapsed},
                                           {"step", &control.step},
                                           {"order", &control.order},
                                           {"known", &control.known},
                                           {"unchanged", &control.unchanged},
                                           {"caution", &control.caution}},
                               .lists = {{"sizes", &progress.sizes},
                                         {"lowest", &progress.lowest},
                                         {"initial_masses", &progress.initial_masses},
                                         {"budget_masses", &progress.masses},
                                         {"probe_times", &checkpoint.probes.times},
                                         {"probe_values", &checkpoint.probes.values},
                                         {"peak_sizes", &progress.peak_sizes},
                                         {"magnitudes", &progress.magnitudes},
                                         {"probe_exposures", &exposures}}};
  for (std::size_t n = 0; n < control.gaps.size(); ++n)
    header.scalars.emplace_back(fmt::format("gap_{}", n), &control.gaps[n]);
  header.scalars.insert(header.scalars.end(), {{"factor_time", &progress.factor_time},
                                               {"factor_gamma", &progress.factor_gamma},
                                               {"factor_age", &progress.factor_age},
                                               {"usual_iterations", &progress.usual_iterations},
                                               {"steps", &progress.steps},
                                               {"rejected_steps", &progress.rejected_steps},
                                               {"unsolved_steps", &progress.unsolved_steps},
                                               {"outer_iterations", &progress.outer_iterations}});
  return header;
}

}  // namespace

// The layers of "state" are the past states, the newest first, and then the state that was last linearised
// about. With it, a restart on the same layout repeats an unbroken run bit for bit, unless its flow is
// corrected in each step.
void write_checkpoint(const app::CheckpointTarget& target, const CaseFile& problem, const Stepper& stepper,
                      const std::string& last_record) {
  using io::Type;
  const Workspace& workspace = stepper.workspace();
  const Subdomain& domain = workspace.domain;
  SavedState checkpoint{stepper.integrator().progress(), stepper.probes().series(), stepper.past_volumes()};
  global_sum(domain.comm(), checkpoint.progress.masses);
  const int known = checkpoint.progress.control.known;

  std::vector<double> exposures = numbers_of(checkpoint.probes.exposures);
  app::CheckpointWriter writer(domain.comm(), target, header_of(checkpoint, exposures, problem));
  io::Writer& file = writer.file();
  for (const auto& [name, text] : units_of(problem)) file.attribute(file.global, name, text);
  const Expr in_water = workspace.problem.water;
  const bool has_land = !in_water.is(1);
  file.attribute(file.global, "land", std::string(has_land ? "where water is 0" : "none"));
  file.attribute(file.global, "probes", probes_of(problem));
  file.attribute(file.global, "last_record", last_record);
  const int layers = file.dimension("layer", known + 1);
  const std::vector<int> axes =
      define_grid(file, problem.mesh, {layers, file.dimension("species", problem.species_count())});
  const int water = has_land ? file.variable("water", Type::float64, {axes[2], axes[3], axes[4]}) : -1;
  const int shape = is_plain_box(problem) ? -1 : file.variable("shape", Type::float64, {axes[3], axes[4]});
  const int volumes =
      checkpoint.volumes.empty()
          ? -1
          : file.variable("volumes", Type::float64, {file.dimension("age", known), axes[3], axes[4]});
  const int state = file.variable("state", Type::float64, axes);

  if (has_land)
    file.write(water, owned_block(domain, {}), workspace.owned_values(in_water, problem.start).data());
  if (shape >= 0)
    file.write(shape, owned_columns(domain, {}), shape_at(workspace, stepper.integrator().time()).data());
  std::uint64_t sum = 0;
  for (int age = 0; age < std::ssize(checkpoint.volumes); ++age) {
    file.write(volumes, owned_columns(domain, {age}), checkpoint.volumes[age].data());
    sum += fingerprint_of_volumes(workspace, age, checkpoint.volumes[age]);
  }
  for (int layer = 0; layer <= known; ++layer) {
    const auto values = domain.download(
        workspace.backend, layer < known ? stepper.integrator().past(layer) : stepper.system().linearised());
    sum += fingerprint_of_owned(workspace, layer, values);
    for (int s = 0; s < problem.species_count(); ++s)
      file.write(state, owned_block(domain, {layer, s}), values.data() + s * domain.owned_cells());
  }
  writer.finish(sum);
}

Checkpoint read_checkpoint(const std::string& path, const CaseFile& problem, const Stepper& stepper) {
  const Workspace& workspace = stepper.workspace();
  const Subdomain& domain = workspace.domain;
  const io::Reader file(path);
  Checkpoint checkpoint;
  std::vector<double> exposures;
  const std::uint64_t sum_of_fields = header_of(checkpoint, exposures, problem).read(file);
  checkpoint.probes.exposures = exposures_from(exposures);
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

  Progress& progress = checkpoint.progress;
  // In format 1 a size never fell.
  if (progress.peak_sizes.empty()) progress.peak_sizes = progress.magnitudes = progress.sizes;
  const int known = progress.control.known;
  const std::size_t count = problem.species.size();
  const bool sound = known >= 1 && known <= history_depth && progress.control.order >= 1 &&
                     progress.control.order <= std::max(known - 1, 1) && progress.sizes.size() == count &&
                     progress.peak_sizes.size() == count && progress.magnitudes.size() == count &&
                     progress.lowest.size() == count && progress.initial_masses.size() == count &&
                     progress.masses.size() == count * history_depth * budget_terms;
  if (!sound) file.refuse(app::damaged_checkpoint);

  for (int layer = 0; layer <= known; ++layer) {
    std::vector<double> values;
    for (int s = 0; s < problem.species_count(); ++s) {
      const auto part = file.read("state", owned_block(domain, {layer, s}));
      values.insert(values.end(), part.begin(), part.end());
    }
    checkpoint.imbalance += fingerprint_of_owned(workspace, layer, values);
    domain.upload(workspace.backend, values,
                  layer < known ? stepper.integrator().past(layer) : stepper.system().state());
  }
  for (int age = 0; age < known && file.has("volumes"); ++age) {
    checkpoint.imbalance += fingerprint_of_volumes(
        workspace, age, checkpoint.volumes.emplace_back(file.read("volumes", owned_columns(domain, {age}))));
  }
  if (domain.grid().rank() == 0) {
    checkpoint.imbalance -= sum_of_fields;
  } else {
    std::fill(checkpoint.progress.masses.begin(), checkpoint.progress.masses.end(), 0.0);
  }
  if (probes != probes_of(problem)) checkpoint.probes = {};
  checkpoint.last_record = file.text("", "last_record");
  if (const double time = progress.control.time(); time < problem.start || time > problem.end)
    file.refuse(fmt::format("written at t = {}, outside the case's {} to {}; change [time] to include it",
                            time, problem.start, problem.end));
  check_same_shape(file, workspace, progress.control.time());
  return checkpoint;
}

}  // namespace multigrain::multisplit
