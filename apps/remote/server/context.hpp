#pragma once

#include "remote/server/loaded_code.hpp"
#include "remote/server/pending_work.hpp"

namespace multigrain::remote {

/// All that one client has on the current GPU.
struct Context {
  Context(const Open& request, PendingWork::Reply reply)
      : memory(static_cast<int>(request.ordinal), window_of(request.gpu)),
        handles(request.gpu),
        work(std::move(reply)) {}

  DeviceMemory memory;
  Handles handles;
  LoadedCode code{handles, memory};
  PendingWork work;
};

/// Makes a call of call_list.hpp with the arguments in `tail`, and gives the values that it wrote. Only
/// NVML's need no context. Throws Failure, Unsupported, or InputError for what no client sends.
std::string make_call(const Call& call, Reader& tail, Context* context);

}  // namespace multigrain::remote
