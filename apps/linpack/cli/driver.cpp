#include "linpack/cli/driver.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>

#include <filesystem>
#include <thread>

#include "common/run/allocation.hpp"
#include "common/run/rehearsal.hpp"
#include "common/solver/poller.hpp"
#include "linpack/cli/listing.hpp"
#include "linpack/cli/memory.hpp"
#include "linpack/cli/rehearsal.hpp"
#include "linpack/files/hpl_output.hpp"
#include "linpack/solver/solver.hpp"

namespace multigrain::linpack {
namespace {

using app::Json;

constexpr const char* usual_input = "HPL.dat";

std::unique_ptr<Backend> backend_for(Device device, const std::string& blas) {
  try {
    if constexpr (gpu::built)
      if (device == Device::gpu) return make_gpu_backend();
    return make_cpu_backend(blas);
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    if (device == Device::gpu)
      throw InputError(fmt::format("{}; install it, or use --device cpu", error.what()));
    throw InputError(
        blas.empty()
            ? fmt::format("{}; install it, or name a BLAS with --blas", error.what())
            : fmt::format("--blas: {} cannot be loaded as a BLAS; name a shared library that has dgemm_",
                          app::printable(blas)));
  }
}

Json json_of(const Run& run, double threshold) {
  const auto& [problem, solve_s, norms] = run.result;
  const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  Json parts = Json::array();
  for (const meter::Part& total : run.energy.totals())
    parts.push_back({{"kind", name(total.kind)}, {"origin", name(total.origin)}});
  return {
      {"n", problem.n},
      {"nb", problem.nb},
      {"p", problem.grid.p},
      {"q", problem.grid.q},
      {"solve_s", solve_s},
      {"gflops", run.result.gflops()},
      {"residual", norms ? Json(norms->scaled_residual(problem.n)) : Json()},
      {"passed", norms ? Json(run.result.passes(threshold)) : Json()},
      {"x_norm", norms ? Json(norms->x) : Json()},
      {"gflops_per_watt", or_null(run.gflops_per_watt())},
      {"energy",
       {{"joules", or_null(run.energy.joules())}, {"complete", run.energy.complete()}, {"parts", parts}}}};
}

/// Tells the progress of one run as that of its series.
class SeriesProgress final : public app::Observer {
 public:
  SeriesProgress(app::Observer& whole, std::span<const Problem> problems, std::size_t present)
      : whole_(whole), own_(problems[present].operations()) {
    for (std::size_t i = 0; i < problems.size(); ++i) {
      before_ += i < present ? problems[i].operations() : 0;
      all_ += problems[i].operations();
    }
  }

  bool interrupted() override { return whole_.interrupted(); }
  void progress(double fraction, const std::function<std::string()>& detail) override {
    done_ = fraction * own_;
    whole_.progress((before_ + done_) / all_, detail);
  }
  /// The operations of this run so far, on the first rank.
  [[nodiscard]] double done() const { return done_; }

 private:
  app::Observer& whole_;
  double own_, done_ = 0, before_ = 0, all_ = 0;  ///< Operations.
};

/// The first system is generated before the clock starts, and the last is checked after it has stopped. So
/// the record of a single run holds the benchmark's own span.
class LinpackDriver final : public app::Driver {
 public:
  LinpackDriver(const app::Context& context, app::InputFile file, const Flags& flags)
      : context_(context), flags_(flags), file_(std::move(file)), is_first_(rank_of(context.comm) == 0) {
    if (context.flags.device == Device::hybrid)
      throw InputError("--device hybrid: all ranks get equal shares of the matrix; choose cpu or gpu");
    // As with xhpl, only the first rank needs to see this file.
    std::error_code unknown;
    if (is_first_ && file_.path.empty() && !flags.size && std::filesystem::exists(usual_input, unknown))
      file_ = app::read_file(usual_input);
    read_series();
    if (std::filesystem::equivalent(file_.path, input_.output_file, unknown))
      throw InputError(file_.path + ": it names itself as the output file; choose another name");
    backend_ = backend_for(context.device, flags.blas);
  }

  [[nodiscard]] app::Files files() const override {
    return context_.flags.rehearsal.ranks > 0 ? app::Files{} : app::Files{.outputs = {{input_.output_file}}};
  }

