// A front is a jump of the forcing that reaches each cell at a time of its own. A large grid has too many
// such times for steps to land on, so a step may cross one switch of each cell.
//
// Where a cell's load or reaction rate jumps by d at time s, its concentration bends by d (t - s). Adding
// that line to the cell's past states makes them the past of the new branch, and the formula holds across the
// jump. What remains, and a jump in a flux, shows in the step's error, and the step may then land on the
// switch.
#pragma once

#include <deque>

#include "multisplit/model/switches.hpp"
#include "multisplit/solver/newton/splitting.hpp"
#include "multisplit/solver/time/forcing_terms.hpp"
#include "multisplit/solver/time/step_control.hpp"

namespace multigrain::multisplit {

class Fronts {
 public:
  Fronts(const Workspace& workspace, const Volumes& volumes, RankForcing& forcing, Splitting& splitting);

  /// Times over all ranks; infinite where there is none.
  struct Lookahead {
    double limit = HUGE_VAL;         ///< The latest end for the step.
    double first = HUGE_VAL;         ///< The first switch of any cell,
    double second = HUGE_VAL;        ///< and the next after it.
    std::optional<Point> undecided;  ///< A place with an `undecided_comparison`.
  };
  /// Collective. For a step over `times`, which lie within `stretch`, the time between two uniform switches.
  /// `is_fresh` says that no step has yet seen the branches that hold at their start.
  Lookahead look_ahead(Interval times, Interval stretch, bool is_fresh);

  /// A jump in the rate of change of one species' mass, by a load or by reactions.
  struct Jump {
    int species = 0;
    bool is_load = false;
    double rate = 0;
    double delay = 0;  ///< From the newest state.
  };
  /// Moves the known states of `history` onto the branches that hold at the end of `times`, which
  /// look_ahead() has seen. Returns this rank's jumps.
  std::vector<Jump> cross(Interval times, const StepControl& control, std::span<const Storage> history);
  /// Takes back the last cross(), for a step that failed.
  void take_back(std::span<const Storage> history) { shift(history, -1); }

 private:
  struct Event {
    double time = 0;
    Index point = 0;
  };
  struct Group {
    ForcingTerms* forcing = nullptr;
    bool acts_in_cells = false;
    std::deque<Event> events;  ///< Rising, up to the horizon.
  };
  /// The unknowns of the cells that switch in a step.
  struct Crossed {
    std::vector<Event> events;  ///< One for each cell.
    std::vector<CellIndex> cells;
    std::vector<Index> offsets;  ///< By cell and species.
  };

  void extend(Interval times, Interval stretch);
  void find_events(Group& group, const CellTree::Part& part, Interval window, std::vector<Event>& found);
  void survey(const Group& group, Interval times, Lookahead& ahead) const;
  [[nodiscard]] Crossed crossed_in(const Group& group, Interval times, const Array& layout) const;
  [[nodiscard]] std::vector<double> gathered(const std::vector<Index>& offsets, const Array& state) const;
  void shift(std::span<const Storage> history, double sign);

  const Workspace& workspace_;
  const Volumes& volumes_;
  Splitting& splitting_;
  bool any_ = false;  ///< On any rank.
  std::vector<Group> groups_;
  double horizon_ = -HUGE_VAL;
  std::optional<Point> undecided_;
  std::vector<double> output_times_;

  std::optional<CaseEnclosure> rates_;  ///< A copy of the cells' tape, for points and with concentrations.
  CaseEnclosure::Places rate_places_;
  // The last cross().
  Index unknowns_ = 0;
  int states_ = 0;
  Buffer<Index> offsets_;
  Buffer<double> shifts_;  ///< By state and unknown.
};

}  // namespace multigrain::multisplit
