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
  Tiling of[4 * 3];  ///< Up to four areas, each in up to three bands.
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

/// A tile redoes 2 * sweeps rows, which calls for tall ones where there are many sweeps. With few, short ones
/// keep the GPU on neighbouring memory. The last two waves of a large area are shorter, so that all warps end
/// together. `wave` is the number of tiles that run at once.
template <class Strip>
void add_tilings(Rect area, Index wave, Tilings& tilings, dim3& blocks) {
  const Index strips = divide_up(area.x1 - Strip::start_for(area.x0) - Strip::margin, Strip::useful);
  const auto add_band = [&](Index rows, Index tile_rows) {
    const Index tiles = strips * divide_up(rows, tile_rows);
    tilings.of[blocks.y++] = {{area.x0, area.y0, area.x1, area.y0 + rows},
                              static_cast<int>(strips),
                              static_cast<int>(tile_rows),
                              static_cast<int>(tiles)};
    blocks.x = std::max<Index>(blocks.x, tiles);
    area.y0 += rows;
  };
  constexpr Index tallest = std::clamp(4 * Strip::sweeps * Strip::sweeps, 8, 512);
  const Index tall = std::clamp<Index>(divide_up(area.height() * strips, 2 * wave), 8, tallest);
  const Index deep = divide_up(wave, strips);  // the tiles of a wave in each strip
  const Index tapered = deep * (tall / 2 + tall / 4);
  if (Strip::sweeps > 4 && tall >= 16 * Strip::sweeps && area.height() >= tapered + tall) {
    add_band((area.height() - tapered) / tall * tall, tall);
    add_band(area.height() - deep * (tall / 4), tall / 2);
    add_band(area.height(), tall / 4);
  } else {
    add_band(area.height(), tall);
  }
}

template <class Strip>
void launch_strips(const Pass& pass, std::span<const Rect> areas, Index wave, gpu::StreamHandle stream) {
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
  for (const Rect& area : areas) add_tilings<Strip>(area, wave, tilings, blocks);
  if (blocks.x == 0) return;
  sweep_tiles<Strip><<<blocks, warp_lanes, 0, stream>>>(task, tilings);
  gpu::check_launch("sweep_tiles");
}

}  // namespace multigrain::jacobi
