#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "pricer/greeks/bumps.hpp"
#include "pricer/greeks/quote_jobs.hpp"
#include "pricer/kernel/adjoint/plan.hpp"
#include "pricer/script/program.hpp"

namespace multigrain::pricer {
namespace {
/// Of QuoteRequest::bump, where the payoff is continuous and a narrow bump adds no noise.
constexpr double share_where_continuous = 0.05;

/// A fitted table is constant between its times, so a step reads one row.
int row_at(const Asset& asset, double time) {
  return LocalVol::locate(asset.local_vol.value().times, time).below;
}

/// The moves up to the last that changes one of the first `rows` rows. Each expiry is fitted after those
/// before it.
std::span<const QuoteMove> moves_of_rows(int rows, const Asset& asset, std::span<const QuoteMove> moves) {
  const auto changes = [&](const QuoteMove& move) {
    return std::ranges::any_of(std::span(move.slopes).first(rows * asset.local_vol.value().spots.size()),
                               [](double slope) { return slope != 0; });
  };
  while (!moves.empty() && !changes(moves.back())) moves = moves.first(moves.size() - 1);
  return moves;
}

/// The ends of the steps at which the trade has a date.
std::vector<double> watched_times(const Trade& trade, const Grid& grid) {
  std::vector<double> times;
  for (const double time : trade.contract.schedule.times) times.push_back(grid.ends[grid.step_at(time)]);
  times.push_back(grid.ends.back());
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

class AdjointPlanner {
 public:
  AdjointPlanner(const QuoteRequest& request, const Grid& grid, const Sampling& sampling)
      : request_(request),
        group_(request.group),
        market_(group_.process->market),
        trade_(*group_.trades[0]),
        grid_(grid),
        builder_(group_, grid, sampling, Kernel::general),
        trade_plan_(builder_.add_trade(trade_, dates_of(trade_, market_.rate, grid))) {
    const int per_asset = builder_.plan().slots.per_asset;
    shared_.inputs = group_.continuous() ? 2 : 1;
    shared_.samples = shared_.inputs * request.samples;
    shared_.vol_bump = share_where_continuous * request.bump;
    shared_.trade_slot = builder_.claim(trade_plan_.slots);
    shared_.prices_slot = builder_.claim(group_.continuous() ? group_.process->assets() * per_asset : 0);
    shared_.copy_slot = builder_.claim(per_asset);
    claim_twins(2);
    for (int i = 0; i < group_.process->assets(); ++i) add_asset(i);
    shared_.twin_count = static_cast<int>(twin_slots_.size());
    shared_.base_slot = builder_.claim(static_cast<int>(figures_.size()));
  }

  Job finish(const std::vector<Blend>& blends) && {
    std::vector<AdjointPlan> adjoints(levels_of(blends));
    for (int level = 0; level < std::ssize(adjoints); ++level)
      adjoints[level] = add_walk(grid_.coarser(1 << level));
    std::vector<Column> columns;
    for (const Blend& blend : blends) {
      for (int level = 0; level < std::ssize(blend); ++level)
        builder_.outcomes().add_term(level, static_cast<int>(columns.size()), blend[level]);
      columns.insert(columns.end(), figures_.begin(), figures_.end());
    }
    builder_.plan().adjoints = builder_.tables().add(adjoints);
    Job job = std::move(builder_).finish({trade_plan_}, std::move(columns));
    job.plan.kernel = Kernel::adjoint;
    job.asset_steps_per_path *= 2;
    return job;
  }

 private:
  void claim_twins(int count) {
    for (int n = 0; n < count; ++n) twin_slots_.push_back(builder_.claim(trade_plan_.slots));
  }

  void add_asset(int i) {
    AdjointAsset& own = assets_.emplace_back();
    if (request_.moves[i].empty()) return;
    const Asset& asset = market_.assets[i];
    const std::vector<double>& spots = asset.local_vol.value().spots;
    own.nodes = static_cast<int>(spots.size());
    own.slot = builder_.claim(tangent_slots + sample_slots * (shared_.samples + shared_.inputs));
    own.node_slot = builder_.claim(own.nodes);
    own.figures = static_cast<int>(request_.moves[i].size());
    own.figure_slot = builder_.claim(static_cast<int>(round_up(own.figures, 4)));
    own.first_figure = static_cast<int>(figures_.size());
    own.first_twin = static_cast<int>(twin_slots_.size());
    claim_twins(2 * shared_.samples);
    std::vector<Quad<double>> columns;
    for (int c = 0; c + 1 < own.nodes; ++c)
      columns.push_back({{spots[c] / asset.spot, asset.spot / (spots[c + 1] - spots[c]), 0, 0}});
    own.columns = builder_.tables().add_reals(columns);
    figures_.resize(figures_.size() + own.figures,
                    {.scale = trade_.contract.scale * discount_factor(market_.rate, grid_, trade_.maturity),
                     .bump = payoff_jumps(*group_.process, trade_) ? request_.bump : 0,
                     .greek = Greek::vega,
                     .asset = i,
                     .pooled = true});
  }

  AdjointPlan add_walk(const Grid& steps) {
    const Curve& rate = market_.rate;
    builder_.add_scenario(builder_.add_walk(rate, steps, builder_.add_assets(market_, steps), {trade_plan_}),
                          steps);
    TradePlan twin = trade_plan_;
    twin.dates = builder_.tables().add_reals(dates_of(trade_, rate, steps));
    std::vector<TradePlan> twins;
    for (const int slot : twin_slots_) twins.emplace_back(twin).slot = slot;
    std::vector<AdjointAsset> assets = assets_;
    for (int i = 0; i < std::ssize(assets); ++i) {
      if (assets[i].nodes == 0) continue;
      assets[i].bumps = builder_.tables().add_numbers(bumps_of(market_.assets[i], steps));
      assets[i].maps = builder_.tables().add(maps_of(i, steps));
    }
    AdjointPlan plan = shared_;
    plan.twins = builder_.tables().add(twins);
    plan.assets = builder_.tables().add(assets);
    return plan;
  }

  /// A date's level bends the price within the deviation to the nearest other date. A bridge is moved by at
  /// most about its own deviation, so what that smooths vanishes with the steps, as a part of their bias.
  [[nodiscard]] std::vector<double> bumps_of(const Asset& asset, const Grid& steps) const {
    const auto deviation = [&](double from, double to) {
      return std::min(std::sqrt(asset.variance(from, to)), 0.5);
    };
    std::vector<double> bumps(steps.size()), of_bridge(steps.size());
    double last = 0;
    for (int k = 0; group_.continuous() && k < steps.size(); ++k) {
      if (steps.steps[k].years() > 0) last = deviation(steps.steps[k].from, steps.steps[k].to);
      of_bridge[k] = last;
      bumps[k] = share_where_continuous * request_.bump * last;
    }
    const bool jumps = payoff_jumps(*group_.process, trade_);
    if (group_.continuous() && !jumps) return bumps;
    const std::vector<double> times = watched_times(trade_, grid_);
    for (std::size_t d = 0; d < times.size(); ++d) {
      double reach = deviation(d > 0 ? times[d - 1] : 0, times[d]);
      if (d + 1 < times.size()) reach = std::min(reach, deviation(times[d], times[d + 1]));
      const int k = grid_.step_at(times[d]);
      if (group_.continuous()) reach = std::min(reach, 4 * of_bridge[k]);
      bumps[k] = (jumps ? 1 : share_where_continuous) * request_.bump * reach;
    }
    return bumps;
  }

  std::vector<NodeMap> maps_of(int i, const Grid& steps) {
    std::vector<NodeMap> maps(steps.size());
    for (int k = steps.size() - 1, later_row = -1; k >= 0; --k) {
      if (steps.steps[k].years() == 0) continue;
      const int row = row_at(market_.assets[i], steps.steps[k].middle());
      if (row != std::exchange(later_row, row)) maps[k] = map_of(i, row);
    }
    return maps;
  }

  NodeMap map_of(int i, int row) {
    const auto [known, is_new] = maps_.try_emplace({i, row});
    if (!is_new) return known->second;
    const std::size_t nodes = assets_[i].nodes;
    const auto moves = moves_of_rows(row + 1, market_.assets[i], request_.moves[i]);
    const int blocks = std::max(static_cast<int>(divide_up(std::ssize(moves), 4)), 1);
    std::vector<Quad<double>> weights(blocks * nodes);
    for (int m = 0; m < std::ssize(moves); ++m)
      for (std::size_t n = 0; n < nodes; ++n)
        weights[m / 4 * nodes + n][m % 4] = moves[m].slopes[row * nodes + n];
    return known->second = {blocks, builder_.tables().add_reals(weights)};
  }

  const QuoteRequest& request_;
  const Group& group_;
  const Market& market_;
  const Trade& trade_;
  const Grid& grid_;
  JobBuilder builder_;
  TradePlan trade_plan_;
  // What all scenarios have in common.
  AdjointPlan shared_;
  std::vector<AdjointAsset> assets_;
  std::vector<int> twin_slots_;
  std::map<std::pair<int, int>, NodeMap> maps_;  ///< By asset and row.
  std::vector<Column> figures_;
};
}  // namespace

std::span<const QuoteMove> moves_before(double maturity, const Asset& asset, const QuoteMoves& moves) {
  return moves_of_rows(row_at(asset, maturity - same_date_years) + 1, asset, moves);
}

int samples_for_every_date(const QuoteRequest& request) {
  constexpr double most_slots = 8192;  // 2 MiB for each of a GPU's warps
  const Trade& trade = *request.group.trades[0];
  const int dates = static_cast<int>(watched_times(trade, make_grid(request.group, 0)).size()) - 1;
  const auto assets = std::ranges::count_if(request.moves, [](const auto& moves) { return !moves.empty(); });
  const double state =
      trade.contract.script ? trade.contract.script->initial.size() : trade.type().state_size;
  const double slots = (2 * (first_script_state + state) + sample_slots) * dates * assets;
  return request.group.continuous() || slots > most_slots ? 0 : dates;
}

Job adjoint_job(const QuoteRequest& request, const Grid& grid, Sampling sampling,
                const std::vector<Blend>& blends) {
  sampling.single_precision = false;
  return AdjointPlanner(request, grid, sampling).finish(blends);
}

}  // namespace multigrain::pricer
