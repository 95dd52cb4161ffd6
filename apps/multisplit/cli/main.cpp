// mg-multisplit: its flags, and how the run sequence drives its solver and files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "common/jit/kernel_cache.hpp"
#include "multisplit/cli/rehearsal.hpp"
#include "multisplit/cli/report.hpp"
#include "multisplit/files/output/run_files.hpp"
#include "multisplit/solver/solver.hpp"

namespace multigrain::multisplit {
namespace {

/// Those that are given override the case file.
struct OwnFlags {
  std::optional<CellIndex> size;
  std::optional<Iteration> iteration;
  std::optional<int> overlap;
  std::optional<double> rtol;
  Compiling compiling = Compiling::automatic;
  OutputPaths paths;
  std::string counts_from;

  void declare(app::CommandLine& line) {
    line.heading("The problem and its solution; these override the case file");
    line.option("size", "NXxNYxNZ", "Cells along x, y and z.", [this](const std::string& text) {
      const auto counts = app::parse_size(text, 3, 1, most_cells_on_an_axis);
      size = {counts[0], counts[1], counts[2]};
    });
    line.option(
        "rtol", "E", "Relative tolerance (default 1e-4). Absolute tolerances change in proportion.",
        [this](const std::string& text) {
          rtol = app::parse_positive(text);
          if (*rtol < tightest_rtol || *rtol > loosest_rtol)
            throw InputError(fmt::format("expected a number from {} to {}", tightest_rtol, loosest_rtol));
        });
    line.option("iteration", "sync|async",
                "Whether subdomains wait for each other within a step (default sync).",
                [this](const std::string& text) {
                  iteration = static_cast<Iteration>(app::parse_choice(text, {"sync", "async"}));
                });
    line.option("overlap", "N",
                "Columns of its neighbours that each subdomain also solves (default up to 2).",
                [this](const std::string& text) {
                  overlap = static_cast<int>(app::parse_count(text, 0, widest_overlap));
                });
    line.choice("compile", {"auto", "always", "never"},
                "GPU kernels for the case's rate laws (default auto: where it pays).", compiling);
    line.heading("Files");
    line.file("output", "FILE.nc", "Write the concentrations at the case's output times.", paths.fields);
    line.file("probes", "FILE.csv", "Write the probes' series.", paths.probes);
    line.file("picture", "FILE.png", "Draw a slice of the last state.", paths.picture);
    line.file("counts-from", "RECORD", "With --rehearse, take the steps and iterations of this run record.",
              counts_from);
  }
};

CaseFile load_case(const OwnFlags& flags, const app::InputFile& input) {
  const std::string& path = input.path;
  if (path.empty()) throw InputError("expected a case file, as in: mg-multisplit river.toml; see --help");
  CaseFile problem = read_case(app::read_toml(input), path, flags.size);
  SolverSettings& solver = problem.solver;
  solver.iteration = flags.iteration.value_or(solver.iteration);
  if (flags.overlap) solver.overlap = flags.overlap;
  if (flags.rtol) {
    // The file's absolute tolerances were chosen beside its rtol.
    for (Species& species : problem.species) {
      if (species.atol) *species.atol *= *flags.rtol / solver.rtol;
    }
    solver.rtol = *flags.rtol;
  }
  if (!flags.paths.probes.empty() && problem.probes.empty())
    throw InputError("--probes: " + path + " has no [[probe]]; add one");
  return problem;
}

class TransportDriver final : public app::Driver {
 public:
  TransportDriver(const OwnFlags& flags, const app::Context& context, const app::InputFile& input)
      : context_(context),
        flags_(flags),
        input_(input),
        case_(load_case(flags, input)),
        options_{.device = context.device,
                 .exchange = {.variant = context.flags.comm, .transport = context.flags.transport},
                 .gpu_remedy = "run with --device cpu",
                 .compiler = cache_,
                 .compiling = flags.compiling} {
    if (!flags.counts_from.empty() && context.flags.rehearsal.ranks == 0)
      throw InputError("--counts-from goes with --rehearse; a real run finds its own steps");
  }

