#include "multisplit/cli/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "common/jit/kernel_cache.hpp"
#include "multisplit/cli/rehearsal.hpp"
#include "multisplit/cli/report.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

CaseFile load_case(const Flags& flags, const app::InputFile& input) {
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
  TransportDriver(const Flags& flags, const app::Context& context, const app::InputFile& input)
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
    const Index records = std::ssize(case_.output.field_times);
    const double moving = surface_moves(case_) ? 2 : 0;  // each cell's height and volume
    return {.inputs = case_.input_files,
            .outputs = {{.path = paths_.fields, .netcdf_bytes = state_bytes, .continued = true},
                        {paths_.picture},
                        {paths_.probes}},
            .checkpoint_bytes = 2 * state_bytes,
            .field_bytes = static_cast<double>(records) * state_bytes * (1 + moving / case_.species_count()),
            .field_records = records + 1};  // a breakdown adds one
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
    files_.emplace(context_.comm, case_, *solver_, paths_, context_.flags.checkpoints.restart,
                   context_.fields);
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

  void save(const app::CheckpointTarget& target) override { files_->save(target); }

  app::Report report() override {
    results_ = solver_->results();
    if (const std::string trouble = cache_->trouble(); !trouble.empty()) context_.observer.warn(trouble);
    return report_of(case_, results_);
  }

  void write(app::Outputs& outputs) override { files_->finish(results_, outputs); }

  app::Rehearsed rehearse(app::Rehearsal& rehearsal) override {
    const auto resized = [this](const CellIndex& size) -> Case {
      Flags flags = flags_;
      flags.size = size;
      return load_case(flags, input_);
    };
    return rehearse_case(case_, resized, options_, flags_.counts_from, context_.observer, rehearsal);
  }

 private:
  const app::Context& context_;
  const Flags& flags_;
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

std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags) {
  return std::make_unique<TransportDriver>(flags, context, input);
}

}  // namespace multigrain::multisplit
