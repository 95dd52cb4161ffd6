// Jobs for a trade's derivatives along moves of the quotes, in double precision.
#pragma once

#include <span>

#include "pricer/greeks/quote_moves.hpp"
#include "pricer/plan/job_builder.hpp"

namespace multigrain::pricer {

/// For each blend, a job has a column for each move, asset after asset.
struct QuoteRequest {
  Group group;                                    ///< Of one trade, which does not mature today.
  std::vector<std::span<const QuoteMove>> moves;  ///< By asset; empty for those that are left alone.
  double bump = 0;  ///< As a fraction of the distance over which the price bends, where the payoff jumps.
  int samples = 2;  ///< Of the adjoint, for each asset and each input of a step.
};

/// The first moves, which change an asset's local volatility before `maturity`.
std::span<const QuoteMove> moves_before(double maturity, const Asset& asset, const QuoteMoves& moves);

/// With so many, the adjoint follows each date exactly. 0 if the trade has too many dates, or none but its
/// maturity.
int samples_for_every_date(const QuoteRequest& request);

/// For local volatilities. kernel/adjoint/walk.hpp gives the method.
Job adjoint_job(const QuoteRequest& request, const Grid& grid, Sampling sampling,
                const std::vector<Blend>& blends);

/// Central differences in five directions of Heston's parameters, of which each move is a weighted sum.
Job heston_quote_job(const QuoteRequest& request, const Grid& grid, Sampling sampling,
                     const std::vector<Blend>& blends);

}  // namespace multigrain::pricer
