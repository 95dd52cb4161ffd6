#include "pricer/cli/driver.hpp"

#include <fmt/format.h>
#include <multigrain/core/host.hpp>

#include <filesystem>

#include "common/jit/kernel_cache.hpp"
#include "pricer/cli/rehearsal.hpp"
#include "pricer/files/checkpoint.hpp"
#include "pricer/files/choice_names.hpp"
#include "pricer/files/report.hpp"

namespace multigrain::pricer {
namespace {

app::Json config_of(const PricingOptions& options, const std::string& book, const Market& market) {
  app::Json config{{"book", book},
                   {"assets", market.names()},
                   {"rng", generator_names[static_cast<int>(options.sampling.generator)]},
                   {"seed", options.sampling.seed},
                   {"variance_reduction", options.sampling.reduce_variance ? "auto" : "none"},
                   {options.target_error ? "max_paths" : "paths", options.paths},
                   {"greeks", names_in(options.greeks)}};
  if (options.quote_vegas) config["quote_vegas"] = true;
  if (options.target_error) config["target_error"] = *options.target_error;
  if (options.steps_per_year) config["steps_per_year"] = *options.steps_per_year;
  return config;
}

GpuMemoryCheck refuse_above(double most_bytes) {
  return [most_bytes](double bytes) {
    if (bytes > most_bytes)
      throw InputError(
          fmt::format("this run needs {} of GPU memory for a rank, where --gpu-memory leaves {}; raise that, "
                      "or use --device cpu",
                      host::format_bytes(bytes), host::format_bytes(most_bytes)));
  };
}

template <class Step>
auto with_advice_on_steps(Step step) {
  try {
    return step();
  } catch (const TooManySteps& error) {
    throw InputError(fmt::format("{}, or lower --steps-per-year", error.what()));
  }
}

class PricerDriver final : public app::Driver {
 public:
  PricerDriver(const app::Context& context, BookFile input, const PricingOptions& options, CsvPaths csv,
               Compiling compiling)
      : context_(context),
        input_(std::move(input)),
        options_(options),
        csv_(std::move(csv)),
        shaped_(std::make_shared<ShapedKernels>(cache_, compiling)),
        engine_(make_engine(context.device, refuse_above(context.gpu_bytes), shaped_)) {
    for (const std::string& warning : input_.warnings) context.observer.warn(warning);
    for (const std::string& warning : fit_warnings(book_.market)) context.observer.warn(warning);
  }

  [[nodiscard]] app::Files files() const override {
    return {.inputs = input_.inputs, .outputs = {{csv_.by_trade}, {csv_.by_figure}}};
  }

  /// The tiles of the typical job. A step simulates them all.
  app::Divisible work() override {
    const Job& job = typical_.emplace(with_advice_on_steps([&] { return typical_job(book_, options_); }));
    const Index paths = round_up(options_.target_error ? 16 * default_paths : options_.paths, round_multiple);
    const auto trial = [this, &job, paths](Index tiles) {
      return [this, &job, paths, tiles] {
        MomentSums sums(job.plan);
        engine_->begin(job);
        engine_->simulate({0, tiles, paths});
        engine_->collect(sums);
      };
    };
    return {.workload = {.units = tiles_for(job.plan, paths), .alone = trial},
            .description = fmt::format("pricer, {}, {} asset-steps a path, generator {}, {} precision",
                                       std::filesystem::path(context_.flags.input).filename().string(),
                                       job.asset_steps_per_path, static_cast<int>(job.plan.generator),
                                       job.tables.single() ? "single" : "double")};
  }

  std::string set_up(const app::Shares& shares) override {
    Ledger ledger;
    if (const std::string& restart = context_.flags.checkpoints.restart; !restart.empty())
      agree(context_.comm, [&] { ledger = read_checkpoint(restart, input_, options_); });
    Simulator& simulator = simulator_.emplace(context_.comm, engine_, shares.weights);
    if (typical_) simulator.share_by_cost(shares.costs, shares.options, tile_steps_of(*typical_));
    if (context_.flags.sharing == app::Sharing::dynamic) simulator.share_by_queue();
    rounds_.emplace(simulator, context_.observer, std::move(ledger));
    return "";
  }

  app::Outcome solve() override {
    result_ = with_advice_on_steps([&] { return price_book(book_, options_, *rounds_); });
    return {.ending = result_.ending,
            .position = rounds_->paths(),
            .place = fmt::format("path {:.0f}", rounds_->paths()),
            .activity = simulator_->activity(),
            .share = simulator_->asset_steps()};
  }

