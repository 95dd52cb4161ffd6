// Greeks of a discontinuous payoff on lognormal assets: the payoff times the derivative of the logarithm of
// the path's density (Glasserman, Monte Carlo Methods in Financial Engineering, 2003, section 7.3). Nothing
// is bumped, so there is no bias. The columns are those of walk_pathwise.
#pragma once

#include "pricer/kernel/correlate.hpp"
#include "pricer/kernel/lognormal.hpp"
#include "pricer/kernel/noise.hpp"
#include "pricer/kernel/trades.hpp"

namespace multigrain::pricer {

/// `normals` are an asset's correlated ones, and `pulls` its rows of the inverse correlation times all of
/// them.
template <class T, class R>
MULTIGRAIN_INLINE T score(const Diffusion<R>& tangent, const Quad<T>& normals, const Quad<T>& pulls) {
  T sum{};
  MULTIGRAIN_UNROLL
  for (int j = 0; j < 4; ++j)
    sum += tangent.drift[j] * pulls[j] + tangent.deviation[j] * (normals[j] * pulls[j] - 1);
  return sum;
}

/// The plan has the trade twice. The second's early payments also hold their derivative by the rate.
template <class T, class Sink>
MULTIGRAIN_INLINE void walk_likelihood(const Path<T>& path, Sink& sink) {
  const Plan& plan = path.plan;
  const Slots& slots = plan.slots;
  const Trades<T> trades(path, plan.base.trades);
  Noise<T> noise(path);
  path.clear(0, slots.values);
  trades.start();

  T rho_score{};
  T theta_score{};
  MULTIGRAIN_ROLLED
  for (int chunk = 0; chunk < plan.chunks; ++chunk) {
    noise.draw(chunk);
    multiply(path, path.rows(plan.inverse_cholesky), Triangle::upper, plan.factors);
    correlate(path);
    MULTIGRAIN_ROLLED
    for (int i = 0; i < plan.assets; ++i) {
      const auto tangents = path.read(plan.tangents, chunk * plan.assets + i);
      const Quad<T> normals = path.quad(i);
      const Quad<T> pulls = path.quad(plan.factors + i);
      path.value(slots.vega + i) += score(tangents.vega, normals, pulls);
      add_weighted(rho_score, tangents.rho, pulls);
      if (chunk > 0) continue;
      theta_score += score(tangents.theta, normals, pulls);
      path.value(slots.delta + i) = pulls[0];
    }
    trades.observe(chunk, advance_underlying(path, chunk));
  }

  // A score has mean 0, so taking a constant off the payoff changes only the variance.
  const auto discount = path.read(plan.discount_risk);
  const T value = trades.value(0);
  const T centred = value - discount.mean_value;
  int column = 0;
  MULTIGRAIN_ROLLED
  for (int i = 0; i < plan.assets; ++i) {
    const auto risk = path.read(plan.spot_risk, i);
    const T first = path.value(slots.delta + i) * risk.inverse_deviation;
    const T second = first * (first - 1) - risk.precision * risk.inverse_deviation * risk.inverse_deviation;
    if (plan.greeks.has(Greek::delta)) sink.add(column++, centred * first);
    if (plan.greeks.has(Greek::gamma)) sink.add(column++, centred * second);
    if (plan.greeks.has(Greek::vega)) sink.add(column++, centred * path.value(slots.vega + i));
  }
  if (plan.greeks.has(Greek::rho))
    sink.add(column++, centred * rho_score + discount.rho * value + (trades.value(1) - value));
  if (plan.greeks.has(Greek::theta)) sink.add(column, centred * theta_score + discount.theta * value);
}

}  // namespace multigrain::pricer
