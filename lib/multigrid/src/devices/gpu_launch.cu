// A block of GPU threads as a team, for one patch: see kernels/tile.hpp.
#include <multigrain/core/cuda_check.cuh>

#include "devices/gpu_launch.hpp"

namespace multigrain::multigrid::detail {
namespace {

/// For a kernel with scratch. A thread has the same few cells in every stage.
class SmoothingTeam {
 public:
  static constexpr int threads = 512;
  static constexpr int blocks = 3;  ///< On one multiprocessor.
  static constexpr int side = patch_side + 2 * reach;
  static constexpr int plane = side * (side + 2) + 2;

  __device__ SmoothingTeam(float* scratch, Totals*) : scratch_(scratch) {}

  [[nodiscard]] __device__ float* scratch() const { return scratch_; }
  __device__ static Site<int> site(int i, int j) {
    return {(j + reach + 1) * side + i + reach + 1, side, plane};
  }
  __device__ static void wait() { __syncthreads(); }

  template <class F>
  __device__ __forceinline__ static void each(const Span& span, F f) {
#pragma unroll
    for (int first = 0; first < side * side; first += threads) {
      const int cell = first + static_cast<int>(threadIdx.x);
      const int i = cell % side - reach;
      const int j = cell / side - reach;
      if (i >= span.i0 && i < span.i1 && j >= span.j0 && j < span.j1) f(i, j);
    }
  }

  template <class F>
  __device__ __forceinline__ static void stage(const Span& span, F f) {
    each(span, f);
  }

  template <int count, class F>
  __device__ __forceinline__ static void stages(const Span& span, F f) {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      each(span, [&](int i, int j) { f(k, i, j); });
      wait();
    }
  }

  template <class F>
  __device__ __forceinline__ static void alternately(const Span& span, F f) {
    each(span, [&](int i, int j) { f(i, 0, j); });
  }

 private:
  float* scratch_;
};

/// For the others. A warp takes a strip, and a thread a column of it.
class StreamingTeam {
 public:
  static constexpr int strips = patch_side / strip_rows;
  static constexpr int threads = patch_side * strips;
  static constexpr int blocks = 4;
  static constexpr int plane = 0;

  __device__ StreamingTeam(float*, Totals* totals) : totals_(totals) {}

  __device__ static void wait() { __syncthreads(); }

  template <class F>
  __device__ __forceinline__ static void each(const Span& span, F f) {
    if (column() >= span.i1) return;
    const int end = min((strip() + 1) * strip_rows, span.j1);
#pragma unroll 1
    for (int j = strip() * strip_rows; j < end; ++j) f(column(), j);
  }

  template <class F>
  __device__ __forceinline__ static void stage(const Span& span, F f) {
    each(span, f);
  }

  template <class F>
  __device__ __forceinline__ void mark(const Span& span, F f) {
    constexpr int side = patch_side + 2 * (reach + 1);
#pragma unroll 4
    for (int first = 0; first < side * side; first += threads) {
      const int cell = first + static_cast<int>(threadIdx.x);
      const int i = span.i0 + cell % side;
      const int j = span.j0 + cell / side;
      marked_ |= f(min(i, span.i1 - 1), min(j, span.j1 - 1));
    }
  }
  [[nodiscard]] __device__ bool marked(int) const { return __syncthreads_or(marked_) != 0; }

  template <int count, class F>
  __device__ __forceinline__ void sum(const Span& span, F f) const {
    const double total = fold<count>(span, f, [](double a, double b) { return a + b; });
    if (threadIdx.x >= count) return;
    ExactSum::spread(total, [&](int word, std::int64_t amount) {
      if (amount != 0)
        atomicAdd(reinterpret_cast<unsigned long long*>(&totals_->sums[threadIdx.x][word]), amount);
    });
  }

  template <int count, class F>
  __device__ __forceinline__ void largest(const Span& span, F f) const {
    const double most = fold<count>(span, f, [](double a, double b) { return larger(a, b); });
    if (threadIdx.x >= count) return;
    // Numbers that are not negative are in the order of their bits.
    atomicMax(reinterpret_cast<long long*>(&totals_->largest[threadIdx.x]), __double_as_longlong(most));
  }

 private:
  __device__ static int column() { return static_cast<int>(threadIdx.x) % patch_side; }
  __device__ static int strip() { return static_cast<int>(threadIdx.x) / patch_side; }

  /// Thread k gets term k of the patch.
  template <int count, class F, class Combine>
  __device__ __forceinline__ static double fold(const Span& span, F f, Combine combine) {
    __shared__ double by_strip[strips][count];
    Terms<count> own{};
    each(span, [&](int i, int j) {
      const Terms<count> terms = f(i, j);
      for (int k = 0; k < count; ++k) own.value[k] = combine(own.value[k], terms.value[k]);
    });
    for (int k = 0; k < count; ++k) {
      for (int half = patch_side / 2; half > 0; half /= 2)
        own.value[k] = combine(own.value[k], __shfl_down_sync(~0U, own.value[k], half));
      if (column() == 0) by_strip[strip()][k] = own.value[k];
    }
    __syncthreads();
    double total = 0;
    if (threadIdx.x < count)
      for (int s = 0; s < strips; ++s) total = combine(total, by_strip[s][threadIdx.x]);
    return total;
  }

  Totals* totals_;
  int marked_ = 0;
};

template <class Kernel>
using TeamFor = std::conditional_t<(Kernel::scratch_planes > 0), SmoothingTeam, StreamingTeam>;

template <class Kernel>
__global__ void __launch_bounds__(TeamFor<Kernel>::threads, TeamFor<Kernel>::blocks)
    run_patches(const __grid_constant__ Kernel kernel, const Tiling tiling, Totals* totals) {
  using Team = TeamFor<Kernel>;
  __shared__ float scratch[Kernel::scratch_planes * Team::plane + 1];
  const auto columns = static_cast<unsigned>(tiling.columns());
  const Tile tile = tiling.tile(blockIdx.x % columns, blockIdx.x / columns);
  if (tile.kind == Kind::empty) return;
  Team team(scratch, totals);
  kernel(team, tile);
}

template <class Kernel>
void launch_patches(const Kernel& kernel, const Tiling& tiling, Totals* totals, gpu::StreamHandle stream) {
  const auto patches = static_cast<unsigned>(tiling.columns() * tiling.rows());
  run_patches<<<patches, TeamFor<Kernel>::threads, 0, stream>>>(kernel, tiling, totals);
  gpu::check_launch("multigrid");
}

}  // namespace

void launch(const VectorKernel& kernel, const Tiling& tiling, Totals* totals, gpu::StreamHandle stream) {
  std::visit([&](const auto& chosen) { launch_patches(chosen, tiling, totals, stream); }, kernel);
}

void launch(const ScalarKernel& kernel, const Tiling& tiling, Totals* totals, gpu::StreamHandle stream) {
  std::visit([&](const auto& chosen) { launch_patches(chosen, tiling, totals, stream); }, kernel);
}

void copy_rows(void* to, Index to_pitch, const void* from, Index from_pitch, Index width, Index rows,
               gpu::StreamHandle stream) {
  if (to_pitch == width && from_pitch == width) return gpu::copy(to, from, width * rows, stream);
  gpu::check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, cudaMemcpyDefault, stream),
             "cudaMemcpy2DAsync");
}

}  // namespace multigrain::multigrid::detail
