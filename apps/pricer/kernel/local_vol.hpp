// Looks up a local volatility, at the middle of a step and the price at its start.
#pragma once

#include "pricer/kernel/gather.hpp"

namespace multigrain::pricer {

/// A volatility, with its derivatives by the log price and by LocalVolStep::fraction.
template <class T>
struct LocalVolatility {
  T value, by_log_price, by_fraction;
  T inside;  ///< The price over the spot, brought within the table,
  T column;  ///< and column_of() that.
};

/// The interval between two of the table's spots in which `ratio` lies, but for a fraction of at most a half.
template <class T>
MULTIGRAIN_INLINE T column_of(const Path<T>& path, const LocalVolPlan& table, const T& ratio,
                              const T& bucket) {
  if (table.search.offset == 0) return bucket;
  Whole<T> index = nearest_whole(bucket);
  while (true) {
    const Quad<T> row = gather<T>(path.rows(table.search), index);
    const auto passed = [&](int k) { return select(ratio > row[k], lanes::splat<T>(1), T{}); };
    const T column = row[0] + passed(1) + passed(2) + passed(3);
    if (!lanes::any(ratio > row[3])) return column;
    index = nearest_whole(column, static_cast<Scalar<T>>(table.buckets));
  }
}

/// `ratio` is the price over the spot. Whatever it is, the lookup stays within the table.
template <class T>
MULTIGRAIN_INLINE LocalVolatility<T> local_vol(const Path<T>& path, const LocalVolPlan& table, int step,
                                               const T& log_ratio, const T& ratio) {
  using lanes::fma;
  using lanes::splat;
  const auto axis = path.read(table.axis);
  const T place = fma(splat<T>(axis.per_unit), table.logarithmic ? log_ratio : ratio, splat<T>(axis.origin));
  const T bucket = min(max(place, T{}), splat<T>(table.buckets - 1));
  const T inside = min(max(ratio, splat<T>(axis.lowest)), splat<T>(axis.highest));
  const auto now = path.at(table.steps, step);
  const T column = column_of(path, table, inside, bucket);
  const auto at_this_time = [&]<class V>(const Quad<V>& cell) {
    const V fraction = splat<V>(now.fraction);
    return Quad<V>{{fma(cell[2], fraction, cell[0]), fma(cell[3], fraction, cell[1]), cell[2], cell[3]}};
  };
  const Quad<T> line =
      gather_mapped(path.rows(table.cells), now.first_cell, table.columns, column, at_this_time);
  return {fma(line[1], inside, line[0]), select(inside == ratio, line[1] * inside, T{}),
          fma(line[3], inside, line[2]), inside, column};
}

}  // namespace multigrain::pricer
