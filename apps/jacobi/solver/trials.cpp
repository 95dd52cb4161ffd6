#include "jacobi/solver/trials.hpp"

#include <numeric>

namespace multigrain::jacobi {
namespace {

/// Several exchanges' worth of sweeps where they are short, so that a GPU's queue stays as full as in a
/// solve.
balance::Step trial_step(MPI_Comm comm, Index nx, Index rows, int exchanges, const Options& options) {
  const Plate bare{.nx = nx, .ny = std::max(rows, Plate::fewest_nodes)};
  const auto field = std::make_shared<Relaxation>(bare, options, comm);
  if (field->kernel().multigrid)
    return [field] {
      field->block().rewind(static_cast<double*>(field->block().field(0)));
      return std::max(field->cycle({.max_iterations = 8}).iterations, 1);
    };
  return [field, exchanges] {
    static constexpr Steps plain_steps{};
    for (int n = 0; n < exchanges; ++n) field->advance(field->depth(), plain_steps);
    field->drain();
    return exchanges * field->depth();
  };
}

}  // namespace

balance::Workload workload_of_rows(const Plate& plate, const Options& options, MPI_Comm comm) {
  const Index nx = plate.nx;
  const int exchanges = options.device == Device::gpu ? 8 : 1;
  const auto alone = [=](Index rows) { return trial_step(MPI_COMM_SELF, nx, rows, exchanges, options); };
  const auto together = [=](const std::vector<Index>& shares) {
    Options shared = options;
    shared.weights.assign(shares.begin(), shares.end());
    shared.in_bands = true;
    return trial_step(comm, nx, std::accumulate(shares.begin(), shares.end(), Index{0}), 2, shared);
  };
  return {.units = plate.ny,
          .alone = alone,
          .together = together,
          .largest_trial = divide_up(Index{1} << (options.kernel().multigrid ? 24 : 27), nx)};
}

app::MemoryNeed memory_for_rows(const Plate& plate, const Options& options, Index rows) {
  const Kernel kernel = options.kernel(!plate.uniform());
  const int depth = kernel.multigrid    ? 1
                    : options.depth > 0 ? options.depth
                                        : most_sweeps_on(plate.nx, plate.ny);
  return memory_for(BlockShape({.end = {plate.nx, rows, 1}}, {false, true}, depth, kernel), plate,
                    options.device);
}

}  // namespace multigrain::jacobi
