// Cuts areas into tiles, one for each warp.
#pragma once

#include <multigrain/core/gpu.hpp>

#include <span>

#include "jacobi/gpu_strip.cuh"

namespace multigrain::jacobi {

struct Tiling {
  Rect area;
  int strips = 0;
  int tile_rows = 1;
  int tiles = 0;
};

struct Tilings {
  Tiling of[4];
};

/// With one warp in a block, the compiler knows that all that concerns the tile is uniform.
template <class Strip>
__global__ void __launch_bounds__(warp_lanes)
    sweep_tiles(const __grid_constant__ typename Strip::Arguments task,
                const __grid_constant__ Tilings tilings) {
  __shared__ typename Strip::Ring ring;
  const Tiling& tiling = tilings.of[blockIdx.y];
  const int number = blockIdx.x;
  if (number >= tiling.tiles) return;
  const Index x = Strip::start_for(tiling.area.x0) + Index{number % tiling.strips} * Strip::useful;
  const Index y = tiling.area.y0 + Index{number / tiling.strips} * tiling.tile_rows;
  const Rect tile =
      tiling.area.within({x + Strip::margin, y, x + Strip::margin + Strip::useful, y + tiling.tile_rows});

  const int kinds = task.sheet.kinds_in(tile.grown(Strip::sweeps), threadIdx.x, warp_lanes);
  if (!__any_sync(whole_warp, kinds & Sheet::has_free)) return;  // every copy holds the fixed values already
  if (__any_sync(whole_warp, kinds & Sheet::has_fixed) || (tile.x0 | tile.x1) % Strip::chunk != 0)
    Strip::template stream<true>(task, tile, x, ring);
  else
    Strip::template stream<false>(task, tile, x, ring);
}

/// `tiles_wanted` fills the GPU. A tile redoes 2 * sweeps rows, which calls for tall ones, but short ones end
/// more evenly and share more of their margins in cache.
template <class Strip>
void launch_strips(const Pass& pass, std::span<const Rect> areas, Index tiles_wanted,
                   gpu::StreamHandle stream) {
  using Real = typename Strip::Real;
  typename Strip::Arguments task{
      pass.sheet, {static_cast<const Real*>(pass.from)}, {static_cast<Real*>(pass.to)}};
  if constexpr (Strip::accelerated) {
    task.from[1] = static_cast<const Real*>(pass.from_before);
    task.to[1] = static_cast<Real*>(pass.to_before);
    for (int s = 0; s < Strip::sweeps; ++s)
      task.steps[s] = {Real(pass.steps[s].pull), Real(pass.steps[s].momentum)};
  }
  Tilings tilings;
  dim3 blocks(0, 0);
  for (const Rect& area : areas) {
    const Index strips = divide_up(area.x1 - Strip::start_for(area.x0) - Strip::margin, Strip::useful);
    const Index tall =
        std::clamp<Index>(divide_up(area.height() * strips, tiles_wanted), 8, 48 + 8 * Strip::sweeps);
    const Index tiles = strips * divide_up(area.height(), tall);
    tilings.of[blocks.y++] = {area, static_cast<int>(strips), static_cast<int>(tall),
                              static_cast<int>(tiles)};
    blocks.x = std::max<Index>(blocks.x, tiles);
  }
  if (blocks.x == 0) return;
  sweep_tiles<Strip><<<blocks, warp_lanes, 0, stream>>>(task, tilings);
  gpu::check_launch("sweep_tiles");
}

}  // namespace multigrain::jacobi
