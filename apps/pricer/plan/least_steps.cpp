#include "pricer/plan/least_steps.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {
namespace {

bool is_constant(const LocalVol& table) {
  const auto same = [&](double vol) { return vol == table.values[0][0]; };
  return std::all_of(table.values.begin(), table.values.end(),
                     [&](const auto& row) { return std::all_of(row.begin(), row.end(), same); });
}

bool takes_euler_steps(const Asset& asset) { return asset.local_vol && !is_constant(*asset.local_vol); }

/// The greatest mean variance per year of any asset, over short pieces of the time until `years`.
double peak_variance_rate(const Process& process, double years) {
  constexpr int piece_count = 64;
  const double piece = years / piece_count;
  double peak = 0;
  for (const Asset& asset : process.market.assets)
    for (int i = 0; i < piece_count; ++i)
      peak = std::max(peak, asset.variance(i * piece, (i + 1) * piece) / piece);
  return peak;
}

/// A path covers the distance dx / volatility in each unit of its Brownian motion.
double distance(double from, double to, double vol) { return std::abs(std::log(to / from)) / vol; }

/// The steps per year at which the volatility changes by at most half within one deviation of a step, between
/// two neighbouring points of a row.
double steps_for_slope(const std::vector<double>& spots, const std::vector<double>& row, int from, int to) {
  const double slope = (row[to] - row[from]) / (spots[to] - spots[from]) * (spots[from] + spots[to]) / 2;
  return std::pow(slope / 0.5, 2);
}

/// The steps per year whose deviation is half the width of the corner at a point of a row. Steps that pass
/// over a corner see its mean variance, where paths feel the harmonic mean. 0 if the two hardly differ.
double steps_for_corner(const std::vector<double>& spots, const std::vector<double>& row, int at,
                        double years) {
  constexpr double least_effect = 1e-4;  // as a part of the variance to maturity
  const int below = std::max(at - 1, 0), above = std::min<int>(at + 1, std::ssize(spots) - 1);
  // The table is flat beyond its ends.
  const double left = below < at ? spots[at] - spots[below] : spots[above] - spots[at];
  const double right = above > at ? spots[above] - spots[at] : left;
  const double depth = 1 - std::lerp(row[below], row[above], left / (left + right)) / row[at];
  const double width = distance(spots[at], spots[at] + (left + right) / 2, row[at]);
  return depth * depth * width > least_effect * std::sqrt(years) ? std::pow(2 / width, 2) : 0;
}

/// The most that any part of a row asks for, within the distance `reach` of the spot.
double steps_for_row(const Asset& asset, const std::vector<double>& row, double reach, double years) {
  const std::vector<double>& spots = asset.local_vol->spots;
  const int last = static_cast<int>(spots.size()) - 1;
  const LocalVol::Place today = LocalVol::locate(spots, asset.spot);
  double steps = 0;
  for (const int way : {1, -1}) {
    double at = asset.spot;
    double covered = 0;
    for (int from = way > 0 ? today.below : today.above; from + way >= 0 && from + way <= last; from += way) {
      const int to = from + way;
      if (way * (spots[from] - at) > 0) covered += distance(at, spots[from], row[from]);
      if (covered > reach) break;
      if (way * (spots[from] - at) > 0) at = spots[from];
      steps =
          std::max({steps, steps_for_slope(spots, row, from, to), steps_for_corner(spots, row, from, years)});
      if (way * (spots[to] - at) <= 0) continue;
      covered += distance(at, spots[to], std::max(row[from], row[to]));
      at = spots[to];
    }
  }
  return steps;
}

/// A variance forgets its start within 1 / kappa, and reaches 0 and comes back within a few times its mean
/// over vol_of_vol^2.
double steps_for_variance(const Asset& asset, double years) {
  const double mean = asset.variance(0, years) / years;
  if (!(mean > 0)) return 0;
  return std::max(asset.heston->kappa, std::pow(asset.heston->vol_of_vol, 2) / (5 * mean));
}
}  // namespace

