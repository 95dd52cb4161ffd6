#include "pricer/files/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/checkpoint/checkpoint_file.hpp"
#include "common/solver/fingerprint.hpp"
#include "pricer/estimate/rare_paths.hpp"
#include "pricer/files/choice_names.hpp"
#include "pricer/greeks/bumps.hpp"
#include "pricer/plan/least_steps.hpp"

namespace multigrain::pricer {
namespace {

/// Of the values alone: spacing, comments, the order of keys and the spelling of numbers do not count.
std::uint64_t digest_of(const app::Entry& entry) {
  if (entry.is_number()) return app::fingerprint(entry.number(), 0);
  if (entry.is_text()) return app::fingerprint_of_all(entry.text());
  std::uint64_t sum = 0;
  Index place = 0;
  if (entry.is_list())
    for (const app::Entry& item : entry.list()) sum += app::fingerprint(digest_of(item), place++);
  if (entry.is_table())
    for (const app::Entry& member : entry.members())
      sum += app::fingerprint(digest_of(member) + app::fingerprint_of_all(member.key()), 0);
  return sum;
}

std::string digest_in_words(std::uint64_t digest) { return fmt::format("of digest {:016x}", digest); }

/// The quotes may come from another file, which the asset's own digest does not cover. Empty without quotes.
std::string quote_digests(const Market& market) {
  std::string lines;
  for (const Asset& asset : market.assets) {
    if (!asset.implied) continue;
    std::vector<double> numbers;
    for (const Quote& quote : asset.implied->quotes)
      numbers.insert(numbers.end(), {quote.expiry, quote.strike, quote.vol});
    lines += fmt::format("\n'{}' with quotes {}", app::printable(asset.name),
                         digest_in_words(app::fingerprint_of_all(numbers)));
  }
  return lines;
}

/// A line for each item, which the value of `key` names.
std::string digests_of(const app::Entry& items, const char* key) {
  app::Words lines;
  for (const app::Entry& item : items.list()) {
    const auto name = item.find(key);
    lines.push_back(fmt::format("'{}' {}", name && name->is_text() ? app::printable(name->text()) : "",
                                digest_in_words(digest_of(item))));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

/// The trades' lines, then one for each script file.
std::string trade_digests(const BookFile& input) {
  std::string lines = digests_of(input.root.at("trades"), "id");
  for (const auto& [name, text] : input.scripts)
    lines +=
        fmt::format("\nscript '{}' {}", app::printable(name), digest_in_words(app::fingerprint_of_all(text)));
  return lines;
}

/// A line for each flag that changes the figures.
std::string flags_of(const PricingOptions& options) {
  const auto or_none = [](const std::optional<double>& value) {
    return value ? fmt::format("{}", *value) : "none";
  };
  app::Words greeks = names_in(options.greeks);
  if (greeks.empty()) greeks.emplace_back("none");
  const Sampling& sampling = options.sampling;
  return fmt::format(
      "--rng {}\n--seed {}\n--precision {}\n--variance-reduction {}\n--target-error {}\n--{} "
      "{}\n--steps-per-year {}\n--greeks {}{}",
      generator_names[static_cast<int>(sampling.generator)], sampling.seed,
      sampling.single_precision ? "single" : "double", sampling.reduce_variance ? "auto" : "none",
      or_none(options.target_error), options.target_error ? "max-paths" : "paths", options.paths,
      or_none(options.steps_per_year), fmt::join(greeks, ","), options.quote_vegas ? "\n--quote-vegas" : "");
}

/// A ledger as the file holds it. `rounds` has each finished round's key, then its columns' statistics.
struct StoredLedger {
  std::vector<double> rounds, in_hand, words;
  Index tiles = 0, next_tile = 0;
};

using Numbers = std::span<const double>;
constexpr std::size_t numbers_in_key = 6;
constexpr std::array column_members{&ColumnStatistics::value, &ColumnStatistics::sampling_error,
                                    &ColumnStatistics::rounding_error, &ColumnStatistics::uncontrolled_error,
                                    &ColumnStatistics::deviation};

void append_key(std::vector<double>& numbers, const RoundKey& key) {
  const Round& round = key.round;
  const std::array<Index, numbers_in_key> values{round.trade, static_cast<Index>(round.purpose),
                                                 round.paths, round.is_trial ? 1 : 0,
                                                 key.steps,   key.columns};
  numbers.insert(numbers.end(), values.begin(), values.end());
}

// These two take their numbers off the front of `rest`.

RoundKey take_key(Numbers& rest) {
  if (rest.size() < numbers_in_key) throw InputError(app::damaged_checkpoint);
  const Numbers key = std::exchange(rest, rest.subspan(numbers_in_key));
  return {{static_cast<Index>(key[0]), static_cast<Purpose>(key[1]), static_cast<Index>(key[2]), key[3] != 0},
          static_cast<int>(key[4]),
          static_cast<int>(key[5])};
}

FinishedRound take_statistics(const RoundKey& key, Numbers& rest) {
  if (key.columns < 0 || rest.size() < column_members.size() * key.columns)
    throw InputError(app::damaged_checkpoint);
  FinishedRound round{key, std::vector<ColumnStatistics>(key.columns)};
  for (ColumnStatistics& column : round.columns)
    for (const auto member : column_members) column.*member = std::exchange(rest, rest.subspan(1))[0];
  return round;
}

// When a column's sums change their meaning, as with another control variate, the format must rise and the
// stored rounds be retired.
app::CheckpointHeader header_of(const BookFile& input, const PricingOptions& options, StoredLedger& stored) {
  const app::Entry market = input.root.at("market");
  return {.driver = "pricer",
          .format = 2,
          .identity = {{"flag", flags_of(options)},
                       {"rate", digest_in_words(digest_of(market.at("rate")))},
                       {"asset", digests_of(market.at("assets"), "name") + quote_digests(input.book.market)},
                       {"correlation",
                        digest_in_words(app::fingerprint_of_all(input.book.market.correlation.values))},
                       {"trade", trade_digests(input)}},
          .remedy = "restart with the same book and flags",
          .scalars = {{"tiles", &stored.tiles}, {"next_tile", &stored.next_tile}},
          .lists = {{"rounds", &stored.rounds}, {"words", &stored.words}, {"in_hand", &stored.in_hand}}};
}

int greek_columns(const Process& process, const Trade& trade, GreekSet wanted) {
  return process.assets() * wanted.count_before(Greek::rho) + (wanted.has(Greek::rho) ? 1 : 0) +
         (wanted.has(Greek::theta) && trade.maturity > 0 ? 1 : 0);
}

/// Whether the trade's Greeks have the estimators and the bumps that they had in format 1.
bool has_first_formats_greeks(const Group& alone) {
  constexpr double least_stored_reach = 1e-3;  // it never bumped by a fraction of less
  const Trade& trade = *alone.trades[0];
  const Grid grid = make_grid(alone, 0);
  return Bumps(alone, grid, 0, 1, false).reach() >= least_stored_reach &&
         !wide_gamma_bump(alone, grid, 1e-2) &&
         payoff_jumps(*alone.process, trade) == trade.contract.discontinuous;
}

// Format 1 lists its rounds in order, the unfinished one last, with no keys but paths, steps and columns. A
// group had a trial if it chose its steps, then rounds of more and more paths, then jobs for each trade's
// Greeks. Their sums still serve if the steps were exact, the tails light, and the precision double.
void read_first_format(Numbers rest, const Book& book, const PricingOptions& options, Ledger& ledger) {
  const auto has_next = [&] { return rest.size() >= 3; };
  const auto take = [&](const Trade* trade, Purpose purpose) {
    const RoundKey key{{trade - book.trades.data(), purpose, static_cast<Index>(rest[0])},
                       static_cast<int>(rest[1]),
                       static_cast<int>(rest[2])};
    rest = rest.subspan(3);
    if (rest.size() >= column_members.size() * key.columns)
      ledger.finished.push_back(take_statistics(key, rest));
    else
      ledger.unfinished = key;
    return key;
  };
  for (const Group& group : group_trades(book)) {
    const Process& process = *group.process;
    const bool exact = steps_are_exact(group);
    const bool serves = exact && !options.sampling.single_precision &&
                        std::ranges::all_of(group.trades, [&](const Trade* trade) {
                          return needed_numeraires(process, *trade, options).empty();
                        });
    if (!exact && !options.steps_per_year && has_next()) take(group.trades[0], Purpose::retired);
    for (Index paths = 0; has_next() && rest[0] > paths;)
      paths = take(group.trades[0], serves ? Purpose::price : Purpose::retired).round.paths;
    for (const Trade* trade : group.trades) {
      const Group alone{group.process, {trade}};
      Purpose purpose = Purpose::greeks;
      for (int left = greek_columns(process, *trade, options.greeks); left > 0 && has_next();) {
        const bool kept = serves && has_first_formats_greeks(alone);
        left -= take(trade, kept ? std::exchange(purpose, Purpose::other_greeks) : Purpose::retired).columns;
      }
    }
  }
}

}  // namespace

void write_checkpoint(MPI_Comm comm, const app::CheckpointTarget& target, const BookFile& input,
                      const PricingOptions& options, const Ledger& ledger) {
  StoredLedger stored{.words = ledger.words, .tiles = ledger.tiles, .next_tile = ledger.next_tile};
  for (const FinishedRound& round : ledger.finished) {
    append_key(stored.rounds, round.key);
    for (const ColumnStatistics& column : round.columns)
      for (const auto member : column_members) stored.rounds.push_back(column.*member);
  }
  if (ledger.unfinished) append_key(stored.in_hand, *ledger.unfinished);
  app::CheckpointWriter(comm, target, header_of(input, options, stored)).finish();
}

Ledger read_checkpoint(const std::string& path, const BookFile& input, const PricingOptions& options) {
  const io::Reader file(path);
  StoredLedger stored;
  if (header_of(input, options, stored).read(file) != 0) file.refuse(app::damaged_checkpoint);
  Ledger ledger{.tiles = stored.tiles, .next_tile = stored.next_tile, .words = std::move(stored.words)};
  if (file.numbers("", "multigrain_format").at(0) == 1) {
    read_first_format(stored.rounds, input.book, options, ledger);
    return ledger;
  }
  for (Numbers rest = stored.rounds; !rest.empty();)
    ledger.finished.push_back(take_statistics(take_key(rest), rest));
  if (Numbers key = stored.in_hand; !key.empty()) ledger.unfinished = take_key(key);
  return ledger;
}

}  // namespace multigrain::pricer
