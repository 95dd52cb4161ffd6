// Conserves water in every cell, so that a uniform concentration stays uniform.
//
// A step takes the volume V of each column through the formula that the species go through,
//
//   V = (the formula's combination of its past volumes) + gamma * (its net inflow)
//
// and that V is what the species then dilute in. So water and matter agree to the rounding, however loosely
// the flow is corrected. The correction only has to keep V near the volume that the bed and the level give,
// and each step aims at that anew, so its error does not add up.
#pragma once

#include "multisplit/solver/water/given_flow.hpp"
#include "multisplit/solver/water/potential_flow.hpp"

namespace multigrain::multisplit {

/// A step's BDF formula, y - gamma f(y) = the sum over the newest states of `psi` times each.
struct Formula {
  double gamma = 0;
  std::span<const double> psi;  ///< One for each of those states.
};

/// For a flow that is corrected. Members that are not const are collective, but for the constructor.
class Water {
 public:
  /// The arguments must outlive it.
  Water(Workspace& workspace, const Discretisation& discrete, Coefficients& coefficients);

  /// Surveys the flow over the run, and corrects a steady one for good. Returns why it is refused, or
  /// nothing.
  std::string set_up();
  /// Whether the members for steps are needed.
  [[nodiscard]] bool moves() const { return moves_; }
  /// After set_up(). `past` has the volumes of the owned columns at the `times` of the known states, or is
  /// empty if they are the given ones.
  void resume(std::span<const double> times, const std::vector<std::vector<double>>& past);
  /// Those of the owned columns.
  [[nodiscard]] std::vector<double> volumes_at(int age) const;

  /// From the best to the worst. The step can be taken after the first two.
  enum class Outcome {
    balanced,
    swollen,  ///< Depths have changed so much since it last said so that the factors are stale.
    drains,   ///< A column empties too fast for the formula's order.
    hurried,  ///< The depth of a shallow column changes too much for one step.
    invalid,  ///< Something is not a number.
  };
  /// Gives the coefficients the flow and the volumes of a step to `time`, which the workspace must be at.
  Outcome begin_step(double time, const Formula& formula);
  /// Replaces psi by that for the changing volumes.
  void weigh_past(std::span<const Storage> states, const Formula& formula, const Array& psi) const;
  /// EstimateErrors::wetness.
  [[nodiscard]] Array wetness() const;
  void accept_step();
  /// After a step of `size` was accepted. Says why the run must not go on, if so.
  std::optional<Breakdown> watch(double size);

  /// What was wrong with the last step that was tried, if that is known.
  [[nodiscard]] const std::optional<Breakdown>& fault() const { return fault_; }
  [[nodiscard]] const WaterBalance& balance() const { return balance_; }

  /// On the device, and on the host.
  static std::array<double, 2> bytes(const Case& problem, const Subdomain& domain);

 private:
  /// The correction that the flow needs at one time, and that flow, as sums of fluxes times lengths.
  struct Need {
    double time = 0, correction = 0, flow = 0;
    Point place{};
    double blocked = 0;        ///< See Continuity.
    double until = -HUGE_VAL;  ///< The next record, if it stands for all the time between two.
  };

  bool evaluate(double time);
  bool evaluate_at(double time);
  [[nodiscard]] unsigned find_inlets();
  double traffic_for(const Plane& surplus, FacePlanes& slopes);
  [[nodiscard]] Point furthest_out(const Plane& surplus);
  std::optional<Need> measure_between(double begin, double end);
  std::optional<Need> measure(double time, double interval);
  std::string survey();
  [[nodiscard]] bool strands(double volume) const;
  [[nodiscard]] Breakdown blockage();
  bool record(const Need& need);
  [[nodiscard]] std::string excess() const;
  [[nodiscard]] std::string refusal(const Breakdown& fault, double time) const;
  [[nodiscard]] Point surface_of(const CellIndex& column) const;
  std::string check_outlets();
  void set_volumes(int age, const Plane& volumes);
  void guess_slopes(double time);
  Outcome check_drying();
  void weigh_columns(int order);

  Workspace& workspace_;
  const Case& case_;
  Volumes& volumes_;
  const Transport& transport_;
  bool moves_;
  bool is_judged_;  ///< Velocities are given, and not only worked out.
  bool gives_vertical_;
  bool has_overhangs_ = false;  ///< Land lies on water, which the vertical flow may then fail to balance.
  double stranded_ = 0;         ///< The sum over the steps of their size times the flux that was blocked.
  GivenFlow given_;
  std::optional<ColumnGrid> grid_;
  std::optional<PotentialFlow> flow_;
  FacePlanes slopes_;
  struct PastFlow {
    std::optional<double> time;
    FacePlanes slopes;
  };
  std::array<PastFlow, 2> past_flows_;  ///< Of the accepted steps, by age.
  Plane surplus_, retained_, wetness_, factored_volumes_;
  Plane last_aims_;                      ///< The volumes that were given for the newest state.
  std::vector<Storage> device_volumes_;  ///< By age.
  Storage device_parts_;                 ///< retained_ and wetness_.
  double time_ = 0;
  GivenFlow::Vertical vertical_;  ///< Of the last step.
  double peak_flow_ = 0;
  double measured_until_ = -HUGE_VAL;
  double traffic_of_loads_ = 0;  ///< This rank's, when it was last measured.
  std::optional<Breakdown> fault_;
  WaterBalance balance_;
};

}  // namespace multigrain::multisplit
