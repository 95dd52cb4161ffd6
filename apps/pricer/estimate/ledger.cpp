#include "pricer/estimate/ledger.hpp"

#include <multigrain/core/error.hpp>

#include <array>
#include <cmath>

namespace multigrain::pricer {
namespace {

constexpr std::array figures_of_a_column{&ColumnStatistics::value, &ColumnStatistics::sampling_error,
                                         &ColumnStatistics::rounding_error,
                                         &ColumnStatistics::uncontrolled_error, &ColumnStatistics::deviation};

void demand_same_plan(bool same) {
  if (!same)
    throw InputError("the checkpoint is from a release that plans it differently; restart with that release");
}

std::vector<double> words_of(Tally& tally) {
  std::vector<double> words;
  for (ExactSum& sum : tally.sums)
    for (const std::int64_t word : sum.words()) words.push_back(static_cast<double>(word));
  return words;
}

void set_words(Tally& tally, const std::vector<double>& words) {
  demand_same_plan(words.size() == tally.sums.size() * ExactSum::word_count);
  auto next = words.begin();
  for (ExactSum& sum : tally.sums)
    for (std::int64_t& word : sum.words()) word = static_cast<std::int64_t>(*next++);
}

}  // namespace

double Ledger::next_entry(double if_new) {
  if (entry_ == account_.rounds.size()) account_.rounds.push_back(if_new);
  return account_.rounds[entry_++];
}

std::vector<ColumnStatistics> Ledger::run(const Job& job, const Round& round, Tally& tally,
                                          const Simulator::Listener& listener) {
  for (const double size :
       std::array<double, 3>{static_cast<double>(round.to), 1.0 * job.plan.steps, 1.0 * job.plan.columns})
    demand_same_plan(next_entry(size) == size);
  const bool is_new = entry_ == account_.rounds.size();
  if (is_new) simulate(job, round, tally, listener);

  std::vector<ColumnStatistics> columns(job.plan.columns);
  for (int c = 0; c < job.plan.columns; ++c) {
    if (is_new) columns[c] = summarise(job, tally, c, round.to);
    for (const auto figure : figures_of_a_column) columns[c].*figure = next_entry(columns[c].*figure);
  }
  return columns;
}

/// In slices, between which the ranks hold the same sums. Their size follows the checkpointer's pace.
void Ledger::simulate(const Job& job, const Round& round, Tally& tally, const Simulator::Listener& listener) {
  const auto tally_bytes = static_cast<double>(tally.sums.size() * sizeof(ExactSum));
  if (oversight_.check_memory && tally_bytes > checked_bytes_)
    oversight_.check_memory(checked_bytes_ = tally_bytes);

  const Index first = tiles_for(job.plan, round.from);
  const Index last = tiles_for(job.plan, round.to);
  Index begin = first;
  if (!account_.words.empty()) {
    set_words(tally, std::exchange(account_.words, {}));
    begin = account_.next_tile;
    demand_same_plan(begin >= first && begin < last);
  }
  const auto paths_before = [&](Index tile) { return std::min(tile * tile_paths, round.to); };
  const Index least =
      oversight_.checkpointer != nullptr ? simulator_.least_tiles(job, last - begin) : last - begin;
  for (double multiple = 0; begin < last;) {
    const Index allowed = consult(begin, tally);
    multiple = multiple == 0
                   ? 1
                   : std::clamp(std::round(multiple * oversight_.checkpointer->pace()), 1.0, 16 * multiple);
    const Index slice = static_cast<Index>(multiple) * least;
    // A short rest joins this slice.
    const Index end = begin + std::min(allowed, 2 * (last - begin) < 3 * slice ? last - begin : slice);
    tally.add(simulator_.run(job, {begin, end, round.to}, [&](double fraction) {
      if (listener) listener(std::lerp<double>(begin - first, end - first, fraction) / (last - first));
    }));
    account_.tiles += end - begin;
    if (!round.is_trial) asset_steps_ += job.asset_steps_per_path * (paths_before(end) - paths_before(begin));
    begin = end;
  }
}

Index Ledger::consult(Index next_tile, Tally& tally) {
  constexpr double any_number = 0x1p62;
  app::Checkpointer* checkpointer = oversight_.checkpointer;
  if (checkpointer == nullptr) return static_cast<Index>(any_number);
  account_.next_tile = next_tile;
  const bool goes_on = checkpointer->goes_on(paths(), [&](const std::string& path) {
    account_.words = words_of(tally);
    oversight_.save(path, account_);
    account_.words = {};
  });
  if (!goes_on) {
    account_.words = words_of(tally);
    throw CutShort{};
  }
  return static_cast<Index>(
      std::min(std::ceil((checkpointer->options().stop_at - paths()) / tile_paths), any_number));
}

}  // namespace multigrain::pricer
