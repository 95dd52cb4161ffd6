#include "linpack/kernels/cpu_kernels.hpp"

#include <algorithm>

#include "linpack/kernels/pivots.hpp"

namespace multigrain::linpack {
namespace {

constexpr Index cached_run = 256;  ///< Values that are used again while they are in the first-level cache.

void subtract_multiple(double* __restrict from, const double* __restrict values, double factor, Index count) {
  for (Index i = 0; i < count; ++i) from[i] -= factor * values[i];
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY Index CpuKernels<compiled_isa>::largest(const double* values, Index count) {
  Index best = -1, place = 0;
  for (Index begin = 0; begin < count; begin += cached_run) {
    const Index end = std::min(begin + cached_run, count);
    Index most = 0;
    for (Index i = begin; i < end; ++i) most = std::max(most, magnitude_of(values[i]));
    if (most <= best) continue;
    best = most;
    place = begin;
  }
  while (magnitude_of(values[place]) != best) ++place;
  return place;
}

template <>
MULTIGRAIN_SIMD_ENTRY void CpuKernels<compiled_isa>::eliminate(const View& strip) {
  const double inverse = 1 / *strip.data;
  for (Index begin = 1; begin < strip.rows; begin += cached_run) {
    const Index count = std::min(cached_run, strip.rows - begin);
    double* multipliers = strip.data + begin;
    for (Index i = 0; i < count; ++i) multipliers[i] *= inverse;
    for (Index column = 1; column < strip.columns; ++column)
      subtract_multiple(strip.line(column) + begin, multipliers, *strip.line(column), count);
  }
}

template <>
MULTIGRAIN_SIMD_ENTRY void CpuKernels<compiled_isa>::substitute(const View& lower, const View& sides) {
  for (Index begin = 0; begin < sides.columns; begin += cached_run) {
    const Index count = std::min(cached_run, sides.columns - begin);
    for (Index row = 1; row < sides.rows; ++row)
      for (Index k = 0; k < row; ++k)
        subtract_multiple(sides.line(row) + begin, sides.line(k) + begin, lower.line(k)[row], count);
  }
}

}  // namespace multigrain::linpack
