#include "pricer/plan/job_builder.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "pricer/plan/control.hpp"
#include "pricer/plan/script_tables.hpp"
#include "pricer/plan/tables.hpp"

namespace multigrain::pricer {
namespace {
Kernel price_kernel(const Group& group, const Sampling& sampling) {
  const Process& process = *group.process;
  if (!process.lognormal() || group.continuous() || group.scripted() || !group.tilts.empty())
    return Kernel::general;
  const bool alone = process.assets() == 1 && process.part(0) > 0 && group.trades.size() == 1;
  return alone && sampling.generator == Generator::philox ? Kernel::one_asset : Kernel::lognormal;
}

/// Single precision needs levels that spread over many of its roundings, in each step and in a sum over them.
bool suits_single(const Group& group, const Grid& grid) {
  const double least_deviation = std::max(2e-3, 1e-6 * grid.size());
  return group.tilts.empty() && is_random(*group.process, grid) &&
         std::all_of(group.trades.begin(), group.trades.end(), [&](const Trade* trade) {
           return !trade->contract.needs_double &&
                  group.process->deviation(trade->maturity) >= least_deviation;
         });
}

Index moving_steps(const Grid& grid) {
  const auto moves = [](const Step& step) { return step.years() > 0; };
  return std::max<Index>(std::count_if(grid.steps.begin(), grid.steps.end(), moves), 1);
}

/// Any loadings of unit variance are exact. These keep coarse and fine walks close.
std::vector<double> level_loadings(const Process& process, double years) {
  std::vector<double> loadings = process.shares();
  const double deviation = process.deviation(years);
  for (int i = 0; i < process.assets(); ++i) {
    const double exposure = loadings[i] * std::sqrt(process.market.assets[i].variance(0, years));
    loadings[i] = deviation > 1e-6 ? exposure / deviation : i == 0 ? 1 : 0;
  }
  return loadings;
}

/// Rounds a basket's parts so that they add up without rounding, in any order, and to the nearest to `today`.
/// A trade that looks at today's level then finds it on the same side of a trigger in every walk.
void make_sum_exact(std::vector<double>& parts, double today, bool single) {
  const int bits = single ? 23 : 52;
  const auto rounded = [&](double x) { return std::ldexp(std::round(std::ldexp(x, bits)), -bits); };
  double missing = rounded(today);
  for (double& part : parts) missing -= part = rounded(part);
  *std::ranges::max_element(parts, {}, [](double part) { return std::abs(part); }) += missing;
}

bool is_correlated(const Process& process, int asset) {
  for (int other = 0; other < process.assets(); ++other)
    if (other != asset && process.market.correlation(asset, other) != 0) return true;
  return false;
}
}  // namespace

bool is_random(const Process& process, const Grid& grid) {
  const double horizon = grid.ends.back();
  const auto& assets = process.market.assets;
  return horizon > 0 && std::any_of(assets.begin(), assets.end(), [&](const Asset& asset) {
           return asset.local_vol || asset.jumps.intensity > 0 || asset.variance(0, horizon) > 0;
         });
}

double discount_factor(const Curve& rate, const Grid& grid, double maturity) {
  return std::exp(rate.growth(grid.today) - rate.growth(maturity));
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
      mark(k, contract.weight * (k == 0 ? grid.today : grid.steps[k].years()) / trade.maturity, 0);
  }
  for (std::size_t i = 0; i < contract.schedule.times.size(); ++i)
    mark(grid.step_at(contract.schedule.times[i]), contract.weight, i);
  return dates;
}

JobBuilder::JobBuilder(const Group& group, const Grid& grid, const Sampling& sampling, Kernel kernel)
    : group_(group),
      grid_(grid),
      job_{.tables = TableBlock(sampling.single_precision && suits_single(group, grid))},
      watched_(grid.size(), group.continuous() ? 1 : 0) {
  plan().kernel = group.tilts.empty() ? kernel : Kernel::weighted;
  plan().moments.antithetic = sampling.antithetic();
  plan().steps = grid.size();
  plan().chunks = static_cast<int>(divide_up(grid.size(), 4));
  plan().continuous = group.continuous();
  plan().assets = group.process->assets();
  plan_factors();
  plan_generator(sampling);
  plan_underlying();
  plan().slots.temporaries = claim(script_temporaries(group));
  if (group.tilts.empty()) return;
  plan().moments.controlled = sampling.reduce_variance;
  plan().correlation = add_matrix(group.process->market.correlation);
  plan().tilts = static_cast<int>(group.tilts.size());
  for (const Tilt& tilt : group.tilts) plan().legs += static_cast<int>(tilt.legs.size());
  plan().ceiling = ceiling_for(group.trades[0]->contract);
  plan().slots.deviation = claim(plan().assets);
  plan().slots.log_density = claim(plan().tilts);
}

