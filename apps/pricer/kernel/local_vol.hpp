// Looks up a local volatility, at the middle of a step and the price at its start.
#pragma once

#include "pricer/kernel/gather.hpp"

namespace multigrain::pricer {

/// A volatility, with its derivatives by the log price and by LocalVolStep::fraction.
template <class T>
struct LocalVolatility {
  T value, by_log_price, by_fraction;
  T column;  ///< Of LocalVolPlan::cells.
};

/// The column in which `ratio` lies. `bucket` holds rounder().
template <class T, class R>
MULTIGRAIN_INLINE T search_column(const Quad<R>* search, const LocalVolAxis<R>& axis, const T& ratio,
                                  T bucket) {
  while (true) {
    const Quad<T> row = gather_rounded(search, bucket);
    const auto passed = [&](int k) { return select(ratio > row[k], lanes::splat<T>(1), T{}); };
    const T column = row[0] + passed(1) + passed(2) + passed(3);
    if (!lanes::any(ratio > row[3])) return column;
    bucket = column + (axis.last_bucket + R(rounder(lanes::is_single<T>) + 1));
  }
}

/// `ratio` is the price over the spot. Whatever it is, the lookup stays within the table.
template <class T>
MULTIGRAIN_INLINE LocalVolatility<T> local_vol(const Path<T>& path, const LocalVolPlan& table, int step,
                                               const T& log_ratio, const T& ratio) {
  using lanes::fma;
  using lanes::splat;
  const auto axis = path.read(table.axis);
  const auto now = path.at(table.steps, step);
  const T place =
      saturated_fma(splat<T>(axis.per_unit), table.logarithmic ? log_ratio : ratio, splat<T>(axis.origin));
  const bool searches = table.search.offset != 0;
  T cell = fma(place, splat<T>(axis.last_bucket),
               splat<T>(searches ? Scalar<T>(rounder(lanes::is_single<T>)) : now.first_cell));
  if (searches) cell = search_column(path.rows(table.search), axis, ratio, cell) + now.first_cell;
  const auto at_this_time = [&]<class V>(const Quad<V>& row) {
    const V fraction = splat<V>(now.fraction);
    return Quad<V>{{fma(row[2], fraction, row[0]), fma(row[3], fraction, row[1]), row[2], row[3]}};
  };
  const Quad<T> line = gather_mapped(path.rows(table.cells), path.rows(table.transposed_cells),
                                     now.first_cell, table.columns, cell, at_this_time);
  return {fma(line[1], ratio, line[0]), line[1] * ratio, fma(line[3], ratio, line[2]), cell - now.first_cell};
}

}  // namespace multigrain::pricer
