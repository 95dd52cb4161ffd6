// What for_each and reduce share: where a kernel runs, how it is written, and how a box is walked.
#pragma once

#include <multigrain/core/box.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/placement.hpp>
#include <multigrain/core/simd.hpp>

#include <algorithm>
#include <array>
#include <type_traits>

/// Makes a lambda a kernel for both devices: `MULTIGRAIN_KERNEL([=](Index i, Index j) { ... })`.
///
/// nvcc's host code calls a `__host__ __device__` lambda through a pointer, which rules out inlining and
/// SIMD. So the lambda is written out twice: as it is for the CPU, and inside a device lambda for the GPU.
#ifdef __CUDACC__
#define MULTIGRAIN_KERNEL(...) \
  ::multigrain::detail::twins(__VA_ARGS__, [=] __device__ { return __VA_ARGS__; })
#define MULTIGRAIN_LOOPS loops_with_gpu
#else
#define MULTIGRAIN_KERNEL(...) (__VA_ARGS__)
/// The inline namespace that keeps nvcc's loops apart from another compiler's in the same program.
#define MULTIGRAIN_LOOPS loops_without_gpu
#endif

namespace multigrain {

using index_space::Box;

/// Where work runs: on the caller's OpenMP threads, or on a stream of the current GPU.
struct Executor {
  Device device;             ///< `cpu` or `gpu`.
  gpu::StreamHandle stream;  ///< Null is the default stream.

  Executor(Device where = Device::cpu, gpu::StreamHandle queue = nullptr) : device(where), stream(queue) {}
  /// Throws InputError if the device is neither.
  [[nodiscard]] bool on_gpu() const;
  /// Blocks until the work that was queued here is done.
  void wait() const;
};

/// How a loop goes through its box. It changes the time, and the rounding of a plain sum, but nothing else.
struct Traversal {
  /// The axes from the fastest to the slowest. Give those of the arrays in memory.
  std::array<int, 3> order{0, 1, 2};
  /// The cells that one GPU thread takes, along the second of those axes. 0 lets the loop choose.
  int depth = 0;
  /// A box of fewer cells is left to one CPU thread. Lower it for a costly kernel.
  Index parallel_from = 4096;
};

namespace detail {

/// What MULTIGRAIN_KERNEL makes under nvcc. The GPU's twin is made on the GPU, by a call.
template <class Make>
struct MadeOnGpu {
  Make make;
};
template <class Kernel, class Make>
struct Twins {
  Kernel cpu;
  MadeOnGpu<Make> gpu;
};
template <class Kernel, class Make>
Twins<Kernel, Make> twins(Kernel kernel, Make make) {
  return {kernel, {make}};
}

template <class Kernel>
const Kernel& cpu_twin(const Kernel& kernel) {
  return kernel;
}
template <class Kernel, class Make>
const Kernel& cpu_twin(const Twins<Kernel, Make>& both) {
  return both.cpu;
}
template <class Kernel>
const Kernel& gpu_twin(const Kernel& kernel) {
  return kernel;
}
template <class Kernel, class Make>
const MadeOnGpu<Make>& gpu_twin(const Twins<Kernel, Make>& both) {
  return both.gpu;
}

/// Throws InputError unless a kernel of so many indices, of so many bytes each, can name every cell of `box`.
void check_reach(const Box& box, int indices, int index_bytes);
[[noreturn]] void refuse_gpu_without_nvcc();

/// Calls a kernel, whose indices are of type I and along the `axes`, for the cell (a, b, c) of the
/// traversal's axes.
template <class I, int fastest, int second, int... axes>
struct Caller {
  using Integer = I;
  static constexpr int indices = sizeof...(axes);

  template <int axis>
  MULTIGRAIN_INLINE static I along(I a, I b, I c) {
    return axis == fastest ? a : axis == second ? b : c;
  }
  template <class Kernel>
  MULTIGRAIN_SIMD_ENTRY static auto on_cpu(const Kernel& kernel, I a, I b, I c) {
    return kernel(along<axes>(a, b, c)...);
  }
#ifdef __CUDACC__
  template <class Kernel>
  __device__ __forceinline__ static auto on_gpu(const Kernel& kernel, I a, I b, I c) {
    return kernel(along<axes>(a, b, c)...);
  }
#endif

  /// `box` on the traversal's axes.
  static Box arrange(const Box& box) {
    check_reach(box, indices, sizeof(I));
    constexpr int slowest = 3 - fastest - second;
    return {{box.begin[fastest], box.begin[second], box.begin[slowest]},
            {box.end[fastest], box.end[second], box.end[slowest]}};
  }
};

template <class Result, class Kernel, class... Others>
int index_type(Result (Kernel::*)(int, Others...) const);

template <class Kernel>
concept TakesInt = requires {
  index_type(&Kernel::operator());
};

/// A loop counts in the kernel's own type, as narrowing each index would stop the vectoriser.
template <Traversal traversal, class Kernel>
constexpr auto caller_for() {
  constexpr std::array axes{0, 1, 2};
  static_assert(std::is_permutation(axes.begin(), axes.end(), traversal.order.begin()),
                "a traversal's order names each of the axes 0, 1 and 2 once");
  static_assert(traversal.depth >= 0 && traversal.depth <= 64, "a traversal's depth is from 0 to 64");
  using I = std::conditional_t<TakesInt<Kernel>, int, Index>;
  constexpr int fastest = traversal.order[0], second = traversal.order[1];
  if constexpr (std::is_invocable_v<const Kernel&, I, I, I>) {
    return Caller<I, fastest, second, 0, 1, 2>{};
  } else if constexpr (std::is_invocable_v<const Kernel&, I, I>) {
    return Caller<I, fastest, second, 0, 1>{};
  } else {
    static_assert(std::is_invocable_v<const Kernel&, I>,
                  "a kernel takes one, two or three indices, and is not mutable");
    return Caller<I, fastest, second, 0>{};
  }
}

}  // namespace detail
}  // namespace multigrain
