#pragma once

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

/// The volatility at the middle of a step, for the price at its start. Buckets of the log price lead to
/// within a column or two of the right one.
template <class T>
MULTIGRAIN_INLINE T local_vol(const Path<T>& path, const LocalVolPlan& table, int step, const T& log_ratio,
                              Scalar<T> spot) {
  using R = Scalar<T>;
  const T price = spot * exp(log_ratio);
  const T bucket =
      min(max(path.number(table.bucket_of, 0) + path.number(table.bucket_of, 1) * log_ratio, T{}),
          lanes::splat<T>(LocalVolPlan::buckets - 1));
  const int row = path.read(table.row, step) * table.columns;
  const R later = path.number(table.fraction, step);

  Array<R, lanes::width<T>> vols;
  MULTIGRAIN_ROLLED
  for (int i = 0; i < lanes::width<T>; ++i) {
    const R x = lanes::lane(price, i);
    int column = path.read(table.first_column, static_cast<int>(lanes::lane(bucket, i)));
    while (column + 2 < table.columns && path.number(table.spots, column + 1) < x) ++column;
    const R left = path.number(table.spots, column);
    const R share = min(max((x - left) / (path.number(table.spots, column + 1) - left), R(0)), R(1));
    const auto in_row = [&](int first) {
      const R vol = path.number(table.values, first + column);
      return vol + share * (path.number(table.values, first + column + 1) - vol);
    };
    const R vol = in_row(row);
    vols.at[i] = later == 0 ? vol : vol + later * (in_row(row + table.columns) - vol);
  }
  return lanes::reinterpret<T>(vols);
}

}  // namespace multigrain::pricer
