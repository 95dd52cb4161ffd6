#include "pricer/estimate/bias_bound.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {
namespace {
constexpr double greatest_ratio = 0.8;
/// In standard errors. The Greeks of one trade put dozens of changes to this test.
constexpr double clearly = 3;
}  // namespace

BiasBound BiasBound::of_first_order() {
  BiasBound bound;
  bound.least_ratio_ = 0.5;
  return bound;
}

void BiasBound::add(double steps_per_year, const Estimate& change, bool resolved) {
  const double seen = std::abs(change.value);
  double size = std::hypot(seen, change.std_error);
  if (!halvings_.empty()) {
    const Halving& before = halvings_.back();
    const double earlier = std::abs(before.change.value);
    const double least = (seen - clearly * change.std_error) / (earlier + before.change.std_error);
    const bool contradicts = seen - clearly * change.std_error > ratio_ * before.size;
    if (least > 0.5) {
      ratio_ = std::min(least, greatest_ratio);
    } else if (earlier > 4 * before.change.std_error) {
      ratio_ = std::clamp(size / earlier, least_ratio_, std::max(ratio_, 0.5));
    }
    stalls_ = least > 0.9 ? stalls_ + 1 : 0;
    // A change may be small only because it is passing through 0.
    if (resolved && !contradicts) size = std::clamp(size, before.size / 4, ratio_ * before.size);
  }
  halvings_.push_back({steps_per_year, change, size});
}

bool BiasBound::rests_on_noise() const {
  return !empty() && std::abs(halvings_[0].change.value) < clearly * halvings_[0].change.std_error;
}

double BiasBound::at(double steps_per_year) const {
  double bias = halvings_.back().size * ratio_ / (1 - ratio_);
  if (steps_per_year >= finest()) return bias * std::pow(steps_per_year / finest(), std::log2(ratio_));
  for (const Halving& halving : halvings_)
    bias += halving.size * std::clamp(halving.steps_per_year / steps_per_year - 1, 0.0, 1.0);
  return bias;
}

}  // namespace multigrain::pricer
