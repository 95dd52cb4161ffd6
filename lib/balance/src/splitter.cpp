#include <multigrain/balance/splitter.hpp>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "search.hpp"

namespace multigrain::balance {
namespace {

using Costs = std::vector<Cost>;
using Choice = std::optional<Split>;

void check_costs(Index total, std::span<const Cost> costs, const SplitOptions& options) {
  constexpr Index most = Index{1} << 50;
  if (costs.empty() || total < 0 || total > most || options.granule < 1 || options.granule > most)
    throw InputError("a split needs a rank, a granule from 1 to 2^50, and from 0 to 2^50 units");
  for (const Cost& cost : costs)
    for (const double value : {cost.fixed_s, cost.unit_s, cost.border_s, cost.idle_w, cost.busy_w})
      if (!std::isfinite(value) || value < 0 || cost.unit_s == 0 || cost.capacity < 0)
        throw InputError("costs must be finite and not negative, and the cost of a unit above 0");
}

double score(const Split& split, Objective objective) {
  return objective == Objective::time ? split.step_s : split.step_joules;
}

template <class Keep>
Costs only(Costs costs, Keep keep) {
  for (std::size_t rank = 0; rank < costs.size(); ++rank)
    if (!keep(rank)) costs[rank].capacity = 0;
  return costs;
}

Choice best_split(Index total, const Costs& costs, Objective objective) {
  const auto shares = (objective == Objective::time ? least_time_shares : least_energy_shares)(total, costs);
  return shares ? Choice(predict(costs, *shares)) : std::nullopt;
}

std::string reason_for(const Cost& cost, Objective objective, double step_s, double gain_forgone) {
  if (cost.capacity == 0) return "its memory cannot hold the smallest share";
  if (gain_forgone > 0) {
    const long tenths = std::lround(1000 * gain_forgone);
    return "it would save " + std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) +
           "%, which is within the calibration's error";
  }
  if (cost.seconds(1, 0) > step_s)
    return "its smallest share would take longer than the others need for all the work";
  if (objective == Objective::energy) return "it would add more energy than it saves";
  return "its fixed and border costs would take more time than it saves";
}

}  // namespace

Index Split::begin(int rank) const { return std::accumulate(units.begin(), units.begin() + rank, Index{0}); }

Split predict(std::span<const Cost> costs, std::vector<Index> units) {
  if (units.size() != costs.size()) throw InputError("expected one share for each rank");
  Split split{.units = std::move(units), .reasons = std::vector<std::string>(costs.size())};
  const auto ends = ends_of(split.units);
  double idle_w = 0;
  for (std::size_t rank = 0; rank < costs.size(); ++rank) {
    const double seconds = costs[rank].seconds(split.units[rank], borders_of(rank, ends));
    split.rank_s.push_back(seconds);
    split.step_s = std::max(split.step_s, seconds);
    split.step_joules += costs[rank].busy_w * seconds;
    idle_w += costs[rank].idle_w;
  }
  split.step_joules += idle_w * split.step_s;
  return split;
}

Split split(Index total, std::span<const Cost> costs, const SplitOptions& options) {
  check_costs(total, costs, options);
  const Index granules = divide_up(total, options.granule);
  Costs coarse(costs.begin(), costs.end());
  std::set<int> kinds;
  for (Cost& cost : coarse) {
    cost.unit_s *= static_cast<double>(options.granule);
    cost.capacity = cost.capacity >= total ? unlimited : cost.capacity / options.granule;
    kinds.insert(cost.kind);
  }
  const Choice mixed = best_split(granules, coarse, options.objective);
  if (!mixed) throw InputError("the ranks' memory cannot hold the work; use a smaller size or more nodes");

  Choice plain;
  for (const int kind : kinds.size() > 1 ? kinds : std::set<int>{}) {
    Choice one = best_split(granules, only(coarse, [&](auto rank) { return coarse[rank].kind == kind; }),
                            options.objective);
    if (one && (!plain || score(*one, options.objective) < score(*plain, options.objective)))
      plain = std::move(one);
  }
  const double gain = plain ? 1 - score(*mixed, options.objective) / score(*plain, options.objective) : 1;
  const Split& chosen = gain > options.least_gain || !plain ? *mixed : *plain;

  std::vector<Index> units = chosen.units;
  Index left = total;
  for (Index& share : units) left -= share = std::min(share * options.granule, left);
  Split result = predict(costs, units);
  for (std::size_t rank = 0; rank < costs.size(); ++rank)
    if (units[rank] == 0)
      result.reasons[rank] =
          reason_for(coarse[rank], options.objective, chosen.step_s, mixed->units[rank] > 0 ? gain : 0);
  return result;
}

}  // namespace multigrain::balance
