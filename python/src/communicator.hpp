#pragma once

#include <mpi.h>

#include <string>

#include "bindings.hpp"

namespace multigrain::python {

/// The communicator that a `comm` argument names: MPI_COMM_WORLD for None, or that of an mpi4py object. It
/// stays the caller's, so duplicate it. Call this with the GIL held.
///
/// Unless MPI is running, this starts it, asking for MPI_THREAD_MULTIPLE, and it then ends with the process.
/// Throws MpiError if mpi4py is loaded with another MPI library, and InputError for any other object.
MPI_Comm communicator(nb::handle comm);

/// Collective. Throws the lowest rank's complaint as an InputError on all ranks, unless all are empty.
void agree_on_input(MPI_Comm comm, const std::string& subject, const std::string& complaint);

}  // namespace multigrain::python
