// The field and the position of a solve, in a NetCDF file that does not depend on the layout or the device.
#pragma once

#include "jacobi/solve.hpp"

namespace multigrain::jacobi {

/// Collective.
void write_checkpoint(const std::string& path, const Relaxation& field, Position position);

/// Collective. Sets the field, but not its halo. Throws InputError.
Position read_checkpoint(const std::string& path, Relaxation& field);

}  // namespace multigrain::jacobi
