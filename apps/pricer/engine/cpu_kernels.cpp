#include "pricer/engine/cpu_kernels.hpp"

#include <bit>

#include "pricer/engine/tile_walk.hpp"

namespace multigrain::pricer {
namespace {

using Doubles = Vector<double>;
constexpr int tile_vectors = tile_paths / lanes::width<Doubles>;

/// By halving, which gives the same order for every width of vector.
double tile_sum(Doubles (&terms)[tile_vectors]) {
  MULTIGRAIN_UNROLL
  for (int i = tile_vectors - 1; i > 0; --i) terms[i - std::bit_floor(unsigned(i))] += terms[i];
  Doubles sums = terms[0];
  MULTIGRAIN_UNROLL
  for (int i = lanes::width<Doubles> - 1; i > 0; --i) sums[i - std::bit_floor(unsigned(i))] += sums[i];
  return sums[0];
}

void sum_columns(const Plan& plan, Index tile, Index paths, const TileWork& work) {
  const auto paired = [&](const Doubles& x) {
    return plan.moments.antithetic ? (x + lanes::generate<Doubles>([&](int i) { return x[i ^ 1]; })) / 2 : x;
  };
  double* sum = work.moments + tile % strip_tiles * plan.columns * plan.moments.count();
  for (int column = 0; column < plan.columns; ++column) {
    double* values = work.columns[column].value + tile % strip_tiles * tile_paths;
    double* controls = work.columns[column].control + tile % strip_tiles * tile_paths;
    for (int lane = tile_paths - 1; lane >= 0 && !is_counted(plan, tile, lane, paths); --lane)
      values[lane] = controls[lane] = 0;
    Doubles terms[Moments{true, true}.count()][tile_vectors];
    for (int v = 0; v < tile_vectors; ++v) {
      Doubles value;
      Doubles control;
      __builtin_memcpy(&value, values + v * lanes::width<Doubles>, sizeof value);
      __builtin_memcpy(&control, controls + v * lanes::width<Doubles>, sizeof control);
      int moment = 0;
      for_each_moment(plan.moments, value, paired(value), paired(control),
                      [&](const Doubles& term) { terms[moment++][v] = term; });
    }
    for (int moment = 0; moment < plan.moments.count(); ++moment) *sum++ = tile_sum(terms[moment]);
  }
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void simulate_strip<compiled_isa>(const Plan& plan, bool single, const TileRange& tiles,
                                                        const TileWork& work) {
  if (plan.kernel == Kernel::adjoint) walk_adjoint_strip<compiled_isa>(plan, tiles, work);
  with_kernel(plan.kernel, [&](auto kernel) {
    if constexpr (is_general(kernel())) {
      walk_general_strip<compiled_isa>(plan, single, tiles, work);
    } else if (single) {
      walk_strip<kernel(), Vector<float>>(plan, tiles, work);
    } else {
      walk_strip<kernel(), Vector<double>>(plan, tiles, work);
    }
  });
  for (Index tile = tiles.begin; tile < tiles.end; ++tile) sum_columns(plan, tile, tiles.paths, work);
}

}  // namespace multigrain::pricer
