// The process around a run: its arguments, MPI, signals, and one plain message and exit status when something
// fails.
#pragma once

#include "common/run/driver.hpp"

namespace multigrain::app {

/// All of a driver's main. An exception ends every rank with one message: InputError with status 2, any other
/// with status 1.
int run_program(int argc, char** argv, const Program& program);

}  // namespace multigrain::app
