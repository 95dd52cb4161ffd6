// Before any work, the ranks make sure that they are one job.
#pragma once

#include <mpi.h>

#include <string>

#include "common/cli/flags.hpp"

namespace multigrain::app {

/// Collective. Throws InputError unless the ranks run the same `program` with the same flags on the same
/// files. The flags that say how a rank uses its own node may differ.
void check_one_job(MPI_Comm comm, const std::string& program, CommandLine::Given given, const Flags& flags);

}  // namespace multigrain::app
