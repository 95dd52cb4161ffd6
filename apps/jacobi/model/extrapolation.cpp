#include "jacobi/model/extrapolation.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::jacobi {
namespace {

/// The change that led to a value. `age` is 0 for the last.
double step_of(std::span<const double> values, std::size_t age) {
  return values[values.size() - 1 - age] - values[values.size() - 2 - age];
}

/// Richardson's extrapolation of three values, at the order that they show. That is 2 for a smooth field, 4/3
/// at a right-angled corner, 1 at the edge of a thin strip, and less where dielectrics meet there.
std::optional<double> richardson(std::span<const double> values, std::size_t age) {
  if (values.size() < age + 3) return std::nullopt;
  const double ratio = step_of(values, age + 1) / step_of(values, age);
  if (!(ratio >= 1.4 && ratio <= 5)) return std::nullopt;
  return values[values.size() - 1 - age] + step_of(values, age) / (std::min(ratio, 4.0) - 1);
}

}  // namespace

std::optional<Limit> extrapolate(std::span<const double> values, const ErrorSources& sources) {
  const auto [noise, levels_short, curved, pointwise] = sources;
  if (values.size() < least_levels) return std::nullopt;
  const double last = values.back();
  const double newest = step_of(values, 0);
  const double middle = step_of(values, 1);
  const double oldest = step_of(values, 2);
  if (!std::isfinite(newest + middle + oldest)) return std::nullopt;
  if (std::max({std::abs(newest), std::abs(middle), std::abs(oldest) / 4}) <= noise)
    return Limit{last, 4 * noise};

  // The last step, or what the ones before it would come to if they halved.
  const double step = std::max({std::abs(newest), std::abs(middle) / 2, std::abs(oldest) / 4});
  const auto limit = richardson(values, 0);
  const auto before = richardson(values, 1);
  if (limit && before) {
    // Two extrapolations may agree by chance, so a third has a say, and a part of the correction is in doubt.
    const double drift =
        std::max(std::abs(*limit - *before), std::abs(*before - richardson(values, 2).value_or(*before)) / 4);
    const double doubt = std::max(0.05 * std::abs(*limit - last), pointwise ? step / 2
                                                                  : curved  ? step / 5
                                                                            : 0);
    return Limit{*limit, (2 + levels_short) * drift + doubt + noise};
  }
  const auto creeps = [](double earlier, double later) {
    return earlier / later > 0 && earlier / later < 1.7;
  };
  const bool one_way = newest * middle > 0 && middle * oldest > 0 && std::abs(newest) > std::abs(oldest) / 2;
  if (one_way && (!pointwise || (creeps(oldest, middle) && creeps(middle, newest)))) return std::nullopt;
  return Limit{last, (3 + levels_short) * step + noise};  // the steps are uneven, so nothing is extrapolated
}

bool diverges(std::span<const double> values) {
  return values.size() >= least_levels && step_of(values, 0) / step_of(values, 1) > 0.95 &&
         step_of(values, 1) / step_of(values, 2) > 0.9;
}

}  // namespace multigrain::jacobi
