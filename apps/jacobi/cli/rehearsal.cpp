#include "jacobi/cli/rehearsal.hpp"

#include <fmt/format.h>

#include "common/run/rehearsal.hpp"
#include "jacobi/solver/iteration.hpp"

namespace multigrain::jacobi {

app::Rehearsed rehearse_plate(Plate plate, Options options, app::Rehearsal& rehearsal) {
  app::Rehearsed rehearsed;
  if (options.method == Method::automatic && options.kernel().multigrid) {
    options.method = Method::chebyshev;
    rehearsed.assumptions.emplace_back(
        "the job is given --method chebyshev, since multigrid cannot be rehearsed");
  }
  if (options.kernel().multigrid || options.capacitance)
    throw InputError(
        "--rehearse: one block cannot play multigrid's coarse levels, which --capacitance needs too; use "
        "--method chebyshev, or give --iterations");
  if (!options.iterations && !options.kernel().accelerated)
    throw InputError(
        "--rehearse: one block cannot tell when plain sweeps reach a tolerance; give --iterations, or use "
        "--method chebyshev");
  if (!options.iterations && !plate.uniform())
    throw InputError(
        "--rehearse: one block cannot tell when sweeps reach a tolerance with dielectrics, charge or "
        "insulating edges; give --iterations");
  check_plate(plate);
  // Sweeps skip what electrodes cover, and the job waits for its busiest block. Their potentials set the
  // goal.
  const Rectangle off_the_plate{-2 * plate.width, -2 * plate.width, -plate.width, -plate.width};
  for (Electrode& electrode : plate.electrodes) electrode.shape = off_the_plate;
  if (!plate.electrodes.empty()) rehearsed.assumptions.emplace_back("no electrode saves a block any work");

  options.rehearsal = &rehearsal;
  Relaxation field(std::move(plate), options, MPI_COMM_SELF, &rehearsal);
  field.drain();
  rehearsal.begin(field.grid());
  IterationState state;
  if (options.iterations) {
    iterate(field, state, *options.iterations, rehearsal);
    field.error_bound();
  } else {
    converge(field, state, options.tolerance ? Goal{*options.tolerance} : default_goal(field), rehearsal);
    rehearsed.assumptions.emplace_back(
        "one cycle of Chebyshev's iteration reaches the tolerance; --iterations fixes the sweeps");
  }
  field.drain();
  rehearsed.layout =
      fmt::format("{} x {} blocks, {} sweeps, depth {}, {}", field.grid().ranks(0), field.grid().ranks(1),
                  state.sweeps, field.depth(), field.exchange().report());
  return rehearsed;
}

}  // namespace multigrain::jacobi
