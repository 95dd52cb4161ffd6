// The GPU's plain kernels. Backend describes what each does.
#pragma once

#include "linpack/kernels/backend.hpp"
#include "linpack/kernels/gpu_search.cuh"
#include "linpack/model/system.hpp"

namespace multigrain::linpack {

constexpr int plain_threads = 256;
constexpr int search_threads = 1024;
constexpr int copied_by_thread = 8;
constexpr int copied_by_block = copied_by_thread * plain_threads;

__device__ inline Index thread_number() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

/// A block for each tile of 32 × 32, which passes through shared memory so that both sides are coalesced.
__global__ void reorder_kernel(View to, View from) {
  __shared__ double tile[warp_lanes][warp_lanes + 1];
  const Index tiles_along = divide_up(from.length(), warp_lanes);
  const Index line = blockIdx.x / tiles_along * warp_lanes, place = blockIdx.x % tiles_along * warp_lanes;
  const int lane = threadIdx.x % warp_lanes, warp = threadIdx.x / warp_lanes;
  for (int k = warp; k < warp_lanes; k += plain_threads / warp_lanes)
    if (line + k < from.lines() && place + lane < from.length())
      tile[k][lane] = from.line(line + k)[place + lane];
  __syncthreads();
  for (int k = warp; k < warp_lanes; k += plain_threads / warp_lanes)
    if (line + lane < from.lines() && place + k < from.length())
      to.line(place + k)[line + lane] = tile[lane][k];
}

/// `row_blocks` blocks for each row.
__global__ void copy_rows_kernel(Rows to, Rows from, unsigned row_blocks) {
  const Index i = blockIdx.x / row_blocks;
  const Index target = to.numbers != nullptr ? to.numbers[i] : i;
  const Index source = from.numbers != nullptr ? from.numbers[i] : i;
  if (target == no_row || source == no_row) return;
  const Index first = Index{blockIdx.x % row_blocks} * copied_by_block + threadIdx.x;
  double values[copied_by_thread];
  for (int k = 0; k < copied_by_thread; ++k)
    if (const Index j = first + k * plain_threads; j < from.of.columns) values[k] = from.of.line(source)[j];
  for (int k = 0; k < copied_by_thread; ++k)
    if (const Index j = first + k * plain_threads; j < from.of.columns) to.of.line(target)[j] = values[k];
}

/// A block for each row.
__global__ void generate_kernel(Axis down, Axis across, Index n, View matrix) {
  const Index row = down.global(blockIdx.x);
  for (Index j = threadIdx.x; j < matrix.columns; j += plain_threads) {
    const Index column = across.global(j);
    matrix.line(blockIdx.x)[j] = column <= n ? system_entry(row, column) : 0;
  }
}

/// A block of one warp for each row.
__global__ void multiply_system_kernel(Axis down, Axis across, Index n, const double* x, double* products,
                                       double* magnitudes) {
  const Index row = down.global(blockIdx.x);
  double product = 0, magnitude = 0;
  for (Index j = threadIdx.x, column = 0; (column = across.global(j)) <= n; j += warp_lanes) {
    const double entry = system_entry(row, column);
    product += entry * x[j];
    magnitude += column < n ? fabs(entry) : 0;
  }
  for (int reach = warp_lanes / 2; reach > 0; reach /= 2) {
    product += __shfl_xor_sync(whole_warp, product, reach);
    magnitude += __shfl_xor_sync(whole_warp, magnitude, reach);
  }
  if (threadIdx.x > 0) return;
  products[blockIdx.x] = product;
  magnitudes[blockIdx.x] = magnitude;
}

constexpr int substituted_rows = 64;
constexpr int substitute_threads = 128;

/// Backend::solve_lower() for a few rows. A thread holds one column of the sides in its registers.
__global__ void __launch_bounds__(substitute_threads) substitute_kernel(View lower, View sides) {
  __shared__ double multipliers[substituted_rows][substituted_rows];  // by columns
#pragma unroll 8
  for (int at = threadIdx.x; at < substituted_rows * substituted_rows; at += substitute_threads) {
    const int k = at / substituted_rows, i = at % substituted_rows;
    multipliers[k][i] = k < i && i < sides.rows ? lower.line(k)[i] : 0;
  }
  __syncthreads();
  const Index j = thread_number();
  if (j >= sides.columns) return;
  double x[substituted_rows];
#pragma unroll
  for (int i = 0; i < substituted_rows; ++i) x[i] = i < sides.rows ? sides.line(i)[j] : 0;
#pragma unroll
  for (int k = 0; k < substituted_rows; ++k) {
    if (k < sides.rows) sides.line(k)[j] = x[k];
#pragma unroll
    for (int i = k + 1; i < substituted_rows; ++i) x[i] -= multipliers[k][i] * x[k];
  }
}

/// One block.
__global__ void __launch_bounds__(search_threads)
    offer_pivot_kernel(View panel, Index column, Index first_row, double* offer) {
  Candidate own;
#pragma unroll 8
  for (Index i = first_row + threadIdx.x; i < panel.rows; i += search_threads)
    own.keep_better({magnitude_of(panel.line(column)[i]), static_cast<int>(i)});
  const int row = best_of_block(own).row;
  if (threadIdx.x == 0) offer[0] = row;
  if (row == no_row) return;
  for (Index j = threadIdx.x; j < panel.columns; j += search_threads) offer[1 + j] = panel.line(j)[row];
}

/// A thread for each column of the panel.
__global__ void place_pivot_kernel(View panel, Index row, const double* pivot_row, Index vacated) {
  const Index j = thread_number();
  if (j >= panel.columns) return;
  if (vacated != no_row) panel.line(j)[vacated] = panel.line(j)[row];
  panel.line(j)[row] = pivot_row[j];
}

/// A thread for each row below the pivot, which is the strip's corner.
__global__ void eliminate_kernel(View strip) {
  const Index i = 1 + thread_number();
  if (i >= strip.rows) return;
  const double multiplier = strip.data[i] *= 1 / strip.data[0];
  for (Index j = 1; j < strip.columns; ++j) strip.line(j)[i] -= multiplier * strip.line(j)[0];
}

__global__ void trace_pivots_kernel(const double* __restrict__ pivots, int count, Index* sources,
                                    Index* displaced) {
  if (const Index i = thread_number(); i < count)
    trace_row(static_cast<int>(i), pivots, count, sources, displaced);
}

}  // namespace multigrain::linpack
