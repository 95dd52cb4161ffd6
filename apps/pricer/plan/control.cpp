#include "pricer/plan/control.hpp"

#include <algorithm>
#include <cmath>

#include "pricer/book/black.hpp"

namespace multigrain::pricer {
namespace {
/// A control that is exercised more rarely than this many standard deviations gives a poor regression.
constexpr double farthest_threshold = 2.5;

double forward_ratio(const Asset& asset, const Curve& rate, double time) {
  const auto growth = [&](double t) { return std::exp(asset.carry(rate, 0, t).total()); };
  double ratio = 1;
  for (const Dividend& dividend : asset.dividends)
    if (dividend.time <= time) ratio -= dividend.amount / asset.spot / growth(dividend.time);
  return std::max(ratio, 1e-6) * growth(time);
}

/// The mean of max(sign (exp(X) - threshold), 0), where X is normal with mean 0.
double control_mean(const ControlTerms<double>& terms, double deviation) {
  const double forward = std::exp(deviation * deviation / 2);
  if (terms.threshold == 0) return forward;
  const double d2 = -std::log(terms.threshold) / deviation;
  return black_formula(terms.sign, forward, terms.threshold, d2 + deviation, d2);
}
}  // namespace

ProxyLevel::ProxyLevel(const Process& process, const Grid& grid)
    : process_(process), grid_(grid), loadings_(divide_up(grid.size(), 4) * process.assets()) {
  const int assets = process.assets();
  const Combination combination = process.underlying.combination;
  const std::vector<double> shares = process.shares();
  std::vector<double> exposure(assets);
  std::vector<double> parts(assets);
  for (int k = 0; k < grid.size(); ++k) {
    const Step& step = grid.steps[k];
    double sum = 0;
    double gross = 0;
    for (int i = 0; i < assets; ++i) {
      const Asset& asset = process.market.assets[i];
      exposure[i] = shares[i] * std::sqrt(asset.variance(step.from, step.to));
      loadings_[k / 4 * assets + i][k % 4] = assets == 1 ? 1 : exposure[i];
      parts[i] = process.part(i) * forward_ratio(asset, process.market.rate, step.to);
      sum += parts[i];
      gross += std::abs(parts[i]);
    }
    if (combination == Combination::worst_of) sum = gross = *std::min_element(parts.begin(), parts.end());
    if (combination == Combination::best_of) sum = gross = *std::max_element(parts.begin(), parts.end());
    deviation_.push_back(std::sqrt(variance_of(process.cholesky, exposure)));
    forward_.push_back(sum);
    gross_.push_back(gross);
  }
}

Control ProxyLevel::control(const Trade& trade, const std::vector<Dates<double>>& dates) const {
  const Proxy& proxy = trade.contract.proxy;
  const int last = grid_.step_at(trade.maturity);
  const auto weight = [&](int k) { return proxy.at_dates * dates[k / 4].weight[k % 4]; };
  double forward = proxy.at_maturity * forward_[last];
  double averaged_gross = 0;
  for (int k = 0; k <= last; ++k) {
    forward += weight(k) * forward_[k];
    averaged_gross += std::abs(weight(k)) * gross_[k];
  }
  const double gross = std::max({std::abs(proxy.at_maturity) * gross_[last], averaged_gross, 1e-9});

  // A step's shock moves every later level. A continuous average takes half of it within the step.
  Control control{.weights = std::vector<ControlWeights<double>>(dates.size())};
  const bool continuous = trade.contract.schedule.continuous;
  double later = proxy.at_maturity * gross_[last] / gross;
  double variance = 0;
  for (int k = last; k >= 0; --k) {
    const double own = weight(k) * gross_[k] / gross;
    const double shock = later + (continuous ? own / 2 : own);
    const double draw = continuous ? own * deviation_[k] / std::sqrt(12.0) : 0;
    control.weights[k / 4].shock[k % 4] =
        process_.assets() == 1 ? shock * std::copysign(deviation_[k], process_.part(0)) : shock;
    control.weights[k / 4].draw[k % 4] = draw;
    variance += std::pow(shock * deviation_[k], 2) + draw * draw;
    later += own;
  }

  // A wildly spread exp(X) would have a mean that no sample finds, so X is scaled down.
  constexpr double widest = 1;
  const double shrink = variance > widest * widest ? widest / std::sqrt(variance) : 1;
  const double deviation = shrink * std::sqrt(variance);
  for (auto& chunk : control.weights)
    for (Quad<double>* quad : {&chunk.shock, &chunk.draw})
      for (double& value : quad->of_step) value *= shrink;

  const bool exact = proxy.exact_if_lognormal && process_.assets() == 1 && process_.lognormal();
  control.terms = {1, 0};
  if (proxy.sign != 0 && !exact && deviation > 1e-6) {
    const double exercise =
        shrink * (std::log(std::max(1 + (proxy.strike - forward) / gross, 1e-9)) + variance / 2);
    const double reach = farthest_threshold * deviation;
    control.terms = {proxy.sign, std::exp(std::clamp(exercise, -reach, reach))};
  }
  control.mean = control_mean(control.terms, deviation);
  return control;
}

}  // namespace multigrain::pricer
