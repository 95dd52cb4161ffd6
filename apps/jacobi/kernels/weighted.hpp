// Kernels for a plate whose links differ. They do one sweep in a pass, and are bound by memory.
#pragma once

#include <multigrain/core/placement.hpp>

#include "jacobi/kernels/backend.hpp"

namespace multigrain::jacobi {

std::unique_ptr<Backend> weighted_backend(const Kernel& kernel, Device device);

enum class Peak {
  of_values,
  of_values_times_weights  ///< Each node's value counts times the sum of its links' weights.
};

/// The largest size in `area`, of a field that is laid out as the domain is. 0 for an empty area.
double peak_of(Peak peak, const Domain& domain, const double* field, const Rect& area, Device device,
               gpu::StreamHandle stream);

}  // namespace multigrain::jacobi
