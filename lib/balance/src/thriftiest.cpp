// For a given team of ranks and a given time, the thriftiest ranks should be full. Energy is then piecewise
// linear in the time, with corners at the team's quickest time and where a rank reaches its capacity. Whole
// units add a staircase, so the next few stairs after each corner are tried too. Up to 10 ranks, every team
// is tried; beyond, teams of the thriftiest so many.
#include <cmath>
#include <numeric>

#include "search.hpp"

namespace multigrain::balance {
namespace {

class EnergySearch {
 public:
  EnergySearch(Index total, std::span<const Cost> costs)
      : total_(total), costs_(costs), order_(costs.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    const auto unit_joules = [&](std::size_t rank) { return costs[rank].busy_w * costs[rank].unit_s; };
    std::stable_sort(order_.begin(), order_.end(),
                     [&](auto a, auto b) { return unit_joules(a) < unit_joules(b); });
  }

  /// `is_member` takes a place in the order of thrift.
  template <class Predicate>
  void try_team(Predicate is_member, bool thoroughly) {
    std::vector<Cost> team(costs_.begin(), costs_.end());
    std::vector<Index> capacities(team.size());
    for (std::size_t place = 0; place < team.size(); ++place) {
      Cost& cost = team[order_[place]];
      capacities[order_[place]] = cost.capacity = is_member(place) ? std::min(cost.capacity, total_) : 0;
    }
    const auto quick = quickest_shares(total_, team);
    if (!quick) return;
    const double quickest_s = consider(*quick);
    if (!thoroughly) return;
    const auto ends = ends_of(capacities);
    const auto borders = [&](std::size_t rank) { return borders_of(rank, ends); };
    try_stairs(team, borders, quickest_s);
    for (std::size_t rank = 0; rank < team.size(); ++rank)
      if (const double full_s = team[rank].seconds(team[rank].capacity, borders(rank)); full_s > quickest_s)
        try_stairs(team, borders, full_s);
  }

  [[nodiscard]] std::optional<std::vector<Index>> best() const {
    return best_ ? std::optional(best_->units) : std::nullopt;
  }

 private:
  template <class Borders>
  void try_stairs(const std::vector<Cost>& team, Borders borders, double seconds) {
    for (int stair = 0; stair < 16 && std::isfinite(seconds); ++stair) {
      std::vector<Index> units(team.size());
      Index left = total_;
      double next_s = INFINITY;
      for (const std::size_t rank : order_) {
        const Index most = units_within(team[rank], borders(rank), seconds, total_);
        left -= units[rank] = std::min(most, left);
        if (most < team[rank].capacity)
          next_s = std::min(next_s, team[rank].seconds(most + 1, borders(rank)));
      }
      if (left == 0) consider(units);
      seconds = next_s;
    }
  }

  /// Returns the time.
  double consider(const std::vector<Index>& units) {
    const Split candidate = predict(costs_, units);
    if (!best_ ||
        std::pair(candidate.step_joules, candidate.step_s) < std::pair(best_->step_joules, best_->step_s))
      best_ = candidate;
    return candidate.step_s;
  }

  Index total_;
  std::span<const Cost> costs_;
  std::vector<std::size_t> order_;
  std::optional<Split> best_;
};

}  // namespace

std::optional<std::vector<Index>> thriftiest_shares(Index total, std::span<const Cost> costs) {
  EnergySearch search(total, costs);
  if (costs.size() <= 10) {
    for (unsigned team = (1U << costs.size()) - 1; team > 0; --team)
      search.try_team([&](std::size_t place) { return (team >> place & 1) != 0; }, true);
  } else {
    for (std::size_t count = costs.size(); count > 0; count -= 1 + count / 32)
      search.try_team([&](std::size_t place) { return place < count; }, false);
  }
  return search.best();
}

}  // namespace multigrain::balance
