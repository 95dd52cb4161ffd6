// OpenCL 1.2 behind owner types. Its C++ bindings would clash with a caller who configures them otherwise.
#pragma once

#include <CL/cl.h>
#include <multigrain/core/error.hpp>

#include <memory>
#include <string>

namespace multigrain::halo::opencl {

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS)
    throw DeviceError(std::string(call) + " failed with OpenCL's error " + std::to_string(status));
}

struct Release {
  void operator()(cl_command_queue queue) const noexcept { clReleaseCommandQueue(queue); }
  void operator()(cl_event event) const noexcept { clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const noexcept { clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const noexcept { clReleaseMemObject(buffer); }
  void operator()(cl_program program) const noexcept { clReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a function whose last parameter takes the status.
template <class Create, class... Arguments>
auto created(const char* name, Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = create(arguments..., &status);
  check(status, name);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

/// Calls one of the clGet...Info functions.
template <class Value, class Get, class... Arguments>
Value queried(Get get, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  check(get(arguments..., sizeof(Value), &value, nullptr), "a query");
  return value;
}

}  // namespace multigrain::halo::opencl