  std::string set_up(const app::Shares& /*even*/) override {
    broadcast(context_.comm, file_.path);
    broadcast(context_.comm, file_.bytes);
    read_series();
    problems_ = problems_of(input_.series, resources_of(context_));
    check_memory();
    warn_of_losses();
    listing_.emplace(input_, context_.flags).add(hpl_heading(problems_, threshold()));
    // A job that is killed must not leave an earlier job's verdict in the file.
    if (is_first_ && input_.destination == Destination::file) listing_->show();
    const app::Allocation& allocation = context_.allocation;
    meter::MeterOptions options = allocation.meter_options;
    options.sensors.trace_s = 0;
    meter_.emplace(context_.comm, allocation.placement, std::move(options));
    if (context_.device == Device::gpu) load_kernels(problems_[0]);
    prepare(problems_[0]);
    std::string layout = problems_.size() > 1 ? fmt::format("systems  {}\n", problems_.size())
                                              : fmt::format("system   {}\n", problems_[0].in_words());
    if (!input_.output_file.empty())
      layout += fmt::format("results  {}\n", app::printable(input_.output_file));
    return layout + fmt::format("products {}\n", backend_->library());
  }

  app::Outcome solve() override {
    app::Outcome outcome;
    for (const Problem& problem : problems_) {
      if (!runs_.empty()) {
        check_last();
        if (is_first_) listing_->show();
        if (on_any_rank(context_.comm, context_.observer.interrupted())) break;
        prepare(problem);
      }
      if (!run(problem, outcome)) break;
    }
    if (runs_.size() < problems_.size()) outcome.ending = app::Ending::interrupted;
    return outcome;
  }

  app::Report report() override {
    if (runs_.size() == problems_.size()) check_last();
    listing_->add(hpl_summary(runs_, std::ssize(problems_), threshold()));
    app::Report report{.text = listing_->take_printed(), .config = config(), .work = {operations_, "FLOP"}};
    Json& runs = report.results["runs"] = Json::array();
    for (const Run& run : runs_) runs.push_back(json_of(run, threshold()));
    if (failures_ > 0)
      report.failure = fmt::format("{} of {} solutions failed the residual test, whose threshold is {}",
                                   failures_, runs_.size(), threshold());
    return report;
  }

  void write(app::Outputs& outputs) override {
    if (is_first_) listing_->finish(outputs);
  }

  app::Rehearsed rehearse(app::Rehearsal& rehearsal) override {
    problems_ = problems_of(input_.series, resources_of(context_));
    if (problems_.size() > 1)
      throw InputError(fmt::format("--rehearse: {} lists {} runs; choose one with --size, --block and --grid",
                                   file_.path, problems_.size()));
    if (const ProcessGrid grid = problems_[0].grid; grid.ranks() != rehearsal.ranks())
      throw InputError(
          fmt::format("--rehearse: a grid of {} x {} leaves some of the {} ranks idle; change --grid", grid.p,
                      grid.q, rehearsal.ranks()));
    warn_of_losses();
    return rehearse_problem(problems_[0], *backend_, rehearsal);
  }

  // The flags that lead to these two are refused.
  app::Divisible work() override { throw Error("the matrix is always shared evenly"); }
  void save(const app::CheckpointTarget& /*target*/) override {
    throw Error("a Linpack keeps no checkpoint");
  }

 private:
  [[nodiscard]] double threshold() const { return input_.series.threshold; }
  [[nodiscard]] bool takes_part(const Problem& problem) const {
    return rank_of(context_.comm) < problem.grid.ranks();
  }

  void read_series() {
    if (!file_.path.empty()) input_ = read_hpl_input(file_);
    Series& series = input_.series;
    if (flags_.size) series.sizes = {*flags_.size};
    if (flags_.block) series.blocks = {*flags_.block};
    if (flags_.grid) series.grids = {*flags_.grid};
    const int ranks = std::max(context_.flags.rehearsal.ranks, size_of(context_.comm));
    for (const ProcessGrid& grid : series.grids)
      if (grid.ranks() > ranks)
        throw InputError(fmt::format(
            "{}: a grid of {} x {} needs {} ranks, and the job has {}; start more, or choose a smaller grid",
            flags_.grid ? "--grid" : fmt::format("{}: line {}, Ps and Qs", file_.path, input_.grids_line),
            grid.p, grid.q, grid.ranks(), ranks));
  }

