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

// These take a field that is laid out as the domain is.

/// The largest size in `area`; 0 if that is empty.
double peak_of(Peak peak, const Domain& domain, const double* field, const Rect& area, Device device,
               gpu::StreamHandle stream);
void set_free_nodes(double value, const Domain& domain, double* field, const Rect& area, Device device,
                    gpu::StreamHandle stream);

}  // namespace multigrain::jacobi