void JobBuilder::plan_factors() {
  int factors = plan().assets;
  for (int i = 0; i < plan().assets; ++i) {
    const Asset& asset = group_.process->market.assets[i];
    AssetPlan& own = own_factors_.emplace_back();
    if (asset.heston) own.variance_factor = factors++;
    if (asset.jumps.intensity > 0) own.jump_factor = std::exchange(factors, factors + 2);
  }
  const auto draws = [](const Trade* trade) {
    return trade->contract.schedule.continuous && trade->contract.draws;
  };
  if (std::any_of(group_.trades.begin(), group_.trades.end(), draws)) plan().draw_factor = factors++;
  plan().factors = factors;
  for (int i = 0; i < plan().assets; ++i)
    if (own_factors_[i].variance_factor != 0 && is_correlated(*group_.process, i))
      own_factors_[i].sign_factor = factors + plan().signs++;
  plan().slots.quads = factors + plan().signs;
}

void JobBuilder::plan_generator(const Sampling& sampling) {
  plan().generator = sampling.generator;
  plan().key = rng::PhiloxKey{sampling.seed};
  if (sampling.generator == Generator::mrg32k3a)
    plan().streams = tables().add(std::make_unique<rng::MrgStreams>(sampling.seed).get(), 1);
  if (sampling.generator == Generator::sobol) {
    plan().sobol = plan_sobol(tables(), plan().key, grid_, plan().factors, group_.tilts.empty() ? 0 : 1);
    plan().slots.bridge = claim(plan().sobol.slots * plan().factors);
  }
}

