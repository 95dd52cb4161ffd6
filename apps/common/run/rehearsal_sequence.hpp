#pragma once

#include "common/run/run_observer.hpp"

namespace multigrain::app {

/// What follows the reading of the model under --rehearse: has the driver play its share, and writes the
/// job's trace.
Ending rehearse_and_trace(const Program& program, const Context& context, Driver& driver,
                          RunObserver& observer, Frontend& frontend);

}  // namespace multigrain::app
