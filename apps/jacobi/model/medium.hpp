// What lies between the nodes: the weights of the links, and the charge around each node.
//
// The scheme is one of finite volumes. A link's weight is the permittivity between its two nodes, times the
// length of the face between them, over their distance. Where dielectrics meet inside that area, layers
// across the link count in series and layers along it in parallel. Where a border is slanted, it matters
// which is done first. The two orders bound the truth, and every link takes their geometric mean. What an
// electrode covers does not count.
#pragma once

#include <span>

#include "jacobi/model/mesh.hpp"

namespace multigrain::jacobi {

/// For some nodes of one row. The three are equally long.
struct RowOfLinks {
  std::span<double> east, north;  ///< The weights of the links to the next node and the next row.
  std::span<double> charge;
};

class Medium {
 public:
  explicit Medium(const Plate& plate);

  /// Fills in the nodes of row y from column x. Off the plate, all is 0. No bit depends on x.
  void weigh(const Mesh& mesh, Index x, Index y, const RowOfLinks& row) const;
  /// At points of one horizontal line, in cells.
  [[nodiscard]] std::vector<double> permittivities(double y, std::span<const double> xs) const;

 private:
  struct Layer {
    Outline outline;
    double value;
  };
  struct Slice;

  /// How closely slices follow the layers.
  enum class Follow { corners, every_bend };

  /// Slices that fill the strip between two heights.
  [[nodiscard]] std::vector<Slice> slice(const std::vector<Layer>& layers, double background,
                                         const Span& strip, Follow follow) const;

  std::vector<Layer> dielectrics_, charges_;
  std::vector<Outline> electrodes_;
  double cell_area_;
};

}  // namespace multigrain::jacobi
