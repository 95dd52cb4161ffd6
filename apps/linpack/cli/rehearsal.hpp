#pragma once

#include "common/run/driver.hpp"
#include "linpack/kernels/backend.hpp"

namespace multigrain::linpack {

/// Times a few steps on a matrix of one rank's size, and notes every step of the job with its messages.
app::Rehearsed rehearse_problem(const Problem& problem, Backend& backend, app::Rehearsal& rehearsal);

}  // namespace multigrain::linpack
