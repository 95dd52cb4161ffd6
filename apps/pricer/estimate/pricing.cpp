#include "pricer/estimate/pricing.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>

#include "common/words.hpp"
#include "pricer/plan/greek_jobs.hpp"
#include "pricer/plan/step_bias.hpp"

namespace multigrain::pricer {
namespace {
constexpr Index trial_paths = 8192;
/// Every round of a run to a target but the last holds whole tiles of every scramble.
constexpr Index round_multiple = Index{tile_paths} * scrambles;
/// The steps aim at a bias of this share of the error.
constexpr double bias_share = 0.5;
constexpr double most_default_steps = 2048;
constexpr double most_steps_for_target = 32768;

Index whole_paths(Index paths, const Sampling& sampling) {
  const Index multiple = sampling.generator == Generator::sobol ? scrambles : sampling.antithetic() ? 2 : 1;
  return std::max(round_up(paths, multiple), sampling.antithetic() ? Index{4} : Index{2});
}

/// Errors fall as paths^-order.
double error_order(const Sampling& sampling) { return sampling.generator == Generator::sobol ? 0.7 : 0.5; }

double longest_step(const Grid& grid, const Trade& trade) {
  double years = 0;
  for (int k = grid.step_at(trade.maturity); k >= 0; --k) years = std::max(years, grid.steps[k].years());
  return years;
}

/// The steps per year that the options ask for in place of `chosen`, but enough for every corridor.
double steps_with_options(const Group& group, const PricingOptions& options, double chosen) {
  if (chosen == 0 || !options.steps_per_year) return chosen;
  double steps = *options.steps_per_year;
  for (const Trade* trade : group.trades)
    steps = std::max(steps, corridor_steps_per_year(*group.setting, *trade));
  return steps;
}

class GroupPricer {
 public:
  GroupPricer(const Group& group, const PricingOptions& options, Ledger& ledger)
      : group_(group), setting_(*group.setting), options_(options), ledger_(ledger) {}

  /// Gives a result for each trade.
  std::vector<TradeResult> price(const Simulator::Listener& listener) {
    choose_steps();
    const Grid grid = make_grid(group_, steps_per_year(group_));
    const Job job = price_job(group_, grid, options_.sampling);
    const Index limit = whole_paths(options_.paths, options_.sampling);
    Tally tally(job.plan);
    for (Index next = options_.target_error ? std::min(trial_paths, limit) : limit; next > paths_;) {
      const double goal = std::max<double>(expected_paths_, next);
      const auto report = [&](double fraction) {
        listener(std::lerp<double>(paths_, next, fraction) / goal);
      };
      statistics_ = ledger_.run(job, {.from = paths_, .to = next}, tally, report);
      paths_ = next;
      if (options_.target_error) next = std::min(next_round(is_random(setting_, grid), limit), limit);
    }

    std::vector<TradeResult> results;
    for (std::size_t t = 0; t < group_.trades.size(); ++t) {
      results.push_back(result_of(*group_.trades[t], statistics_[t], grid));
      facts_.push_back(facts_of(statistics_[t], job.columns[t]));
    }
    return results;
  }

  /// After price(). The trade's Greeks have paths of its own, with no dates but its own.
  void add_greeks(std::size_t t, TradeResult& result, const Simulator::Listener& listener) {
    for (int g = 0; g < greek_count; ++g)
      if (options_.greeks.has(static_cast<Greek>(g)))
        result.greeks[g].resize(is_per_asset(static_cast<Greek>(g)) ? setting_.assets() : 1);
    const Group alone{group_.setting, {group_.trades[t]}};
    const auto jobs = greek_jobs(alone, make_grid(alone, steps_per_year(alone)), options_.sampling,
                                 options_.greeks, facts_[t]);
    for (std::size_t j = 0; j < jobs.size(); ++j) {
      const auto columns = run_whole(jobs[j], {.to = paths_},
                                     [&](double fraction) { listener((j + fraction) / jobs.size()); });
      for (std::size_t c = 0; c < columns.size(); ++c) {
        const Column& column = jobs[j].columns[c];
        result.greeks[static_cast<int>(column.greek)][column.asset] = columns[c].estimate();
      }
    }
  }

