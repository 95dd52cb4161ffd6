// Matrix products over a chunk's normals. A few rows times four steps stay in registers, so that each load of
// the matrix or of the scratch feeds several multiply-adds.
#pragma once

#include "pricer/kernel/path.hpp"
#include "pricer/kernel/tensor_product.hpp"

namespace multigrain::pricer {

enum class Triangle { lower, upper };

/// Multiplies the assets' Quads, and stores the result from Quad `to` on. A lower triangle may work in place.
template <class T>
MULTIGRAIN_SHARED_STAGE void multiply(const Path<T>& path, const Number<Scalar<T>>* matrix, Triangle triangle,
                                      int to) {
  using R = Scalar<T>;
  constexpr int rows = lanes::is_scalar<T>   ? 32 / sizeof(R)
                       : lanes::is_bundle<T> ? 1
                       : sizeof(T) == 64     ? 4
                                             : 2;
  struct alignas(lanes::is_scalar<T> ? 16 : alignof(R)) Panel {
    R at[rows];
  };
  const int assets = path.plan.assets;
  MULTIGRAIN_OVER_FACTORS
  for (int first = (assets - 1) / rows * rows; first >= 0; first -= rows) {
    const int begin = triangle == Triangle::lower ? 0 : first;
    const int end = triangle == Triangle::lower && first + rows < assets ? first + rows : assets;
    const Number<R>* entries = matrix + begin * path.plan.pitch + first;
    Quad<T> sum[rows] = {};
    MULTIGRAIN_UNROLL_ON_GPU(2)
    for (int column = begin; column < end; ++column, entries += path.plan.pitch) {
      const Panel panel = load(reinterpret_cast<const Panel*>(entries));
      const Quad<T> normals = path.quad(column);
      MULTIGRAIN_UNROLL
      for (int j = 0; j < 4; ++j) {
        const T normal = normals[j];
        MULTIGRAIN_UNROLL
        for (int i = 0; i < rows; ++i) {
          if (shape::unrolls_factors && triangle == Triangle::lower && column > first + i)
            continue;  // a known 0
          sum[i][j] = lanes::fma(lanes::splat<T>(panel.at[i]), normal, sum[i][j]);
        }
      }
    }
    MULTIGRAIN_UNROLL
    for (int i = 0; i < rows; ++i)
      if (first + i < assets) path.set_quad(to + first + i, sum[i]);
  }
}

/// Turns the assets' independent normals into correlated ones.
template <class T>
MULTIGRAIN_INLINE void correlate(const Path<T>& path) {
#if defined(MULTIGRAIN_WARP_SCRATCH) && __CUDA_ARCH__ >= 800
  if (path.team() > 1) return correlate_in_teams(path);
#endif
  if (path.plan.assets > 1) multiply(path, path.rows(path.plan.cholesky), Triangle::lower, 0);
}

}  // namespace multigrain::pricer
