// The ranks of one job, each working through its operations.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "simulate/solver/collective_run.hpp"

namespace multigrain::simulate {

struct RankTime {
  double end_s = 0;
  double compute_s = 0;
};

class JobRun {
 public:
  /// Keeps references to its arguments, and makes all ranks ready. They compute `speedup` times as fast as
  /// they did in the trace.
  JobRun(const Job& job, const Layout& layout, const app::Network& network, double speedup,
         Transfers& transfers);
  JobRun(const JobRun&) = delete;
  JobRun& operator=(const JobRun&) = delete;

  [[nodiscard]] bool ended() const { return ended_ == ranks_.size(); }
  /// Of the ranks that have ended.
  [[nodiscard]] double end_s() const { return end_s_; }
  [[nodiscard]] std::vector<RankTime> times() const;
  /// For a job that has not ended and cannot go on. Throws InputError, saying who waits for whom.
  [[noreturn]] void refuse_deadlock() const;

 private:
  struct RankTask final : Task {
    void resume() override { run->advance(*this); }

    JobRun* run = nullptr;
    int rank = 0;
    const Operation* next = nullptr;
    bool waits = false;  ///< In `next`, whose computation is done.
    double compute_s = 0;
  };
  struct Wait {
    int for_rank = nobody;
    std::string text;
    bool needs_buffer = false;  ///< A standard send, which a higher eager limit would let pass.
  };

  void advance(RankTask& task);
  /// False if the rank must wait.
  bool perform(const Operation& operation, RankTask& task);
  int transfer_of(std::uint32_t message);
  CollectiveRun& run_of(int collective);
  [[nodiscard]] Wait wait_of(int rank) const;

  const Job& job_;
  const Layout& layout_;
  const app::Network& network_;
  double speedup_;
  Transfers& transfers_;
  std::vector<RankTask> ranks_;
  std::vector<int> transfers_by_message_;
  std::vector<std::unique_ptr<CollectiveRun>> collectives_;                  ///< Null unless it is running.
  std::map<std::pair<int, Participants::Unit>, Participants> participants_;  ///< By group.
  std::size_t ended_ = 0;
  double end_s_ = 0;
};

}  // namespace multigrain::simulate
