// A thread that notices when the job has stalled, names the rank that is waited for, and may end the job.
#pragma once

#include <mpi.h>
#include <multigrain/core/posix/handles.hpp>

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/process/status_socket.hpp"

namespace multigrain::app {

struct StallOptions {
  double warning_s = 60;  ///< The message comes again whenever the stall has doubled.
  double limit_s = HUGE_VAL;
};

/// A rank is stalled while none of its waits for other ranks ends. The lowest stalled rank asks the others
/// and speaks for all; the others begin later, and leave it to any lower rank that they hear.
class Watchdog {
 public:
  /// Before MPI starts.
  Watchdog(std::string program, const StallOptions& options);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Collective. Until then it cannot name a rank.
  void connect(MPI_Comm comm);

 private:
  void start();
  void stop();
  void watch();
  /// Answers questions for that long, and keeps the time. False once the thread is to end.
  bool listen(double seconds);
  void keep_time(double elapsed_s);
  /// What the job is waiting for. Empty if it is not, or if another rank will say so.
  std::string find_cause();
  [[nodiscard]] double after(double reported_s) const;

  std::string program_;
  StallOptions options_;
  double tick_s_;
  posix::Descriptor wake_;  ///< Becomes readable when the thread is to end.
  std::unique_ptr<StatusSocket> socket_;
  std::thread thread_;

  // The thread's own.
  std::uint64_t waits_ended_ = 0;
  double stalled_s_ = 0;
  double waited_s_ = 0;                         ///< The part of the stall that this rank has spent in a wait.
  double due_s_ = 0;                            ///< The length of stall to report next.
  std::vector<std::optional<double>> answers_;  ///< Each rank's waited_s_.
};

}  // namespace multigrain::app
