// The server's way into NVIDIA's libraries. It links the runtime, and loads the others when a client needs
// them.
#pragma once

#include <cuda_runtime_api.h>

#include "remote/protocol/messages.hpp"

namespace multigrain::remote {

/// Throws Unsupported if the server lacks the library or the function.
void* find_function(Library library, const char* name);

/// A function of the driver API. Throws Unsupported if the driver lacks it.
void* find_driver_function(const char* name);
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define MULTIGRAIN_DRIVER(name) reinterpret_cast<decltype(&name)>(find_driver_function(#name))

/// NVML's handle of a GPU that CUDA numbers so. Throws Failure with NVML's status.
void* nvml_card(Word ordinal);

/// A status's name, a 0, and its meaning.
std::string explain(Library library, int status);

}  // namespace multigrain::remote
