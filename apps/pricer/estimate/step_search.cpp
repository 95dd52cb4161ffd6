#include "pricer/estimate/step_search.hpp"

#include <algorithm>
#include <cmath>

#include "pricer/estimate/bias_bound.hpp"
#include "pricer/plan/least_steps.hpp"
#include "pricer/plan/resolution.hpp"

namespace multigrain::pricer {
namespace {
/// The steps aim at a bias of this share of the noise.
constexpr double bias_share = 0.5;
/// As a share of the figure. Only a target error buys steps for more digits.
constexpr double least_noise = 1e-5;
constexpr double most_default_steps = 2048;
constexpr double most_steps_for_quotes = 16384;
constexpr double most_steps_for_target = 32768;
/// Of an extrapolated path, beside a plain one on its finer steps.
constexpr double extrapolation_cost = 1.75;
constexpr int most_halvings = 3;

/// Paths should reprice the quotes that a table was fitted to, however jagged those have made it.
double step_limit(const Group& group, const PricingOptions& options, const Resolution& resolution) {
  if (options.target_error) return most_steps_for_target;
  const bool fitted = std::ranges::any_of(
      group.process->market.assets, [](const Asset& asset) { return asset.implied && asset.local_vol; });
  return std::clamp(fitted ? 2 * resolution.needed_steps : 0, most_default_steps, most_steps_for_quotes);
}

/// One price or Greek.
struct Figure {
  bool exact = false;
  double longest_interval = 0;  ///< Between its dates, in weighted years.
  BiasBound plain = {}, extrapolated = {};
  Estimate last_change = {};
  double noise = 0;        ///< That the run will have, or may have for its target.
  double added_noise = 0;  ///< The variance of the last change, over that of the figure.

  /// What it gets where a grid is asked for this many.
  [[nodiscard]] double own(double steps_per_year) const {
    return steps_in(longest_interval, steps_per_year) / longest_interval;
  }
  [[nodiscard]] double bias(const Stepping& stepping) const {
    if (exact) return 0;
    return stepping.extrapolated ? extrapolated.at(2 * own(stepping.steps_per_year / 2))
                                 : plain.at(own(stepping.steps_per_year));
  }
  /// Cutting the steps between dates in two doubles the cost, so that waits for a larger bias.
  [[nodiscard]] bool accepts(const Stepping& stepping) const {
    const bool dates_alone = longest_interval * stepping.steps_per_year < 1 + 1e-6;
    return !(bias(stepping) > (dates_alone ? 1 : bias_share) * noise);
  }
};

class StepSearch {
 public:
  StepSearch(const Group& group, const PricingOptions& options, const JobMaker& make_job, Round round,
             RoundRunner& rounds)
      : group_(group),
        options_(options),
        make_job_(make_job),
        round_(round),
        rounds_(rounds),
        resolution_(options.steps_per_year ? even_resolution(group, most_default_steps)
                                           : weighted_resolution(group, most_default_steps)),
        valid_(valid_steps_per_year(group)),
        least_(std::max(valid_, least_steps_per_year(group))),
        most_(step_limit(group, options, resolution_) / resolution_.weighted_years),
        resolving_(resolution_.steps_per_year),
        paths_(options.target_error ? 8 * first_round_paths : options.paths) {}

  Stepping run() {
    const double start =
        std::min(std::max(least_ / 4, resolving_ / 2), options_.steps_per_year.value_or(HUGE_VAL));
    const Grid first = grid_for(std::max(valid_, start));
    coarsest_ = 1 / first.longest_step();
    // The first change is the cheapest to see and bounds the others, so it gets the most paths.
    double share = first.size() <= 32 ? 1.0 / 8 : 1.0 / 16;
    Stepping chosen;
    for (bool again = true; again;) {
      const double paths = paths_;
      figures_.clear();
      trial(coarsest_, 1, share);
      chosen = cheapest();
      again = paths_ > 4 * paths;  // a run to a target learns its size from the trial
      if (!again) again = more_paths_pay(chosen, share *= 4);
    }
    for (double finest = 2 * coarsest_; finest < 0.7 * most_;) {
      const double wanted = std::min(steps_to_try(chosen, finest), most_);
      if (wanted <= 1.01 * finest) break;
      const int halvings =
          std::clamp(static_cast<int>(std::ceil(std::log2(wanted / finest) - 0.25)), 1, most_halvings);
      trial(finest, halvings, 1.0 / 16);
      finest *= 1 << halvings;
      chosen = cheapest();
    }
    if (options_.steps_per_year) chosen = {std::max(valid_, *options_.steps_per_year)};
    chosen.weights = resolution_.weights;
    for (const Figure& figure : figures_)
      chosen.biases.push_back(is_stalled(figure, 2) ? HUGE_VAL : figure.bias(chosen));
    return chosen;
  }

