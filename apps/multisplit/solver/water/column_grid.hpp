#pragma once

#include "multisplit/solver/space/column_layout.hpp"

namespace multigrain::multisplit {

/// For the low faces along x and y.
using FacePlanes = std::array<Plane, 2>;

/// The columns of all subdomains. Members that are not const are collective, as the constructor is.
class ColumnGrid : public ColumnLayout {
 public:
  explicit ColumnGrid(const Subdomain& domain);

  /// Gives the halo its owners' values.
  void exchange(Plane& plane);

  /// The bodies of water that faces with a weight above 0 join.
  struct Bodies {
    Plane number;                 ///< Of each column's body, in the halo too; -1 on land.
    std::vector<unsigned> sides;  ///< By body, a bit for each side of the grid that it is open to.
    std::vector<Index> first;     ///< By body, its lowest i + j * (columns in a row).
  };
  /// Land has no volume. No face joins the ends of a periodic axis.
  Bodies find_bodies(const FacePlanes& weights, const Plane& volumes);

  /// The largest of `value(place)` over the owned columns of all ranks, and a column that has it. A value
  /// that is not a number counts as infinite.
  struct Peak {
    double value = -HUGE_VAL;
    CellIndex column{};
  };
  Peak find_peak(const std::function<double(Index)>& value);

 private:
  Plane travelling_;
  std::optional<halo::Exchange> exchange_;
};

}  // namespace multigrain::multisplit
