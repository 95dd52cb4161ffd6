// A CPU thread as a team: see kernels/tile.hpp.
#pragma once

#include <multigrain/core/simd.hpp>

#include "kernels/kernels.hpp"

namespace multigrain::multigrid::detail {

/// One thread's memory. A tile's scratch and its operands fit the second level of cache.
struct alignas(64) Workspace {
  static constexpr int patches = 16;          ///< In the widest tile.
  static constexpr int smoothed_patches = 8;  ///< In one that uses the scratch.
  static constexpr int width = patches * patch_side;
  static constexpr int pitch = smoothed_patches * patch_side + 16;
  static constexpr int plane = pitch * (patch_side + 2 * reach + 3);

  float scratch[CyclePass<9>::scratch_planes * plane];
  double columns[Totals::count][width];
  Totals totals;
};

template <bool vectorised>
class CpuTeam {
 public:
  MULTIGRAIN_INLINE explicit CpuTeam(Workspace& workspace) : workspace_(workspace) {}

  [[nodiscard]] MULTIGRAIN_INLINE float* scratch() const { return workspace_.scratch; }
  MULTIGRAIN_INLINE static Site<Index> site(int i, int j) {
    return {(j + reach + 1) * Index{Workspace::pitch} + 16 + i, Workspace::pitch, Workspace::plane};
  }
  MULTIGRAIN_INLINE static void wait() {}

  template <class F>
  MULTIGRAIN_INLINE static void each(const Span& span, F f) {
    for (int j = span.j0; j < span.j1; ++j) row(span.i0, span.i1, j, f);
  }

  template <class F>
  MULTIGRAIN_INLINE static void alternately(const Span& span, F f) {
    for (int j = span.j0; j < span.j1; ++j)
      for (int first = span.i0; first < smaller(span.i0 + 2, span.i1); ++first)
#pragma GCC unroll 4
        for (int n = 0; n < (span.i1 - first + 1) / 2; ++n) f(first, n, j);
  }

  /// A long row's vectors are aligned. The first and last overlap their neighbours, in place of scalar
  /// remainders.
  template <class F>
  MULTIGRAIN_INLINE static void stage(const Span& span, F f) {
    constexpr int lanes = 16;
    const int alignment = span.i1 - span.i0 > 8 * lanes ? -lanes : -1;
    for (int j = span.j0; j < span.j1; ++j) {
      if (span.i1 - span.i0 < lanes) {
#pragma omp simd if (0)
        for (int i = span.i0; i < span.i1; ++i) f(i, j);
        continue;
      }
      for (int i = span.i0; i < span.i1; i = (i + lanes) & alignment) {
        const int first = smaller(i, span.i1 - lanes);
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) f(first + lane, j);
      }
    }
  }

  /// Each stage runs one row behind the one before, and so finds its operands in the first level of cache.
  template <int count, class F>
  MULTIGRAIN_INLINE static void stages(const Span& span, F f) {
    for (int front = span.j0; front < span.j1 + count - 1; ++front)
      unrolled<count>([&](int k) MULTIGRID_INLINED {
        const int row = front - k;
        if (row >= span.j0 && row < span.j1)
          stage({span.i0, row, span.i1, row + 1}, [&](int i, int j) MULTIGRID_INLINED { f(k, i, j); });
      });
  }

  template <class F>
  MULTIGRAIN_INLINE void mark(const Span& span, F f) {
    constexpr int near = reach + 1;
    int found[Workspace::width + 2 * near] = {};
    stage(span, [&](int i, int j) MULTIGRID_INLINED { found[near + i] |= f(i, j); });
    for (int patch = 0; patch < Workspace::patches; ++patch)
      for (int i = 0; i < patch_side + 2 * near; ++i) marks_ |= found[patch * patch_side + i] << patch;
  }
  [[nodiscard]] MULTIGRAIN_INLINE bool marked(int patch) const { return (marks_ >> patch & 1) != 0; }

  template <int count, class F>
  MULTIGRAIN_INLINE void sum(const Span& span, F f) const {
    const int patches = static_cast<int>(divide_up(span.i1, patch_side));
    double sums[count][Workspace::patches] = {};
    for (int j = 0; j < span.j1; j += strip_rows) {
      fold_columns<count>({0, j, span.i1, smaller(j + strip_rows, span.j1)}, f,
                          [](double a, double b) MULTIGRID_INLINED { return a + b; });
      for (int k = 0; k < count; ++k)
        for (int patch = 0; patch < patches; ++patch)
          sums[k][patch] += add_pairwise(workspace_.columns[k] + patch * patch_side);
    }
    for (int k = 0; k < count; ++k)
      for (int patch = 0; patch < patches; ++patch)
        ExactSum::spread(sums[k][patch], [&](int word, std::int64_t amount) MULTIGRID_INLINED {
          workspace_.totals.sums[k][word] += amount;
        });
  }

  template <int count, class F>
  MULTIGRAIN_INLINE void largest(const Span& span, F f) const {
    fold_columns<count>(span, f, [](double a, double b) MULTIGRID_INLINED { return larger(a, b); });
    for (int k = 0; k < count; ++k) {
      double most = workspace_.totals.largest[k];
      for (int i = 0; i < span.i1; ++i) most = larger(most, workspace_.columns[k][i]);
      workspace_.totals.largest[k] = most;
    }
  }

 private:
  template <class F>
  MULTIGRAIN_INLINE static void row(int begin, int end, int j, F& f) {
    if constexpr (vectorised) {
#pragma omp simd
      for (int i = begin; i < end; ++i) f(i, j);
    } else {
      for (int i = begin; i < end; ++i) f(i, j);
    }
  }

  template <int count, class F, class Combine>
  MULTIGRAIN_INLINE void fold_columns(const Span& span, F& f, Combine combine) const {
    auto& columns = workspace_.columns;
    const int width = static_cast<int>(round_up(span.i1, patch_side));
    for (int k = 0; k < count; ++k)
      for (int i = 0; i < width; ++i) columns[k][i] = 0;
    each(span, [&](int i, int j) MULTIGRID_INLINED {
      const Terms<count> terms = f(i, j);
      unrolled<count>([&](int k)
                          MULTIGRID_INLINED { columns[k][i] = combine(columns[k][i], terms.value[k]); });
    });
  }

  /// In the order of a warp's shuffles.
  MULTIGRAIN_INLINE static double add_pairwise(double* values) {
    for (int half = patch_side / 2; half > 0; half /= 2)
      for (int i = 0; i < half; ++i) values[i] += values[i + half];
    return values[0];
  }

  Workspace& workspace_;
  int marks_ = 0;
};

template <Isa isa>
void run_vector_tile(const VectorKernel& kernel, const Tile& tile, Workspace& workspace);
void run_scalar_tile(const ScalarKernel& kernel, const Tile& tile, Workspace& workspace);

}  // namespace multigrain::multigrid::detail
