#include "slow_kernels.hpp"

namespace multigrain::halo {
namespace {

__global__ void wait_at_gate(const volatile int* gate) {
  for (int naps = 0; *gate == 0 && naps < 100'000; ++naps) __nanosleep(100'000);
}

}  // namespace

void wait_on_device(const volatile int* gate, gpu::StreamHandle stream) {
  wait_at_gate<<<1, 1, 0, stream>>>(gate);
  gpu::check_launch("wait_at_gate");
}

}  // namespace multigrain::halo
