#include "pricer/plan/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace multigrain::pricer {

std::vector<AssetStep<double>> asset_steps(const Asset& asset, const Curve& rate, const Grid& grid) {
  const double jump_drift = asset.jumps.growth();
  std::vector<AssetStep<double>> steps;
  for (const Step& step : grid.steps) {
    const Carry carry = asset.carry(rate, step.from, step.to);
    const double drift = carry.interest - (carry.yield + jump_drift) * step.years();
    if (asset.heston || asset.local_vol) {
      steps.push_back({drift, std::sqrt(step.years()), 0, carry.quanto_per_deviation});
    } else {
      const double variance = asset.variance(step.from, step.to);
      steps.push_back({drift + carry.quanto - variance / 2, std::sqrt(variance), 0, 0});
    }
  }
  for (const Dividend& dividend : asset.dividends)
    if (dividend.time <= grid.ends.back() + same_date_years)
      steps[grid.step_at(dividend.time)].dividend += dividend.amount / asset.spot;
  return steps;
}

JumpStep<double> jump_step(const Jumps& jumps, const Step& step) {
  const double expected = jumps.intensity * step.jump_years;
  return {expected, std::exp(-expected), -std::expm1(-expected), jumps.mean, jumps.stdev};
}

AssetStart<double> start_of(const Asset& asset, double ratio) {
  return {ratio, std::log(ratio), asset.heston ? asset.heston->v0 : 0};
}

AssetPlan with_start(TableBlock& tables, AssetPlan plan, const Asset& asset, double ratio) {
  plan.start = tables.add_reals<AssetStart>({start_of(asset, ratio)});
  return plan;
}

AssetPlan plan_asset(TableBlock& tables, AssetPlan plan, const Asset& asset, const Curve& rate,
                     const Grid& grid) {
  const std::vector<AssetStep<double>> steps = asset_steps(asset, rate, grid);
  plan.steps = tables.add_reals(steps);
  if (asset.heston) {
    plan.model = Model::heston;
    plan_heston(tables, *asset.heston, grid, steps, plan);
  } else if (asset.local_vol) {
    plan.model = Model::local_vol;
    plan.local_vol = plan_local_vol(tables, *asset.local_vol, asset.spot, grid);
  }
  if (asset.jumps.intensity > 0)
    plan.jumps =
        tables.add_reals(grid.tabulate([&](const Step& step) { return jump_step(asset.jumps, step); }));
  return with_start(tables, plan, asset, 1);
}

std::vector<Diffusion<double>> diffusion_table(const Market& market, const Grid& grid) {
  const std::size_t assets = market.assets.size();
  std::vector<Diffusion<double>> table(divide_up(grid.size(), 4) * assets);
  for (std::size_t i = 0; i < assets; ++i) {
    const auto steps = asset_steps(market.assets[i], market.rate, grid);
    for (int k = 0; k < grid.size(); ++k) {
      table[k / 4 * assets + i].drift[k % 4] = steps[k].drift;
      table[k / 4 * assets + i].deviation[k % 4] = steps[k].deviation;
    }
  }
  return table;
}

std::vector<LognormalSteps<double>> lognormal_table(const Market& market, const Grid& grid,
                                                    const std::vector<double>& parts) {
  std::vector<LognormalSteps<double>> table;
  std::vector<double> drifts(parts.size());
  for (const Diffusion<double>& moves : diffusion_table(market, grid)) {
    const std::size_t i = table.size() % parts.size();
    auto& [median, deviation] = table.emplace_back();
    for (int j = 0; j < 4; ++j) {
      drifts[i] += moves.drift[j];
      median[j] = parts[i] * std::exp(drifts[i]);
      deviation[j] = moves.deviation[j] * std::numbers::log2e;
    }
  }
  return table;
}

}  // namespace multigrain::pricer
