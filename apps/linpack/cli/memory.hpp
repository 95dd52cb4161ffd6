#pragma once

#include "common/run/driver.hpp"
#include "linpack/solver/sizing.hpp"

namespace multigrain::linpack {

/// Collective. What the job's ranks have, with each one's part of the free memory of its node and its GPU. A
/// rehearsal takes this process for each rank of the job that it plays.
Resources resources_of(const app::Context& context);

}  // namespace multigrain::linpack
