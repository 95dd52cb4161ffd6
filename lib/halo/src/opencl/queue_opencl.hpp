#pragma once

#include "opencl/handles.hpp"
#include "packing/queue.hpp"

namespace multigrain::halo::opencl {

/// Runs its jobs on the caller's own queue. A field's address is its cl_mem.
std::unique_ptr<detail::Queue> queue_on(cl_command_queue commands);

}  // namespace multigrain::halo::opencl
