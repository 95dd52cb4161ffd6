// What kernels are given: views of arrays, and compiled expressions.
//
// A kernel is a struct of such views with `template <class Tile> void operator()(Tile&) const`, written once
// for both back ends. A tile is a strip of vertical columns along x: a row of SIMD vectors on the CPU, and
// one thread's column on the GPU. It offers
//
//   Tile::Real                      a SIMD vector, or double
//   Tile::species                   the number of species if the back end has fixed it, else 0
//   j, k_begin, k_end               its row and levels
//   each(f)                         calls f(lane) along the strip
//   run(program, k, state, output)  evaluates a program on one level
//   sum(slot, x), peak(slot, x)     adds to the kernel's results; call them outside the loop over levels
//
// and a lane offers load(row), fetch(row) for rows that the kernel never writes, store(row, x),
// value(program, operand) for a program's results, x_index(), and keep(x), which zeroes what lies beyond the
// strip's end.
#pragma once

#include <multigrain/core/portable.hpp>

#include <array>

#include "common/expression/operation.hpp"

#ifdef __CUDA_ARCH__
#define MULTISPLIT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MULTISPLIT_UNROLL
#else
#define MULTISPLIT_UNROLL _Pragma("GCC unroll 12")
#endif

namespace multigrain::multisplit {

using expression::Op;
using expression::with_arithmetic;

inline constexpr int most_species = 64;

/// Cells in a subdomain's indices.
struct Cells {
  std::array<int, 3> begin{};
  std::array<int, 3> end{};

  [[nodiscard]] MULTIGRAIN_INLINE int size(int axis) const { return end[axis] - begin[axis]; }
  [[nodiscard]] bool holds(int axis, Index index) const { return index >= begin[axis] && index < end[axis]; }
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
  Index z_stride = 0;
  Index component_stride = 0;

  [[nodiscard]] MULTIGRAIN_INLINE Index stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? y_stride : z_stride;
  }
  [[nodiscard]] MULTIGRAIN_INLINE Index offset(int j, int k, int component = 0) const {
    return j * y_stride + k * z_stride + component * component_stride;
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

/// An operand n >= 0 is a register, and n < 0 is uniform ~n: a value that changes with time at most.
struct alignas(16) Instruction {
  Op op = Transfer::store;
  std::int16_t result = 0;  ///< A register; for `store`, the component of the output.
  int a = 0;                ///< For `load_species` and `load_array`, which one.
  int b = 0;
  int c = 0;
};

/// All pointers are in the back end's memory.
struct Program {
  const Instruction* code = nullptr;
  int length = 0;
  int registers = 0;
  const int* results = nullptr;  ///< The operand that holds each result, unless the program stores them.
  const double* uniforms = nullptr;
  int uniform_count = 0;
  const Array* arrays = nullptr;
};

/// Defaults for what a back end asks of a kernel.
struct KernelTraits {
  /// Whether a tile must span all levels.
  static constexpr bool whole_columns = false;
  /// Whether it goes through a list, whose indices are the range along x, in place of cells.
  static constexpr bool listed = false;
  /// Whether it pays to compile it for fixed small numbers of species.
  static constexpr bool unrolls_species = false;
  /// Its results are this many sums, followed by this many peaks, which are at least 0.
  [[nodiscard]] MULTIGRAIN_INLINE static int sums() { return 0; }
  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 0; }
  /// The one that it runs, if any.
  [[nodiscard]] MULTIGRAIN_INLINE static Program main_program() { return {}; }
};

template <class Tile>
MULTIGRAIN_INLINE int species_in(int count) {
  return Tile::species > 0 ? Tile::species : count;
}

/// Not initialised.
template <class Tile>
using PerSpecies = typename Tile::Real[Tile::species > 0 ? Tile::species : most_species];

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
