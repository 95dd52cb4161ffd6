#pragma once

#include "multisplit/solver/space/settling_speeds.hpp"
#include "multisplit/solver/space/volumes.hpp"

namespace multigrain::multisplit {

/// The coefficients of transport on a subdomain, at one time. Where the flow is corrected, Water finishes
/// them.
class Coefficients {
 public:
  Coefficients(Workspace& workspace, const Discretisation& discrete);

  /// The workspace must be at that time.
  void set_time(double time);
  /// The same for the rates of a flow that is corrected in each step, which set_time() leaves alone.
  void set_given_rates(double time);
  /// For speeds of settling that depend on concentrations. It comes before each residual and factorisation.
  void set_state(const Array& state) { settling_->set_state(state); }
  /// Its arrays stay where they are for the whole run.
  [[nodiscard]] const Transport& transport() const { return transport_; }
  [[nodiscard]] const Volumes& volumes() const { return volumes_; }
  [[nodiscard]] Volumes& volumes() { return volumes_; }

  /// The vertical coupling as it is now, which stays until the next call.
  Faces hold_vertical();
  [[nodiscard]] bool vertical_varies() const {
    return held_vertical_.memory.size() > 0 || held_per_volume_.memory.size() > 0 || settling_->vary();
  }

  static double bytes(const Case& problem, const Subdomain& domain, const Discretisation& discrete);

 private:
  struct Axis {
    Storage rates;
    Cells faces;
    std::optional<CompiledProgram> compiled;  ///< If the rates change with time.
  };
  void set_up_axis(int axis, const Discretisation& discrete);
  void set_up_shares();
  void set_up_volumes();
  void derive_vertical() const;

  Workspace& workspace_;
  Discretisation::Correction correction_;
  std::array<Axis, 3> axes_;
  Storage reach_, share_, volume_, per_volume_, held_vertical_, held_per_volume_;
  Volumes volumes_;
  Transport transport_;
  std::optional<SettlingSpeeds> settling_;
};

}  // namespace multigrain::multisplit