 private:
  std::vector<ColumnStatistics> run_whole(const Job& job, const Round& round,
                                          const Simulator::Listener& listener = {}) {
    Tally tally(job.plan);
    return ledger_.run(job, round, tally, listener);
  }

  /// For the group or a part of it.
  [[nodiscard]] double steps_per_year(const Group& part) const {
    double steps = 0;
    for (const Trade* trade : part.trades) {
      steps = std::max(steps, least_steps_per_year(setting_, *trade));
      if (!step_bias(setting_, *trade).none()) steps = std::max(steps, steps_for_bias_);
    }
    return steps_with_options(part, options_, steps);
  }

  /// A trial on coarse steps predicts each trade's error. Its seed is fixed, so that seeds share their steps.
  void choose_steps() {
    const auto exact = [&](const Trade* trade) { return step_bias(setting_, *trade).none(); };
    if (options_.steps_per_year || std::all_of(group_.trades.begin(), group_.trades.end(), exact)) return;
    Sampling sampling = options_.sampling;
    sampling.seed = 0;
    const auto trial = run_whole(price_job(group_, make_grid(group_, steps_per_year(group_)), sampling),
                                 {.to = trial_paths, .is_trial = true});

    double for_target = 0;
    double paths = options_.paths;
    if (options_.target_error)
      paths = std::clamp(paths_needed(trial, trial_paths), double{trial_paths}, paths);
    for (std::size_t t = 0; t < trial.size(); ++t) {
      const double error =
          std::hypot(trial[t].sampling_error * std::pow(trial_paths / paths, error_order(sampling)),
                     trial[t].rounding_error);
      const double relative = trial[t].deviation > 0 ? error / trial[t].deviation : 1 / std::sqrt(paths);
      const StepBias bias = step_bias(setting_, *group_.trades[t]);
      const double needed = bias.steps_per_year_for(bias_share * relative);
      if (options_.target_error && trial[t].deviation > 0)
        for_target = std::max(
            for_target, bias.steps_per_year_for(bias_share * *options_.target_error / trial[t].deviation));
      // Four values to an octave, so that rounding does not make a CPU and a GPU choose differently.
      steps_for_bias_ = std::max(steps_for_bias_, std::exp2(std::ceil(4 * std::log2(needed)) / 4));
    }
    const double most = std::clamp(std::exp2(std::ceil(std::log2(for_target * group_.horizon() + 1))),
                                   most_default_steps, most_steps_for_target);
    steps_for_bias_ = std::min(steps_for_bias_, most / group_.horizon());
  }

  /// For the trade that needs most. A target that rounding alone exceeds is left out.
  [[nodiscard]] double paths_needed(const std::vector<ColumnStatistics>& columns, Index paths) const {
    double needed = 0;
    for (const ColumnStatistics& column : columns) {
      const double room = std::pow(*options_.target_error, 2) - std::pow(column.rounding_error, 2);
      if (room <= 0) continue;
      const double excess = column.sampling_error / std::sqrt(room);
      needed = std::max(needed, paths * std::pow(excess, 1 / error_order(options_.sampling)));
    }
    return needed;
  }

  /// The paths to have after the next round; those there are, if the target is reached or far out of reach.
  Index next_round(bool random, Index limit) {
    double needed = paths_needed(statistics_, paths_);
    // No spread yet may only mean that no path has reached the money.
    const auto unseen = [](const ColumnStatistics& column) { return column.deviation == 0; };
    if (random && std::any_of(statistics_.begin(), statistics_.end(), unseen))
      needed = std::max<double>(needed, default_paths);
    const bool hopeless = needed > 100.0 * most_paths && paths_ >= default_paths;
    if (needed <= paths_ || hopeless) return paths_;

    expected_paths_ = std::min<double>(needed, limit);
    if (options_.sampling.generator == Generator::sobol)
      return 2 * paths_;  // nets are whole at powers of two
    // A distant prediction is noisy, so the round stops short of it.
    const double next = needed > 4.0 * paths_ ? std::min(0.8 * needed, 64.0 * paths_) : 1.005 * needed;
    return round_up(static_cast<Index>(next), round_multiple);
  }

