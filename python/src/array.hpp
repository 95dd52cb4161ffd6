#pragma once

#include <nanobind/ndarray.h>
#include <multigrain/core/gpu.hpp>

#include <cstdint>

#include "bindings.hpp"

namespace multigrain::python {

/// The memory of a Python array, which stays alive as long as this does. It is never a copy.
struct Array {
  nb::ndarray<> memory;

  [[nodiscard]] bool on_gpu() const {
    return memory.device_type() == nb::device::cuda::value ||
           memory.device_type() == nb::device::cuda_managed::value;
  }
};

/// From the `ptr` of a CuPy stream.
inline gpu::StreamHandle stream_at(std::uintptr_t address) {
  return reinterpret_cast<gpu::StreamHandle>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace multigrain::python
