// One loop over a box, for the CPU and the GPU:
//
//   for_each(device, box, MULTIGRAIN_KERNEL([=](Index i) { next(i) = u(i - 1) + u(i + 1); }));
//
// Under nvcc a source gets both loops. Under any other compiler it gets the CPU's.
#pragma once

#include <multigrain/core/loops/gpu_cells.hpp>
#include <multigrain/core/loops/threads.hpp>

namespace multigrain {
namespace detail {

template <class Caller, class Kernel>
constexpr bool returns_stores() {
  using Result = decltype(Caller::on_cpu(std::declval<Kernel>(), 0, 0, 0));
  static_assert(std::is_void_v<Result> || std::is_invocable_v<Result>,
                "a kernel of for_each returns nothing, or a function that does its stores");
  return !std::is_void_v<Result>;
}

template <class Caller, class Kernel>
void for_each_on_cpu(const Box& box, Index parallel_from, const Kernel& shared) {
  using I = typename Caller::Integer;
  share_among_threads(box, parallel_from, [&](const ThreadShare& share) MULTIGRAIN_SIMD_ENTRY {
    const Kernel kernel = shared;  // No store can alias a copy, so what it holds stays in registers.
    const auto visit = [&](I a, I b, I c) MULTIGRAIN_SIMD_ENTRY {
      if constexpr (returns_stores<Caller, Kernel>())
        Caller::on_cpu(kernel, a, b, c)();
      else
        Caller::on_cpu(kernel, a, b, c);
    };
    share.for_rows<I>([&](I begin, I end, I b, I c) MULTIGRAIN_SIMD_ENTRY {
#pragma omp simd
      for (I a = begin; a < end; ++a) visit(a, b, c);
    });
  });
}

#ifdef __CUDACC__
inline constexpr int for_each_threads = 128;

/// The cells of one launch. Its first block starts at `first_a`, at or before `begin_a`.
template <class I>
struct LaunchBox {
  I first_a, begin_a, begin_b, begin_c, end_a, end_b, end_c;

