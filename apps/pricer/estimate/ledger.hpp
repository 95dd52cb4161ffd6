// Pricing a book is a sequence of rounds of paths, each chosen from the statistics of those before it. So a
// restart plans the same rounds again, takes the finished ones' statistics from a ledger, and goes on with
// the exact sums of the one in hand.
#pragma once

#include "common/checkpointer.hpp"
#include "pricer/engine/simulator.hpp"
#include "pricer/estimate/statistics.hpp"

namespace multigrain::pricer {

/// Brings a job from one count of paths to another.
struct Round {
  Index from = 0;
  Index to = 0;
  bool is_trial = false;  ///< Its paths do not count as useful work.
};

/// What a checkpoint keeps.
struct Account {
  /// For each round its paths, steps and columns, then each column's statistics if it is finished.
  std::vector<double> rounds;
  Index tiles = 0;  ///< Done, in all rounds.
  // Of a round that is not finished.
  Index next_tile = 0;
  std::vector<double> words;  ///< Of its job's tally. Each is an integer that a double holds.
};

class Ledger {
 public:
  /// Thrown on every rank when the checkpointer ends the run.
  struct CutShort {};
  /// Collective. Hears the size of a large tally that is larger than any before.
  using CheckMemory = std::function<void(double)>;

  struct Oversight {
    app::Checkpointer* checkpointer;  ///< Without one, a round runs in one piece.
    std::function<void(const std::string&, const Account&)> save;
    CheckMemory check_memory;
  };

  explicit Ledger(Simulator& simulator, Account account = {}, Oversight oversight = {})
      : simulator_(simulator), account_(std::move(account)), oversight_(std::move(oversight)) {}

  /// Collective. The statistics of the job's columns after the round. `tally` is the ledger's to keep between
  /// the rounds of one job.
  std::vector<ColumnStatistics> run(const Job& job, const Round& round, Tally& tally,
                                    const Simulator::Listener& listener = {});

  /// For a checkpoint, after the last round or after CutShort.
  [[nodiscard]] const Account& account() const { return account_; }
  /// Simulated in all rounds, in whole tiles.
  [[nodiscard]] double paths() const { return static_cast<double>(account_.tiles) * tile_paths; }
  /// The useful work since the restart.
  [[nodiscard]] double asset_steps() const { return asset_steps_; }

 private:
  double next_entry(double if_new);
  void simulate(const Job& job, const Round& round, Tally& tally, const Simulator::Listener& listener);
  /// Throws CutShort, or returns the most tiles that may follow before the next call.
  Index consult(Index next_tile, Tally& tally);

  Simulator& simulator_;
  Account account_;
  Oversight oversight_;
  std::size_t entry_ = 0;  ///< The next of Account::rounds.
  double checked_bytes_ = 4 << 20;
  double asset_steps_ = 0;
};

}  // namespace multigrain::pricer
