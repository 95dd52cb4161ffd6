// The layers of one material that lie between two borders, of which one is curved or slanted.
//
// A link's weight is exact for flat layers, however thin. A curved one needs cells of its own: in a coarser
// grid, flux passes around it from link to link.
#pragma once

#include "jacobi/model/fitted_grid.hpp"

namespace multigrain::jacobi {

class ThinLayers {
 public:
  /// Borders may meet, so that the very least gap is 0. What counts is the gap along this part of a shape.
  static constexpr double broad_share = 0.25, narrow_share = 0.0625;

  explicit ThinLayers(const Plate& plate);

  /// The fewest cells that lie across a layer along `share` of some shape, or across a neck. Infinite if
  /// there is no layer.
  [[nodiscard]] double cells_across(const Mesh& mesh, double share) const;
  /// Whether the mesh is fine enough for an estimate of its error.
  [[nodiscard]] bool resolved_by(const Mesh& mesh) const { return cells_across(mesh, broad_share) >= 2; }
  /// The nodes of the first of the meshes that is. Nothing if a plate of `own_nodes` cannot afford that one.
  [[nodiscard]] std::optional<double> nodes_to_resolve(const FittedMeshes& meshes, double own_nodes) const;
  /// Throws InputError if the plate's own grid would miss a layer that has much effect.
  void check(const Plate& plate) const;

 private:
  /// Where a line passes through a layer.
  struct Passage {
    Span span;
    double contrast;  ///< The factor by which its permittivity is below both neighbours', or above both.
    int line;
    /// A strong layer is at its thinnest here, and its borders do not meet. One leak there would short it.
    bool neck = false;
  };
  /// The layers beside one shape's border, as evenly spaced lines along one axis meet them.
  struct Scan {
    std::size_t shape;  ///< The dielectrics count first, and then the electrodes.
    int axis;
    double pitch;
    std::vector<Passage> passages;  ///< In the order of their lines.

    void find_necks();
    /// The layer's thickness, if it leaks on a grid that is `finer` times as fine as the plate's.
    /// `estimated` tells whether that grid's error will be stated.
    [[nodiscard]] std::optional<double> leak(double finer, bool estimated) const;
  };

  std::vector<Scan> scans_;
};

}  // namespace multigrain::jacobi
