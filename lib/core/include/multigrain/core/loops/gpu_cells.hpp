// How a GPU thread goes through its cells.
#pragma once

#include <multigrain/core/loops/kernel.hpp>

#include <utility>

namespace multigrain::detail {

/// The least power of two that holds `cells`, but no more than `most`, which is one too.
constexpr int lanes_for(Index cells, int most) {
  int lanes = 1;
  while (lanes < cells && lanes < most) lanes *= 2;
  return lanes;
}

#ifdef __CUDACC__
template <class Kernel>
__device__ __forceinline__ const Kernel& made(const Kernel& kernel) {
  return kernel;
}
template <class Make>
__device__ __forceinline__ auto made(const MadeOnGpu<Make>& twin) {
  return twin.make();
}

template <class Load, class Use, int... n>
__device__ __forceinline__ void load_all_then_use(const Load& load, const Use& use,
                                                  std::integer_sequence<int, n...>) {
  const decltype(load(0)) loaded[]{load(n)...};
  (use(loaded[n]), ...);
}

/// Calls `use(load(a, b, c))` for a thread's `depth` cells, or for those of them that lie before the box's
/// end. They are neighbours along b, or `stride` apart along a if the kernel has one index. All loads come
/// first, so that they are in flight together.
template <class Caller, int depth, class I, class Load, class Use>
__device__ __forceinline__ void visit_cells(I a, I b, I c, I end_a, I end_b, int stride, const Load& load,
                                            const Use& use) {
  constexpr bool along_a = Caller::indices == 1;
  const auto inside = [&](int n) { return along_a ? a + n * stride < end_a : b + n < end_b; };
  const auto load_nth = [&](int n) { return along_a ? load(a + n * stride, b, c) : load(a, b + n, c); };
  if (a >= end_a || b >= end_b) return;
  if (inside(depth - 1)) return load_all_then_use(load_nth, use, std::make_integer_sequence<int, depth>{});
  if constexpr (depth > 1) {
#pragma unroll 1
    for (int n = 0; inside(n); ++n) use(load_nth(n));
  }
}
#endif

}  // namespace multigrain::detail
