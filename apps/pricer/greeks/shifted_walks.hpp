// Plans the values that one trade takes in markets with an input moved, on the same random numbers.
#pragma once

#include <array>

#include "pricer/plan/job_builder.hpp"

namespace multigrain::pricer {

/// Of v0, kappa, theta, vol_of_vol and rho.
using HestonShift = std::array<double, 5>;

/// How far the inputs of an asset move.
struct Shift {
  double spot = 0;  ///< Relative.
  double vol = 0;
  double rate = 0;
  double years = 0;     ///< That pass.
  double variance = 0;  ///< That the first steps of an asset with `vol` lose, with their drift unchanged.
  HestonShift heston = {};

  [[nodiscard]] Shift times(double factor) const {
    Shift result{spot * factor, vol * factor, rate * factor, years * factor, variance * factor, heston};
    for (double& amount : result.heston) amount *= factor;
    return result;
  }
  bool operator==(const Shift&) const = default;
};

template <class Value>
struct Sides {
  Value up, down;
};

inline Sides<Shift> both_ways(const Shift& up) { return {up, up.times(-1)}; }

/// Each value is an outcome of the builder. It is a twin, which shares the unmoved walk, or where that cannot
/// be, a scenario with a walk of its own.
class ShiftedWalks {
 public:
  /// Walks on different grids come one after another, and use the same scratch. The first fills `slots`.
  /// `trade` is the group's only one. The builder, the group and `slots` must outlive this.
  ShiftedWalks(JobBuilder& builder, const Group& group, Grid grid, const TradePlan& trade,
               std::vector<int>& slots);

  [[nodiscard]] int unmoved() const { return unmoved_; }
  /// For each asset, the outcomes where it alone has moved. `for_curvature` is for a second difference.
  std::vector<Sides<int>> move_each(const std::vector<Sides<Shift>>& shifts, bool for_curvature = false);
  Sides<int> move_all(const Sides<Shift>& shifts);
  /// An outcome is a value at maturity.
  [[nodiscard]] double discount(const Shift& shift = {}) const;

 private:
  /// One asset, with the rate and the steps that go with it.
  struct Moved {
    Asset asset;
    Curve rate;
    Grid grid;
  };

  [[nodiscard]] Moved moved(int i, const Shift& shift) const;
  AssetPlan add_moved(int i, const Shift& shift);
  int add_own_walk(const std::vector<AssetPlan>& assets, const Shift& shift);

  int claim(int count);
  Sides<int> claim_copies();
  [[nodiscard]] Copying copying_for(int i, const Sides<Shift>& shifts, bool for_curvature) const;
  void add_pair(int i, const Sides<Shift>& shifts, Sides<int> slots, bool for_curvature);
  Reals<ScaleStep> add_factors(int i, const Sides<Shift>& shifts);
  Reals<TangentStep> add_tangent(int i, const Shift& shift);
  int add_twin(int asset, int copy_slot, const Shift& shift);

  JobBuilder& builder_;
  const Group& group_;
  const Market& market_;
  Grid grid_;
  TradePlan trade_;
  std::vector<int>& slots_;
  std::size_t claimed_ = 0;
  std::vector<AssetPlan> assets_;
  Scenario scenario_;
  int unmoved_;
  Reals<Dates> dates_;  ///< Of twins whose rate and time have not moved.
};

}  // namespace multigrain::pricer