  /// For each run, so that none is refused after hours of others.
  void check_memory() const {
    for (const Problem& problem : problems_) try {
        context_.observer.check_memory(
            takes_part(problem)
                ? Solver::memory_need(Layout(problem, rank_of(context_.comm)), backend_->memory())
                : app::MemoryNeed{});
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}{}: {}", file_.path.empty() ? "" : file_.path + ": ",
                                     problem.in_words(), error.what()));
      }
  }

  void warn_of_losses() const {
    app::Observer& observer = context_.observer;
    if (!input_.ignored.empty())
      observer.warn(
          fmt::format("{}: {} tune HPL's own algorithm, and are ignored; each N, NB and grid runs once",
                      file_.path, input_.ignored));
    std::string slow_library = backend_->speed_warning();
    broadcast(context_.comm, slow_library);
    if (!slow_library.empty()) observer.warn(slow_library);
    const int ranks = size_of(context_.comm);
    if (std::ranges::all_of(problems_, [&](const Problem& problem) { return problem.grid.ranks() < ranks; }))
      observer.warn(fmt::format("no grid uses all {} ranks; the others stay idle", ranks));
  }

  /// CUDA loads a kernel when it is first used. A small solve takes that time off the clock.
  void load_kernels(const Problem& first) {
    constexpr Index largest_n = 6144;
    if (!takes_part(first)) return;
    const Index n = std::clamp<Index>(first.n / std::max(first.grid.p, first.grid.q), 1, largest_n);
    Solver solver({.n = n, .nb = first.nb}, MPI_COMM_SELF, *backend_);
    app::Observer silent;
    solver.factor(silent);
    solver.substitute();
  }

  void prepare(const Problem& problem) {
    solver_.reset();
    // Also a barrier: a rank that shares a GPU allocates only when the others have freed their last matrix.
    const Communicator grid = Communicator::subset(context_.comm, takes_part(problem));
    if (!grid.empty()) solver_.emplace(problem, grid.get(), *backend_);
  }

  /// Replaces each value by its largest over the job. Ranks outside the grid sleep meanwhile, perhaps for
  /// hours, and that is not marked as a wait, which would pass for a stall.
  void wait_for_grid(std::span<double> values) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                             MPI_MAX, context_.comm, &request),
              "MPI_Iallreduce");
    for (int done = solver_ ? 1 : 0; done == 0; std::this_thread::sleep_for(std::chrono::microseconds(200)))
      check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    app::complete(request, false);
  }

  /// False if it was stopped.
  bool run(const Problem& problem, app::Outcome& outcome) {
    SeriesProgress progress(context_.observer, problems_, runs_.size());
    meter_->start();
    Run run{.result = {problem}, .started = std::time(nullptr)};
    const host::Stopwatch watch;
    std::array<double, 2> seen{};
    auto& [stopped, solve_s] = seen;
    if (solver_) {
      if (solver_->factor(progress))
        solver_->substitute();
      else
        stopped = 1;
      solve_s = watch.seconds();
      outcome.activity += solver_->activity();
      outcome.share += problem.operations() / static_cast<double>(problem.grid.ranks());
    }
    wait_for_grid(seen);
    run.ended = std::time(nullptr);
    run.energy = meter_->stop({.idle = !solver_}).energy;
    run.result.solve_s = solve_s;
    operations_ += stopped == 0 ? problem.operations() : progress.done();
    if (stopped == 0) runs_.push_back(std::move(run));
    return stopped == 0;
  }

  void check_last() {
    Run& run = runs_.back();
    if (solver_ && threshold() > 0) run.result.norms = solver_->check();
    std::array failed{run.result.norms && !run.result.passes(threshold()) ? 1.0 : 0.0};
    wait_for_grid(failed);
    failures_ += failed[0] > 0 ? 1 : 0;
    listing_->add(hpl_result(run, threshold()));
  }

  [[nodiscard]] Json config() const {
    const Problem& first = problems_[0];
    const bool single = problems_.size() == 1;
    return {{"input", file_.path.empty() ? Json() : Json(file_.path)},
            {"size", single ? Json(first.n) : Json()},
            {"block", single ? Json(first.nb) : Json()},
            {"process_grid", single ? Json{first.grid.p, first.grid.q} : Json()},
            {"mapping", first.mapping == Mapping::row_major ? "row" : "column"},
            {"threshold", threshold()},
            {"blas", backend_->library()}};
  }

  const app::Context& context_;
  const Flags& flags_;
  app::InputFile file_;
  bool is_first_;
  HplInput input_;
  std::unique_ptr<Backend> backend_;
  std::vector<Problem> problems_;
  std::optional<Listing> listing_;
  std::optional<meter::Meter> meter_;  ///< For each run by itself.
  std::optional<Solver> solver_;       ///< Of the present run, on the ranks of its grid.
  std::vector<Run> runs_;
  double operations_ = 0;  ///< With those of a run that was stopped, whose time counts too.
  int failures_ = 0;
};

}  // namespace

std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags) {
  return std::make_unique<LinpackDriver>(context, input, flags);
}

}  // namespace multigrain::linpack
