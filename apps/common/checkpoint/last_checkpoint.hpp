// The name of the checkpoint that a run writes at its end.
#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/core/part_folder.hpp>

#include <string>
#include <string_view>

#include "common/solver/observer.hpp"

namespace multigrain::app {

struct CheckpointOptions {
  std::string path;
  std::string rescue;  ///< STEM.checkpoint.nc, for a run that ends early if `path` is empty.
  std::string restart;
  Pauses pauses;

  /// The file that the run writes even without a signal, unless another run has that name; empty if none.
  [[nodiscard]] std::string planned() const {
    return path.empty() && pauses.stop_at < HUGE_VAL ? rescue : path;
  }
};

inline constexpr std::string_view rescue_ending = ".checkpoint.nc";

struct LastCheckpoint {
  std::string path;                   ///< Empty if there is none to write.
  std::unique_ptr<PartFolder> claim;  ///< On the name, if rank 0 chose it.
};

/// Collective. The named file, if there is one. Otherwise a run that `ends_early` claims a name that is no
/// other run's: STEM.checkpoint.nc or STEM.N.checkpoint.nc, in the working folder if that can be written.
LastCheckpoint name_last_checkpoint(MPI_Comm comm, const CheckpointOptions& options, bool ends_early);

}  // namespace multigrain::app
