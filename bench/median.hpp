#pragma once

#include <algorithm>
#include <vector>

namespace multigrain::bench {

/// Of an odd count of values.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Of the results of so many calls.
template <class Measure>
double median_of(int count, const Measure& measure) {
  std::vector<double> values(count);
  std::generate(values.begin(), values.end(), measure);
  return median(values);
}

}  // namespace multigrain::bench
