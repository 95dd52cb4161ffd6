// Reductions on the GPU, which are bound by memory. Warps take the box's tiles in turn, with several loads in
// flight for each thread, and each block writes its result straight to the host. So there is one launch and,
// on a local GPU, no copy.
#pragma once

#include <multigrain/core/loops/gpu_cells.hpp>
#include <multigrain/core/loops/reduction.hpp>
#include <multigrain/core/mapped_buffer.hpp>

namespace multigrain::detail {

inline constexpr int reduce_threads = 256;

/// A box as tiles of one warp each, counted along a first.
struct WarpTiles {
  Index begin[3], end[3];
  Index count[3];
  Index step[3];  ///< From a warp's tile to its next, in the mixed radix of `count`.
  int lanes_a;    ///< A narrow box gives a warp's other lanes to b.
  int blocks;
};

/// What the reductions of one host thread need on the current GPU. It is made at their first use.
struct ReductionScratch {
  int multiprocessors;
  /// 8 bytes for each block, and at least as many words as follow.
  const gpu::MappedBuffer<std::int64_t>& results;
  /// On the GPU: those of an ExactSum, and a count of blocks. All 0 between reductions.
  std::int64_t* words;
};
ReductionScratch reduction_scratch();
WarpTiles warp_tiles(const Box& box, int depth_a, int depth_b, int multiprocessors);

#ifdef __CUDACC__
template <class Caller, int depth>
WarpTiles warp_tiles(const Box& box, int multiprocessors) {
  return warp_tiles(box, Caller::indices == 1 ? depth : 1, Caller::indices == 1 ? 1 : depth, multiprocessors);
}

/// Calls `add(term)` for each of this thread's cells.
template <class Caller, int depth, class Kernel, class Add>
__device__ __forceinline__ void for_terms(const WarpTiles& tiles, const Kernel& kernel, const Add& add) {
  using I = typename Caller::Integer;
  constexpr int depth_a = Caller::indices == 1 ? depth : 1, depth_b = depth / depth_a;
  const unsigned lane = threadIdx.x % 32, warp = (blockIdx.x * reduce_threads + threadIdx.x) / 32;
  const int lane_a = lane % tiles.lanes_a, lane_b = lane / tiles.lanes_a, lanes_b = 32 / tiles.lanes_a;
  const unsigned count_a = min(tiles.count[0], Index{1} << 31), count_b = min(tiles.count[1], Index{1} << 31);
  I a = warp % count_a, b = warp / count_a % count_b, c = warp / count_a / count_b;
  const auto term = [&](I at_a, I at_b, I at_c) { return Caller::on_gpu(kernel, at_a, at_b, at_c); };
  while (c < I(tiles.count[2])) {
    visit_cells<Caller, depth>(I(tiles.begin[0]) + a * (tiles.lanes_a * depth_a) + lane_a,
                               I(tiles.begin[1]) + (b * lanes_b + lane_b) * depth_b, I(tiles.begin[2]) + c,
                               I(tiles.end[0]), I(tiles.end[1]), tiles.lanes_a, term, add);
    a += I(tiles.step[0]), b += I(tiles.step[1]), c += I(tiles.step[2]);
    if (a >= I(tiles.count[0])) a -= I(tiles.count[0]), ++b;
    if (b >= I(tiles.count[1])) b -= I(tiles.count[1]), ++c;
  }
}

template <class Caller, int depth, class Reduction, class Twin, class Partial>
__global__ void __launch_bounds__(reduce_threads)
    reduce_kernel(Twin twin, WarpTiles tiles, Partial* results) {
  Partial partial = Reduction::identity();
  for_terms<Caller, depth>(tiles, made(twin),
                           [&](auto term) { partial = Reduction::combine(partial, Reduction::lift(term)); });
  for (int half = 16; half > 0; half /= 2)
    partial = Reduction::combine(partial, __shfl_down_sync(~0U, partial, half));
  __shared__ Partial of_warps[reduce_threads / 32];
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = partial;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < reduce_threads / 32; ++warp)
    partial = Reduction::combine(partial, of_warps[warp]);
  results[blockIdx.x] = partial;
}

