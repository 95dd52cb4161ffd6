// The best candidate for a pivot among the threads of a warp or a block.
#pragma once

#include "linpack/kernels/pivots.hpp"

namespace multigrain::linpack {

constexpr int warp_lanes = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/// Every lane gets it.
__device__ inline Candidate best_of_warp(Candidate own) {
  for (int reach = warp_lanes / 2; reach > 0; reach /= 2)
    own.keep_better(
        {__shfl_xor_sync(whole_warp, own.magnitude, reach), __shfl_xor_sync(whole_warp, own.row, reach)});
  return own;
}

/// Every thread gets it. It holds a barrier, and another must come before the next call.
__device__ inline Candidate best_of_block(Candidate own) {
  __shared__ Index magnitudes[warp_lanes];
  __shared__ int rows[warp_lanes];
  const unsigned warp = threadIdx.x / warp_lanes, lane = threadIdx.x % warp_lanes;
  own = best_of_warp(own);
  if (lane == 0) {
    magnitudes[warp] = own.magnitude;
    rows[warp] = own.row;
  }
  __syncthreads();
  return best_of_warp(lane < blockDim.x / warp_lanes ? Candidate{magnitudes[lane], rows[lane]} : Candidate{});
}

}  // namespace multigrain::linpack
