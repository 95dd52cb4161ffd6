#pragma once

#include "multisplit/model/discretisation.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

/// The coefficients of transport on a subdomain, at one time.
class Coefficients {
 public:
  Coefficients(Workspace& workspace, const Discretisation& discrete);

  /// The workspace must be at that time.
  void set_time(double time);
  /// Whether a speed of settling depends on concentrations. If so, set_state() must come before each
  /// residual and each factorisation.
  [[nodiscard]] bool follow_state() const { return settling_follows_state_; }
  void set_state(const Array& state);
  /// Its arrays stay where they are for the whole run.
  [[nodiscard]] const Transport& transport() const { return transport_; }

  /// The vertical coupling as it is now, which set_time() leaves alone until the next call.
  Faces hold_vertical();
  [[nodiscard]] bool vertical_varies() const { return held_vertical_.memory.size() > 0; }

  /// The largest imbalance of the flow through a cell, and the largest flow through a face.
  [[nodiscard]] std::array<double, 2> imbalance() const;

  static double bytes(const Case& problem, const Subdomain& domain, const Discretisation& discrete);

 private:
  struct Axis {
    Storage rates;
    Cells faces;
    std::optional<CompiledProgram> compiled;  ///< If the rates change with time.
  };
  void set_up_axis(int axis, const Discretisation& discrete);
  void set_up_shares();
  void derive_vertical() const;

  Workspace& workspace_;
  std::array<Axis, 3> axes_;
  Storage reach_, share_, held_vertical_;
  Buffer<Settling> settling_;
  Storage speeds_;
  std::optional<CompiledProgram> speed_laws_;
  bool settling_follows_state_ = false;
  Transport transport_;
};

}  // namespace multigrain::multisplit
