#pragma once

#include "linpack/kernels/backend.hpp"
#include "linpack/solver/messages.hpp"

namespace multigrain::linpack {

/// What all parts of one rank's solver work with. It outlives them.
struct RankContext {
  Layout layout;
  Backend& backend;
  Messages& messages;
};

}  // namespace multigrain::linpack
