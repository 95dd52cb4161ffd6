#include "pricer/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/entry.hpp"
#include "common/output_file.hpp"
#include "pricer/checkpoint.hpp"
#include "pricer/report.hpp"
#include "pricer/trials.hpp"

namespace multigrain::pricer {
namespace {

app::Json config_of(const PricingOptions& options, const std::string& book) {
  app::Json config{{"book", book},
                   {"rng", generator_names()[static_cast<int>(options.sampling.generator)]},
                   {"seed", options.sampling.seed},
                   {"variance_reduction", options.sampling.reduce_variance ? "auto" : "none"},
                   {options.target_error ? "max_paths" : "paths", options.paths},
                   {"greeks", app::Json::array()}};
  if (options.target_error) config["target_error"] = *options.target_error;
  if (options.steps_per_year) config["steps_per_year"] = *options.steps_per_year;
  for (int g = 0; g < greek_count; ++g)
    if (options.greeks.has(static_cast<Greek>(g))) config["greeks"].push_back(greek_names()[g]);
  return config;
}

/// One warning for all the trades that `affected` picks. Returns whether there were any.
template <class Affected>
bool warn_about(app::Run& run, const Book& book, const BookResult& result, Affected affected,
                const char* text) {
  app::Words ids;
  for (std::size_t t = 0; t < book.trades.size(); ++t)
    if (affected(result.trades[t])) ids.push_back(book.trades[t].id);
  if (ids.empty()) return false;
  run.warn(fmt::format("trade '{}'{}: {}", app::printable(ids[0]),
                       ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "", text));
  return true;
}

/// When the second moment of a Heston price becomes infinite: the blow-up of its Riccati equation.
double explosion_years(const Heston& model) {
  const double pull = 2 * model.rho * model.vol_of_vol - model.kappa;
  const double discriminant = pull * pull - 2 * model.vol_of_vol * model.vol_of_vol;
  const double root = std::sqrt(std::abs(discriminant));
  if (discriminant < 0) return 2 * std::atan2(root, pull) / root;
  if (pull <= 0) return HUGE_VAL;
  return root > 0 ? 2 * std::atanh(root / pull) / root : 2 / pull;
}

/// Whether it is a call whose spread may come from paths too rare to be drawn.
bool has_heavy_tail(const Market& market, const Trade& trade) {
  constexpr double most_variance = 4;
  const auto heavy = [&](int i) {
    const Asset& asset = market.assets[i];
    return asset.variance(0, trade.maturity) > most_variance ||
           (asset.heston && explosion_years(*asset.heston) <= trade.maturity);
  };
  const std::vector<int>& assets = trade.underlying.assets;
  return trade.contract.proxy.sign > 0 && std::any_of(assets.begin(), assets.end(), heavy);
}

/// Gives the warnings on the results. Returns whether a trade missed the target error.
bool judge(app::Run& run, const Book& book, const BookResult& result, const PricingOptions& options) {
  warn_about(
      run, book, result,
      [](const TradeResult& trade) {
        return trade.step_bias > 0 && trade.step_bias >= trade.price.std_error;
      },
      options.steps_per_year ? "the time steps' bias may exceed the standard error; raise --steps-per-year"
                             : "the error given is that of the time steps; --steps-per-year sets finer ones");
  warn_about(
      run, book, result,
      [&](const TradeResult& trade) {
        return has_heavy_tail(book.market, book.trades[&trade - result.trades.data()]);
      },
      "the underlying has a heavy tail, so the price may be off by many standard errors");
  return warn_about(
      run, book, result, [](const TradeResult& trade) { return !trade.reached_target; },
      "the target error is out of reach within --max-paths, the precision and the time steps");
}

/// The ranks on one GPU get equal parts of --gpu-memory.
std::shared_ptr<Engine> engine_for(const app::Run& run) {
  const Seat& mine = run.placement().mine();
  double sharers = 0;
  for (const Seat& seat : run.placement().seats)
    sharers += seat.node == mine.node && seat.gpu_uuid == mine.gpu_uuid ? 1 : 0;
  std::shared_ptr<Engine> engine;
  agree(run.comm(), [&] {
    engine = make_engine(run.device());
    engine->limit_gpu_memory(run.flags().gpu_memory_bytes / sharers);
  });
  return engine;
}

/// Every thread keeps a tally, and adding them up over the ranks takes three more.
Ledger::CheckMemory memory_check_of(const app::Run& run) {
  return [&run](double tally_bytes) {
    const int threads = run.device() == Device::gpu ? 1 : run.placement().mine().threads;
    run.check_memory({.host_bytes = (threads + 3) * tally_bytes});
  };
}

/// Nothing if the run was cut short.
std::optional<BookResult> price_showing_progress(const app::Run& run, const Book& book,
                                                 const PricingOptions& options, Ledger& ledger) {
  app::Progress progress = run.progress();
  std::optional<double> first;  // a restart finds a part of the book done
  if (run.flags().checkpoints.restart.empty()) first = 0;
  try {
    return price_book(book, options, ledger, [&](double fraction, const Trade& trade) {
      if (!first) first = fraction;
      if (progress.due() && *first < 1)
        progress.update((fraction - *first) / (1 - *first), app::printable(trade.id));
    });
  } catch (const Ledger::CutShort&) {
    return std::nullopt;
  }
}
}  // namespace

void Command::declare(app::CommandLine& line) {
  using Text = const std::string&;
  line.option("paths", "N", fmt::format("Paths for each trade (default {})", default_paths),
              [this](Text text) { paths_ = app::parse_count(text, 1, most_paths); });
  line.option("target-error", "E", "Instead, stop when the standard error of each unit price is at most E",
              [this](Text text) { options_.target_error = app::parse_positive(text); });
  line.option("max-paths", "N", "Give up on the target after N paths, with status 3",
              [this](Text text) { most_paths_ = app::parse_count(text, 1, most_paths); });
  line.choice("rng", generator_names(), "The random numbers (default philox)", options_.sampling.generator);
  line.option("seed", "S", "A whole number that names them (default 0)",
              [this](Text text) { options_.sampling.seed = app::parse_count(text, 0); });
  line.choice("variance-reduction", {"auto", "none"}, "Antithetic paths and control variates (default auto)",
              reduction_);
  line.option("steps-per-year", "N", "Where steps are not exact (default: enough for the error)",
              [this](Text text) { options_.steps_per_year = app::parse_count(text, 1, most_steps); });
  line.flag("greeks", "Also delta, gamma and vega for each asset, rho and theta", all_greeks_);
  line.option("greeks-only", "LIST", "Some of those, as in delta,vega", [this](Text text) {
    for (const std::string& name : app::split(text, ','))
      options_.greeks.add(static_cast<Greek>(app::parse_choice(name, greek_names())));
  });
  line.flag("repair-correlation", "Mend a matrix with a negative eigenvalue", repair_correlation_);
  line.file("csv", "FILE", "Write the results as CSV", csv_);
}

PricingOptions Command::options_for(const app::Run& run) const {
  if (run.flags().input.empty()) throw InputError("name a book, as in: mg-pricer book.json");
  if (paths_ && options_.target_error)
    throw InputError("give --paths or --target-error, not both; --max-paths limits a run to a target");
  if (most_paths_ && !options_.target_error)
    throw InputError("--max-paths goes with --target-error; use --paths");
  PricingOptions options = options_;
  options.paths = options.target_error ? most_paths_.value_or(most_paths) : paths_.value_or(default_paths);
  options.sampling.reduce_variance = reduction_ == Reduction::automatic;
  options.sampling.single_precision = run.flags().precision == app::Precision::single;
  if (all_greeks_ && options.greeks.empty()) options.greeks = GreekSet::all();
  return options;
}

app::Status Command::run(app::Run& run) const {
  const PricingOptions options = options_for(run);
  std::optional<app::Entry> text;
  Book book;
  agree(run.comm(), [&] {
    text = app::read_json(run.flags().input);
    book = read_book(*text, repair_correlation_ ? Indefinite::repair : Indefinite::refuse);
  });
  const app::CheckpointOptions& checkpoints = run.flags().checkpoints;
  run.check_outputs({csv_}, book.notes.files);
  run.check_netcdf(checkpoints.planned());
  const Problem problem{*text, book, options};
  Account account;
  if (!checkpoints.restart.empty())
    agree(run.comm(), [&] { account = read_checkpoint(checkpoints.restart, problem); });
  for (const std::string& warning : book.notes.warnings) run.warn(warning);
  const std::shared_ptr<Engine> engine = engine_for(run);
  Simulator simulator(run.comm(), engine, run.weights());
  std::optional<Job> typical;
  app::Balancer balancer(run, [&] {
    const Index paths = options.target_error ? 16 * default_paths : options.paths;
    return tiles_to_share(typical.emplace(typical_job(book, options)),
                          round_up(paths, Index{tile_paths} * scrambles), *engine, run.flags().input);
  });
  if (typical) simulator.share_by_cost(balancer.costs(), balancer.split_options(), tile_steps_of(*typical));
  if (run.flags().sharing == app::Sharing::dynamic) simulator.share_by_queue();

  run.start();
  app::Checkpointer checkpointer(checkpoints,
                                 [&](std::span<double> values) { global_max(run.comm(), values); });
  const auto save = [&](const std::string& path, const Account& now) {
    write_checkpoint(run.comm(), path, problem, now);
  };
  Ledger ledger(simulator, std::move(account),
                {.checkpointer = &checkpointer, .save = save, .check_memory = memory_check_of(run)});
  const std::optional<BookResult> result = price_showing_progress(run, book, options, ledger);
  run.stop(simulator.activity(), simulator.asset_steps());

  // The results come first, so that a full disk cannot lose them.
  if (result) run.print(as_table(book, *result));
  if (const std::string path = checkpointer.last_file(ledger.paths()); !path.empty())
    save(path, ledger.account());
  run.print(checkpointer.advice(fmt::format("path {:.0f}", ledger.paths())));
  const bool missed = result && judge(run, book, *result, options);
  const app::Ending ending = missed ? app::Ending::broke_down : checkpointer.ending();
  agree(run.comm(), [&] {
    if (result && run.is_root() && !csv_.empty()) app::write_file(csv_, as_csv(book, *result));
  });
  app::Json results{{"ending", name(ending)}};
  if (result) results.update(as_json(book, *result));
  balancer.report(simulator.predicted().rank_s, simulator.predicted().step_s);
  run.finish(config_of(options, run.flags().input), {ledger.asset_steps(), "asset-steps"}, results);
  return app::status_of(ending);
}

}  // namespace multigrain::pricer
