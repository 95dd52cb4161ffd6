#include "pricer/engine/gpu_tiles.cuh"
#include "pricer/kernel/adjoint/walk.hpp"

namespace multigrain::pricer {

KernelFunction adjoint_kernel_function() { return simulate_tiles<Kernel::adjoint, double>; }

}  // namespace multigrain::pricer