 private:
  [[nodiscard]] Grid grid_for(double steps_per_year, int split = 1) const {
    return make_grid(group_, steps_per_year, split, resolution_.weights);
  }

  /// Its seed is fixed, so that seeds share their steps.
  void trial(double steps_per_year, int halvings, double share_of_paths) {
    std::vector<Blend> blends = unblended;
    for (int level = 0; level < halvings; ++level) {
      blends.emplace_back(level, 0.0);
      blends.back().insert(blends.back().end(), {1, -1});
    }
    Sampling sampling = options_.sampling;
    sampling.seed = 0;
    const Job job = make_job_(grid_for(steps_per_year, 1 << halvings), sampling, blends);
    Round round = round_;
    round.is_trial = true;
    // Sobol's nets are whole at powers of two.
    round.paths = std::max(static_cast<Index>(std::exp2(std::round(std::log2(share_of_paths * paths_)))),
                           round_multiple);
    const std::vector<ColumnStatistics> columns = rounds_.run(job, round);

    const std::size_t count = columns.size() / blends.size();
    if (figures_.empty()) list_figures(count);
    predict_noise({columns.begin(), columns.begin() + count}, round.paths);
    if (job.columns[0].pooled) pool_noise();
    for (std::size_t f = 0; f < count; ++f) {
      Figure& figure = figures_[f];
      for (int level = halvings - 1; level >= 0 && !figure.exact; --level) {
        const ColumnStatistics& change = columns[(1 + level) * count + f];
        // Where a value jumps, the paths on which the two differ may be too few to be met.
        const bool jumps = trade_of(f).contract.discontinuous || job.columns[f].bump > 0;
        const double one_path = jumps ? 4 * columns[f].deviation / round.paths : 0;
        add_change(figure, figure.own(steps_per_year) * (1 << (halvings - level)),
                   {change.value, std::hypot(change.estimate().std_error, one_path)});
        figure.added_noise = std::pow(change.sampling_error / columns[f].estimate().std_error, 2);
      }
    }
  }

  [[nodiscard]] const Trade& trade_of(std::size_t figure) const {
    return *group_.trades[figure % group_.trades.size()];
  }

  void list_figures(std::size_t count) {
    const Grid dates = grid_for(0);
    for (std::size_t f = 0; f < count; ++f) {
      const Trade& trade = trade_of(f);
      Figure& figure = figures_.emplace_back(Figure{.exact = steps_are_exact(*group_.process, trade)});
      if (bias_is_of_first_order(*group_.process, trade)) figure.plain = BiasBound::of_first_order();
      for (int k = dates.step_at(trade.maturity); k >= 0; --k)
        figure.longest_interval = std::max(figure.longest_interval, dates.steps[k].weighted_years());
    }
  }

  void predict_noise(const std::vector<ColumnStatistics>& columns, Index paths) {
    if (options_.target_error) {
      paths_ = first_round_paths;
      for (const ColumnStatistics& column : columns)
        paths_ =
            std::max(paths_, paths_for_target(options_, column.sampling_error, paths, column.rounding_error));
      paths_ = std::min<double>(paths_, options_.paths);
    }
    for (std::size_t f = 0; f < columns.size(); ++f) {
      const double sampling_error =
          columns[f].sampling_error * std::pow(paths / paths_, options_.error_order());
      figures_[f].noise = std::max(std::hypot(sampling_error, columns[f].rounding_error),
                                   options_.target_error.value_or(least_noise * std::abs(columns[f].value)));
    }
  }

  void pool_noise() {
    double mean = 0;
    for (const Figure& figure : figures_) mean += figure.noise / static_cast<double>(figures_.size());
    for (Figure& figure : figures_) figure.noise = std::max(figure.noise, mean);
  }

  void add_change(Figure& figure, double steps_per_year, const Estimate& change) const {
    if (steps_per_year < 1.4 * figure.plain.finest()) return;
    const Estimate& before = figure.last_change;
    if (!figure.plain.empty())
      figure.extrapolated.add(
          steps_per_year,
          {2 * change.value - before.value, std::hypot(2 * change.std_error, before.std_error)},
          steps_per_year >= 3 * resolving_);
    figure.plain.add(steps_per_year, change, steps_per_year >= 1.5 * resolving_);
    figure.last_change = change;
  }