bool steps_are_exact(const Process& process, const Trade& trade) {
  if (trade.maturity == 0) return true;
  const bool continuous = trade.contract.schedule.continuous;
  const bool exact_bridge = trade.contract.between == Between::extremum && process.assets() == 1 &&
                            process.underlying.always_positive();
  if (continuous && !exact_bridge) return false;
  return std::none_of(process.market.assets.begin(), process.market.assets.end(), [&](const Asset& asset) {
    return asset.heston || takes_euler_steps(asset) || (continuous && asset.jumps.intensity > 0);
  });
}

bool steps_are_exact(const Group& group) {
  return std::ranges::all_of(group.trades,
                             [&](const Trade* trade) { return steps_are_exact(*group.process, *trade); });
}

bool bias_is_of_first_order(const Process& process, const Trade& trade) {
  const bool continuous = trade.contract.schedule.continuous;
  return (continuous && trade.contract.between == Between::extremum) ||
         std::ranges::any_of(process.market.assets, [&](const Asset& asset) {
           return takes_euler_steps(asset) || (continuous && asset.jumps.intensity > 0);
         });
}

// A bridge spans a corridor of 6 standard deviations with a chance near 1e-8.
double corridor_steps_per_year(const Process& process, const Trade& trade) {
  if (trade.maturity == 0 || trade.contract.corridor == 0) return 0;
  return 36 * peak_variance_rate(process, trade.maturity) / std::pow(trade.contract.corridor, 2);
}

double valid_steps_per_year(const Group& group) {
  const Process& process = *group.process;
  double steps = 0;
  for (const Trade* trade : group.trades) {
    steps = std::max(steps, corridor_steps_per_year(process, *trade));
    // The weights see a path at the ends of its steps, and must bound what it pays between them.
    if (!group.tilts.empty() && trade->contract.schedule.continuous && trade->contract.extent.grows_early)
      steps = std::max(steps, 2 * peak_variance_rate(process, trade->maturity));
  }
  // Over a longer step, Heston's price has no finite mean to correct.
  for (const Asset& asset : process.market.assets)
    if (asset.heston) steps = std::max(steps, 2 * asset.heston->rho * asset.heston->vol_of_vol);
  return steps;
}

double least_steps_per_year(const Group& group) {
  double steps = 0;
  for (const Trade* trade : group.trades)
    if (!steps_are_exact(*group.process, *trade)) steps = std::max({steps, 8 / trade->maturity, 4.0});
  return steps;
}

std::vector<double> resolving_steps_per_year(const Group& group, const std::vector<Period>& periods) {
  double deviations = 4;
  for (const Tilt& tilt : group.tilts) deviations = std::max(deviations, tilt.deviations + 2);
  const double years = group.horizon();
  double throughout = 0;
  std::vector<double> steps(periods.size());
  for (const Asset& asset : group.process->market.assets) {
    for (const Trade* trade : group.trades)
      if (asset.heston) throughout = std::max(throughout, steps_for_variance(asset, trade->maturity));
    if (!asset.local_vol) continue;
    const LocalVol& table = *asset.local_vol;
    const double carry = std::abs(asset.carry(group.process->market.rate, 0, years).total());
    const double reach = asset.jumps.intensity > 0 || !asset.dividends.empty()
                             ? HUGE_VAL
                             : std::sqrt(years) * (deviations + carry / std::sqrt(asset.variance(0, years)));
    std::vector<double> by_row;
    for (int row = 0; row <= LocalVol::locate(table.times, years).above; ++row)
      by_row.push_back(steps_for_row(asset, table.values[row], reach, years));
    for (std::size_t s = 0; s < periods.size(); ++s) {
      // A row that starts or ends on the period's own date does not reach into it.
      const double margin = std::min(same_date_years, periods[s].years() / 2);
      const int last = LocalVol::locate(table.times, periods[s].to - margin).above;
      for (int row = LocalVol::locate(table.times, periods[s].from + margin).below; row <= last; ++row)
        steps[s] = std::max(steps[s], by_row[row]);
    }
  }
  for (double& in_period : steps) in_period = std::max(in_period, throughout);
  return steps;
}

}  // namespace multigrain::pricer
