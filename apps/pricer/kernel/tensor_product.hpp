// correlate() on a GPU's tensor cores, for a warp of eight teams. One instruction multiplies four assets'
// normals on eight paths by an 8 x 4 block of the Cholesky factor. It wants asset t of path g in lane 4g + t,
// which is where a team keeps it, so no value moves between lanes.
#pragma once

#include "pricer/kernel/path.hpp"

#if __CUDA_ARCH__ >= 800
namespace multigrain::pricer {

/// The products for a lane's two assets in a panel of eight.
template <class R>
struct PanelSums;

template <>
struct PanelSums<double> {
  __device__ __forceinline__ void add(double entry, const Quad<double>& normals) {
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; ++j)
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(sums[0][j]), "+d"(sums[1][j])
                   : "d"(normals[j]), "d"(entry));
  }
  __device__ __forceinline__ Quad<double> total(int k) const { return sums[k]; }

  Quad<double> sums[2] = {};
};

/// Tensor cores keep 11 bits of a float. So each operand is split in two, and three of the four products give
/// single precision.
template <>
struct PanelSums<float> {
  __device__ __forceinline__ void add(float entry, const Quad<float>& normals) {
    constexpr unsigned kept_bits = 0xffffe000;
    // Rounded to nearest, so that the product that is left out has no sign of its own.
    const float entry_high = __uint_as_float((__float_as_uint(entry) + 0x1000) & kept_bits);
    Quad<float> low;
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; ++j)
      low[j] = normals[j] - __uint_as_float(__float_as_uint(normals[j]) & kept_bits);
    multiply_add(small, entry - entry_high, normals);
    multiply_add(large, entry_high, normals);
    multiply_add(small, entry_high, low);
  }
  __device__ __forceinline__ Quad<float> total(int k) const {
    return {{large[k][0] + small[k][0], large[k][1] + small[k][1], large[k][2] + small[k][2],
             large[k][3] + small[k][3]}};
  }

  __device__ __forceinline__ static void multiply_add(Quad<float> (&sums)[2], float entry,
                                                      const Quad<float>& normals) {
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; j += 2)
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
          "%3};"
          : "+f"(sums[0][j]), "+f"(sums[1][j]), "+f"(sums[0][j + 1]), "+f"(sums[1][j + 1])
          : "r"(__float_as_uint(normals[j])), "r"(__float_as_uint(normals[j + 1])),
            "r"(__float_as_uint(entry)));
  }

  Quad<float> large[2] = {};
  Quad<float> small[2] = {};
};

template <class R>
__device__ __forceinline__ void correlate_in_teams(const Path<R>& path) {
  static_assert(panel_rows == 2 * team_lanes);
  const Index pitch = path.plan.pitch;
  // A lane gets results 2t and 2t + 1, so the rows are dealt out such that these are its assets t and t + 4.
  const int g = path.lane % panel_rows;
  const Number<R>* first = path.rows(path.plan.cholesky) + path.member() * pitch + g / 2 + g % 2 * team_lanes;
  __syncwarp();
  MULTIGRAIN_ROLLED
  for (int panel = path.plan.pitch / panel_rows - 1; panel >= 0; --panel) {
    PanelSums<R> sums;
    const Number<R>* entries = first + panel * panel_rows;
    MULTIGRAIN_ROLLED
    for (Index own = 0; own <= 2 * panel; own += 2, entries += panel_rows * pitch) {
      const Quad<R> normals[] = {path.quad(own), path.quad(own + 1)};
      sums.add(load(entries).value, normals[0]);
      sums.add(load(entries + team_lanes * pitch).value, normals[1]);
    }
    path.set_quad(2 * panel, sums.total(0));
    path.set_quad(2 * panel + 1, sums.total(1));
  }
}

}  // namespace multigrain::pricer
#endif
