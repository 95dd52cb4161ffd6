#include "pricer/cli/program.hpp"

#include <fmt/format.h>

#include "pricer/cli/driver.hpp"
#include "pricer/files/choice_names.hpp"

namespace multigrain::pricer {
namespace {

class Command {
 public:
  void declare(app::CommandLine& line) {
    using Text = const std::string&;
    line.option("paths", "N", fmt::format("Paths for each trade (default {})", default_paths),
                [this](Text text) { paths_ = app::parse_count(text, 1, most_paths); });
    line.option("target-error", "E", "Instead, stop when the standard error of each unit price is at most E",
                [this](Text text) { options_.target_error = app::parse_positive(text); });
    line.option("max-paths", "N", "Give up on the target after N paths, with status 3",
                [this](Text text) { max_paths_ = app::parse_count(text, 1, most_paths); });
    line.choice("rng", generator_names, "The random numbers (default philox)", options_.sampling.generator);
    line.option("seed", "S", "A whole number that names them (default 0)",
                [this](Text text) { options_.sampling.seed = app::parse_count(text, 0); });
    line.choice("variance-reduction", {"auto", "none"},
                "Antithetic paths and control variates (default auto)", reduction_);
    line.option("steps-per-year", "N", "Where steps are not exact (default: enough for the error)",
                [this](Text text) { options_.steps_per_year = app::parse_count(text, 1, most_steps); });
    line.flag("greeks", "Also delta, gamma and vega for each asset, rho and theta", all_greeks_);
    line.option("greeks-only", "LIST", "Some of those, as in delta,vega", [this](Text text) {
      for (const std::string& name : app::split(text, ','))
        options_.greeks.add(static_cast<Greek>(app::parse_choice(name, greek_names)));
    });
    line.flag("quote-vegas", "Also the vega by each implied volatility that an asset is fitted to",
              options_.quote_vegas);
    line.choice("compile", {"auto", "always", "never"},
                "A GPU kernel for each job's models and products (default auto: where it pays)", compiling_);
    line.flag("repair-correlation", "Mend a matrix with a negative eigenvalue", repair_correlation_);
    line.file("csv", "FILE", "Write the results as CSV; - is standard output", csv_.by_trade);
    line.file("long-csv", "FILE", "The same with a row for each trade, Greek and asset, for large books",
              csv_.by_figure);
  }

  [[nodiscard]] std::unique_ptr<app::Driver> read(const app::Context& context,
                                                  const app::InputFile& file) const {
    if (file.path.empty()) throw InputError("name a book, as in: mg-pricer book.json");
    if (paths_ && options_.target_error)
      throw InputError("give --paths or --target-error, not both; --max-paths limits a run to a target");
    if (max_paths_ && !options_.target_error)
      throw InputError("--max-paths goes with --target-error; use --paths");
    PricingOptions options = options_;
    options.paths = options.target_error ? max_paths_.value_or(most_paths) : paths_.value_or(default_paths);
    options.sampling.reduce_variance = reduction_ == Reduction::automatic;
    options.sampling.single_precision = context.flags.precision == app::Precision::single;
    if (all_greeks_ && options.greeks.empty()) options.greeks = GreekSet::all();
    const Indefinite indefinite = repair_correlation_ ? Indefinite::repair : Indefinite::refuse;
    return make_driver(context, read_book(app::read_json(file), indefinite), options, csv_, compiling_);
  }

 private:
  enum class Reduction { automatic, none };

  std::optional<Index> paths_, max_paths_;
  PricingOptions options_;
  Reduction reduction_ = Reduction::automatic;
  bool all_greeks_ = false;
  bool repair_correlation_ = false;
  CsvPaths csv_;
  Compiling compiling_ = Compiling::automatic;
};

}  // namespace

app::Program make_program() {
  const auto command = std::make_shared<Command>();
  const app::Abilities abilities{
      .exchanges_halos = false,
      .position = {.name = "PATHS",
                   .help = "stop with a checkpoint after this many paths, over all trades and Greeks"}};
  return {.name = "pricer",
          .usage = "BOOK.json [options]",
          .summary =
              "Prices a book of European-style exotic options by Monte Carlo, with a standard error on\n"
              "every figure.",
          .examples =
              "  mg-pricer book.json --greeks --csv risk.csv\n"
              "  mg-pricer book.json --rng sobol --target-error 0.001\n"
              "  mpirun -np 4 mg-pricer book.json --paths 1e9 --precision single --json run.json\n"
              "  mg-pricer book.json --paths 1e11 --checkpoint book.checkpoint.nc --checkpoint-every 600\n",
          .abilities = abilities,
          .declare = std::bind_front(&Command::declare, command),
          .read = std::bind_front(&Command::read, command)};
}

}  // namespace multigrain::pricer
