#include "pricer/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/entry.hpp"
#include "common/output_file.hpp"
#include "pricer/report.hpp"
#include "pricer/trials.hpp"

namespace multigrain::pricer {
namespace {

const app::Words& generator_names() {
  static const app::Words names{"philox", "mrg32k3a", "sobol"};
  return names;
}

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

app::Status judge(app::Run& run, const Book& book, const BookResult& result, const PricingOptions& options) {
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
  const bool missed = warn_about(
      run, book, result, [](const TradeResult& trade) { return !trade.reached_target; },
      "the target error is out of reach within --max-paths, the precision and the time steps");
  return missed ? app::Status::not_converged : app::Status::success;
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
  Book book;
  agree(run.comm(), [&] {
    book = read_book(app::read_json(run.flags().input),
                     repair_correlation_ ? Indefinite::repair : Indefinite::refuse);
  });
  run.check_outputs({csv_}, book.notes.files);
  for (const std::string& warning : book.notes.warnings) run.warn(warning);
  const std::shared_ptr<Engine> engine = make_engine(run.device());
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
  const BookResult result = [&] {
    app::Progress progress = run.progress();
    return price_book(book, options, simulator, [&](double fraction, const Trade& trade) {
      if (progress.due()) progress.update(fraction, app::printable(trade.id));
    });
  }();
  run.stop(simulator.activity(), simulator.asset_steps());

  run.print(as_table(book, result));
  const app::Status status = judge(run, book, result, options);
  agree(run.comm(), [&] {
    if (run.is_root() && !csv_.empty()) app::write_file(csv_, as_csv(book, result));
  });
  balancer.report(simulator.predicted().rank_s, simulator.predicted().step_s);
  run.finish(config_of(options, run.flags().input), {result.asset_steps, "asset-steps"},
             as_json(book, result));
  return status;
}

}  // namespace multigrain::pricer
