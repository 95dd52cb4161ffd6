// The variables that a case's expressions may hold.
#pragma once

#include "common/expression/graph.hpp"

namespace multigrain::multisplit {

using expression::Expr;
using expression::Graph;
using expression::Node;
using expression::Op;
using expression::variation;

/// A node's index is its species, series, axis or field.
struct CaseOp {
  static constexpr Op time = expression::custom_op(0);
  static constexpr Op species = expression::custom_op(1);
  static constexpr Op series = expression::custom_op(2);
  static constexpr Op coordinate = expression::custom_op(3);
  static constexpr Op cell_index = expression::custom_op(4);
  /// The frames of a gridded field on either side of the present time, and the share of the later one.
  static constexpr Op field_before = expression::custom_op(5);
  static constexpr Op field_after = expression::custom_op(6);
  static constexpr Op field_weight = expression::custom_op(7);
  /// The harmonic mean between a cell's centre and the one below. Its value is the node that is averaged.
  static constexpr Op link_mean = expression::custom_op(8);
  /// Of its operand, over the levels.
  static constexpr Op column_sum = expression::custom_op(9);
  /// The width of a cell along an axis of the mesh that has `edges`.
  static constexpr Op cell_width = expression::custom_op(10);
};

/// What a value changes with, as bits. Bit `axis` stands for that axis.
enum Varies : unsigned {
  with_x = 1,
  with_y = 2,
  with_z = 4,
  with_position = 7,
  with_time = 8,
  with_species = 16,
  with_frame = 32,  ///< Constant until a gridded field moves on to its next pair of frames.
};

/// An offset from a cell's centre, in half cells.
using Shift = std::array<int, 3>;

constexpr Shift along(int axis, int half_cells) {
  Shift shift{};
  shift[axis] = half_cells;
  return shift;
}

inline Expr model_time(Graph& graph) { return graph.leaf(CaseOp::time, 0, with_time); }
inline Expr concentration(Graph& graph, int species) {
  return graph.leaf(CaseOp::species, species, with_species);
}
inline Expr coordinate(Graph& graph, int axis) { return graph.leaf(CaseOp::coordinate, axis, 1U << axis); }
inline Expr cell_index(Graph& graph, int axis) { return graph.leaf(CaseOp::cell_index, axis, 1U << axis); }

inline Expr column_sum(Expr value) {
  return value.graph->intern({.op = CaseOp::column_sum,
                              .operands = {value.id, -1, -1},
                              .varies = (value.node().varies & ~with_z) | with_x});
}

/// The same formula at another point of the cell.
inline Expr shifted(Expr root, Shift by) {
  return root.graph->with_leaves(root, [&](Node leaf) {
    if (leaf.op == CaseOp::column_sum)
      return column_sum(shifted({root.graph, leaf.operands[0]}, {by[0], by[1], 0}));
    for (int axis = 0; axis < 3; ++axis) {
      if ((leaf.varies >> axis & 1) != 0) leaf.shift[axis] += by[axis];
    }
    return root.graph->intern(leaf);
  });
}

}  // namespace multigrain::multisplit
