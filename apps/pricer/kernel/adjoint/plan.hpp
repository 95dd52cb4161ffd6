// What the adjoint kernel knows beside the plan. kernel/adjoint/walk.hpp gives the method.
// A node is one of the spots of a local volatility's table. A figure is the derivative of the trade's value
// along one move of a table.
#pragma once

#include "pricer/kernel/plan.hpp"

namespace multigrain::pricer {

/// Adds the derivatives by the nodes of one row of the table to the asset's first 4 x `blocks` figures.
struct NodeMap {
  int blocks = 0;
  Reals<Quad> weights;  ///< By block, then node.
};

/// Values of scratch for a fitted asset's own step, and for each of its samples.
inline constexpr int tangent_slots = 5, sample_slots = 4;

struct AdjointAsset {
  int nodes = 0;  ///< 0 if none of its derivatives is wanted.
  int slot = 0;   ///< Of its tangent, then of its samples.
  int node_slot = 0, figure_slot = 0;
  int figures = 0, first_figure = 0;
  int first_twin = 0;   ///< Each sample has two.
  Reals<Quad> columns;  ///< Each column's left spot, and 1 / its width.
  Reals<Number> bumps;  ///< By step: of the price, relative; 0 where it has not diffused yet.
  Table<NodeMap> maps;  ///< By step. It has blocks in the last step that reads a row.
};

/// There is one for each scenario. All use the same scratch.
struct AdjointPlan {
  Table<AdjointAsset> assets;
  Table<TradePlan> twins;  ///< The first two are the probes.
  int twin_count = 0;
  int samples = 0;      ///< For each asset, beside those of the last step. A multiple of `inputs`.
  int inputs = 1;       ///< Of a step: its end and, in a continuous plan, its volatility.
  double vol_bump = 0;  ///< Relative.
  int trade_slot = 0;   ///< Of the trade's state before the step,
  int prices_slot = 0;  ///< and of the assets'.
  int copy_slot = 0;    ///< Of a moved asset.
  int base_slot = 0;    ///< Of the base scenario's figures.
};

}  // namespace multigrain::pricer
