// The OpenCL twin of the kernel in queue_cuda.cu: each work-group takes one tile of one copy.
#pragma once

#include "opencl/handles.hpp"
#include "packing/copy.hpp"

namespace multigrain::halo::opencl {

/// The kernel's arguments are the copies, the tiles, the first tile, the job's messages, and then the fields.
inline constexpr int fields_per_launch = 8;

/// A copy as the kernel reads it. An end's array is one of the launch's fields, or -1 for the messages.
struct KernelCopy {
  struct End {
    cl_long array;
    cl_long offset;
    cl_long strides[3];
  };
  End from;
  End to;
  cl_long run_bytes;
  cl_long counts[3];
  cl_long operation;
  cl_long word;
  cl_ulong constant;
};

/// `from` and `to` give the ends, as the kernel finds them.
KernelCopy for_kernel(const detail::Copy& copy, const KernelCopy::End& from, const KernelCopy::End& to);

/// Built once for a context and a device, and shared for as long as anybody holds it.
std::shared_ptr<_cl_program> copy_program(cl_context context, cl_device_id device);

}  // namespace multigrain::halo::opencl