  /// Calls `visit(a, b, c)` with the first of this thread's `depth` cells, unless the thread lies beside the
  /// box.
  template <bool line, class Visit>
  __device__ __forceinline__ void from_first_cell(int depth, const Visit& visit) const {
    const int depth_a = line ? depth : 1, depth_b = line ? 1 : depth;
    const I a = first_a + static_cast<I>(blockIdx.x) * static_cast<I>(blockDim.x * depth_a) +
                static_cast<I>(threadIdx.x);
    const I b = begin_b + static_cast<I>((blockIdx.y * blockDim.y + threadIdx.y) * depth_b);
    const I c = begin_c + static_cast<I>(blockIdx.z * blockDim.z + threadIdx.z);
    if (a >= begin_a && a < end_a && b < end_b && c < end_c) visit(a, b, c);
  }
};

/// A thread does its cells one after the other. That spreads the cost of starting a block and finding its
/// place.
template <class Caller, class Twin, class I>
__global__ void __launch_bounds__(for_each_threads)
    cell_by_cell_kernel(Twin twin, LaunchBox<I> box, int depth) {
  constexpr bool line = Caller::indices == 1;
  const auto& kernel = made(twin);
  box.template from_first_cell<line>(depth, [&](I a, I b, I c) {
    const I room = line ? (box.end_a - a - 1) / for_each_threads + 1 : box.end_b - b;
    const int cells = room < depth ? static_cast<int>(room) : depth;
#pragma unroll 1
    for (int n = 0; n < cells; ++n)
      Caller::on_gpu(kernel, line ? a + n * for_each_threads : a, line ? b : b + n, c);
  });
}

/// Stencils are bound by memory, so a thread loads for all its cells before it runs the stores that they
/// returned. It is held to 64 registers, so that half of a multiprocessor's threads still fit.
template <class Caller, int depth, class Twin, class I>
__global__ void __launch_bounds__(for_each_threads, 8) loads_first_kernel(Twin twin, LaunchBox<I> box) {
  const auto& kernel = made(twin);
  const auto load = [&](I a, I b, I c) { return Caller::on_gpu(kernel, a, b, c); };
  box.template from_first_cell<Caller::indices == 1>(depth, [&](I a, I b, I c) {
    visit_cells<Caller, depth>(a, b, c, box.end_a, box.end_b, for_each_threads, load,
                               [](const auto& store) { store(); });
  });
}

template <class Caller, int chosen_depth, bool stores_later, class Twin>
void for_each_on_gpu(const Box& box, gpu::StreamHandle stream, const Twin& twin) {
  using I = typename Caller::Integer;
  constexpr bool line = Caller::indices == 1;
  constexpr int fixed_depth = chosen_depth > 0 ? chosen_depth : stores_later ? 4 : 0;
  // A small box needs all its threads to fill the GPU.
  const int depth = fixed_depth > 0 ? fixed_depth : lanes_for(box.cells() >> 18, 4);
  const bool odd_warps = box.size(0) < 256 && divide_up(box.size(0), 32) % 2 == 1;  // in a short row
  const int x = line ? for_each_threads : lanes_for(std::max<Index>(box.size(0), 4), odd_warps ? 32 : 64);
  const int z = lanes_for(box.size(2), for_each_threads / x), y = for_each_threads / x / z;
  const Index step_a = line ? x * depth : x, step_b = line ? 1 : y * depth;
  const Index first_a = line ? box.begin[0] : box.begin[0] & -step_a;  // so that a warp's loads are aligned
  // Only a box with very long axes needs more than one launch.
  constexpr Index most_x = Index{1} << 30, most_yz = 65535;
  for (Index c = box.begin[2]; c < box.end[2]; c += most_yz * z)
    for (Index b = box.begin[1]; b < box.end[1]; b += most_yz * step_b)
      for (Index a = first_a; a < box.end[0]; a += most_x * step_a) {
        const dim3 threads(x, y, z);
        const dim3 blocks(std::min(divide_up(box.end[0] - a, step_a), most_x),
                          std::min(divide_up(box.end[1] - b, step_b), most_yz),
                          std::min(divide_up(box.end[2] - c, z), most_yz));
        const LaunchBox<I> part{I(a),          I(box.begin[0]), I(b),         I(c),
                                I(box.end[0]), I(box.end[1]),   I(box.end[2])};
        if constexpr (stores_later)
          loads_first_kernel<Caller, fixed_depth><<<blocks, threads, 0, stream>>>(twin, part);
        else
          cell_by_cell_kernel<Caller><<<blocks, threads, 0, stream>>>(twin, part, depth);
        gpu::check_launch("for_each");
      }
}
#endif

}  // namespace detail

inline namespace MULTIGRAIN_LOOPS {

/// Calls `kernel(i)`, `kernel(i, j)` or `kernel(i, j, k)` once for each cell of `box`. The calls run in any
/// order and at once, so none may write what another reads or writes, and none may throw.
///
/// A kernel may leave its stores to a function that it returns. A GPU thread then loads for several cells
/// before it stores for any, which comes nearer to the memory's bandwidth.
///
/// On the CPU the loop has ended on return. On the GPU it is queued on the executor's stream.
template <Traversal traversal = Traversal{}, class Kernel>
void for_each(const Executor& executor, const Box& box, const Kernel& kernel) {
  using CpuKernel = std::remove_cvref_t<decltype(detail::cpu_twin(kernel))>;
  using Caller = decltype(detail::caller_for<traversal, CpuKernel>());
  const bool on_gpu = executor.on_gpu();
#ifndef __CUDACC__
  if (on_gpu) detail::refuse_gpu_without_nvcc();
#endif
  if (box.empty()) return;
  const Box arranged = Caller::arrange(box);
#ifdef __CUDACC__
  constexpr bool stores_later = detail::returns_stores<Caller, CpuKernel>();
  if (on_gpu)
    return detail::for_each_on_gpu<Caller, traversal.depth, stores_later>(arranged, executor.stream,
                                                                          detail::gpu_twin(kernel));
#endif
  detail::for_each_on_cpu<Caller>(arranged, traversal.parallel_from, detail::cpu_twin(kernel));
}

}  // namespace MULTIGRAIN_LOOPS
}  // namespace multigrain
