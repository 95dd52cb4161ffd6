#include "multisplit/cli/rehearsal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/input/entry.hpp"
#include "common/run/rehearsal.hpp"
#include "multisplit/solver/checks.hpp"

namespace multigrain::multisplit {
namespace {

/// Of a whole run.
struct RunLength {
  Index steps = 0;  ///< Rejected ones too.
  Index outer_iterations = 0;
  Index passes = 0;
  std::string source;
};

struct TimedSolve {
  RunLength length;
  double cell_pass_s = 0;
  /// Those that control the steps, beside the outer iterations' own.
  double reductions_per_step = 0;
  Index reduced_bytes = 0;
};

Partition partition_among(const Mesh& mesh, int ranks) {
  const Index most = std::min<Index>(ranks, mesh.cells[0] * mesh.cells[1]);
  Partition parts = partition(mesh, std::vector<double>(most, 1));
  if (std::ssize(parts.ranks) < ranks)
    throw InputError(
        fmt::format("--rehearse: the grid cannot hold {} ranks, since its {} x {} columns stay whole; choose "
                    "{}, or a larger size",
                    ranks, mesh.cells[0], mesh.cells[1], parts.ranks.size()));
  return parts;
}

RunLength length_in_record(const std::string& path) {
  const app::Entry record = app::read_json(app::read_file(path));
  if (const auto driver = record.find("driver"); !driver || driver->text() != "multisplit")
    throw InputError(app::printable(path) + ": expected a run record from mg-multisplit --json");
  const app::Entry results = record.at("results");
  if (results.at("ending").text() != "finished")
    results.at("ending").refuse("the run did not reach the case's end; give the record of one that did");
  const auto count = [&](const char* key, Index least) {
    return results.at(key).count(least, 1'000'000'000);
  };
  const Index steps = count("steps", 1) + count("rejected_steps", 0) + count("unsolved_steps", 0);
  const Index iterations = count("outer_iterations", 1);
  return {steps, std::max(iterations, steps),
          iterations + count("krylov_iterations", 0) + count("jacobians", 0),
          fmt::format("as in {}, with {} cells", app::printable(path),
                      app::printable(record.at("config").at("size").text()))};
}

/// The subdomain's cells, but enough to hold the case's shapes.
CellIndex timed_size(const Mesh& mesh, const Subdomain& domain) {
  constexpr Index fewest = 16;
  CellIndex size = mesh.cells;
  for (int axis = 0; axis < 2; ++axis)
    size[axis] = std::min(mesh.cells[axis], std::max<Index>(domain.solved().size(axis), fewest));
  return size;
}

/// Nothing if it is interrupted.
std::optional<TimedSolve> time_solve(const Case& problem, const Options& options, app::Observer& observer) {
  Solver solver(problem, options, MPI_COMM_SELF, observer);
  solver.start();
  const host::Stopwatch watch;
  const Ending ending = solver.run().ending;
  const double seconds = watch.seconds();
  if (ending == Ending::interrupted) return {};
  const Results results = solver.results();
  if (results.breakdown) throw InputError(results.breakdown->cause);

  const Counts& counts = results.counts;
  const Index steps = std::max<Index>(counts.steps + counts.rejected_steps + counts.unsolved_steps, 1);
  TimedSolve timed{
      .length = {steps, std::max(counts.outer_iterations, steps), counts.passes,
                 fmt::format("as one rank takes on {} cells. A finer grid and its borders take more; "
                             "--counts-from RECORD gives those of a run",
                             fmt::join(problem.mesh.cells, "x"))},
      .cell_pass_s = seconds / static_cast<double>(std::max<Index>(counts.passes, 1)) /
                     static_cast<double>(problem.mesh.cell_count())};
  solver.visit([&](Stepper& stepper) {
    // Each outer iteration reduces one value.
    const Splitting::Reductions& all = stepper.splitting().reductions();
    const Index others = std::max<Index>(all.calls - counts.outer_iterations, 1);
    timed.reductions_per_step = static_cast<double>(others) / static_cast<double>(steps);
    timed.reduced_bytes = divide_up(all.values - counts.outer_iterations, others) * Index{sizeof(double)};
  });
  return timed;
}

/// Iterations and reductions are spread evenly over the steps.
void take_steps(const RunLength& length, const TimedSolve& timed, const Subdomain& domain,
                Splitting& splitting, app::Rehearsal& rehearsal, app::Observer& observer) {
  const Cells& cells = domain.solved();
  const double iteration_s = timed.cell_pass_s * cells.size(0) * cells.size(1) * cells.size(2) *
                             static_cast<double>(length.passes) /
                             static_cast<double>(length.outer_iterations);
  Index reductions = 0;
  for (Index step = 1; step <= length.steps && !observer.interrupted(); ++step) {
    splitting.share_start();
    splitting.rehearse(
        length.outer_iterations * step / length.steps - length.outer_iterations * (step - 1) / length.steps,
        [&] { rehearsal.add_modelled(iteration_s); });
    for (; reductions < std::llround(timed.reductions_per_step * static_cast<double>(step)); ++reductions)
      rehearsal.reduce(timed.reduced_bytes);
    rehearsal.progress(static_cast<double>(step) / static_cast<double>(length.steps),
                       [&] { return fmt::format("step {}", step); });
  }
}

}  // namespace

app::Rehearsed rehearse_case(const Case& problem, const ResizedCase& resized, const Options& options,
                             const std::string& counts_from, app::Observer& observer,
                             app::Rehearsal& rehearsal) {
  if (problem.solver.iteration == Iteration::async)
    throw InputError(
        "--rehearse: the messages of an asynchronous iteration depend on when they arrive; give --iteration "
        "sync");
  const Case whole = completed(problem);
  const Subdomain domain(rehearsal, whole, partition_among(whole.mesh, rehearsal.ranks()));
  const std::optional<RunLength> recorded =
      counts_from.empty() ? std::nullopt : std::optional(length_in_record(counts_from));

  const CellIndex size = timed_size(whole.mesh, domain);
  std::optional<TimedSolve> timed;
  try {
    timed = time_solve(resized(size), options, observer);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--rehearse times the case on {} cells, a rank's share, and there: {}",
                                 fmt::join(size, "x"), error.what()));
  }
  if (!timed) return {};
  const RunLength& length = recorded ? *recorded : timed->length;

  const Discretisation discrete(whole);
  observer.check_memory(Footprint(whole, discrete, domain).on(options.device));
  Stepper stepper(whole, discrete, domain, options);
  Splitting& splitting = stepper.splitting();
  splitting.connect(options.exchange);
  rehearsal.begin(domain.grid());
  take_steps(length, *timed, domain, splitting, rehearsal, observer);
  stepper.workspace().backend.drain();
  return {.layout = fmt::format("{} x {} subdomains, overlap {}{}", domain.grid().ranks(0),
                                domain.grid().ranks(1), domain.overlap(),
                                splitting.exchange() ? ", " + splitting.exchange()->report() : ""),
          .assumptions = {fmt::format("{} steps and {} outer iterations, {}", length.steps,
                                      length.outer_iterations, length.source)}};
}

}  // namespace multigrain::multisplit