template <class Caller, int depth, class Reduction, class Twin>
auto reduce_on_gpu(Reduction, const Box& box, gpu::StreamHandle stream, const Twin& twin) {
  using Partial = typename Reduction::Partial;
  const ReductionScratch scratch = reduction_scratch();
  const WarpTiles tiles = warp_tiles<Caller, depth>(box, scratch.multiprocessors);
  reduce_kernel<Caller, depth, Reduction><<<tiles.blocks, reduce_threads, 0, stream>>>(
      twin, tiles, reinterpret_cast<Partial*>(scratch.results.for_kernels()));
  gpu::check_launch("reduce");
  const auto* const results = reinterpret_cast<Partial*>(scratch.results.fetch(tiles.blocks, stream).data());
  Partial total = Reduction::identity();
  for (int block = 0; block < tiles.blocks; ++block) total = Reduction::combine(total, results[block]);
  return total;
}

/// Adds `term` to `sum`, and returns what rounding lost (Knuth's TwoSum). The intrinsics are never fused.
__device__ __forceinline__ double add_and_keep_error(double& sum, double term) {
  const double before = sum;
  sum = __dadd_rn(before, term);
  const double taken = __dsub_rn(sum, before);
  return __dadd_rn(__dsub_rn(before, __dsub_rn(sum, taken)), __dsub_rn(term, taken));
}

using ExactWord = unsigned long long;
/// A block's copy of an ExactSum's words for each lane, so that a warp's atomics do not collide.
using LaneWords = ExactWord[ExactSum::word_count][32];

/// Adds the block's words to `total`. The last block to do so moves that to the host.
__device__ __forceinline__ void hand_in(const LaneWords& words, ExactWord* total, std::int64_t* host) {
  constexpr int word_count = ExactSum::word_count;
  const int word = threadIdx.x;
  if (word < word_count) {
    long long amount = 0;
    for (int lane = 0; lane < 32; ++lane) amount += words[word][(word + lane) % 32];
    // With its carry passed on, a digit of the total has room for all blocks. The last three words are
    // counts.
    const long long carry = word < word_count - 4 ? amount >> 32 : 0;
    if (carry != 0) atomicAdd(total + word + 1, carry);
    if (amount != 0) atomicAdd(total + word, amount - (carry << 32));
    __threadfence();
  }
  __syncthreads();
  const bool last = __syncthreads_or(word == 0 && atomicAdd(total + word_count, 1) == gridDim.x - 1);
  if (!last || word > word_count) return;
  __threadfence();
  host[word] = atomicExch(total + word, 0);
}

/// A thread keeps its sum in two doubles, without error. What they cannot hold goes to the block's words.
template <class Caller, int depth, class Twin>
__global__ void __launch_bounds__(reduce_threads)
    exact_sum_kernel(Twin twin, WarpTiles tiles, ExactWord* total, std::int64_t* host) {
  __shared__ LaneWords words;
  const int lane = threadIdx.x % 32;
  for (int word = threadIdx.x / 32; word < ExactSum::word_count; word += reduce_threads / 32)
    words[word][lane] = 0;
  __syncthreads();

  const auto spill = [&](double term) {
    ExactSum::spread(term, [&](int word, std::int64_t amount) {
      if (amount != 0) atomicAdd(&words[word][lane], amount);
    });
  };
  double high = 0, low = 0;
  for_terms<Caller, depth>(tiles, made(twin), [&](auto given) {
    const double term = static_cast<double>(given), before = high;
    double rest = add_and_keep_error(high, term);
    if (rest == 0) return;
    // An overflow, an infinity or a NaN makes the error NaN. Errors are below 2^971, so `low` cannot
    // overflow.
    if (isfinite(rest)) {
      rest = add_and_keep_error(low, rest);
    } else {
      high = before;
      rest = term;
    }
    if (rest != 0) spill(rest);
  });
  spill(high);
  spill(low);
  __syncthreads();
  hand_in(words, total, host);
}

template <class Caller, int depth, class Twin>
ExactSum reduce_on_gpu(ExactSummation, const Box& box, gpu::StreamHandle stream, const Twin& twin) {
  const ReductionScratch scratch = reduction_scratch();
  const WarpTiles tiles = warp_tiles<Caller, depth>(box, scratch.multiprocessors);
  exact_sum_kernel<Caller, depth><<<tiles.blocks, reduce_threads, 0, stream>>>(
      twin, tiles, reinterpret_cast<ExactWord*>(scratch.words), scratch.results.for_kernels());
  gpu::check_launch("reduce");
  const std::span words = scratch.results.fetch(ExactSum::word_count, stream);
  ExactSum sum;
  std::copy(words.begin(), words.end(), sum.words().begin());
  return sum;
}
#endif

}  // namespace multigrain::detail
