// The front end of a run that Python started.
#pragma once

#include <multigrain/core/stopwatch.hpp>

#include <atomic>
#include <mutex>

#include "common/run/frontend.hpp"
#include "drivers_fields.hpp"

namespace multigrain::python {

/// The run's thread leaves its news here, and the interpreter's thread fetches it. So the run never needs the
/// GIL.
class InterpreterFrontend final : public app::Frontend {
 public:
  /// Thrown on every rank, if one is interrupted before there is any work to save.
  struct Interrupted : std::exception {};

  struct Progress {
    double fraction = 0;
    std::string line;
  };
  /// The same on every rank.
  struct Ended {
    std::string record, text;
    std::string failure;  ///< Why the result cannot be trusted.
    std::string checkpoint;
    bool interrupted = false;  ///< Also if that came too late to cut the solve short.
  };

  /// On the run's thread, before the run.
  void connect(MPI_Comm comm, Gather gather);

  // For the interpreter's thread, at any time.
  void interrupt() { interrupted_ = true; }
  std::optional<Progress> take_progress();
  app::Words take_warnings();

  // For it, once the run's thread has ended.
  [[nodiscard]] const std::optional<Ended>& ended() const { return ended_; }
  GatheredFields* fields() override { return fields_ ? &*fields_ : nullptr; }

 private:
  void start_work(const app::Files& files) override;
  app::Outputs open_outputs(app::Outputs::Text room) override;
  void start_solve(const std::string& layout, const Placement& placement) override;
  bool interrupted() override { return interrupted_; }
  void progress(double fraction, const std::function<std::string()>& detail) override;
  void warn(const std::string& text) override;
  /// The other ranks get it at the end.
  void warn_from_this_rank(const std::string& text) override;
  void end_solve() override { is_solved_ = true; }
  void conclude(const app::Conclusion& conclusion) override;
  void share_warnings_of_ranks();
  [[nodiscard]] bool any_is_interrupted() const { return on_any_rank(comm_, interrupted_); }

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::optional<GatheredFields> fields_;
  host::Stopwatch solving_;
  double next_progress_s_ = 0;
  bool is_solved_ = false;
  app::Words warnings_on_results_, warnings_of_this_rank_;
  std::optional<Ended> ended_;

  std::atomic<bool> interrupted_ = false;
  std::mutex mutex_;  ///< Guards the rest.
  std::optional<Progress> progress_;
  app::Words warnings_;
};

}  // namespace multigrain::python