  [[nodiscard]] app::Files files() const override {
    const double state_bytes = 8.0 * static_cast<double>(case_.mesh.cell_count()) * case_.species_count();
    return {.inputs = case_.input_files,
            .outputs = {{.path = paths_.fields, .netcdf_bytes = state_bytes, .continued = true},
                        {paths_.picture},
                        {paths_.probes}},
            .checkpoint_bytes = 2 * state_bytes};
  }

  app::Divisible work() override {
    return {.workload = slab_workload(case_, options_, context_.comm),
            .description = fmt::format("multisplit, {}, {} cells, {} species",
                                       std::filesystem::path(case_.name).filename().string(),
                                       fmt::join(case_.mesh.cells, " x "), case_.species_count()),
            .memory = memory_of_slabs(case_, options_.device),
            // A border also costs outer iterations, which a cost for each pass cannot show.
            .least_gain = 0.25};
  }

  std::string set_up(const app::Shares& shares) override {
    options_.weights = shares.weights;
    const int idle = solver_.emplace(case_, options_, context_.comm, context_.observer).idle_ranks();
    if (idle > 0 && context_.flags.sharing == app::Sharing::even)
      context_.observer.warn(fmt::format(
          "{} of the ranks have no work, since columns stay whole; use fewer for this grid", idle));
    files_.emplace(context_.comm, case_, *solver_, paths_, context_.flags.checkpoints.restart);
    return "";
  }

  app::Outcome solve() override {
    const Solver::Stop stop = solver_->run();
    // The last periodic checkpoint is of more use than the state on the brink of a breakdown.
    return {.ending = stop.ending,
            .position = stop.ending == Ending::broke_down ? std::nullopt : std::optional(stop.time),
            .place = fmt::format("t = {:.8g}", stop.time),
            .activity = stop.activity,
            .share = static_cast<double>(stop.cells)};
  }

  void save(const std::string& path) override { files_->save(path); }

  app::Report report() override {
    results_ = solver_->results();
    if (const std::string trouble = cache_->trouble(); !trouble.empty()) context_.observer.warn(trouble);
    return report_of(case_, results_);
  }

  void write(app::Outputs& outputs) override { files_->finish(results_, outputs); }

  app::Rehearsed rehearse(app::Rehearsal& rehearsal) override {
    const auto resized = [this](const CellIndex& size) -> Case {
      OwnFlags flags = flags_;
      flags.size = size;
      return load_case(flags, input_);
    };
    return rehearse_case(case_, resized, options_, flags_.counts_from, context_.observer, rehearsal);
  }

 private:
  const app::Context& context_;
  const OwnFlags& flags_;
  const app::InputFile& input_;
  const OutputPaths& paths_ = flags_.paths;
  CaseFile case_;
  std::shared_ptr<app::KernelCache> cache_ =
      std::make_shared<app::KernelCache>(app::KernelCache::usual_folder());
  Options options_;
  std::optional<Solver> solver_;
  std::optional<RunFiles> files_;
  Results results_;
};

}  // namespace
}  // namespace multigrain::multisplit

int main(int argc, char** argv) {
  using namespace multigrain;
  multisplit::OwnFlags flags;
  return app::run_program(
      argc, argv,
      {.name = "multisplit",
       .usage = "CASE.toml [options]",
       .summary =
           "Advection, diffusion and stiff reaction of chemical species in three dimensions, by implicit\n"
           "steps and a multisplitting Newton method.",
       .examples =
           "  mg-multisplit examples/multisplit/river.toml --output river.nc --picture river.png\n"
           "  mpirun -np 4 mg-multisplit examples/multisplit/puff.toml --probes puff.csv --iteration async\n"
           "  mg-multisplit examples/multisplit/diurnal-3d.toml --size 256x256x64 --device gpu\n"
           "  mg-multisplit case.toml --restart case.checkpoint.nc --checkpoint case.checkpoint.nc\n",
       .abilities = {.single_precision = false,
                     .idle_ranks_sleep = true,
                     .position = {.name = "TIME",
                                  .help = "stop with a checkpoint after the step that passes this model time",
                                  .whole = false}},
       .declare = [&](app::CommandLine& line) { flags.declare(line); },
       .read =
           [&](const app::Context& context, const app::InputFile& input) {
             return std::make_unique<multisplit::TransportDriver>(flags, context, input);
           }});
}
