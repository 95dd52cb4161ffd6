// What kernels are given: views of arrays, and compiled expressions.
//
// A kernel is a struct of such views with `template <class Tile> void operator()(Tile&) const`, written once
// for both back ends. A tile is a strip of vertical columns along x: a row of SIMD vectors on the CPU, and
// one thread's column on the GPU. It offers
//
//   Tile::Real                      a SIMD vector, or double
//   j, k_begin, k_end               its row and levels
//   each(f)                         calls f(lane) along the strip
//   run(program, k, state, output)  evaluates a program on one level
//   sum(slot, x), peak(slot, x)     adds to the kernel's results; all lanes must make the same calls
//
// and a lane offers load(row), fetch(row) for rows that the kernel never writes, store(row, x),
// result(program, n), x_index(), is_zero(x), and keep(x), which zeroes what lies beyond the strip's end.
//
// A kernel that sweeps up and down its columns gets more, since a team of tiles may share the levels:
//
//   Tile::species                   their number if the factors are dense, else 0
//   member, team                    the tile has the levels k with k % team == member
//   heading                         1 or -1: the way along y in which tiles follow each other
//   in_turn(k, step, f)             calls f() once level k - step is done, where step is 1 or -1
//   lane.carry(n, x), carried(n)    what one level hands to the next, within f
//   solve(factors, entries, pitch)  takes the steps of a sparse solve on what is carried
#pragma once

#include <multigrain/core/portable.hpp>

#include <array>
#include <type_traits>

#if defined(__AVX512F__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

#include "common/expression/operation.hpp"

#ifdef __CUDA_ARCH__
#define MULTISPLIT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MULTISPLIT_UNROLL
#else
#define MULTISPLIT_UNROLL _Pragma("GCC unroll 12")
#endif

// A GPU keeps an array in registers only if its indices are constants, and a thread has several loads in
// flight only if they are unrolled.
#ifdef __CUDA_ARCH__
#define MULTISPLIT_UNROLL_ON_GPU _Pragma("unroll")
#define MULTISPLIT_IN_FOURS _Pragma("unroll 4")
#else
#define MULTISPLIT_UNROLL_ON_GPU
#define MULTISPLIT_IN_FOURS
#endif

// For a long lambda, which GCC leaves out of line even in a flattened function.
#ifdef __CUDACC__
#define MULTISPLIT_INLINED
#else
#define MULTISPLIT_INLINED __attribute__((always_inline))
#endif

namespace multigrain::multisplit {

using expression::Op;
using expression::with_arithmetic;

inline constexpr int most_species = 256;
/// Up to this many, a cell's block of the Newton matrix fits in registers.
inline constexpr int most_dense_species = 4;

struct SpeciesSet {
  std::array<std::uint32_t, most_species / 32> words{};
  int size = 0;

  void add(int species) {
    words[species / 32] |= 1U << species % 32;
    ++size;
  }
  [[nodiscard]] MULTIGRAIN_INLINE bool holds(unsigned species) const {
    return size > 0 && (words[species / 32] >> species % 32 & 1) != 0;
  }
};

/// Cells in a subdomain's indices.
struct Cells {
  std::array<int, 3> begin{};
  std::array<int, 3> end{};

  [[nodiscard]] MULTIGRAIN_INLINE int size(int axis) const { return end[axis] - begin[axis]; }
  [[nodiscard]] bool holds(int axis, Index index) const { return index >= begin[axis] && index < end[axis]; }
  [[nodiscard]] bool holds_columns_of(const Cells& other) const {
    return other.begin[0] >= begin[0] && other.end[0] <= end[0] && other.begin[1] >= begin[1] &&
           other.end[1] <= end[1];
  }
  /// The same cells along the other axes, and only `index` along this one.
  [[nodiscard]] Cells layer(int axis, Index index) const {
    Cells cells = *this;
    cells.begin[axis] = static_cast<int>(index);
    cells.end[axis] = cells.begin[axis] + 1;
    return cells;
  }
};

/// Rows along x, by y, z and component. A stride of 0 repeats the values along that axis, so a coefficient
/// takes only the memory and bandwidth that its variation needs.
struct Array {
  double* data = nullptr;  ///< Cell (0, 0, 0); ghosts lie before it.
  Index y_stride = 0;
  int z_stride = 0;  ///< These two are narrow, since a GPU multiplies wide numbers in several steps.
  int component_stride = 0;

