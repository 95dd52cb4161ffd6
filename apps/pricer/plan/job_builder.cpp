#include "pricer/plan/job_builder.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "pricer/kernel/path.hpp"
#include "pricer/plan/bridge.hpp"
#include "pricer/plan/control.hpp"
#include "pricer/plan/dynamics.hpp"
#include "pricer/products/products.hpp"

namespace multigrain::pricer {
namespace {
Kernel price_kernel(const Group& group, const Sampling& sampling) {
  const Setting& setting = *group.setting;
  if (!setting.lognormal() || group.continuous()) return Kernel::general;
  const bool alone = setting.assets() == 1 && setting.part(0) > 0 && group.trades.size() == 1;
  return alone && sampling.generator == Generator::philox ? Kernel::one_asset : Kernel::lognormal;
}
}  // namespace

int state_size_of(int product) {
  int size = 0;
  Products::with(product, [&]<class Product>(Product) { size = state_size<Product>; });
  return size;
}

bool is_random(const Setting& setting, const Grid& grid) {
  const double horizon = grid.ends.back();
  const auto& assets = setting.market.assets;
  return horizon > 0 && std::any_of(assets.begin(), assets.end(), [&](const Asset& asset) {
           return asset.local_vol || asset.jumps.intensity > 0 || asset.variance(0, horizon) > 0;
         });
}

double discount_factor(const Curve& rate, const Grid& grid, double maturity) {
  return std::exp(rate.growth(grid.today()) - rate.growth(maturity));
}

std::vector<Dates<double>> dates_of(const Trade& trade, const Curve& rate, const Grid& grid) {
  const Contract& contract = trade.contract;
  std::vector<Dates<double>> dates(divide_up(grid.size(), 4));
  const auto mark = [&](int step, double weight, std::size_t date) {
    dates[step / 4].weight[step % 4] += weight;
    if (contract.amounts.empty()) return;
    dates[step / 4].amount[step % 4] =
        contract.amounts[std::min(date, contract.amounts.size() - 1)] *
        std::exp(rate.growth(trade.maturity) - rate.growth(grid.steps[step].to));
  };
  if (contract.schedule.continuous) {
    // On a later grid, the time that has passed counts at today's level.
    const int last = grid.step_at(trade.maturity);
    for (int k = 0; k <= last; ++k)
      mark(k, contract.weight * (k == 0 ? grid.today() : grid.steps[k].years()) / trade.maturity, 0);
  }
  for (std::size_t i = 0; i < contract.schedule.times.size(); ++i)
    mark(grid.step_at(contract.schedule.times[i]), contract.weight, i);
  return dates;
}

// Where nothing is random there is no error to hide a single-precision rounding in.
JobBuilder::JobBuilder(const Group& group, const Grid& grid, const Sampling& sampling, Kernel kernel)
    : group_(group),
      grid_(grid),
      job_{.tables = TableBlock(sampling.single_precision && is_random(*group.setting, grid))},
      watched_(grid.size(), group.continuous() ? 1 : 0) {
  plan().kernel = kernel;
  plan().moments.antithetic = sampling.antithetic();
  plan().steps = grid.size();
  plan().chunks = static_cast<int>(divide_up(grid.size(), 4));
  plan().continuous = group.continuous();
  plan().assets = group.setting->assets();
  plan_factors();
  plan_generator(sampling);
  plan_underlying();
}

void JobBuilder::plan_factors() {
  int factors = plan().assets;
  for (const Asset& asset : group_.setting->market.assets) {
    first_own_factor_.push_back(factors);
    factors += (asset.heston ? 1 : 0) + (asset.jumps.intensity > 0 ? 2 : 0);
  }
  const auto draws = [](const Trade* trade) {
    return trade->contract.schedule.continuous && trade->contract.draws;
  };
  if (std::any_of(group_.trades.begin(), group_.trades.end(), draws)) plan().draw_factor = factors++;
  plan().factors = factors;
  plan().slots.quads = factors;
}

void JobBuilder::plan_generator(const Sampling& sampling) {
  plan().generator = sampling.generator;
  plan().key = rng::PhiloxKey{sampling.seed};
  if (sampling.generator == Generator::mrg32k3a)
    plan().streams = tables().add(std::make_unique<rng::MrgStreams>(sampling.seed).get(), 1);
  if (sampling.generator == Generator::sobol) {
    plan().sobol = plan_sobol(tables(), plan().key, grid_, plan().factors);
    plan().slots.bridge = claim(plan().sobol.slots * plan().factors);
  }
}

void JobBuilder::plan_underlying() {
  const Setting& setting = *group_.setting;
  const int assets = setting.assets();
  plan().combination = setting.underlying.combination;
  plan().logarithmic = setting.underlying.always_positive();
  std::vector<double> weights(assets);
  for (int i = 0; i < assets; ++i)
    weights[i] = plan().combination == Combination::best_of ? -setting.part(i) : setting.part(i);
  plan().weights = tables().add_numbers(weights);
  plan().pitch = static_cast<int>(round_up(assets, panel_rows));
  plan().cholesky = add_matrix(setting.cholesky);

  if (plan().kernel != Kernel::general) {
    plan().lognormal = tables().add_reals(lognormal_table(setting.market, grid_, weights));
    return;
  }
  plan().slots.variance = claim(assets);
  if (plan().continuous) {
    plan().slots.value = claim(assets);
    plan().slots.exposure = claim(assets);
  }
}

int JobBuilder::claim(int count) {
  plan().slots.values += count;
  return plan().slots.values - count;
}

Reals<Number> JobBuilder::add_matrix(const Matrix& matrix) {
  std::vector<double> padded(static_cast<std::size_t>(plan().pitch) * plan().pitch);
  for (int column = 0; column < matrix.size; ++column)
    for (int row = 0; row < matrix.size; ++row) padded[column * plan().pitch + row] = matrix(row, column);
  return tables().add_numbers(padded);
}

AssetPlan JobBuilder::add_asset(const Market& market, int i, const Grid& grid) {
  AssetPlan asset = plan_asset(tables(), market.assets[i], market.rate, grid);
  asset.variance_factor = first_own_factor_[i];
  asset.jump_factor = first_own_factor_[i] + (asset.model == Model::heston ? 1 : 0);
  return asset;
}

std::vector<AssetPlan> JobBuilder::add_assets(const Market& market, const Grid& grid) {
  std::vector<AssetPlan> assets(market.assets.size());
  for (int i = 0; i < std::ssize(assets); ++i) assets[i] = add_asset(market, i, grid);
  return assets;
}

Reals<CrossingTerms> JobBuilder::add_crossings(const Curve& rate, const Grid& grid) {
  const auto& heston = group_.setting->market.assets[0].heston;
  const double skew =
      heston && plan().assets == 1 && plan().logarithmic ? heston->rho * heston->vol_of_vol : 0;
  std::vector<CrossingTerms<double>> terms;
  terms.reserve(grid.size());
  for (const Step& step : grid.steps)
    terms.push_back({rate.growth(step.to) - rate.growth(step.from), skew * step.years()});
  return tables().add_reals(terms);
}

TradePlan JobBuilder::add_trade(const Trade& trade, const std::vector<Dates<double>>& dates) {
  const int last = grid_.step_at(trade.maturity);
  for (int k = 0; k <= last; ++k)
    if (k == last || dates[k / 4].weight[k % 4] != 0) watched_[k] = 1;
  const auto& terms = trade.contract.terms.values;
  return {.product = trade.product,
          .last_step = last,
          .slot = claim(2 + state_size_of(trade.product)),
          .continuous = trade.contract.schedule.continuous ? 1 : 0,
          .terms = tables().add_numbers({terms.begin(), terms.end()}),
          .dates = tables().add_reals(dates)};
}

Job JobBuilder::finish(const std::vector<TradePlan>& trades, std::vector<Column> columns) && {
  plan().trades = static_cast<int>(trades.size());
  plan().base.trades = tables().add(trades);
  plan().watched = tables().add(watched_);
  plan().columns = static_cast<int>(columns.size());
  plan().slots.log_ratio = claim(plan().assets * plan().slots.per_asset);
  if (plan().kernel == Kernel::one_asset) plan().slots = {};
  job_.columns = std::move(columns);
  const auto moving =
      std::count_if(grid_.steps.begin(), grid_.steps.end(), [](const Step& s) { return s.years() > 0; });
  job_.asset_steps_per_path = (1 + 2.0 * plan().differences) * plan().assets * std::max<Index>(moving, 1);
  return std::move(job_);
}

Job price_job(const Group& group, const Grid& grid, const Sampling& sampling) {
  const Market& market = group.setting->market;
  JobBuilder builder(group, grid, sampling, price_kernel(group, sampling));
  Plan& plan = builder.plan();
  if (plan.kernel == Kernel::general) {
    plan.base.assets = builder.tables().add(builder.add_assets(market, grid));
    plan.base.crossings = builder.add_crossings(market.rate, grid);
  }
  std::optional<ProxyLevel> proxy;
  if (sampling.reduce_variance) {
    proxy.emplace(*group.setting, grid);
    plan.moments.controlled = true;
    plan.loadings = builder.tables().add_reals(proxy->loadings());
  }

  std::vector<TradePlan> trades;
  std::vector<Column> columns;
  for (const Trade* trade : group.trades) {
    const auto dates = dates_of(*trade, market.rate, grid);
    trades.push_back(builder.add_trade(*trade, dates));
    columns.push_back({.scale = trade->contract.scale * discount_factor(market.rate, grid, trade->maturity)});
    if (!proxy) continue;
    const Control control = proxy->control(*trade, dates);
    trades.back().control = builder.tables().add_reals<ControlTerms>({control.terms});
    trades.back().control_weights = builder.tables().add_reals(control.weights);
    columns.back().control_mean = control.mean;
  }
  return std::move(builder).finish(trades, std::move(columns));
}

}  // namespace multigrain::pricer
