// The field and the state of a solve, in a NetCDF file that does not depend on the layout or the device.
#pragma once

#include "common/checkpoint/checkpoint_target.hpp"
#include "jacobi/solver/iteration.hpp"

namespace multigrain::jacobi {

/// Collective.
void write_checkpoint(const app::CheckpointTarget& target, const Relaxation& field, IterationState state);

/// The method that wrote the file. Does not communicate. `automatic` for a file that cannot tell, which
/// read_checkpoint() will refuse.
Method method_of_checkpoint(const std::string& path);

/// Collective. Sets the field, but not its halo. Throws InputError.
IterationState read_checkpoint(const std::string& path, Relaxation& field);

}  // namespace multigrain::jacobi
