// For files that size their own launches.
#pragma once

#include <cuda_runtime_api.h>
#include <multigrain/core/cuda_check.cuh>
#include <multigrain/core/gpu.hpp>

namespace multigrain::gpu {

/// An attribute of this thread's current GPU.
inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current()), "cudaDeviceGetAttribute");
  return value;
}

}  // namespace multigrain::gpu
