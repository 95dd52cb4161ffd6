#include <algorithm>
#include <cmath>

#include "pricer/plan/dynamics.hpp"
#include "pricer/plan/greek_jobs.hpp"

namespace multigrain::pricer {
namespace {

class DifferencePlanner {
 public:
  DifferencePlanner(const Group& group, const Grid& grid, const Sampling& sampling, const PriceFacts& facts)
      : builder_(group, grid, sampling, Kernel::general),
        market_(group.setting->market),
        trade_(*group.trades[0]),
        grid_(grid),
        facts_(facts),
        bumps_(*group.setting, trade_, grid, facts.relative_error, builder_.tables().single()),
        assets_(builder_.add_assets(market_, grid)),
        trade_plan_(builder_.add_trade(trade_, dates_of(trade_, market_.rate, grid))),
        base_{builder_.tables().add(assets_), builder_.tables().add(&trade_plan_, 1),
              builder_.add_crossings(market_.rate, grid)} {}

  void add_spot(int asset, Greek greek) {
    const double bump = bumps_.spot(asset, greek);
    for (const double ratio : {1 + bump, 1 - bump})
      add_with(asset, with_start(builder_.tables(), assets_[asset], market_.assets[asset], ratio));
    const double move = bump * market_.assets[asset].spot;
    if (greek == Greek::delta) add_column(greek, asset, {1, -1, 0}, 2 * move);
    if (greek == Greek::gamma) add_column(greek, asset, {1, 1, 0}, move * move);
  }

  /// It is one-sided where a volatility is 0.
  void add_vega(int asset) {
    const double down = std::min(bumps_.vol(asset), market_.assets[asset].least_vol());
    const double up = down > bumps_.vol(asset) / 10 ? down : bumps_.vol(asset);
    for (const double shift : {up, -down}) {
      moved_.assets[asset].shift_vol(shift);
      add_with(asset, builder_.add_asset(moved_, asset, grid_));
      moved_.assets[asset] = market_.assets[asset];
    }
    add_column(Greek::vega, asset, {1, -1, 0}, up + down);
  }

  void add_rho() {
    add_market_pair(Greek::rho, bumps_.rate(), [&](double shift) {
      moved_.rate.shift(shift);
      const double ratio = add_market(moved_, grid_);
      moved_.rate = market_.rate;
      return ratio;
    });
  }

  /// A trade that matures today has no theta.
  void add_theta() {
    if (trade_.maturity == 0) return;
    add_market_pair(Greek::theta, bumps_.years(),
                    [&](double years) { return add_market(market_, grid_.later(years)); });
  }

  Job finish() && {
    Plan& plan = builder_.plan();
    plan.base = base_;
    plan.differences = static_cast<int>(weights_.size());
    plan.scenarios = builder_.tables().add(scenarios_);
    plan.difference_weights = builder_.tables().add_reals(weights_);
    return std::move(builder_).finish({trade_plan_}, std::move(columns_));
  }

 private:
  void add_with(int asset, const AssetPlan& replacement) {
    std::vector<AssetPlan> assets = assets_;
    assets[asset] = replacement;
    scenarios_.push_back({builder_.tables().add(assets), base_.trades, base_.crossings});
  }

  /// Returns the scenario's discount factor over the base's.
  double add_market(const Market& market, const Grid& grid) {
    TradePlan trade = trade_plan_;
    trade.dates = builder_.tables().add_reals(dates_of(trade_, market.rate, grid));
    scenarios_.push_back({builder_.tables().add(builder_.add_assets(market, grid)),
                          builder_.tables().add(&trade, 1), builder_.add_crossings(market.rate, grid)});
    return discount_factor(market.rate, grid, trade_.maturity) / discount();
  }

  template <class AddScenario>
  void add_market_pair(Greek greek, double bump, AddScenario add_scenario) {
    const double up = add_scenario(bump);
    const double down = add_scenario(-bump);
    add_column(greek, 0, {up, -down, up - down}, 2 * bump);
  }

  void add_column(Greek greek, int asset, const Difference<double>& weights, double divisor) {
    weights_.push_back(weights);
    columns_.push_back({.scale = trade_.contract.scale * discount() / divisor,
                        .cancelled = facts_.value_size,
                        .greek = greek,
                        .asset = asset});
  }

  [[nodiscard]] double discount() const { return discount_factor(market_.rate, grid_, trade_.maturity); }

  JobBuilder builder_;
  const Market& market_;
  Market moved_ = market_;
  const Trade& trade_;
  const Grid& grid_;
  PriceFacts facts_;
  Bumps bumps_;
  std::vector<AssetPlan> assets_;
  TradePlan trade_plan_;
  Scenario base_;
  std::vector<Scenario> scenarios_;
  std::vector<Difference<double>> weights_;
  std::vector<Column> columns_;
};
}  // namespace

Job difference_job(const Group& group, const Grid& grid, const Sampling& sampling, GreekSet wanted,
                   const PriceFacts& facts) {
  DifferencePlanner planner(group, grid, sampling, facts);
  for (int asset = 0; asset < group.setting->assets(); ++asset) {
    for (const Greek greek : {Greek::delta, Greek::gamma})
      if (wanted.has(greek)) planner.add_spot(asset, greek);
    if (wanted.has(Greek::vega)) planner.add_vega(asset);
  }
  if (wanted.has(Greek::rho)) planner.add_rho();
  if (wanted.has(Greek::theta)) planner.add_theta();
  return std::move(planner).finish();
}

}  // namespace multigrain::pricer