  /// Four values to an octave, so that rounding does not make a CPU and a GPU choose differently. The steps
  /// may be beyond the most.
  [[nodiscard]] Stepping enough(bool extrapolated) const {
    const double fewest = std::max(least_, (extrapolated ? 2 : 1) * coarsest_);
    Stepping stepping{fewest, extrapolated};
    const auto accepts = [&](const Figure& figure) { return figure.exact || figure.accepts(stepping); };
    for (int quarter = 1; quarter < 80 && !std::all_of(figures_.begin(), figures_.end(), accepts); ++quarter)
      stepping.steps_per_year = fewest * std::exp2(quarter / 4.0);
    return stepping;
  }

  [[nodiscard]] Stepping cheapest() const {
    Stepping best = enough(false);
    const auto extrapolates = [](const Figure& figure) {
      return figure.exact || !figure.extrapolated.empty();
    };
    if (!options_.steps_per_year && std::all_of(figures_.begin(), figures_.end(), extrapolates)) {
      const Stepping other = enough(true);
      double added_noise = 0;
      for (const Figure& figure : figures_)
        if (!figure.exact)
          added_noise = std::max(
              added_noise, figure.added_noise * std::sqrt(figure.plain.finest() / other.steps_per_year));
      if (extrapolation_cost * (1 + added_noise) * other.steps_per_year < best.steps_per_year) best = other;
    }
    const double fewest = std::max(least_, (best.extrapolated ? 2 : 1) * coarsest_);
    best.steps_per_year = std::max(std::min(best.steps_per_year, most_), fewest);
    return best;
  }

  /// Where noise hid even the first change, seeing it on four times the paths may halve the steps. Where the
  /// steps are at their most, it may halve the error, which is worth more.
  [[nodiscard]] bool more_paths_pay(const Stepping& chosen, double share_of_paths) const {
    const Stepping halved{chosen.steps_per_year / 2};
    const double cost = 3 * coarsest_ * share_of_paths / chosen.steps_per_year;  // in runs
    return !options_.steps_per_year &&
           std::any_of(figures_.begin(), figures_.end(), [&](const Figure& figure) {
             if (figure.exact || !figure.plain.rests_on_noise()) return false;
             return (cost < 0.25 && !figure.accepts(halved)) ||
                    (cost < 1.5 && figure.bias(chosen) > 2 * figure.noise);
           });
  }

  [[nodiscard]] static bool is_stalled(const Figure& figure, int halvings) {
    return !figure.exact && figure.plain.stalls() >= halvings &&
           figure.plain.at(figure.plain.finest()) > figure.noise;
  }

  /// The finest steps that a trial should have seen.
  [[nodiscard]] double steps_to_try(const Stepping& chosen, double finest) const {
    const double used = std::min(chosen.steps_per_year, options_.steps_per_year.value_or(HUGE_VAL));
    const bool stalled = std::any_of(figures_.begin(), figures_.end(),
                                     [](const Figure& figure) { return is_stalled(figure, 1); });
    return std::max({used / 2, least_, resolving_, stalled ? 2 * finest : 0});
  }

  const Group& group_;
  const PricingOptions& options_;
  const JobMaker& make_job_;
  Round round_;
  RoundRunner& rounds_;
  Resolution resolution_;
  // In steps per year, where the weight is 1:
  double valid_, least_, most_, resolving_;
  double coarsest_ = 0;

  double paths_;  ///< That the run will take.
  std::vector<Figure> figures_;
};
}  // namespace

Grid Stepping::grid(const Group& group) const {
  const int split = extrapolated ? 2 : 1;
  return make_grid(group, steps_per_year / split, split, weights);
}

std::vector<Blend> Stepping::blends() const {
  return extrapolated ? std::vector<Blend>{Blend{2, -1}} : unblended;
}

Stepping choose_steps(const Group& group, const PricingOptions& options, const JobMaker& make_job,
                      Round round, RoundRunner& rounds) {
  if (steps_are_exact(group)) return {valid_steps_per_year(group)};
  return StepSearch(group, options, make_job, round, rounds).run();
}

double paths_for_target(const PricingOptions& options, double sampling_error, Index paths,
                        double fixed_error) {
  const double room = std::pow(options.target_error.value_or(0), 2) - fixed_error * fixed_error;
  return room > 0 ? paths * std::pow(sampling_error / std::sqrt(room), 1 / options.error_order()) : 0;
}

}  // namespace multigrain::pricer
