// A job that does not run. One process does one rank's work, and notes when that rank would communicate.
#pragma once

#include <multigrain/core/stopwatch.hpp>
#include <multigrain/halo/rehearsal.hpp>

#include <functional>

#include "common/output/rehearsed_trace.hpp"
#include "common/solver/observer.hpp"

namespace multigrain::app {

/// A driver makes its grid on it, calls begin(), and then works. All time between two calls is computation.
/// As the observer of the played rank's solver, it notes the reduction behind each of the Poller's polls.
///
/// The calls that note something throw InputError once it is clear that the trace would be too long.
class Rehearsal final : public halo::Rehearsal, public Observer {
 public:
  /// `observer` gets all that the solver says. The trace may take `disk_bytes`.
  Rehearsal(int ranks, int ranks_per_node, double disk_bytes, Observer& observer);

  [[nodiscard]] int ranks() const { return static_cast<int>(job_.nodes.size()); }

  /// Starts the clock, for ranks with equal shares.
  void begin();
  /// The same, for shares in proportion to the blocks of a rehearsed grid. Refuses one with an empty block.
  void begin(const halo::Grid& grid);
  /// Does work that the job would not do.
  void off_the_clock(const std::function<void()>& work);
  /// Stands for work that is not done here. The share's time is then modelled.
  void add_modelled(double seconds);
  [[nodiscard]] bool is_modelled() const { return is_modelled_; }
  /// Stops the clock.
  RehearsedJob end();

  [[nodiscard]] std::vector<int> nodes() const override { return job_.nodes; }
  int add_exchange(halo::Variant variant, std::vector<halo::Transfers> by_rank) override;
  void start(int exchange) override;
  void finish(int exchange) override;
  void reduce(Index bytes) override;

  bool interrupted() override;
  void progress(double fraction, const std::function<std::string()>& detail) override;
  void warn(const std::string& text) override { observer_.warn(text); }
  void check_memory(const MemoryNeed& need) override { observer_.check_memory(need); }

 private:
  void note(RehearsedJob::Action action, Index subject);
  void check_length(double messages) const;

  RehearsedJob job_;
  double disk_bytes_;
  Observer& observer_;
  host::Stopwatch clock_;
  double adjustment_s_ = 0;  ///< To the clock's present lap.
  double messages_ = 0;
  bool is_modelled_ = false;
};

}  // namespace multigrain::app
