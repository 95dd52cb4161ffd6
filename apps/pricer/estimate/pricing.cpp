#include "pricer/estimate/pricing.hpp"

#include <algorithm>
#include <cmath>

#include "pricer/greeks/bumps.hpp"
#include "pricer/plan/least_steps.hpp"
#include "pricer/surface/fit.hpp"

namespace multigrain::pricer {
namespace {

void withhold_if_failed(Estimate& estimate, Failure& failure) {
  if (std::isfinite(estimate.value) && std::isfinite(estimate.std_error)) return;
  if (failure == Failure::none)
    failure = std::isinf(estimate.std_error) && std::isfinite(estimate.value) ? Failure::unsettled
                                                                              : Failure::overflow;
  estimate = {NAN, NAN};
}

TradeResult result_of(const Price& price, const PricingOptions& options) {
  TradeResult result{
      .price = price.estimate(), .paths = price.paths, .steps = price.steps, .step_bias = price.step_bias};
  withhold_if_failed(result.price, result.failure);
  result.reached_target = !(result.price.std_error > options.target_error.value_or(HUGE_VAL));
  return result;
}

/// Puts the trade's id in front of an error from `step`.
template <class Step>
auto on_behalf_of(const Trade& trade, Step step) {
  const std::string prefix = "trade '" + app::printable(trade.id) + "': ";
  try {
    return step();
  } catch (const TooManySteps& error) {
    throw TooManySteps(prefix + error.what());
  } catch (const InputError& error) {
    throw InputError(prefix + error.what());
  } catch (const Error& error) {
    throw Error(prefix + error.what());
  }
}

std::vector<TradeResult> price_trades(const Book& book, const PricingOptions& options, RoundRunner& rounds) {
  const std::vector<Group> groups = group_trades(book);
  const int stages_of_trade = (options.greeks.empty() ? 0 : 1) + (options.quote_vegas ? 1 : 0);
  const double stages = groups.size() + stages_of_trade * book.trades.size();
  int stage = 0;
  const auto run_stage = [&](const Trade& trade, auto step) {
    rounds.begin_stage({stage / stages, (stage + 1) / stages}, trade.id);
    ++stage;
    return on_behalf_of(trade, step);
  };

  QuoteVegaEstimator by_quote(book.market);
  std::vector<TradeResult> results(book.trades.size());
  for (const Group& group : groups) {
    const std::vector<Price> prices =
        run_stage(*group.trades[0], [&] { return price_group(group, options, book.trades.data(), rounds); });
    for (std::size_t t = 0; t < prices.size(); ++t) {
      const Index number = group.trades[t] - book.trades.data();
      TradeResult& trade = results[number] = result_of(prices[t], options);
      const Group alone{group.process, {group.trades[t]}, prices[t].tilts};
      if (!options.greeks.empty())
        trade.greeks = run_stage(*group.trades[t], [&] {
          return trade.failure == Failure::none
                     ? estimate_greeks(alone, number, prices[t], options, rounds)
                     : greeks_filled_with(trade.price, options.greeks, group.process->assets());
        });
      if (options.quote_vegas)
        trade.quote_vegas = run_stage(
            *group.trades[t], [&] { return by_quote.estimate(alone, number, prices[t], options, rounds); });
      for (const Greek greek : {Greek::delta, Greek::gamma}) {
        if (!options.greeks.has(greek) || !sits_on_a_break(*group.process, *group.trades[t])) continue;
        std::ranges::fill(trade.greeks[static_cast<int>(greek)], Estimate{NAN, NAN});
        if (trade.failure == Failure::none) trade.failure = Failure::undefined;
      }
      for (auto& estimates : trade.greeks)
        for (Estimate& estimate : estimates) withhold_if_failed(estimate, trade.failure);
      for (QuoteVega& vega : trade.quote_vegas) withhold_if_failed(vega.estimate, trade.failure);
    }
  }
  return results;
}
}  // namespace

Job typical_job(const Book& book, const PricingOptions& options) {
  std::optional<Job> costliest;
  for (const Group& group : group_trades(book)) {
    const double least = least_steps_per_year(group);
    const double steps =
        std::max(valid_steps_per_year(group), least > 0 ? options.steps_per_year.value_or(least) : 0);
    Job job = on_behalf_of(*group.trades[0],
                           [&] { return price_job(group, make_grid(group, steps), options.sampling); });
    if (!costliest || job.asset_steps_per_path > costliest->asset_steps_per_path) costliest = std::move(job);
  }
  return std::move(costliest.value());
}

BookResult price_book(const Book& book, const PricingOptions& options, MPI_Comm comm, app::Observer& observer,
                      Device device) {
  std::shared_ptr<Engine> engine;
  agree(comm, [&] { engine = make_engine(device); });
  Simulator simulator(comm, engine, std::vector<double>(size_of(comm), 1));
  RoundRunner rounds(simulator, observer);
  return price_book(book, options, rounds);
}

BookResult price_book(const Book& book, const PricingOptions& options, RoundRunner& rounds) {
  if (options.quote_vegas) demand_quotes(book);
  BookResult result;
  try {
    result.trades = price_trades(book, options, rounds);
  } catch (const RoundRunner::Stopped& stop) {
    result.ending = stop.ending;
  }
  std::vector<bool> misses;
  for (const Asset& asset : book.market.assets)
    misses.push_back(asset.implied && worst_miss(*asset.implied) != nullptr);
  for (std::size_t t = 0; t < result.trades.size(); ++t) {
    TradeResult& trade = result.trades[t];
    trade.has_poor_fit =
        std::ranges::any_of(book.trades[t].underlying.assets, [&](int i) { return misses[i]; });
    if (trade.failure != Failure::none || !trade.reached_target || trade.has_poor_fit)
      result.ending = app::Ending::broke_down;
  }
  return result;
}

}  // namespace multigrain::pricer
