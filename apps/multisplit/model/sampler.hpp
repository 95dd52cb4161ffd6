// Evaluates expressions without concentrations on the host.
#pragma once

#include "multisplit/kernels/array.hpp"
#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

/// Expressions of time alone.
class TimeTape {
 public:
  TimeTape(const Case& problem, std::span<const Expr> roots)
      : case_(&problem),
        tape_(problem.graph->tape(roots)),
        values_(tape_.nodes.size()),
        results_(roots.size()) {}

  /// One value for each root; they last until the next call.
  std::span<const double> at(double time);

 private:
  const Case* case_;
  Graph::Tape tape_;
  std::vector<double> values_, results_;
};

/// Fills `cells` of component 0 of a host array. `origin` is the global index of the array's cell (0, 0, 0).
void sample(const Case& problem, Expr root, double time, const CellIndex& origin, const Cells& cells,
            const Array& output);
/// The values in `size` cells from the global index `first`, in the order (z, y, x).
std::vector<double> sampled(const Case& problem, Expr root, double time, const CellIndex& first,
                            const CellIndex& size);

/// The values of a CaseOp::link_mean for the cells from `begin` to `end`, in the order (z, y, x).
std::vector<double> link_means(const Case& problem, const Node& leaf, double time, const CellIndex& begin,
                               const CellIndex& end);

/// What a field's leaf needs for the cells from `begin` to `end`.
GriddedField::Frame frame_for(const Case& problem, const Node& node, double time, const CellIndex& begin,
                              const CellIndex& end);
/// For each field, the earlier of the two frames around `time`.
std::vector<Index> frames_at(const Case& problem, double time);

bool is_water(const Case& problem, const CellIndex& cell);

/// The lowest of the cells of water from `cell` down.
CellIndex bed_below(const Case& problem, CellIndex cell);

/// Throws InputError if the cell is land.
CellIndex cell_of_location(const Case& problem, const Location& location);

/// The lowest index along `axis`, which is 0 or 1, at which any cell is water. Empty if all are land.
std::optional<Index> first_wet_slab(const Case& problem, int axis);

}  // namespace multigrain::multisplit
