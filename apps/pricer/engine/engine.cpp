#include "pricer/engine/engine.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/host.hpp>

namespace multigrain::pricer {

void Engine::limit_gpu_memory(double bytes) {
  most_gpu_bytes_ = bytes;
  claim_gpu_memory(0);
}

void Engine::claim_gpu_memory(double bytes) {
  if (gpu_bytes_ + bytes > most_gpu_bytes_)
    throw InputError("this run needs " + host::format_bytes(gpu_bytes_ + bytes) +
                     " of GPU memory for a rank, where --gpu-memory leaves " +
                     host::format_bytes(most_gpu_bytes_) + "; raise that, or use --device cpu");
  gpu_bytes_ += bytes;
}

std::unique_ptr<Engine> make_engine([[maybe_unused]] Device device) {
  if constexpr (gpu::built) {
    if (device == Device::gpu) return make_gpu_engine();
  }
  return make_cpu_engine();
}

}  // namespace multigrain::pricer