  [[nodiscard]] MULTIGRAIN_INLINE Index stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? y_stride : z_stride;
  }
  [[nodiscard]] MULTIGRAIN_INLINE Index offset(int j, int k, int component = 0) const {
    return j * y_stride + Index{k} * z_stride + Index{component} * component_stride;
  }
  [[nodiscard]] MULTIGRAIN_INLINE double* row(int j, int k, int component = 0) const {
    return data + offset(j, k, component);
  }
};

/// The instructions of a program besides arithmetic and functions.
struct Transfer {
  static constexpr Op load_species = expression::custom_op(0);
  static constexpr Op load_array = expression::custom_op(1);
  static constexpr Op store = expression::custom_op(2);
};
struct Fused {
  static constexpr Op multiply_add = expression::custom_op(3);       ///< c + a * b
  static constexpr Op multiply_subtract = expression::custom_op(4);  ///< c - a * b
};

/// An operand n >= 0 is a register, and n < 0 is uniform ~n: a value that changes with time at most.
struct alignas(16) Instruction {
  Op op = Transfer::store;
  std::int16_t result = 0;  ///< A register.
  int a = 0;                ///< For `load_species` and `load_array`, which one.
  int b = 0;                ///< For `store`, the component of the output.
  int c = 0;
};

/// All pointers but the last are in the back end's memory.
struct Program {
  /// A GPU takes this many uniforms with the launch, which saves a copy before it.
  static constexpr int most_passed = 16;

  const Instruction* code = nullptr;
  int length = 0;
  int registers = 0;
  const int* results = nullptr;  ///< The operand that holds each result, unless the program stores them.
  const double* uniforms = nullptr;
  int uniform_count = 0;
  const Array* arrays = nullptr;
  int result_count = 0;
  int passed_count = 0;
  const double* passed = nullptr;  ///< On the host. They take the place of the first uniforms.
};

/// Defaults for what a back end asks of a kernel.
struct KernelTraits {
  /// Whether a tile must span all levels.
  static constexpr bool whole_columns = false;
  /// Whether it goes through a list, whose indices are the range along x, in place of cells.
  static constexpr bool listed = false;
  /// Whether it sweeps up and down whole columns, with their factors.
  static constexpr bool sweeps = false;
  /// Whether columns that are all land may be left out.
  static constexpr bool skips_land = false;
  /// The values that a sweep carries from level to level.
  [[nodiscard]] MULTIGRAIN_INLINE static int carried() { return 0; }
  /// Its results are this many sums, followed by this many peaks, which are at least 0.
  [[nodiscard]] MULTIGRAIN_INLINE static int sums() { return 0; }
  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 0; }
  /// The one that it runs, if any.
  [[nodiscard]] MULTIGRAIN_INLINE static Program main_program() { return {}; }
};

/// A kernel of concentrations or fluxes, which are 0 on land.
struct WaterKernel : KernelTraits {
  static constexpr bool skips_land = true;
};

/// c + a * b. The GPU's compilers fuse nothing by themselves, so that kernels have the same bits whether they
/// are compiled with the program or for a case.
template <class Real>
MULTIGRAIN_INLINE Real multiply_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return ::fma(a, b, c);
#else
  return c + a * b;
#endif
}

template <class Real>
MULTIGRAIN_INLINE Real larger(Real a, Real b) {
  return a > b ? a : b;
}

template <class Real>
MULTIGRAIN_INLINE Real magnitude(Real a) {
  return larger(a, -a);
}

/// To six digits at least, which the GPU has in one instruction.
template <class Real>
MULTIGRAIN_INLINE Real rough_reciprocal(Real a) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(a));
  return a;
#else
  return 1.0 / a;
#endif
}

#if defined(__AVX512F__) && !defined(__CUDACC__)
MULTIGRAIN_INLINE __m512d rough_reciprocal(__m512d a) {
  const __m512d guess = _mm512_maskz_rcp14_pd(0xff, a);
  return guess * (2.0 - a * guess);
}
#endif

/// a / b to a few roundings, for a normal number b. On the GPU it has no branch to a slow path.
template <class Real>
MULTIGRAIN_INLINE Real quotient(Real a, Real b) {
#ifdef __CUDA_ARCH__
  const double guess = rough_reciprocal(b), error = ::fma(-b, guess, 1.0);
  return a * ::fma(guess, ::fma(error, error, error), guess);
#else
  return a / b;
#endif
}

/// The scale on which errors are measured: 1 is the tolerance.
struct Tolerance {
  double relative = 0;
  const double* absolute = nullptr;  ///< By species.

  template <class Real>
  [[nodiscard]] MULTIGRAIN_INLINE Real weight(int species, Real value) const {
    return rough_reciprocal(absolute[species] + relative * magnitude(value));
  }
};

}  // namespace multigrain::multisplit
