// A thread, or a team of four, walks a path, and a warp a tile. The warp sums its tile by shuffles and adds
// the result to exact sums with integer atomics, so warps never wait for each other.
#pragma once

#include <multigrain/core/exact_sum.hpp>

#include "pricer/engine/gpu_launch.hpp"
#include "pricer/kernel/walk.hpp"

namespace multigrain::pricer {
namespace {  // NOLINT(cert-dcl59-cpp): files that round differently each have their own

struct WarpSink {
  __device__ __forceinline__ void add(int column, double value, double control = 0) const {
    if ((threadIdx.x & (team - 1)) == 0) add_own(column, value, control);
  }
  __device__ __forceinline__ void add_own(int column, double value, double control = 0) const {
    add_moments(words + column * moments.count() * ExactSum::word_count, moments, team, counted ? value : 0,
                counted ? control : 0);
  }

  /// Sums over the lanes that hold the same place in their teams. The m-th ends with the total of moment m.
  __device__ __noinline__ static void add_moments(unsigned long long* words, Moments moments, int team,
                                                  double value, double control) {
    const unsigned peers = team == 1 ? ~0U : 0x11111111U << threadIdx.x % team_lanes;
    const int lane = threadIdx.x % tile_paths / (team == 1 ? 1 : team_lanes);
    const auto paired = [&](double x) {
      return moments.antithetic ? (x + __shfl_xor_sync(peers, x, team)) / 2 : x;
    };
    int moment = 0;
    double total = 0;
    for_each_moment(moments, value, paired(value), paired(control), [&](double term) {
      MULTIGRAIN_ROLLED
      for (int half = tile_paths / 2; half >= team; half /= 2) term += __shfl_xor_sync(peers, term, half);
      if (lane == moment++) total = term;
    });
    if (total == 0) return;
    ExactSum::spread(total, [&](int index, std::int64_t amount) {
      atomicAdd(words + lane * ExactSum::word_count + index, static_cast<unsigned long long>(amount));
    });
  }

  unsigned long long* words;
  Moments moments;
  int team;
  bool counted;
};

/// `constants` and `records` are a shaped kernel's. `quads` and `values` are the thread's scratch.
template <Kernel kernel, class R>
__device__ __forceinline__ void walk_tiles(const Plan& plan, const std::byte* tables,
                                           const std::byte* constants, const std::byte* records,
                                           const Launch& launch, Index warp, void* quads, R* values,
                                           R* indexed) {
  const int lane = threadIdx.x % tile_paths;
  const int team = allows_teams(kernel) ? launch.team : 1;
  const Index words_per_copy = plan.columns * plan.moments.count() * ExactSum::word_count;
  for (Index tile = launch.tiles.begin + warp; tile < launch.tiles.end;
       tile += Index{gridDim.x} * (blockDim.x / tile_paths)) {
    MULTIGRAIN_ROLLED
    for (int pass = 0; pass < team; ++pass) {
      const int in_tile = team == 1 ? lane : (pass * tile_paths + lane) / team_lanes;
      WarpSink sink{launch.words + (tile & (launch.copies - 1)) * words_per_copy, plan.moments, team,
                    is_counted(plan, tile, in_tile, launch.tiles.paths)};
      walk<kernel>(Path<R>{plan, tile, in_tile, quads, values, indexed, team, lane & (team - 1), tables,
                           constants, records},
                   sink);
    }
    if constexpr (is_shaped) return;  // it has a warp for each tile
  }
}

/// The shuffle tells the compiler that a warp agrees on it, and so on all that follows from it.
__device__ __forceinline__ int warp_in_block() { return __shfl_sync(~0U, threadIdx.x / tile_paths, 0); }

/// The general kernel would take more registers, for branches that most jobs never enter. 0 leaves it open.
template <Kernel kernel, class R>
constexpr int blocks_to_fit = kernel != Kernel::general ? 0
                              : sizeof(R) == 4          ? 5
                                                        : 4;

/// Scratch is in shared memory where enough warps fit, and otherwise in global memory.
template <Kernel kernel, class R>
__global__ void __launch_bounds__(most_warps_per_block* tile_paths, blocks_to_fit<kernel, R>)
    simulate_tiles(const __grid_constant__ Plan plan, const __grid_constant__ Launch launch) {
  extern __shared__ uint4 shared[];
  const int lane = threadIdx.x % tile_paths;
  const int own_warp = warp_in_block();
  const Index warp = Index{blockIdx.x} * (blockDim.x / tile_paths) + own_warp;
  std::byte* own_shared = reinterpret_cast<std::byte*>(shared) + own_warp * launch.shared_bytes;
  std::byte* quads = launch.global_quads ? launch.global_quads + warp * launch.quad_bytes : own_shared;
  std::byte* values = launch.global_values ? launch.global_values + warp * launch.value_bytes
                                           : own_shared + launch.quad_bytes;
  R* own_values = reinterpret_cast<R*>(values) + lane;
  walk_tiles<kernel>(plan, plan.tables, nullptr, nullptr, launch, warp, quads + 16 * lane, own_values,
                     own_values);
}

}  // namespace
}  // namespace multigrain::pricer
