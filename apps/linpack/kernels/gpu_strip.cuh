// Factors a strip of a panel in one cooperative launch.
//
// The strip is read once, and stays in the blocks' shared memory. For each column, every block offers its
// best row through global memory, the grid meets at a barrier, and every block eliminates with the best
// offer. So the limit is the latency of that barrier. Rows do not move meanwhile: each carries the place that
// the swaps give it, and is written there at the end.
#pragma once

#include <cooperative_groups.h>

#include "linpack/kernels/backend.hpp"
#include "linpack/kernels/gpu_search.cuh"

namespace multigrain::linpack {

constexpr int strip_threads = 512;
constexpr int widest_strip = warp_lanes;  ///< A lane carries one column of an offer.

struct StripOffer {
  Index magnitude;
  int place;
  double row[widest_strip];
};

/// The shared memory for a row and its place.
constexpr Index strip_row_bytes(Index width) { return width * sizeof(double) + sizeof(int); }

/// One block's rows. Places count from the strip's diagonal.
class StripShare {
 public:
  __device__ StripShare(const Strip& strip, int capacity, double* memory)
      : corner_(strip.panel.at(strip.begin, strip.begin)),
        stride_(strip.panel.stride),
        width_(static_cast<int>(strip.end - strip.begin)),
        capacity_(capacity),
        first_(static_cast<int>(blockIdx.x) * capacity),
        rows_(min(capacity, static_cast<int>(strip.panel.rows - strip.begin) - first_)),
        values_(memory),
        places_(reinterpret_cast<int*>(memory + width_ * capacity)) {}

  /// Returns this thread's candidate for the first column.
  __device__ Candidate load() {
    Candidate best;
    for (int r = threadIdx.x; r < rows_; r += strip_threads) {
#pragma unroll 16
      for (int j = 0; j < width_; ++j) value(r, j) = corner_[j * stride_ + first_ + r];
      places_[r] = first_ + r;
      best.keep_better({magnitude_of(value(r, 0)), r});
    }
    return best;
  }

  /// By one warp.
  __device__ void offer(const Candidate& best, StripOffer& to) {
    const int lane = threadIdx.x;
    if (lane == 0) to.magnitude = best.magnitude;
    if (best.row == no_row) return;
    if (lane == 0) to.place = places_[best.row];
    if (lane < width_) to.row[lane] = value(best.row, lane);
  }

  /// Returns this thread's candidate for the next column.
  __device__ Candidate eliminate(int column, int pivot, const double* __restrict__ pivot_row) {
    const double inverse = 1 / pivot_row[column];
    Candidate best;
    for (int r = threadIdx.x; r < rows_; r += strip_threads) {
      const int was = places_[r], place = was == pivot ? column : was == column ? pivot : was;
      places_[r] = place;
      if (place <= column) continue;
      const double multiplier = value(r, column) *= inverse;
      int j = column + 1;
      for (constexpr int batch = 4; j + batch <= width_; j += batch) {
        double updated[batch];
        for (int k = 0; k < batch; ++k) updated[k] = value(r, j + k) - multiplier * pivot_row[j + k];
        for (int k = 0; k < batch; ++k) value(r, j + k) = updated[k];
      }
      for (; j < width_; ++j) value(r, j) -= multiplier * pivot_row[j];
      if (column + 1 < width_) best.keep_better({magnitude_of(value(r, column + 1)), r});
    }
    return best;
  }

  __device__ void store() {
    for (int r = threadIdx.x; r < rows_; r += strip_threads)
#pragma unroll 8
      for (int j = 0; j < width_; ++j) corner_[j * stride_ + places_[r]] = value(r, j);
  }

 private:
  __device__ double& value(int row, int column) { return values_[column * capacity_ + row]; }

  double* corner_;
  Index stride_;
  int width_, capacity_, first_, rows_;
  double* values_;
  int* places_;
};

/// By one warp.
__device__ inline const StripOffer& best_offer(const StripOffer* offers) {
  Candidate best;
  for (int block = threadIdx.x; block < gridDim.x; block += warp_lanes)
    best.keep_better({offers[block].magnitude, block});
  return offers[best_of_warp(best).row];
}

/// Applies the strip's swaps to the panel's other columns, a warp to each. A lane moves two rows.
__device__ inline void swap_beside_strip(const Strip& strip, const int* pivots) {
  constexpr int warps = strip_threads / warp_lanes;
  const int width = static_cast<int>(strip.end - strip.begin);
  const int upper = min(static_cast<int>(threadIdx.x % warp_lanes), width - 1), lower = pivots[upper];
  const int to_upper = origin_of(upper, pivots, width), to_lower = origin_of(lower, pivots, width);
  for (Index j = blockIdx.x * warps + threadIdx.x / warp_lanes; j < strip.panel.columns - width;
       j += gridDim.x * warps) {
    double* column = strip.panel.at(strip.begin, j < strip.begin ? j : j + width);
    const double for_upper = column[to_upper], for_lower = column[to_lower];
    __syncwarp();
    column[upper] = for_upper;
    column[lower] = for_lower;
  }
}

/// `offers` has room for two from each block: a block may make its next while another still reads the last.
__global__ void __launch_bounds__(strip_threads)
    factor_strip_kernel(Strip strip, int block_rows, StripOffer* offers, double* panel_pivots) {
  extern __shared__ double strip_memory[];
  __shared__ double pivot_row[widest_strip];
  __shared__ int pivots[widest_strip];
  const int width = static_cast<int>(strip.end - strip.begin);
  const bool first_warp = threadIdx.x < warp_lanes;

  StripShare share(strip, block_rows, strip_memory);
  Candidate own = share.load();
  for (int column = 0; column < width; ++column) {
    StripOffer* round = offers + column % 2 * gridDim.x;
    const Candidate best = best_of_block(own);
    if (first_warp) share.offer(best, round[blockIdx.x]);
    cooperative_groups::this_grid().sync();
    if (first_warp) {
      const StripOffer& winner = best_offer(round);
      if (threadIdx.x < width) pivot_row[threadIdx.x] = winner.row[threadIdx.x];
      if (threadIdx.x == 0) pivots[column] = winner.place;
    }
    __syncthreads();
    own = share.eliminate(column, pivots[column], pivot_row);
  }
  share.store();
  swap_beside_strip(strip, pivots);
  if (blockIdx.x == 0 && threadIdx.x < width)
    panel_pivots[strip.begin + threadIdx.x] = static_cast<double>(strip.begin + pivots[threadIdx.x]);
}

}  // namespace multigrain::linpack
