#include "jacobi/gpu_kernels.hpp"

namespace multigrain::jacobi {
namespace {

constexpr int defect_threads = 128;

/// Doubles that are not negative sort like their bits.
__device__ void raise_to(double* maximum, double value) {
  for (int offset = 16; offset > 0; offset /= 2) value = fmax(value, __shfl_down_sync(~0U, value, offset));
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<long long*>(maximum), __double_as_longlong(value));
}

/// Each thread walks up one column of a band of rows.
template <class Real>
__global__ void __launch_bounds__(defect_threads)
    find_defect(Sheet sheet, const Real* field, Rect area, Index band_rows, Defect* maxima) {
  const auto residual = [&](Index at) {
    return sheet.is_fixed(at) ? 0 : residual_at(field + at, sheet.pitch).value;
  };
  const Index x = area.x0 + Index{blockIdx.x} * defect_threads + threadIdx.x;
  const Index y0 = area.y0 + blockIdx.y * band_rows;
  Defect own;
  for (Index y = y0; x < area.x1 && y < std::min(y0 + band_rows, area.y1); ++y) {
    const Index at = y * sheet.pitch + x;
    if (sheet.is_fixed(at)) continue;
    const NodeResidual node = residual_at(field + at, sheet.pitch);
    const double smoothed = smoothed_residual(node.value, residual(at - 1), residual(at + 1),
                                              residual(at - sheet.pitch), residual(at + sheet.pitch));
    own = {fmax(own.residual, fabs(node.value)), fmax(own.smoothed, fabs(smoothed)),
           fmax(own.variation, node.variation)};
  }
  raise_to(&maxima->residual, own.residual);
  raise_to(&maxima->smoothed, own.smoothed);
  raise_to(&maxima->variation, own.variation);
}

}  // namespace

void launch_defect(const Sheet& sheet, const void* field, bool single, const Rect& area, Defect* maxima,
                   gpu::StreamHandle stream) {
  const Index band_rows = std::max<Index>(16, divide_up(area.height(), 256));
  const dim3 blocks(divide_up(area.width(), defect_threads), divide_up(area.height(), band_rows));
  if (single)
    find_defect<<<blocks, defect_threads, 0, stream>>>(sheet, static_cast<const float*>(field), area,
                                                       band_rows, maxima);
  else
    find_defect<<<blocks, defect_threads, 0, stream>>>(sheet, static_cast<const double*>(field), area,
                                                       band_rows, maxima);
  gpu::check_launch("find_defect");
}

}  // namespace multigrain::jacobi
