// Defined only in a build with CUDA.
#pragma once

#include <multigrain/core/gpu.hpp>

namespace multigrain::halo {

/// Queues a kernel that ends once `*gate`, in pinned memory, is not 0, or after 10 s.
void wait_on_device(const volatile int* gate, gpu::StreamHandle stream);

}  // namespace multigrain::halo
