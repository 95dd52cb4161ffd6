#pragma once

#include <multigrain/core/portable.hpp>

namespace multigrain::linpack {

enum class Order { by_columns, by_rows };

/// A part of a matrix in a back end's memory, not owned.
struct View {
  double* data = nullptr;
  Index rows = 0, columns = 0;
  Index stride = 0;  ///< From one line to the next. A line is a row or a column, whichever is contiguous.
  Order order = Order::by_columns;

  [[nodiscard]] MULTIGRAIN_INLINE bool by_rows() const { return order == Order::by_rows; }
  [[nodiscard]] MULTIGRAIN_INLINE bool empty() const { return rows <= 0 || columns <= 0; }
  [[nodiscard]] MULTIGRAIN_INLINE Index lines() const { return by_rows() ? rows : columns; }
  [[nodiscard]] MULTIGRAIN_INLINE Index length() const { return by_rows() ? columns : rows; }
  [[nodiscard]] MULTIGRAIN_INLINE double* line(Index number) const { return data + number * stride; }
  [[nodiscard]] MULTIGRAIN_INLINE double* at(Index row, Index column) const {
    return by_rows() ? line(row) + column : line(column) + row;
  }

  [[nodiscard]] View rows_in(Index begin, Index end) const {
    return {at(begin, 0), end - begin, columns, stride, order};
  }
  [[nodiscard]] View columns_in(Index begin, Index end) const {
    return {at(0, begin), rows, end - begin, stride, order};
  }
  [[nodiscard]] View transposed() const {
    return {data, columns, rows, stride, by_rows() ? Order::by_columns : Order::by_rows};
  }
};

/// The operands of C ← C − A B.
struct Product {
  View c, a, b;

  /// The same operation with C stored by columns, as the BLAS needs it.
  [[nodiscard]] Product by_columns() const {
    return c.by_rows() ? Product{c.transposed(), b.transposed(), a.transposed()} : *this;
  }
};

}  // namespace multigrain::linpack
