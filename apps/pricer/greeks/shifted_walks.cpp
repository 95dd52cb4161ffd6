#include "pricer/greeks/shifted_walks.hpp"

#include <algorithm>
#include <cmath>

#include "pricer/plan/tables.hpp"

namespace multigrain::pricer {
namespace {

/// At most the variance of the logarithm of a price's derivative by its spot, along paths that stay within
/// two deviations of the spot.
double variance_of_tangent(const Asset& asset, double years) {
  constexpr int piece_count = 32;
  const LocalVol& table = asset.local_vol.value();
  const std::vector<double>& spots = table.spots;
  double sum = 0;
  for (int piece = 0; piece < piece_count; ++piece) {
    const double time = years * (piece + 0.5) / piece_count;
    const double reach = std::exp(2 * std::sqrt(asset.variance(0, time)));
    double steepest = 0;
    for (std::size_t c = 0; c + 1 < spots.size(); ++c) {
      if (spots[c + 1] < asset.spot / reach || spots[c] > asset.spot * reach) continue;
      const double slope =
          (table.at(time, spots[c + 1]) - table.at(time, spots[c])) / (spots[c + 1] - spots[c]);
      steepest = std::max(steepest, std::abs(slope) * (spots[c] + spots[c + 1]) / 2);
    }
    sum += steepest * steepest * years / piece_count;
  }
  return sum;
}

/// Roughly how far a shift moves the log price.
double typical_move(const Asset& asset, const Shift& shift, double first_date, double years) {
  const double of_time =
      shift.years == 0 ? 0
                       : std::abs(shift.years) / first_date * std::sqrt(asset.variance(0, first_date)) / 2;
  return std::abs(shift.spot) + std::abs(shift.rate) * years + of_time +
         std::abs(shift.vol) * std::sqrt(years) * (1 + std::sqrt(asset.variance(0, years)));
}
}  // namespace

ShiftedWalks::ShiftedWalks(JobBuilder& builder, const Group& group, Grid grid, const TradePlan& trade,
                           std::vector<int>& slots)
    : builder_(builder),
      group_(group),
      market_(group.process->market),
      grid_(std::move(grid)),
      trade_(trade),
      slots_(slots),
      assets_(builder.add_assets(market_, grid_)),
      scenario_(builder.add_walk(market_.rate, grid_, assets_, {trade})),
      unmoved_(builder.add_scenario(scenario_, grid_)) {}

// A path's weight under importance sampling holds for the market that it was drawn in, and no other.
std::vector<Sides<int>> ShiftedWalks::move_each(const std::vector<Sides<Shift>>& shifts, bool for_curvature) {
  std::vector<Sides<int>> outcomes;
  if (!group_.tilts.empty()) {
    for (int i = 0; i < std::ssize(assets_); ++i) {
      const auto own_walk = [&](const Shift& shift) {
        std::vector<AssetPlan> assets = assets_;
        assets[i] = add_moved(i, shift);
        Scenario scenario = scenario_;
        scenario.assets = builder_.tables().add(assets);
        return builder_.add_scenario(scenario, grid_);
      };
      outcomes.push_back({own_walk(shifts[i].up), own_walk(shifts[i].down)});
    }
    return outcomes;
  }
  const Sides<int> first = claim_copies();
  for (int i = 0; i < std::ssize(assets_); ++i) {
    const int offset = i * builder_.plan().slots.per_asset;
    add_pair(i, shifts[i], {first.up + offset, first.down + offset}, for_curvature);
    outcomes.push_back({add_twin(i, first.up + offset, {}), add_twin(i, first.down + offset, {})});
  }
  return outcomes;
}

// Copies share the asset's jumps, but the passing of time changes how many there are.
Sides<int> ShiftedWalks::move_all(const Sides<Shift>& shifts) {
  const auto jumps = [](const Asset& asset) { return asset.jumps.intensity > 0; };
  if (!group_.tilts.empty() || (shifts.up.years != 0 && std::ranges::any_of(market_.assets, jumps))) {
    const auto own_walk = [&](const Shift& shift) {
      std::vector<AssetPlan> assets(assets_.size());
      for (int i = 0; i < std::ssize(assets); ++i) assets[i] = add_moved(i, shift);
      return add_own_walk(assets, shift);
    };
    return {own_walk(shifts.up), own_walk(shifts.down)};
  }
  const Sides<int> first = claim_copies();
  for (int i = 0; i < std::ssize(assets_); ++i) {
    const int offset = i * builder_.plan().slots.per_asset;
    add_pair(i, shifts, {first.up + offset, first.down + offset}, false);
  }
  return {add_twin(-1, first.up, shifts.up), add_twin(-1, first.down, shifts.down)};
}

double ShiftedWalks::discount(const Shift& shift) const {
  const Moved any = moved(0, shift);
  return discount_factor(any.rate, any.grid, group_.trades[0]->maturity);
}

ShiftedWalks::Moved ShiftedWalks::moved(int i, const Shift& shift) const {
  Moved result{market_.assets[i], market_.rate, shift.years == 0 ? grid_ : grid_.later(shift.years)};
  if (shift.vol != 0) result.asset.shift_vol(shift.vol);
  if (auto& model = result.asset.heston) {
    const auto [v0, kappa, theta, vol_of_vol, rho] = shift.heston;
    model = {model->v0 + v0, model->kappa + kappa, model->theta + theta, model->vol_of_vol + vol_of_vol,
             model->rho + rho};
  }
  result.rate.shift(shift.rate);
  return result;
}

AssetPlan ShiftedWalks::add_moved(int i, const Shift& shift) {
  AssetPlan plan = assets_[i];
  if (shift == Shift{.spot = shift.spot})
    return with_start(builder_.tables(), plan, market_.assets[i], 1 + shift.spot);
  const auto [asset, rate, grid] = moved(i, shift);
  plan = builder_.add_asset(i, asset, rate, grid);
  if (shift.variance != 0) {
    auto steps = asset_steps(asset, rate, grid);
    double left = shift.variance;
    for (AssetStep<double>& step : steps) {
      const double variance = step.deviation * step.deviation;
      step.deviation = std::sqrt(std::max(variance - left, 0.0));
      left = std::max(left - variance, 0.0);
    }
    plan.steps = builder_.tables().add_reals(steps);
  }
  return with_start(builder_.tables(), plan, asset, 1 + shift.spot);
}

int ShiftedWalks::add_own_walk(const std::vector<AssetPlan>& assets, const Shift& shift) {
  const Moved any = moved(0, shift);
  return builder_.add_scenario(builder_.add_walk(any.rate, any.grid, assets, {trade_}), any.grid);
}

int ShiftedWalks::claim(int count) {
  if (claimed_ == slots_.size()) slots_.push_back(builder_.claim(count));
  return slots_[claimed_++];
}

Sides<int> ShiftedWalks::claim_copies() {
  const int count = builder_.plan().assets * builder_.plan().slots.per_asset;
  return {claim(count), claim(count)};
}

// A linear copy leaves the true one by the square of its move. That cancels in a central first difference,
// but the cube is a bias, which is as small as a walked copy's only while few paths move much more than
// others.
Copying ShiftedWalks::copying_for(int i, const Sides<Shift>& shifts, bool for_curvature) const {
  const Asset& asset = market_.assets[i];
  const auto scales = [](const Shift& shift) {
    return shift == Shift{.spot = shift.spot, .rate = shift.rate};
  };
  if (shifts.up == Shift{} && shifts.down == Shift{}) return Copying::scaled;
  if (!asset.local_vol)
    return asset.dividends.empty() && scales(shifts.up) && scales(shifts.down) ? Copying::scaled
                                                                               : Copying::walked;
  if (for_curvature || shifts.down != shifts.up.times(-1)) return Copying::walked;
  const double years = group_.horizon();
  const double move = typical_move(asset, shifts.up, grid_.first_date, years);
  return move < 1e-4 || (move < 0.1 && variance_of_tangent(asset, years) < 0.4) ? Copying::linear
                                                                                : Copying::walked;
}

void ShiftedWalks::add_pair(int i, const Sides<Shift>& shifts, Sides<int> slots, bool for_curvature) {
  PairPlan pair{
      .copying = copying_for(i, shifts, for_curvature), .up_slot = slots.up, .down_slot = slots.down};
  const auto start = [&](const Shift& shift) { return start_of(moved(i, shift).asset, 1 + shift.spot); };
  std::vector<AssetStart<double>> starts{start(shifts.up), start(shifts.down)};
  if (pair.copying == Copying::walked) {
    if (shifts.up != Shift{.spot = shifts.up.spot} || shifts.down != Shift{.spot = shifts.down.spot})
      pair.assets = builder_.tables().add(std::vector{add_moved(i, shifts.up), add_moved(i, shifts.down)});
  } else if (pair.copying == Copying::scaled) {
    pair.factors = add_factors(i, shifts);
  } else {
    pair.tangent = add_tangent(i, shifts.up);
    starts[0].log_ratio = shifts.up.spot;
  }
  pair.starts = builder_.tables().add_reals(starts);
  builder_.outcomes().add_pair(unmoved_, i, pair);
}

Reals<ScaleStep> ShiftedWalks::add_factors(int i, const Sides<Shift>& shifts) {
  const auto own = asset_steps(market_.assets[i], market_.rate, grid_);
  std::vector<ScaleStep<double>> factors(own.size());
  const auto fill = [&](const Shift& shift, double ScaleStep<double>::*side) {
    const auto [asset, rate, grid] = moved(i, shift);
    const auto steps = asset_steps(asset, rate, grid);
    double gained = 0;
    for (std::size_t k = 0; k < own.size(); ++k) {
      gained += steps[k].drift - own[k].drift;
      factors[k].*side = (1 + shift.spot) * std::exp(gained);
    }
  };
  fill(shifts.up, &ScaleStep<double>::up);
  fill(shifts.down, &ScaleStep<double>::down);
  return builder_.tables().add_reals(factors);
}

/// The tables are smooth, so a small central difference in double gives their derivatives.
Reals<TangentStep> ShiftedWalks::add_tangent(int i, const Shift& shift) {
  constexpr double share = 0.01;
  const Moved up = moved(i, shift.times(share)), down = moved(i, shift.times(-share));
  const auto above = asset_steps(up.asset, up.rate, up.grid);
  const auto below = asset_steps(down.asset, down.rate, down.grid);
  const auto slope = [](double high, double low) { return (high - low) / (2 * share); };
  std::vector<TangentStep<double>> tangent(above.size());
  for (std::size_t k = 0; k < tangent.size(); ++k) {
    const auto place = [&](const Moved& side) {
      return LocalVol::locate(side.asset.local_vol.value().times, side.grid.steps[k].middle());
    };
    // A step's middle passes a time of the table only where the table does not change.
    const bool same_row = place(up).below == place(down).below;
    tangent[k] = {.drift = slope(above[k].drift, below[k].drift),
                  .deviation = slope(above[k].deviation, below[k].deviation),
                  .vol = shift.vol,
                  .fraction = same_row ? slope(place(up).fraction, place(down).fraction) : 0,
                  .quanto = slope(above[k].quanto, below[k].quanto)};
  }
  return builder_.tables().add_reals(tangent);
}

int ShiftedWalks::add_twin(int asset, int copy_slot, const Shift& shift) {
  TradePlan trade = trade_;
  trade.slot = claim(trade.slots);
  TwinPlan twin{.asset = asset,
                .copy_slot = copy_slot,
                .slot = claim(builder_.plan().continuous ? 2 : 0),
                .crossings = scenario_.crossings};
  if (shift == Shift{}) {
    if (dates_.offset == 0)
      dates_ = builder_.tables().add_reals(dates_of(*group_.trades[0], market_.rate, grid_));
    trade.dates = dates_;
  } else {
    const Moved any = moved(0, shift);
    trade.dates = builder_.tables().add_reals(dates_of(*group_.trades[0], any.rate, any.grid));
    twin.crossings = builder_.add_crossings(any.rate, any.grid);
  }
  twin.trade = builder_.tables().add(&trade, 1);
  return builder_.outcomes().add_twin(unmoved_, twin);
}

}  // namespace multigrain::pricer
