#pragma once

#include "multisplit/model/results.hpp"
#include "multisplit/solver/space/coefficients.hpp"
#include "multisplit/solver/water/column_grid.hpp"

namespace multigrain::multisplit {

/// The case's flow at one time, summed over each of the solved columns, and the way back from a correction of
/// those sums to the cells. Volumes are over the mesh's cell_volume(). No member communicates.
class GivenFlow {
 public:
  /// The arguments must outlive it.
  GivenFlow(Workspace& workspace, const Discretisation& discrete, Coefficients& coefficients);

  /// Sets the members below, and the coefficients' rates as they are given. The workspace must be at that
  /// time.
  void evaluate(double time);

  FacePlanes fluxes, weights;
  Plane gain;    ///< By the given flow and the loads.
  Plane inflow;  ///< By the loads alone.
  Plane volumes, depths;
  double discharge = 0;
  /// The sum over this rank's horizontal faces of the magnitudes of the fluxes, times the mesh's spacings.
  double traffic = 0;
  std::optional<Breakdown> fault;  ///< A discharge or a load's water that cannot be used.

  /// See Continuity.
  struct Vertical {
    double changed = 0, given = 0, blocked = 0;
  };
  /// Adds the flow of `slopes`, balances each cell by the vertical flow, and sets the cells' volumes from
  /// those of the `columns`, which are on the device. The result is 0 unless it `measures`.
  Vertical correct(const FacePlanes& slopes, const Array& columns, bool measures);
  /// Vertical::blocked of each column, as it was last measured.
  [[nodiscard]] Plane blocked();

  /// A plane on the device, and the way there.
  [[nodiscard]] Storage device_plane(int components = 1) const;
  void upload(std::initializer_list<const Plane*> planes, const Storage& target);

  static double bytes(const Case& problem, const Subdomain& domain);

 private:
  /// An array that expressions fill.
  struct Computed {
    Storage storage;
    std::optional<CompiledProgram> program;  ///< If they change with time.
  };
  Computed compute(std::span<const Expr> components, unsigned varies);
  /// Valid until the next copy to or from the device.
  Array download(const Storage& storage);
  void find_outfalls();
  void add_loads(double time);
  [[nodiscard]] Cells with_high_faces() const;

  Workspace& workspace_;
  Coefficients& coefficients_;
  ColumnLayout layout_;
  Computed weights_, shares_, sizes_;
  Storage sums_, slopes_, blocked_, inflow_;
  Plane gross_;            ///< ColumnFlows::traffic along one axis.
  Buffer<double> staged_;  ///< Pinned, for the copies to and from a GPU.
  Index in_flight_ = 0;    ///< The values at its start that the GPU may not have read yet.
  TimeTape waters_;        ///< Of the point loads, and then the discharge.
  struct Outfall {
    std::size_t load = 0, target = 0;
    Index column = 0;
  };
  std::vector<Outfall> outfalls_;
  std::vector<double> poured_;  ///< By target, what inflow_ holds.
  Buffer<Index> targets_;
  Buffer<double> device_poured_;
};

}  // namespace multigrain::multisplit
