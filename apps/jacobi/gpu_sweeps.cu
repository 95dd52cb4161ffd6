// The kernels that are compiled, and the choice among them.
#include <multigrain/core/cuda_check.cuh>

#include <vector>

#include "jacobi/gpu_kernels.hpp"
#include "jacobi/gpu_launch.cuh"

namespace multigrain::jacobi {
namespace {

/// On each multiprocessor, for the kernels with most sweeps: their registers allow no more.
constexpr Index resident_warps = 8;

struct Compiled {
  int sweeps;
  Index useful;
  const void* kernel;
  void (*launch)(const Pass&, std::span<const Rect>, Index, gpu::StreamHandle);
};

template <class... Strips>
std::vector<Compiled> compile() {
  return {{Strips::sweeps, Strips::useful, reinterpret_cast<const void*>(&sweep_tiles<Strips>),
           &launch_strips<Strips>}...};
}

/// Wide strips waste less on their margins, and narrow ones leave registers for more sweeps or warps.
template <class Real, int sweeps, bool accelerated>
using Wide = GpuStrip<Real, sweeps, accelerated, 32>;
template <class Real, int sweeps, bool accelerated>
using Narrow = GpuStrip<Real, sweeps, accelerated, 16>;

/// Deepest first.
const std::vector<Compiled>& kernels_for(const Kernel& kernel) {
  static const std::vector<Compiled> all[2][2]{
      {compile<Wide<double, 10, false>, Wide<double, 8, false>, Narrow<double, 4, false>,
               Wide<double, 2, false>, Wide<double, 1, false>>(),
       compile<Wide<double, 8, true>, Wide<double, 4, true>, Narrow<double, 2, true>,
               Narrow<double, 1, true>>()},
      {compile<Narrow<float, 16, false>, Narrow<float, 8, false>, Narrow<float, 4, false>,
               Wide<float, 2, false>, Wide<float, 1, false>>(),
       compile<Narrow<float, 12, true>, Narrow<float, 4, true>, Narrow<float, 1, true>>()}};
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
      .launch(pass, areas, resident_warps * multiprocessors, stream);
}

}  // namespace multigrain::jacobi
