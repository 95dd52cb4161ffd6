#include "solve.hpp"

#include <omp.h>

#include "common/input/text_file.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

struct StopAsSet final : app::Observer {
  explicit StopAsSet(RunOptions set) : options(std::move(set)) {}
  [[nodiscard]] app::Pauses pauses() const override { return {.stop_at = options.checkpoints.stop_at}; }
  bool interrupted() override { return options.interrupted(); }

  RunOptions options;
};

}  // namespace

Point Solved::centre(Index cell) const {
  const auto& cells = problem.mesh.cells;
  return problem.mesh.centre({cell % cells[0], cell / cells[0] % cells[1], cell / (cells[0] * cells[1])});
}

double Solved::probe(std::size_t time, std::size_t probe, int species) const {
  return results.probes.values.at((time * problem.probes.size() + probe) * problem.species.size() + species);
}

CaseFile parse_case(const std::string& text, const Setting& setting) {
  return read_case(app::parse_toml(text, setting.file), setting.file, setting.size);
}

Solved solve(const std::string& text, const Setting& setting) {
  omp_set_num_threads(size_of(MPI_COMM_WORLD) == 1 ? 2 : 1);
  if (setting.device == Device::gpu) gpu::select(0);
  Solved solved{.problem = parse_case(text, setting)};
  CaseFile& problem = solved.problem;
  problem.solver.iteration = setting.iteration;
  problem.solver.overlap = setting.overlap;
  const RunOptions& options = setting.options;
  StopAsSet observer(options);
  Solver solver(problem,
                {.device = setting.device,
                 .exchange = options.exchange,
                 .weights = setting.weights,
                 .compiler = setting.compiler,
                 .compiling = Compiling::always},
                setting.comm, observer);
  RunFiles files(setting.comm, problem, solver, {.fields = options.output}, options.checkpoints.restart);
  solver.run();
  if (!options.checkpoints.path.empty()) files.save({options.checkpoints.path});
  solved.results = solver.results();
  app::Outputs outputs(app::Outputs::Text::nowhere);
  files.finish(solved.results, outputs);
  agree(setting.comm, [&] { outputs.finish(); });

  const auto& cells = problem.mesh.cells;
  solved.field.resize(problem.mesh.cell_count() * problem.species_count());
  solver.visit([&](const Stepper& stepper) {
    const Subdomain& domain = stepper.workspace().domain;
    const std::vector<double> owned = stepper.state();
    for (Index n = 0; n < std::ssize(owned); ++n) {
      const auto [i, j, k] = domain.cell_at(n);
      solved.field[((n / domain.owned_cells() * cells[2] + k) * cells[1] + j) * cells[0] + i] = owned[n];
    }
  });
  global_sum(setting.comm, solved.field);
  return solved;
}

std::string example(const std::string& name) {
  return app::text_of(app::read_file(test::source_file("examples/multisplit/" + name + ".toml")));
}

Setting beside_examples(Setting setting) {
  setting.file = test::source_file("examples/multisplit/case.toml");
  return setting;
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::array<double, 2> centre_of(const Solved& solved) {
  const auto& centres = solved.problem.geometry.centres;
  const Index columns = solved.problem.mesh.cells[0] * solved.problem.mesh.cells[1];
  std::array<double, 2> moments{};
  double total = 0;
  for (Index n = 0; const double value : solved.of(0)) {
    for (int axis = 0; axis < 2; ++axis)
      moments.at(axis) +=
          value * (centres ? centres->along.at(axis)[n % columns] : solved.centre(n).at(axis));
    total += value;
    ++n;
  }
  return {moments[0] / total, moments[1] / total};
}

double tolerances_apart(const Solved& reference, const Solved& other) {
  double worst = 0;
  for (std::size_t n = 0; n < reference.field.size(); ++n) {
    const double tolerance =
        reference.results.absolute_tolerances.at(n / reference.problem.mesh.cell_count()) +
        reference.problem.solver.rtol * std::abs(reference.field[n]);
    const double apart = std::abs(other.field.at(n) - reference.field[n]) / tolerance;
    worst = std::isnan(apart) ? HUGE_VAL : std::max(worst, apart);
  }
  return worst;
}

double worst_defect(const Solved& solved) {
  double worst = 0;
  const Mesh& mesh = solved.problem.mesh;
  for (std::size_t s = 0; s < solved.results.budgets.size(); ++s) {
    const Budget& budget = solved.results.budgets[s];
    // A species that came and went, as ROBER's B, leaves the rounding of its largest mass.
    const double rounding =
        1e-13 * solved.results.peak_sizes[s] * mesh.cell_volume() * static_cast<double>(mesh.cell_count());
    const double largest = std::max({budget.initial, budget.final, budget.inflow, budget.outflow,
                                     budget.sources, std::abs(budget.reacted)});
    worst = std::isnan(budget.defect()) ? HUGE_VAL
                                        : std::max(worst, (std::abs(budget.defect()) - rounding) / largest);
  }
  return worst;
}

std::string estuary() {
  return R"toml(
    grid = { size = [21, 10, 3], x = [0, 2100], y = [0, 500], z = [-3, 0], water = "y > 50 and z > -1.2 - y / 150" }
    time = { end = 1500 }
    flow = { stream_function = "300 * cos(t / 700) * clamp((y - 60) / 440, 0, 1)^(1 + x / 2100)", profile = "4 + z" }
    diffusivity = { x = 8, y = "3 + sin(t / 300)", z = "0.002 * (1 + t / 1500)" }
    species = [{ name = "A", initial = "exp(-((x - 900) / 400)^2)" }, { name = "B", initial = 2 },
               { name = "C", settling = 1e-3, deposition = 0.5 }]
    reaction = [{ equation = "A + B <-> C", k = 0.002, k_reverse = "1e-4 * (1 + x / 2000)" }]
    load = [{ species = "A", at = [1450, 260, -1.5], rate = { points = [[200, 40], [800, 0]], interpolation = "step" } },
            { species = "B", rate = "1e-4 * (z > -1)" }]
    probe = [{ at = [1000, 250, -1] }]
    output = { every = 500 }
    solver = { rtol = 1e-3 }
    [boundary]
    x_min = { type = "fixed", values = { A = "0.2 * y / 500", B = "2 + t / 1500" } }
    x_max = { type = "outflow", values = { B = 1 } }
  )toml";
}

}  // namespace multigrain::multisplit
