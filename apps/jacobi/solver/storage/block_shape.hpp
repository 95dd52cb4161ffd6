// The layout of one rank's arrays.
#pragma once

#include <multigrain/core/placement.hpp>
#include <multigrain/halo/halo.hpp>

#include "common/solver/observer.hpp"
#include "jacobi/kernels/backend.hpp"

namespace multigrain::jacobi {

/// Whether a plate is cut along x and along y, so that blocks have halos there.
using Cuts = std::array<bool, 2>;

/// The most sweeps in a pass over a plate of that size. Each needs one more row below and above, so a long
/// and low plate gets few.
int most_sweeps_on(Index nx, Index ny);

/// Where the nodes lie in a block's arrays. Whatever the block's shape, its margins stay in proportion to it.
struct BlockShape {
  /// So many are not worth a team of threads.
  static constexpr Index few_nodes = 1 << 13;

  BlockShape(const halo::Box& owned_box, const Cuts& cuts, int depth, const Kernel& kernel_kind);

  Kernel kernel;
  Cuts cut;
  int most_sweeps = 1;  ///< In a pass.
  Index pitch = 0, rows = 0;
  /// Column 0 lies this many stored rows before the one that holds a row's nodes. 0 unless the block is
  /// narrow.
  Index lead_rows = 0;
  Index patches_across = 0;
  Rect owned;                      ///< In array coordinates.
  Index x_shift = 0, y_shift = 0;  ///< Added to array coordinates, these give the plate's.

  [[nodiscard]] Rect in_arrays(const Rect& on_plate) const { return on_plate.moved(-x_shift, -y_shift); }
  [[nodiscard]] int copies() const { return kernel.multigrid ? 1 : 2 * kernel.ages(); }
  [[nodiscard]] Index row_bytes() const { return pitch * kernel.element_bytes(); }
  [[nodiscard]] Index first_column() const { return lead_rows * pitch; }
  [[nodiscard]] Index stored_rows() const { return lead_rows + rows; }
  [[nodiscard]] Index elements() const { return pitch * stored_rows() + Domain::end_slack; }
  /// The rows that are moved at a time, in set-up and output.
  [[nodiscard]] Index band_rows() const;
  /// For the field, and for `other_bytes` more at each node.
  [[nodiscard]] app::MemoryNeed memory_need(Device device, double other_bytes = 0) const;
};

}  // namespace multigrain::jacobi
