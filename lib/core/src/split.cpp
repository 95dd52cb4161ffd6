#include <multigrain/core/error.hpp>
#include <multigrain/core/split.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace multigrain {

std::vector<Index> split_by_weight(Index total, std::span<const double> weights) {
  const long double sum = std::accumulate(weights.begin(), weights.end(), 0.0L);
  if (!(sum > 0) ||
      std::any_of(weights.begin(), weights.end(), [](double w) { return w < 0 || std::isinf(w); }))
    throw InputError("weights must be finite and not negative, and at least one must be positive");

  // Rounding the running total, not each share, makes the shares add up.
  std::vector<Index> shares;
  long double running = 0;
  Index given = 0;
  for (const double weight : weights) {
    running += weight;
    const Index end = running == sum ? total : std::llround(total * (running / sum));
    shares.push_back(end - given);
    given = end;
  }
  return shares;
}

}  // namespace multigrain
