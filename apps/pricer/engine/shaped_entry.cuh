// The end of each source that shaped_source() writes. With the job's shape as constants, the loops over
// assets, trades and twins unroll, every slot of the scratch is known, and so the scratch becomes registers.
#pragma once

#include "pricer/engine/gpu_tiles.cuh"

namespace multigrain::pricer {

/// All arguments together may have 4 KiB.
inline constexpr bool constants_fit = shape::constant_bytes <= 3072;

struct alignas(16) FirstBytes {
  std::byte at[constants_fit ? shape::constant_bytes : 16];
};

/// `tables` are the plan's, `own` is ShapedSource::own_tables, and `first` a copy of its start. As arguments
/// they are known not to change.
extern "C" __global__ void __launch_bounds__(most_warps_per_block* tile_paths, shape::least_blocks)
    simulate_shaped_tiles(const __grid_constant__ Plan plan, const __grid_constant__ Launch launch,
                          const std::byte* __restrict__ tables, const std::byte* __restrict__ own,
                          const __grid_constant__ FirstBytes first) {
  Quad<shape::Real> quads[Plan::slots.quads];
  shape::Real values[Plan::slots.values], indexed[Plan::slots.values];
  walk_tiles<Plan::kernel>(plan, tables, constants_fit ? first.at : own, own + shape::constant_bytes, launch,
                           Index{blockIdx.x} * most_warps_per_block + warp_in_block(), quads, values,
                           indexed);
}

}  // namespace multigrain::pricer
