// What ordinary Jacobi codes reach on the CPU in double precision, as JSON, in updates a second:
//   bench-jacobi-cpu SIDE
#include <omp.h>
#include <multigrain/core/buffer.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "../median.hpp"

namespace {

using multigrain::Index;

template <class Call>
double median_s(Call call) {
  return multigrain::bench::median_of(3, [&] {
    const double start_s = omp_get_wtime();
    call();
    return omp_get_wtime() - start_s;
  });
}

void relax_row(const std::array<const double*, 3>& rows, double* __restrict result, Index count) {
#pragma omp simd
  for (Index x = 0; x < count; ++x)
    result[x] = 0.25 * (rows[0][x] + rows[2][x] + rows[1][x - 1] + rows[1][x + 1]);
}

/// Temporal blocking in its usual form: three rows of each intermediate sweep stay in cache.
void relax_tile(const double* from, double* to, Index side, Index rows, Index width, int depth,
                double* cache) {
  const Index span = width + 2 * depth;
  const auto row_of = [&](int level, Index y) { return cache + 8 + (3 * level + y % 3) * (span + 8); };
  for (Index front = 1; front < rows + 2 * depth - 1; ++front) {
    for (Index x = 0; x < span; x += 8) {
      __builtin_prefetch(from + (front + 3) * side + x, 0, 2);
      __builtin_prefetch(to + std::max<Index>(front - depth + 3, 0) * side + x, 1, 2);
    }
    for (int level = 0; level < depth && front - level > level; ++level) {
      const Index y = front - level;
      const Index skip = level == depth - 1 ? depth : 0;
      std::array<const double*, 3> inputs{};
      for (int i = 0; i < 3; ++i)
        inputs[i] = skip + (level == 0 ? from + (y - 1 + i) * side : row_of(level - 1, y - 1 + i));
      relax_row(inputs, skip > 0 ? to + y * side + skip : row_of(level, y), span - 2 * skip);
    }
  }
}

/// Whole tiles away from the edges only, which favours it.
double blocked_rate(const double* from, double* to, Index side, Index width, int depth) {
  const Index bands = 8;
  const Index strips = (side - 2 * depth) / width;
  const Index rows = (side - 2 * depth - 4) / bands;
  return static_cast<double>(strips * width * bands * rows * depth) / median_s([&] {
#pragma omp parallel
           {
             const multigrain::Buffer<double> cache(3 * depth * (width + 2 * depth + 8) + 16);
             std::fill_n(cache.data(), cache.size(), 1.0);
#pragma omp for
             for (Index tile = 0; tile < bands * strips; ++tile) {
               const Index corner = tile / strips * rows * side + tile % strips * width;
               relax_tile(from + corner, to + corner, side, rows, width, depth, cache.data());
             }
           }
         });
}

}  // namespace

int main(int argc, char** argv) {
  const Index side = std::max(argc > 1 ? std::atol(argv[1]) : 8192, 2048L);
  const multigrain::Buffer<double> from(side * side);
  const multigrain::Buffer<double> to(side * side);
#pragma omp parallel for
  for (Index i = 0; i < side * side; ++i) from[i] = to[i] = 1 + static_cast<double>(i % 977) / 977;

  const double plain_s = median_s([&] {
#pragma omp parallel for
    for (Index y = 1; y < side - 1; ++y) {
      const double* middle = &from[y * side + 1];
      relax_row({middle - side, middle, middle + side}, &to[y * side + 1], side - 2);
    }
  });
  double blocked = 0;
  for (const auto& [width, depth] : {std::pair{256, 8}, {1024, 8}, {256, 16}, {512, 16}})
    blocked = std::max(blocked, blocked_rate(from.data(), to.data(), side, width, depth));
  std::printf("{\"double\": {\"one sweep\": %g, \"blocked\": %g}}\n",
              static_cast<double>(side * side) / plain_s, blocked);
}
