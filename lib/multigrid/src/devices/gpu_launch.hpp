// What only nvcc can compile. Everything is queued on `stream`.
#pragma once

#include <multigrain/core/gpu.hpp>

#include "kernels/kernels.hpp"

namespace multigrain::multigrid::detail {

void launch(const VectorKernel& kernel, const Tiling& tiling, Totals* totals, gpu::StreamHandle stream);
void launch(const ScalarKernel& kernel, const Tiling& tiling, Totals* totals, gpu::StreamHandle stream);

/// Between host and GPU. Sizes and pitches are in bytes.
void copy_rows(void* to, Index to_pitch, const void* from, Index from_pitch, Index width, Index rows,
               gpu::StreamHandle stream);

}  // namespace multigrain::multigrid::detail
