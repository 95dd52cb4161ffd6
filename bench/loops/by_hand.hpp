// The loops that a careful programmer would write for one device, on raw pointers.
#pragma once

#include <multigrain/halo/array.hpp>

#include <functional>
#include <vector>

namespace multigrain::bench {

/// A star stencil. `at(x, y, z)` gives the value at that offset.
template <class Real, int axes, int radius>
struct Star {
  template <class At>
  MULTIGRAIN_INLINE static Real of(const At& at) {
    Real sum = at(0, 0, 0) / 2;
    for (int n = 1; n <= radius; ++n) {
      Real ring = at(-n, 0, 0) + at(n, 0, 0) + at(0, -n, 0) + at(0, n, 0);
      if constexpr (axes == 3) ring += at(0, 0, -n) + at(0, 0, n);
      sum += Real(0.25) / (axes * n * radius) * ring;
    }
    return sum;
  }
};

/// Cell (0, 0, 0) of two arrays with the same layout.
template <class Real>
struct Sweep {
  const Real* from;
  Real* to;
  int nx, ny, nz;
  Index dy, dz;
};

using Loop = std::function<void()>;

template <class Real, int axes, int radius>
Loop sweep_on_cpu(const Sweep<Real>& sweep);
/// One for each of several block shapes. A thread takes `depth` cells along y.
template <class Real, int axes, int radius, int depth>
std::vector<Loop> sweeps_on_gpu(const Sweep<Real>& sweep);

enum class Goal { sum, maximum };

/// OpenMP's reduction, with SIMD.
template <class Real>
std::function<double()> reduction_on_cpu(Goal goal, const Real* terms, Index count);
/// CUB's DeviceReduce, which writes straight to pinned memory.
template <class Real>
std::function<double()> reduction_on_gpu(Goal goal, const Real* terms, Index count);

}  // namespace multigrain::bench
