// The GPU's kernels. They are queued on `stream`, and exist only where gpu::built.
#pragma once

#include <multigrain/core/gpu.hpp>

#include <span>

#include "jacobi/backend.hpp"

namespace multigrain::jacobi {

/// The most sweeps, up to `wanted`, for which there is a kernel.
int gpu_sweeps_in_pass(const Kernel& kernel, int wanted);
Index gpu_strip_width(const Kernel& kernel, int sweeps);

/// Loads the kernels, which would otherwise happen at their first launch.
void load_gpu_sweeps(const Kernel& kernel);

void launch_sweeps(const Pass& pass, std::span<const Rect> areas, int multiprocessors,
                   gpu::StreamHandle stream);

/// Raises `maxima`, in device memory, to those over `area`.
void launch_defect(const Sheet& sheet, const void* field, bool single, const Rect& area, Defect* maxima,
                   gpu::StreamHandle stream);

}  // namespace multigrain::jacobi
