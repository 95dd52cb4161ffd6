// How far to move an input for a finite difference.
#pragma once

#include "pricer/plan/grid.hpp"

namespace multigrain::pricer {

/// A bump is a fraction of the distance over which the price bends. The fraction falls with the run's error,
/// so that the bias of a difference stays well under its standard error, and no further, since noise grows.
class Bumps {
 public:
  /// `relative_error` is the price's standard error without controls, over its payoff's standard deviation.
  Bumps(const Setting& setting, const Trade& trade, const Grid& grid, double relative_error, bool single);

  /// Relative, for a first (delta) or second (gamma) difference.
  [[nodiscard]] double spot(int asset, Greek greek) const;
  [[nodiscard]] double vol(int asset) const;
  [[nodiscard]] double rate() const;
  [[nodiscard]] double years() const;

  /// The relative move of the level over which the price bends.
  [[nodiscard]] double reach() const { return reach_; }

 private:
  [[nodiscard]] double first_fraction(bool discontinuous) const;

  const Setting& setting_;
  const Trade& trade_;
  double first_date_;
  double error_;
  bool single_;
  double reach_;
  double room_;  ///< Between today's level and the nearest trigger that is watched today.
  bool variance_steps_jump_ = false;
  bool price_jumps_ = false;
};

}  // namespace multigrain::pricer
