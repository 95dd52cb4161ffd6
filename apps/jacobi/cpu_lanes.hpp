// Operations across the lanes of SIMD vectors, for files that are compiled once for each instruction set.
#pragma once

#include <multigrain/core/portable.hpp>
#include <multigrain/core/simd.hpp>

#include <utility>

namespace multigrain::jacobi {
namespace {  // each instruction set needs a copy of its own

template <class Real>
struct Lanes {
  using Value = Vector<Real>;
  static constexpr int count = sizeof(Value) / sizeof(Real);
  using All = std::make_integer_sequence<int, count>;

  /// Lane i gets lane (i + by) % count.
  template <int by, int... i>
  static MULTIGRAIN_INLINE Value rotated(Value value, std::integer_sequence<int, i...> /*all*/) {
    return __builtin_shufflevector(value, value, ((i + by) % count)...);
  }
  static MULTIGRAIN_INLINE Value from_next(Value value) { return rotated<1>(value, All{}); }
  static MULTIGRAIN_INLINE Value from_previous(Value value) { return rotated<count - 1>(value, All{}); }

  template <int size, int... i>
  static MULTIGRAIN_INLINE void swap_blocks(Value& a, Value& b, std::integer_sequence<int, i...> /*all*/) {
    const Value first = __builtin_shufflevector(a, b, ((i & size) != 0 ? count + i - size : i)...);
    b = __builtin_shufflevector(a, b, ((i & size) != 0 ? count + i : i + size)...);
    a = first;
  }

  /// Of `count` vectors, by swapping ever larger blocks across the diagonal.
  template <int size = 1>
  static MULTIGRAIN_INLINE void transpose(Value* square) {
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i)
      if ((i & size) == 0) swap_blocks<size>(square[i], square[i + size], All{});
    if constexpr (2 * size < count) transpose<2 * size>(square);
  }

  struct Fused {
    MULTIGRAIN_INLINE Value operator()(Real a, Value b, Value c) const {
      Value result;
#pragma omp simd
      for (int i = 0; i < count; ++i) {
        if constexpr (sizeof(Real) == 4)
          result[i] = __builtin_fmaf(a, b[i], c[i]);
        else
          result[i] = __builtin_fma(a, b[i], c[i]);
      }
      return result;
    }
  };
};

}  // namespace
}  // namespace multigrain::jacobi
