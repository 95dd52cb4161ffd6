// Turns an asset's implied volatilities into a local volatility or a Heston model. The same inputs give the
// same bits, on any number of threads. Every function takes an asset with `implied`, and the payment
// currency's rate.
#pragma once

#include "pricer/book/market.hpp"

namespace multigrain::pricer {

/// Throws InputError for quotes that cannot be fitted: with an arbitrage beyond the tolerance, all far from
/// the money, or on an asset with jumps or dividends that the chosen model cannot take.
void check_quotes(const Asset& asset, const Curve& rate);

/// Sets `local_vol` or `heston`, and what each quote says of the fit. The quotes have passed check_quotes().
void fit_to_quotes(Asset& asset, const Curve& rate);

/// The same for every asset that has quotes, on all threads.
void fit_to_quotes(Market& market);

/// The quote to name among those missed by more than the tolerance, a central one first; null if none is.
const Quote* worst_miss(const ImpliedSurface& surface);

/// result[q][p] is the derivative of fitted parameter p by the volatility of quote q. The parameters are a
/// local volatility's `values`, row after row; or v0, kappa, theta, vol_of_vol and rho.
std::vector<std::vector<double>> quote_jacobian(const Asset& asset, const Curve& rate);

}  // namespace multigrain::pricer