  void save(const app::CheckpointTarget& target) override {
    write_checkpoint(context_.comm, target, input_, options_, rounds_->ledger());
  }

  app::Report report() override {
    const bool shown = !result_.trades.empty() && rank_of(context_.comm) == 0;
    return {.text = shown ? as_table(book_, result_) : "",
            .config = config_of(options_, context_.flags.input, book_.market),
            .results = shown ? as_json(book_, result_) : app::Json::object(),
            .work = {rounds_->asset_steps(), "asset-steps"},
            .predicted = simulator_->predicted()};
  }

  void write(app::Outputs& outputs) override {
    if (result_.trades.empty()) return;
    warn_of_results();
    if (rank_of(context_.comm) == 0) {
      if (!csv_.by_trade.empty()) outputs.write(csv_.by_trade, as_csv(book_, result_));
      if (!csv_.by_figure.empty()) outputs.write(csv_.by_figure, as_long_csv(book_, result_));
    }
    shaped_->finish();
    if (const std::string trouble = first_among_ranks(shaped_->trouble()); !trouble.empty())
      context_.observer.warn("a kernel for this job would be faster, but " + trouble);
    if (const std::string trouble = first_among_ranks(cache_->trouble()); !trouble.empty())
      context_.observer.warn(trouble);
  }

  app::Rehearsed rehearse(app::Rehearsal& rehearsal) override {
    return with_advice_on_steps([&] { return rehearse_book(book_, options_, *engine_, rehearsal); });
  }

 private:
  /// Collective. The first text that is not empty.
  [[nodiscard]] std::string first_among_ranks(const std::string& own) const {
    const std::vector<std::string> all = gather_all(context_.comm, own);
    const auto first = std::ranges::find_if(all, [](const std::string& text) { return !text.empty(); });
    return first == all.end() ? "" : *first;
  }

  /// One warning for all the trades that `affected` picks by number.
  void warn_about(const std::function<bool(Index)>& affected, const char* text) const {
    app::Words ids;
    for (Index t = 0; t < std::ssize(book_.trades); ++t)
      if (affected(t)) ids.push_back(book_.trades[t].id);
    if (ids.empty()) return;
    context_.observer.warn(fmt::format("trade '{}'{}: {}", app::printable(ids[0]),
                                       ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "",
                                       text));
  }

  void warn_of_results() const {
    const std::set<Index> not_resumed = rounds_->trades_not_resumed();
    const auto has = [&](Failure failure) {
      return [this, failure](Index t) { return result_.trades[t].failure == failure; };
    };
    warn_about(
        [&](Index t) { return not_resumed.contains(t); },
        "simulated again, with the trades on the same paths, because the checkpoint's sums are those of "
        "an earlier release's estimator");
    warn_about(has(Failure::overflow),
               "a figure is withheld, because paths that carry it leave the range of floating-point numbers, "
               "or make a script compute what is not a number; check the book's sizes, the model's "
               "parameters and any script's log, sqrt and division, or use --precision double");
    warn_about(has(Failure::unsettled),
               "a figure is withheld, because it does not settle as the time steps shrink; check the model's "
               "parameters, or give --target-error, which allows finer steps");
    warn_about(
        has(Failure::undefined),
        "delta and gamma are withheld, because the payoff breaks today at the very spot; move the spot "
        "to the side that you mean");
    warn_about([&](Index t) { return result_.trades[t].has_poor_fit; },
               "the model misses its quotes by more than fit_tolerance, and the standard error does not "
               "include that");
    warn_about([&](Index t) { return !result_.trades[t].reached_target; },
               "the target error is out of reach within --max-paths, the precision and the time steps");
  }

  const app::Context& context_;
  BookFile input_;
  const Book& book_ = input_.book;
  PricingOptions options_;
  CsvPaths csv_;
  std::shared_ptr<app::KernelCache> cache_ =
      std::make_shared<app::KernelCache>(app::KernelCache::usual_folder());
  std::shared_ptr<ShapedKernels> shaped_;
  std::shared_ptr<Engine> engine_;
  std::optional<Job> typical_;  ///< If the split is calibrated.
  std::optional<Simulator> simulator_;
  std::optional<RoundRunner> rounds_;
  BookResult result_;
};

}  // namespace

std::unique_ptr<app::Driver> make_driver(const app::Context& context, BookFile input,
                                         const PricingOptions& options, CsvPaths csv, Compiling compiling) {
  return std::make_unique<PricerDriver>(context, std::move(input), options, std::move(csv), compiling);
}

}  // namespace multigrain::pricer
