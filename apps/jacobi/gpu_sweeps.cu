// The kernels that are compiled, and the choice among them.
#include <multigrain/core/cuda_check.cuh>

#include <vector>

#include "jacobi/gpu_kernels.hpp"
#include "jacobi/gpu_launch.cuh"

namespace multigrain::jacobi {
namespace {

struct Compiled {
  int sweeps;
  Index useful;
  const void* kernel;
  void (*launch)(const Pass&, std::span<const Rect>, Index, Index, gpu::StreamHandle);
};

template <class... Strips>
std::vector<Compiled> compile() {
  return {{Strips::sweeps, Strips::useful, reinterpret_cast<const void*>(&sweep_tiles<Strips>),
           &launch_strips<Strips>}...};
}

template <class Real, bool accelerated, int... sweeps>
std::vector<Compiled> compile_depths() {
  return compile<GpuStrip<Real, sweeps, accelerated>...>();
}

/// Deepest first. The deepest fills the registers.
const std::vector<Compiled>& kernels_for(const Kernel& kernel) {
  static const std::vector<Compiled> all[2][2]{
      {compile_depths<double, false, 12, 8, 4, 2, 1>(), compile_depths<double, true, 6, 2, 1>()},
      {compile_depths<float, false, 12, 8, 4, 2, 1>(), compile_depths<float, true, 6, 2, 1>()}};
  return all[kernel.single][kernel.accelerated];
}

const Compiled& deepest(const Kernel& kernel, int wanted) {
  const auto& kernels = kernels_for(kernel);
  return *std::find_if(kernels.begin(), kernels.end(),
                       [&](const Compiled& one) { return one.sweeps <= wanted; });
}

}  // namespace

int gpu_sweeps_in_pass(const Kernel& kernel, int wanted) { return deepest(kernel, wanted).sweeps; }

Index gpu_strip_width(const Kernel& kernel, int sweeps) { return deepest(kernel, sweeps).useful; }

void load_gpu_sweeps(const Kernel& kernel) {
  cudaFuncAttributes attributes;
  for (const Compiled& one : kernels_for(kernel))
    gpu::check(cudaFuncGetAttributes(&attributes, one.kernel), "cudaFuncGetAttributes");
}

void launch_sweeps(const Pass& pass, std::span<const Rect> areas, int multiprocessors,
                   gpu::StreamHandle stream) {
  deepest({.single = pass.single, .accelerated = pass.steps != nullptr}, pass.sweeps)
      .launch(pass, areas, 8 * multiprocessors, 256, stream);
}

}  // namespace multigrain::jacobi
