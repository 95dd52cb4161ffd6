#include "pricer/surface/fit.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <exception>

#include "pricer/surface/calibration.hpp"

namespace multigrain::pricer {
namespace {

template <class Work>
void on_all_threads(std::size_t count, Work work) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (std::size_t i = 0; i < count; ++i) {
    try {
      work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Calibration calibrate(const Asset& asset, const Curve& rate, const std::vector<Smile>& smiles) {
  return asset.implied.value().model == FittedModel::heston ? calibrate_heston(asset, smiles)
                                                            : calibrate_local_vol(asset, rate, smiles);
}

std::vector<Vector> parameters_of(const Calibration& calibration) {
  std::vector<Vector> parameters;
  for (const Stage& stage : calibration.stages) parameters.push_back(stage.parameters);
  return parameters;
}

/// In the order of quote_jacobian().
Vector model_numbers(const Calibration& calibration, const std::vector<Vector>& parameters) {
  Asset asset;
  calibration.apply(parameters, asset);
  if (const auto& model = asset.heston)
    return {model->v0, model->kappa, model->theta, model->vol_of_vol, model->rho};
  Vector numbers;
  for (const Vector& row : asset.local_vol.value().values)
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

/// A stage at its optimum.
struct Optimum {
  Vector state;  ///< Before it.
  Vector gradient;
  Matrix inverse_hessian;
};

/// Each stage's gradient is 0 at its optimum. So when one quote moves a little, a Newton step in each stage
/// from that quote's on gives the new optima, to first order.
std::vector<Vector> moved_optima(const Calibration& calibration, const std::vector<Optimum>& optima,
                                 std::size_t quote, const QuotedOption& moved) {
  std::vector<Vector> parameters = parameters_of(calibration);
  Vector state;
  for (std::size_t s = 0; s < optima.size(); ++s) {
    if (quote >= calibration.stages[s].first_quote + calibration.stages[s].options.size()) continue;
    Stage stage = calibration.stages[s];
    if (quote >= stage.first_quote) {
      stage.options[quote - stage.first_quote] = moved;
      state = optima[s].state;
    }
    const Vector gradient = stage.residuals(state)(stage.parameters, Slopes::wanted).gradient();
    const Matrix& inverse = optima[s].inverse_hessian;
    for (int j = 0; j < inverse.size; ++j)
      for (int i = 0; i < inverse.size; ++i)
        parameters[s][i] -= inverse(i, j) * (gradient[j] - optima[s].gradient[j]);
    stage.prices(parameters[s], state, Slopes::skipped);
  }
  return parameters;
}
}  // namespace

Residuals Stage::residuals(const Vector& state) const {
  return [this, &state](const Vector& at, Slopes slopes) {
    Vector own_state = state;
    Evaluation all = prices(at, own_state, slopes);
    for (std::size_t i = 0; i < options.size(); ++i) {
      all.values[i] = (all.values[i] - options[i].price) / options[i].vega;
      if (slopes == Slopes::wanted)
        for (double& slope : all.slopes[i]) slope /= options[i].vega;
    }
    Evaluation more = penalty(at, slopes);
    all.values.insert(all.values.end(), more.values.begin(), more.values.end());
    std::ranges::move(more.slopes, std::back_inserter(all.slopes));
    return all;
  };
}

void check_quotes(const Asset& asset, const Curve& rate) {
  const ImpliedSurface& surface = asset.implied.value();
  if (surface.model == FittedModel::local_vol && asset.jumps.intensity > 0)
    throw InputError(R"(a local volatility is not fitted beside jumps; remove them, or set "fit": "heston")");
  const std::vector<Smile> smiles = smiles_of(asset, rate);
  if (surface.model == FittedModel::heston && smiles.back().units.paid > 0)
    throw InputError(
        R"(Heston is not fitted beside cash dividends; give them as a dividend_yield, or set "fit": "local_vol")");
  if (smiles.back().units.paid > 0.9)
    throw InputError("the dividends up to the last expiry take over 90% of the spot; check their amounts");
  for (const Smile& smile : smiles) {
    for (std::size_t i = 0; i < smile.options.size(); ++i)
      if (!(std::abs(std::log10(smile.options[i].strike)) <= 6))
        throw InputError(
            fmt::format("the quote at {} lies over a factor of a million from the forward, {:g}; remove it",
                        surface.quotes[smile.first + i].name, smile.units.forward()));
  }
  const auto has_central = [](const Smile& smile) {
    return std::ranges::any_of(smile.options, &QuotedOption::central);
  };
  if (std::ranges::none_of(smiles, has_central))
    throw InputError(
        fmt::format("no quote lies between 10 and 90 delta, at a spot of {}; if the strikes are not prices, "
                    "set strike_unit",
                    asset.spot));
  refuse_arbitrage(surface, smiles);
}

void fit_to_quotes(Asset& asset, const Curve& rate) {
  const std::vector<Smile> smiles = smiles_of(asset, rate);
  const Calibration calibration = calibrate(asset, rate, smiles);
  calibration.apply(parameters_of(calibration), asset);
  for (const Smile& smile : smiles) {
    for (std::size_t i = 0; i < smile.options.size(); ++i) {
      const QuotedOption& option = smile.options[i];
      const double price = calibration.checked_prices[smile.first + i];
      Quote& quote = asset.implied.value().quotes[smile.first + i];
      quote.central = option.central();
      quote.fitted_vol = option.implied_vol(price);
      quote.error = quote.central && !std::isnan(quote.fitted_vol) ? quote.fitted_vol - quote.vol
                                                                   : (price - option.price) / option.vega;
    }
  }
}

void fit_to_quotes(Market& market) {
  std::vector<Asset*> quoted;
  for (Asset& asset : market.assets)
    if (asset.implied) quoted.push_back(&asset);
  on_all_threads(quoted.size(), [&](std::size_t i) { fit_to_quotes(*quoted[i], market.rate); });
}

const Quote* worst_miss(const ImpliedSurface& surface) {
  const auto miss = [](const Quote& quote) { return std::abs(quote.error); };
  if (!surface.fits()) return &surface.worst_central();
  const Quote& worst = *std::ranges::max_element(surface.quotes, {}, miss);
  return miss(worst) <= surface.tolerance ? nullptr : &worst;
}

std::vector<std::vector<double>> quote_jacobian(const Asset& asset, const Curve& rate) {
  constexpr double bump = 1e-6;
  const Calibration calibration = calibrate(asset, rate, smiles_of(asset, rate));
  std::vector<Optimum> optima;
  Vector state = calibration.first_state;
  for (const Stage& stage : calibration.stages) {
    const Residuals residuals = stage.residuals(state);
    optima.push_back({state, residuals(stage.parameters, Slopes::wanted).gradient(),
                      inverse_hessian(residuals, stage.parameters)});
    stage.prices(stage.parameters, state, Slopes::skipped);
  }

  const Vector base = model_numbers(calibration, parameters_of(calibration));
  std::vector<Vector> jacobian(asset.implied.value().quotes.size());
  on_all_threads(jacobian.size(), [&](std::size_t q) {
    Quote quote = asset.implied.value().quotes[q];
    quote.vol += bump;
    const QuotedOption moved(quote, ForwardUnits(asset, rate, quote.expiry));
    jacobian[q] = model_numbers(calibration, moved_optima(calibration, optima, q, moved));
    for (std::size_t p = 0; p < base.size(); ++p) jacobian[q][p] = (jacobian[q][p] - base[p]) / bump;
  });
  return jacobian;
}

}  // namespace multigrain::pricer
