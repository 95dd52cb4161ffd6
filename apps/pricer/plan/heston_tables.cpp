#include <algorithm>
#include <cmath>
#include <map>

#include "pricer/plan/tables.hpp"

namespace multigrain::pricer {
namespace {

/// A step under a model whose parameters are kept off the values at which the formulas divide by 0.
struct HestonTerms {
  HestonTerms(const Heston& model, double years) {
    const double kappa = std::max(model.kappa, 1e-9);
    const double xi = std::max(model.vol_of_vol, 1e-6);
    // The floor on xi would add a skew of its own, of first order.
    rho = model.vol_of_vol < xi ? 0 : model.rho;
    const double decayed = -std::expm1(-kappa * years);
    decay = std::exp(-kappa * years);
    mean_base = std::max(model.theta * decayed, least_mean);
    spread_rate = xi * xi * decayed / kappa;
    spread_base = model.theta * decayed * spread_rate / 2;
    end_weight = std::tanh(kappa * years / 2) / kappa;
    lever = rho * (1 + kappa * end_weight) / xi - end_weight / 2;
  }

  /// The width of the first octave of a table of loadings. The last then reaches a psi below 0.001.
  [[nodiscard]] double least_variance() const {
    return std::max(mean_base / 4, std::ldexp(spread_rate, 10 - loading_octaves));
  }

  /// Whether psi exceeds 1.5 at a variance of 0, where it is greatest.
  [[nodiscard]] bool nears_zero() const {
    return mean_base == least_mean || spread_base > 1.5 * mean_base * mean_base;
  }

  static constexpr double least_mean = 1e-18;
  double rho, decay, lever;
  double mean_base;                 ///< The next variance has the mean mean_base + decay x variance,
  double spread_base, spread_rate;  ///< and the variance spread_base + spread_rate x decay x variance.
  double end_weight;  ///< Of each end, in the integral of a variance that reverts to its mean without noise.
};

/// In a step this short, as exponent x spread_rate, the cumulant of the true variance stands in for the
/// scheme's. It is linear in the variance, and off by the cube of this in the steps that start near 0.
constexpr double short_step = 0.0125;

HestonStep<double> heston_coefficients(const Heston& model, double years) {
  const HestonTerms terms(model, years);
  const double rho = terms.rho;
  const double free_share = years > 0 ? std::max(1 - rho * rho * 2 * terms.end_weight / years, 0.0) : 0;
  const double integral_base = model.theta * std::max(years - 2 * terms.end_weight, 0.0);
  HestonStep<double> step{
      .mean_base = terms.mean_base,
      .mean_slope = terms.decay,
      .half_spread_base = terms.spread_base / 2,
      .half_spread_slope = terms.spread_rate * terms.decay / 2,
      .integral_base = integral_base,
      .integral_slope = terms.end_weight,
      .lever = terms.lever,
      .free_share = free_share,
      .drift_base = -free_share / 2 * (integral_base + terms.end_weight * terms.mean_base),
      .drift_slope = -free_share / 2 * terms.end_weight * (1 + terms.decay),
      .rho = rho,
      .rho_complement = std::sqrt(1 - rho * rho),
      .exponent = terms.lever + free_share * terms.end_weight / 2,
      .nears_zero = years > 0 && terms.nears_zero() ? 1.0 : 0.0};
  const double bent = step.exponent * terms.spread_rate / 2;
  if (bent == 0 || std::abs(2 * bent) > short_step) return step;
  step.drift_base += step.exponent * terms.mean_base * (1 + std::log1p(-bent) / bent);
  step.drift_slope -= step.exponent * terms.decay * bent / (1 - bent);
  step.exponent = 0;
  return step;
}

/// A step's covariance with the Brownian motion is the integral of E sqrt(variance). Near 0 the variance
/// moves in short bursts, so that is much less than a step that is a monotone function of its normals would
/// give. Each variate therefore loads on the price's normal by the ratio of the two, and a random sign makes
/// up the rest. The constants fit the noncentral chi-squared law. The result is the cosine and sine of two
/// rotations.
Quad<double> loadings_at(const HestonTerms& terms, double variance) {
  const double mean = terms.mean_base + terms.decay * variance;
  const double own_spread = terms.spread_rate * terms.decay * variance;
  const double psi = (terms.spread_base + own_spread) / (mean * mean);
  double along = 1;
  double across = 1 / std::sqrt(1 + 0.09 * psi);
  if (psi > 1.5) {
    const double middle = variance + mean;
    const double middle_psi = (terms.spread_base + 2 * own_spread) / (middle * middle);
    const double chance = 2 / (psi + 1);
    const double root_of_sum =
        (1 - chance) * std::sqrt(variance) + chance * std::sqrt(variance + 0.785 * mean / chance);
    across = std::min(std::sqrt(middle / (1 + 0.36 * middle_psi)) / root_of_sum, 1.0);
    along = 1 / (1 + std::log(psi) * (0.13 - 0.1 * std::sqrt(std::min(variance / mean, 1.0))));
  }
  const double cosine = along * terms.rho;
  const double sine = std::sqrt(std::max(1 - cosine * cosine, 1e-12));
  const double kept = std::min(across * std::sqrt(1 - terms.rho * terms.rho) / sine, 1.0);
  return {{cosine, sine, kept, std::sqrt(1 - kept * kept)}};
}

/// Rows go by the leading bits of 1 + variance / least_variance. The first is for 0, which many paths reach.
void append_loadings(const HestonTerms& terms, std::vector<Quad<double>>& rows) {
  constexpr int per_octave = 1 << loading_bits;
  rows.push_back(loadings_at(terms, 0));
  for (int row = 1; row < loading_octaves * per_octave; ++row) {
    const double middle = std::ldexp(1 + (row % per_octave + 0.5) / per_octave, row / per_octave);
    rows.push_back(loadings_at(terms, (middle - 1) * terms.least_variance()));
  }
}
}  // namespace

void plan_heston(TableBlock& tables, const Heston& model, const Grid& grid,
                 const std::vector<AssetStep<double>>& steps, AssetPlan& plan) {
  // Steps whose lengths are within about 1% share their loadings.
  constexpr double lengths_per_octave = 32;
  std::map<double, std::size_t> first_rows;
  std::vector<Quad<double>> loadings;
  std::vector<HestonStep<double>> rows = grid.tabulate([&](const Step& step) {
    HestonStep<double> row = heston_coefficients(model, step.years());
    if (plan.sign_factor == 0 || row.nears_zero == 0) return row;
    const double length =
        std::exp2(std::round(lengths_per_octave * std::log2(step.years())) / lengths_per_octave);
    const HestonTerms typical(model, length);
    const auto [first, is_new] = first_rows.try_emplace(length, loadings.size());
    if (is_new) append_loadings(typical, loadings);
    row.per_least_variance = 1 / typical.least_variance();
    row.first_loadings = static_cast<double>(first->second);
    return row;
  });
  for (std::size_t k = 0; k < steps.size(); ++k) rows[k].drift_base += steps[k].drift;
  plan.heston = tables.add_reals(rows);
  plan.loadings = tables.add_reals(loadings);
}

}  // namespace multigrain::pricer
