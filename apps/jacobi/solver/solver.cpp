#include "jacobi/solver/solver.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include "jacobi/solver/grid_error.hpp"

namespace multigrain::jacobi {
namespace {

struct Interrupting final : app::Observer {
  bool interrupted() override { return true; }
};

Plate& checked(Plate& plate, const Options& options, int ranks) {
  const auto require = [&](bool met, const char* rule) {
    if (!met) throw InputError(fmt::format("{}: {}", plate.name, rule));
  };
  check_plate(plate);
  require(!options.iterations || !options.tolerance, "give iterations or a tolerance, not both");
  require(options.weights.empty() || std::ssize(options.weights) == ranks, "give a weight for each rank");
  require(options.depth <= Options::most_depth, "the depth can be at most 256");
  return plate;
}

/// Warns of what is legal but unlikely to be meant, and returns the free nodes of the whole plate.
Index inspect(const Relaxation& field, app::Observer& observer) {
  const Plate& plate = field.block().plate();
  if (const auto all = plate.potentials();
      plate.charges.empty() && std::ranges::count(all, 0.0) == std::ssize(all))
    observer.warn(plate.name + ": every potential is 0, and so is the field");
  if (const Label covering = check_electrodes(field); covering >= 0)
    observer.warn(fmt::format("{}: {} covers part of an earlier one at another potential", plate.name,
                              plate.label_of(covering)));
  Index free_nodes = field.block().counts().free_nodes;
  global_sum(field.grid().comm(), std::span(&free_nodes, 1));
  if (free_nodes == 0)
    observer.warn(
        "the electrodes leave no free node; in an image, the pixels darker than mid-grey are the electrode");
  return free_nodes;
}

/// By how much the floating potentials change as they are stored.
double rounding_of_floating(const Block& block) {
  const Encoding& encoding = block.encoding();
  double most = 0;
  for (const Electrode& electrode : block.plate().electrodes)
    if (const double potential = electrode.potential; electrode.floating)
      most = std::max(most, std::abs(encoding.decode(encoding.encode(potential)) - potential) +
                                2 * DBL_EPSILON * std::abs(potential));
  return most;
}

}  // namespace

Solver::Solver(Plate plate, const Options& options, MPI_Comm comm, app::Observer& observer)
    : observer_(observer),
      options_(options),
      extraction_(extract(checked(plate, options, size_of(comm)), options, comm, observer)),
      field_(std::move(plate), options, comm, &observer),
      free_nodes_(inspect(field_, observer)) {
  if (!extraction_.converged)
    throw Error(field_.block().plate().name +
                ": the solves for its conductors do not converge; bring its permittivities closer together");
  field_.allow_for(extraction_.floating_error + rounding_of_floating(field_.block()));
}

app::Ending Solver::run() {
  if (!knows_potentials()) return ending_ = app::Ending::interrupted;
  // After an interruption the iteration still begins, which bounds the error and readies a checkpoint.
  Interrupting interrupting;
  app::Observer& observer = extraction_.interrupted ? interrupting : observer_;
  if (options_.iterations) {
    ending_ = iterate(field_, state_, *options_.iterations, observer);
  } else {
    goal_ = options_.tolerance ? Goal{*options_.tolerance} : default_goal(field_);
    ending_ = converge(field_, state_, *goal_, observer);
    const bool ended_a_round = ending_ == app::Ending::finished || ending_ == app::Ending::broke_down;
    error_bound_ = ended_a_round ? state_.bound : field_.error_bound();
  }
  if (extraction_.interrupted) ending_ = app::Ending::interrupted;
  return ending_;
}

Results Solver::results() {
  Results results{.ending = ending_,
                  .iterations = state_.sweeps,
                  .converged = goal_ && ending_ == app::Ending::finished,
                  .error_bound = goal_ ? error_bound_ : field_.error_bound(),
                  .readings = take_readings(field_)};
  field_.drop_levels();
  const Plate& plate = field_.block().plate();
  results.figures = figures_of(plate, results.readings, extraction_.capacitance);
  if (!knows_potentials()) std::ranges::fill(results.figures.potentials, Figure{NAN});
  if (results.converged && options_.grid_error &&
      !estimate_grid_errors(results.figures, plate, extraction_.conductors, field_.grid().comm(), observer_))
    observer_.warn("interrupted after the field was found, so the grid's error is not estimated");
  return results;
}

Results solve(Plate plate, const Options& options, MPI_Comm comm, app::Observer& observer) {
  Solver solver(std::move(plate), options, comm, observer);
  solver.run();
  return solver.results();
}

}  // namespace multigrain::jacobi
