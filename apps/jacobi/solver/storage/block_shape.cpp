#include "jacobi/solver/storage/block_shape.hpp"

#include <omp.h>

#include "jacobi/kernels/cpu_kernels.hpp"

namespace multigrain::jacobi {

int most_sweeps_on(Index nx, Index ny) {
  constexpr Index cheap_nodes = 1 << 18;
  return static_cast<int>(
      std::clamp<Index>(std::max(ny / 2, cheap_nodes / std::max<Index>(nx, 1)), 2, Pass::most_sweeps));
}

BlockShape::BlockShape(const halo::Box& owned_box, const Cuts& cuts, int depth, const Kernel& kernel_kind)
    : kernel(kernel_kind), cut(cuts) {
  const Index width = owned_box.size(0);
  const Index height = owned_box.size(1);
  const Index reach = std::max(depth, 2);  // the error's bound reads 2 nodes far
  most_sweeps = cut[1] ? Pass::most_sweeps : most_sweeps_on(width, height);
  const Index below = cut[1] ? reach : std::min<Index>(reach, most_sweeps);
  rows = height + 2 * below;

  Index left = round_up(reach + Domain::left_slack, Domain::patch);
  pitch = round_up(left + width + reach, Domain::patch);
  if (pitch % 512 == 0) pitch += Domain::patch;  // or the rows of a strip would share a few cache sets
  if (2 * pitch > 3 * width) {
    const Index halo = cut[0] ? reach : 1;
    pitch = round_up(width + 2 * halo, CpuStrip::line_bytes / kernel.element_bytes());
    lead_rows = divide_up(left, pitch);
    left = first_column() + halo;
  }
  owned = {left, below, left + width, below + height};
  x_shift = owned_box.begin[0] - owned.x0;
  y_shift = owned_box.begin[1] - owned.y0;
  patches_across = divide_up(owned.x1 + reach, Domain::patch);
}

Index BlockShape::band_rows() const {
  const Index band_nodes = std::clamp<Index>(owned.nodes() / 128, 1 << 14, 1 << 22);
  return divide_up(band_nodes, pitch);
}

app::MemoryNeed BlockShape::memory_need(Device device, double other_bytes) const {
  const double nodes = static_cast<double>(pitch) * static_cast<double>(stored_rows());
  const double arrays =
      nodes * (static_cast<double>(copies() * kernel.element_bytes()) + 1.0 / 8 + other_bytes);
  const double bands = 32.0 * static_cast<double>((band_rows() + 2) * pitch);
  if (device == Device::gpu) return {.host_bytes = nodes / 8 + bands, .gpu_bytes = arrays};
  return {.host_bytes = arrays + bands + static_cast<double>(omp_get_max_threads() * cpu_workspace_bytes)};
}

}  // namespace multigrain::jacobi