void JobBuilder::plan_underlying() {
  const Process& process = *group_.process;
  const int assets = process.assets();
  plan().combination = process.underlying.combination;
  plan().logarithmic = process.underlying.always_positive();
  std::vector<double> weights(assets);
  for (int i = 0; i < assets; ++i)
    weights[i] = plan().combination == Combination::best_of ? -process.part(i) : process.part(i);
  if (plan().combination == Combination::basket && grid_.ends[0] == 0)
    make_sum_exact(weights, process.underlying.today, tables().single());
  plan().weights = tables().add_constants(weights);
  plan().pitch = static_cast<int>(round_up(assets, panel_rows));
  plan().cholesky = {add_matrix(process.cholesky).offset};

  if (!is_general(plan().kernel)) {
    plan().lognormal = tables().add_reals(lognormal_table(process.market, grid_, weights));
    return;
  }
  plan().slots.per_asset = plan().continuous ? 4 : 3;
  if (plan().continuous)
    plan().level_loadings = tables().add_numbers(level_loadings(process, grid_.ends.back()));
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

AssetPlan JobBuilder::add_asset(int i, const Asset& asset, const Curve& rate, const Grid& grid) {
  return plan_asset(tables(), own_factors_[i], asset, rate, grid);
}

std::vector<AssetPlan> JobBuilder::add_assets(const Market& market, const Grid& grid) {
  std::vector<AssetPlan> assets(market.assets.size());
  for (int i = 0; i < std::ssize(assets); ++i) assets[i] = add_asset(i, market.assets[i], market.rate, grid);
  return assets;
}

Reals<CrossingTerms> JobBuilder::add_crossings(const Curve& rate, const Grid& grid) {
  const auto& heston = group_.process->market.assets[0].heston;
  const double skew =
      heston && plan().assets == 1 && plan().logarithmic ? heston->rho * heston->vol_of_vol : 0;
  return tables().add_reals(grid.tabulate([&](const Step& step) {
    return CrossingTerms<double>{rate.growth(step.to) - rate.growth(step.from), skew * step.years()};
  }));
}

TradePlan JobBuilder::add_trade(const Trade& trade, const std::vector<Dates<double>>& dates) {
  const int last = grid_.step_at(trade.maturity);
  for (int k = 0; k <= last; ++k)
    if (k == last || dates[k / 4].weight[k % 4] != 0) watched_[k] = 1;
  TradePlan result{
      .product = trade.product, .last_step = last, .continuous = trade.contract.schedule.continuous ? 1 : 0};
  if (trade.contract.script) {
    result = plan_script(tables(), trade, grid_);
    result.slots = first_script_state + result.script_states;
    plan().most_script_states = std::max(plan().most_script_states, result.script_states);
    plan().most_instructions = std::max(plan().most_instructions, result.instructions);
  } else {
    const auto& terms = trade.contract.terms.values;
    result.terms = tables().add_constants(std::vector(terms.begin(), terms.end()));
    result.slots = 2 + trade.type().state_size;
  }
  result.slot = claim(result.slots);
  result.dates = tables().add_reals(dates);
  return result;
}

Scenario JobBuilder::add_walk(const Curve& rate, const Grid& grid, const std::vector<AssetPlan>& assets,
                              std::vector<TradePlan> trades) {
  for (std::size_t t = 0; t < trades.size(); ++t)
    trades[t].dates = tables().add_reals(dates_of(*group_.trades[t], rate, grid));
  Scenario scenario{
      .assets = tables().add(assets), .trades = tables().add(trades), .crossings = add_crossings(rate, grid)};
  if (grid.is_coarse()) {
    scenario.is_coarse = 1;
    scenario.merged = tables().add_reals(grid.tabulate([](const Step& step) { return step.merged; }));
  }
  if (!group_.tilts.empty()) add_tilts(tables(), group_, grid, scenario);
  return scenario;
}

int JobBuilder::add_scenario(const Scenario& scenario, const Grid& grid) {
  return outcomes_.add_scenario(scenario, moving_steps(grid));
}

Job JobBuilder::finish(const std::vector<TradePlan>& trades, std::vector<Column> columns) && {
  plan().trades = static_cast<int>(trades.size());
  plan().watched = tables().add(watched_);
  plan().always_watched = std::ranges::count(watched_, 0) == 0;
  plan().columns = static_cast<int>(columns.size());
  if (outcomes_.empty()) plan().base.trades = tables().add(trades);
  const double steps = outcomes_.empty() ? static_cast<double>(moving_steps(grid_)) : outcomes_.plan(job_);
  if (plan().has_terms) {
    plan().slots.base = claim(2 * plan().trades);
    plan().slots.sums = claim(plan().columns);
    plan().slots.merged = claim(plan().factors + plan().signs);
    plan().slots.pending_jumps = claim(plan().assets);
  }
  plan().slots.log_ratio = claim(plan().assets * plan().slots.per_asset);
  if (plan().kernel == Kernel::one_asset) plan().slots = {};
  for (std::size_t c = 0; c < columns.size(); ++c) {
    columns[c].level_deviation = group_.process->deviation(group_.trades[c % group_.trades.size()]->maturity);
    if (plan().kernel == Kernel::weighted) columns[c].control_mean = 1;
  }
  job_.columns = std::move(columns);
  job_.asset_steps_per_path = plan().assets * steps;
  return std::move(job_);
}

int levels_of(const std::vector<Blend>& blends) {
  std::size_t levels = 0;
  for (const Blend& blend : blends) levels = std::max(levels, blend.size());
  return static_cast<int>(levels);
}

Job price_job(const Group& group, const Grid& grid, const Sampling& sampling,
              const std::vector<Blend>& blends) {
  const Market& market = group.process->market;
  const Kernel kernel = price_kernel(group, sampling);
  JobBuilder builder(group, grid, sampling, kernel);
  Plan& plan = builder.plan();
  std::optional<ProxyLevel> proxy;
  if (sampling.reduce_variance && group.tilts.empty()) {
    proxy.emplace(*group.process, grid);
    plan.moments.controlled = true;
    plan.loadings = builder.tables().add_reals(proxy->loadings());
  }

  std::vector<TradePlan> trades;
  std::vector<Column> prices;
  for (const Trade* trade : group.trades) {
    const auto dates = dates_of(*trade, market.rate, grid);
    trades.push_back(builder.add_trade(*trade, dates));
    prices.push_back({.scale = trade->contract.scale * discount_factor(market.rate, grid, trade->maturity),
                      .cancelled = trade->contract.cancelled});
    if (!proxy) continue;
    const Control control = proxy->control(*trade, dates);
    trades.back().control = builder.tables().add_reals<ControlTerms>({control.terms});
    trades.back().control_weights = builder.tables().add_reals(control.weights);
    prices.back().control_mean = control.mean;
  }
  for (int level = 0; kernel == Kernel::general && level < levels_of(blends); ++level) {
    const Grid steps = grid.coarser(1 << level);
    builder.add_scenario(builder.add_walk(market.rate, steps, builder.add_assets(market, steps), trades),
                         steps);
  }
  if (blends == unblended && group.tilts.empty()) return std::move(builder).finish(trades, std::move(prices));

  std::vector<Column> columns;
  for (const Blend& blend : blends) {
    for (int level = 0; level < std::ssize(blend); ++level)
      builder.outcomes().add_term(level, static_cast<int>(columns.size()), blend[level]);
    columns.insert(columns.end(), prices.begin(), prices.end());
  }
  return std::move(builder).finish(trades, std::move(columns));
}

}  // namespace multigrain::pricer
