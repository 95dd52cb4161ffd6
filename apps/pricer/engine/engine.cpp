#include "pricer/engine/engine.hpp"

#include <multigrain/core/gpu.hpp>

namespace multigrain::pricer {

std::unique_ptr<Engine> make_engine([[maybe_unused]] Device device) {
  if constexpr (gpu::built) {
    if (device == Device::gpu) return make_gpu_engine();
  }
  return make_cpu_engine();
}

}  // namespace multigrain::pricer
