// The step bias of one figure, from the changes that halving the steps was seen to make.
#pragma once

#include <vector>

#include "pricer/estimate/statistics.hpp"

namespace multigrain::pricer {

/// The bias at some steps is the sum of the changes of all further halvings. Noise soon hides those, so each
/// is taken as a fixed ratio of the one before, unless its own measurement says clearly otherwise.
class BiasBound {
 public:
  /// A scheme of second order may hide a small term of the first, so by default no order above 1.5 is
  /// assumed.
  BiasBound() = default;
  /// Its first changes may shrink faster, by chance or through terms of higher order. The later ones do not.
  static BiasBound of_first_order();

  /// `change` is the figure at `steps_per_year` less that at half as many. Calls come in order of doubling
  /// steps. `resolved` is false where the steps before say nothing about these.
  void add(double steps_per_year, const Estimate& change, bool resolved);

  [[nodiscard]] bool empty() const { return halvings_.empty(); }
  [[nodiscard]] double finest() const { return empty() ? 0 : halvings_.back().steps_per_year; }
  /// From half the coarsest steps that were added.
  [[nodiscard]] double at(double steps_per_year) const;
  /// Whether even the first change was not told from its noise.
  [[nodiscard]] bool rests_on_noise() const;
  /// How many of the last halvings in a row clearly changed the figure as much as the one before.
  [[nodiscard]] int stalls() const { return stalls_; }

 private:
  struct Halving {
    double steps_per_year;
    Estimate change;
    double size;
  };

  std::vector<Halving> halvings_;
  double ratio_ = 0.5;  ///< First order, until another is seen.
  double least_ratio_ = 0.35;
  int stalls_ = 0;
};

}  // namespace multigrain::pricer
