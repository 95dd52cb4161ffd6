#pragma once

#include <multigrain/halo/rehearsal.hpp>

#include "packing/plan.hpp"

namespace multigrain::halo::detail {

/// Every rank's messages in one exchange. The blocks form a process grid, as those of a rehearsal do.
std::vector<Transfers> job_transfers(const Plan& plan, Variant variant);

}  // namespace multigrain::halo::detail
