// For files that call the CUDA runtime themselves.
#pragma once

#include <cuda_runtime_api.h>
#include <multigrain/core/error.hpp>

#include <string>

namespace multigrain::gpu {

/// Throws DeviceError, naming `call`, unless `status` is cudaSuccess.
inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch check would report this failure again
  throw DeviceError(std::string(call) + " failed: " + cudaGetErrorString(status));
}

}  // namespace multigrain::gpu
