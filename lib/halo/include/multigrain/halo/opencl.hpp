// OpenCL buffers as fields. Link multigrain::halo_opencl.
//
//   halo::Exchange exchange{grid, {halo::opencl::view<float>(buffer, queue, grid, {.width = 2})}};
//   exchange.run();
#pragma once

#include <multigrain/halo/field.hpp>

struct _cl_command_queue;  // NOLINT(bugprone-reserved-identifier): OpenCL's own name
struct _cl_mem;            // NOLINT(bugprone-reserved-identifier)

namespace multigrain::halo::opencl {

/// The same types as cl_command_queue and cl_mem, without OpenCL's headers and their choice of a version.
using QueueHandle = _cl_command_queue*;
using BufferHandle = _cl_mem*;

/// The field `described`, in a buffer. Use view().
Field on_queue(Field described, BufferHandle buffer, QueueHandle queue, Index offset);

/// An array of T whose halo begins `offset` elements into `buffer`. The caller keeps the buffer alive; the
/// field retains the queue. A plan's OpenCL fields share one queue, and may be mixed with host fields.
///
/// An exchange puts its commands on `queue`, which may be out of order, and ignores its `stream` arguments.
/// It packs after all that was queued before start(), and what is queued after finish() sees the halos. The
/// host waits only for the events of those commands. Messages are staged. rebind() takes a cl_mem.
template <class T>
Field view(BufferHandle buffer, QueueHandle queue, const Grid& grid, const FieldOptions& options = {},
           Index offset = 0) {
  return on_queue(halo::view(static_cast<T*>(nullptr), grid, options), buffer, queue, offset);
}

}  // namespace multigrain::halo::opencl
