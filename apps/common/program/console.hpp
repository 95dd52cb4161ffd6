// The front end of a run that was started from a command line.
#pragma once

#include <multigrain/core/stopwatch.hpp>

#include "common/run/frontend.hpp"

namespace multigrain::app {

/// Speaks on the standard streams, and takes SIGTERM and SIGUSR1 for interruptions.
class Console final : public Frontend {
 public:
  Console(int rank, bool quiet) : speaks_(rank == 0), quiet_(quiet) {}
  ~Console() override { clear_progress(); }

  void start_work(const Files& files) override;
  Outputs open_outputs(Outputs::Text room) override;
  void start_solve(const std::string& layout, const Placement& placement) override;
  bool interrupted() override;
  /// On a terminal in one line that it rewrites, in a log in lines that grow rarer. The first comes after two
  /// seconds.
  void progress(double fraction, const std::function<std::string()>& detail) override;
  void warn(const std::string& text) override;
  void warn_from_this_rank(const std::string& text) override;
  void end_solve() override { clear_progress(); }
  void conclude(const Conclusion& conclusion) override { failure_ = conclusion.report.failure; }

  /// The report's, for the run's last line.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  void clear_progress();

  bool speaks_, quiet_;
  bool line_open_ = false;
  double next_progress_s_ = 2;
  host::Stopwatch solving_;
  std::string failure_;
};

}  // namespace multigrain::app
