#include "pricer/engine/cpu_kernels.hpp"

#include "pricer/kernel/walk.hpp"

namespace multigrain::pricer {
namespace {

template <class T>
struct ColumnSink {
  void add(int column, const T& value, const T& control = T{}) const {
    for (int i = 0; i < lanes::width<T>; ++i) {
      columns[column].value[lane + i] = value[i];
      columns[column].control[lane + i] = control[i];
    }
  }
  void add_own(int column, const T& value) const { add(column, value); }

  TileColumn* columns;
  int lane;
};

/// Each kernel is a function of its own, so that it has all the registers.
template <Kernel kernel, class T>
MULTIGRAIN_SHARED_STAGE void walk_tile(const Plan& plan, Index tile, const TileWork& work) {
  auto* quads = reinterpret_cast<Quad<T>*>(work.scratch);
  for (int lane = 0; lane < tile_paths; lane += lanes::width<T>) {
    ColumnSink<T> sink{work.columns, lane};
    walk<kernel>(Path<T>{plan, tile, lane, quads, reinterpret_cast<T*>(quads + plan.slots.quads)}, sink);
  }
}

/// By halving, as a GPU's warp does it. The order is the same for every width of vector.
double tile_sum(double (&terms)[tile_paths]) {
  MULTIGRAIN_UNROLL
  for (int half = tile_paths / 2; half > 0; half /= 2)
    for (int i = 0; i < half; ++i) terms[i] += terms[i + half];
  return terms[0];
}

void sum_columns(const Plan& plan, Index tile, Index paths, const TileWork& work) {
  const int partner = plan.moments.antithetic ? 1 : 0;
  double* sum = work.moments;
  for (int column = 0; column < plan.columns; ++column) {
    auto& [value, control] = work.columns[column];
    for (int lane = tile_paths - 1; lane >= 0 && !is_counted(plan, tile, lane, paths); --lane)
      value[lane] = control[lane] = 0;
    double terms[Moments{true, true}.count()][tile_paths];
    for (int lane = 0; lane < tile_paths; ++lane) {
      int moment = 0;
      for_each_moment(plan.moments, value[lane], (value[lane] + value[lane ^ partner]) / 2,
                      (control[lane] + control[lane ^ partner]) / 2,
                      [&](double term) { terms[moment++][lane] = term; });
    }
    for (int moment = 0; moment < plan.moments.count(); ++moment) *sum++ = tile_sum(terms[moment]);
  }
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void simulate_tile<compiled_isa>(const Plan& plan, bool single, Index tile, Index paths,
                                                       const TileWork& work) {
  with_kernel(plan.kernel, [&](auto kernel) {
    if (single) {
      walk_tile<kernel(), Vector<float>>(plan, tile, work);
    } else {
      walk_tile<kernel(), Vector<double>>(plan, tile, work);
    }
  });
  sum_columns(plan, tile, paths, work);
}

}  // namespace multigrain::pricer
