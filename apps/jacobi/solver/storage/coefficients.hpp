// One rank's arrays of what differs from node to node, beside the field and laid out as it is.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>

#include "jacobi/model/rasterizer.hpp"
#include "jacobi/solver/storage/block_shape.hpp"

namespace multigrain::jacobi {

class Coefficients {
 public:
  /// A charge is stored in that `unit` of potential.
  Coefficients(const Rasterizer& rasterizer, const BlockShape& shape, double unit, Memory memory,
               gpu::StreamHandle stream);

  static double bytes_per_node(const Plate& plate, const Kernel& kernel);

  /// What the plate or the kernel does not need is null. For multigrid's charge, see Block::lay_out_charge().
  [[nodiscard]] Links links() const { return {east_.data(), north_.data(), charge_.data(), fixed_.data()}; }
  /// For a solver that has taken its own copy.
  void drop_weights() {
    east_ = {};
    north_ = {};
  }

 private:
  Buffer<double> east_, north_, charge_;
  Buffer<std::uint8_t> fixed_;
};

}  // namespace multigrain::jacobi