  [[nodiscard]] TradeResult result_of(const Trade& trade, const ColumnStatistics& column,
                                      const Grid& grid) const {
    TradeResult result{
        .price = column.estimate(),
        .paths = paths_,
        .steps = grid.step_at(trade.maturity) + 1,
        .step_bias = step_bias(setting_, trade).at(longest_step(grid, trade)) * column.deviation};
    if (!options_.steps_per_year) result.price.std_error = std::max(result.price.std_error, result.step_bias);
    result.reached_target = result.price.std_error <= options_.target_error.value_or(HUGE_VAL);
    return result;
  }

  [[nodiscard]] PriceFacts facts_of(const ColumnStatistics& price, const Column& column) const {
    if (column.scale == 0) return {};
    const double plain_error = 1 / std::sqrt(paths_);
    return {.mean_value = price.value / column.scale,
            .value_size = (std::abs(price.value) + 4 * price.deviation) / std::abs(column.scale),
            .relative_error = options_.sampling.generator == Generator::sobol && price.deviation > 0
                                  ? price.uncontrolled_error / price.deviation
                                  : plain_error};
  }

  const Group& group_;
  const Setting& setting_;
  const PricingOptions& options_;
  Ledger& ledger_;
  double steps_for_bias_ = 0;
  Index paths_ = 0;
  double expected_paths_ = 0;
  std::vector<ColumnStatistics> statistics_;
  std::vector<PriceFacts> facts_;
};

/// Puts the trade's id in front of an error from `step`.
template <class Step>
void on_behalf_of(const Trade& trade, Step step) {
  const std::string prefix = "trade '" + app::printable(trade.id) + "': ";
  try {
    step();
  } catch (const InputError& error) {
    throw InputError(prefix + error.what());
  } catch (const Error& error) {
    throw Error(prefix + error.what());
  }
}
}  // namespace

Job typical_job(const Book& book, const PricingOptions& options) {
  std::optional<Job> costliest;
  for (const Group& group : group_trades(book)) {
    double steps = 0;
    for (const Trade* trade : group.trades)
      steps = std::max(steps, least_steps_per_year(*group.setting, *trade));
    on_behalf_of(*group.trades[0], [&] {
      Job job =
          price_job(group, make_grid(group, steps_with_options(group, options, steps)), options.sampling);
      if (!costliest || job.asset_steps_per_path > costliest->asset_steps_per_path)
        costliest = std::move(job);
    });
  }
  return std::move(costliest.value());
}

BookResult price_book(const Book& book, const PricingOptions& options, Simulator& simulator,
                      const ProgressListener& listener) {
  Ledger ledger(simulator);
  return price_book(book, options, ledger, listener);
}

BookResult price_book(const Book& book, const PricingOptions& options, Ledger& ledger,
                      const ProgressListener& listener) {
  const std::vector<Group> groups = group_trades(book);
  const double stages = groups.size() + (options.greeks.empty() ? 0 : book.trades.size());
  int stage = 0;
  const auto run_stage = [&](const Trade& trade, auto step) {
    on_behalf_of(trade, [&] {
      step([&](double fraction) {
        if (listener) listener((stage + fraction) / stages, trade);
      });
    });
    ++stage;
  };

  BookResult result{.trades = std::vector<TradeResult>(book.trades.size())};
  for (const Group& group : groups) {
    GroupPricer pricer(group, options, ledger);
    std::vector<TradeResult> trades;
    run_stage(*group.trades[0], [&](const Simulator::Listener& report) { trades = pricer.price(report); });
    for (std::size_t t = 0; t < trades.size(); ++t) {
      if (!options.greeks.empty())
        run_stage(*group.trades[t],
                  [&](const Simulator::Listener& report) { pricer.add_greeks(t, trades[t], report); });
      result.trades[group.trades[t] - book.trades.data()] = std::move(trades[t]);
    }
  }
  return result;
}

}  // namespace multigrain::pricer
