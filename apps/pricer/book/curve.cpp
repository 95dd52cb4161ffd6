#include "pricer/book/curve.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {

double Curve::accumulated(double t, int power) const {
  const auto per_year = [&](std::size_t i) { return power == 2 ? values[i] * values[i] : values[i]; };
  // A point at time 0 accumulates nothing, so the next one also holds before it.
  const std::size_t first = times.size() > 1 && times[0] == 0 ? 1 : 0;
  if (t <= times[first]) return per_year(first) * t;
  if (t >= times.back()) return per_year(times.size() - 1) * t;
  const std::size_t i = std::lower_bound(times.begin(), times.end(), t) - times.begin();
  return std::lerp(per_year(i - 1) * times[i - 1], per_year(i) * times[i],
                   (t - times[i - 1]) / (times[i] - times[i - 1]));
}

bool Curve::flat() const {
  return std::all_of(values.begin(), values.end(), [&](double value) { return value == values[0]; });
}

void Curve::shift(double amount) {
  for (double& value : values) value += amount;
}

}  // namespace multigrain::pricer
