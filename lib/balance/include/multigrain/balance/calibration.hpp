// Measures what a kernel costs each rank. All ranks run at once, as they will in earnest, so that what they
// take from each other in cores, cache and memory bandwidth is part of the result.
#pragma once

#include <mpi.h>
#include <multigrain/balance/splitter.hpp>

#include <functional>
#include <type_traits>

namespace multigrain::balance {

/// A callable that does one step of the kernel and waits for it. One that does several returns their number,
/// so any other must return nothing.
class Step {
 public:
  template <class Call>
  requires(!std::is_same_v<Call, Step> && std::is_invocable_v<Call&>) Step(Call call)
      : call_([call = std::move(call)]() mutable -> double {
          if constexpr (std::is_void_v<std::invoke_result_t<Call&>>) {
            call();
            return 1;
          } else {
            return call();
          }
        }) {}
  double operator()() const { return call_(); }

 private:
  std::function<double()> call_;
};

struct Workload {
  Index units = 0;    ///< The range to split. The same on all ranks.
  Index granule = 1;  ///< Likewise.
  /// Sets up a trial of this rank alone on that many units. It must not communicate.
  std::function<Step(Index units)> alone;
  /// For kernels with borders. Collective: sets up a trial in which each rank has its share, at least one
  /// granule.
  std::function<Step(const std::vector<Index>& shares)> together;
  Index capacity = unlimited;       ///< Of this rank.
  Index largest_trial = unlimited;  ///< Keeps set-up short. Make it large enough to outgrow the caches.
  int kind = 0;                     ///< Of this rank's device.
  /// Optional: the time that this rank's trials have waited for other ranks so far. With it, each rank is
  /// charged for its own borders; without, all are charged alike.
  std::function<double()> waited_s;
};

struct CalibrationOptions {
  double window_s = 0.25;  ///< About how long each trial is timed.
  double longest_step_s = 0.1;
  /// Called on every rank, with a collective function that keeps all ranks at work for some seconds: a chance
  /// to measure power.
  std::function<void(const std::function<void(double)>&)> under_load;
};

/// Collective. Gives every rank the costs of all, without their powers. If a trial of one rank alone throws,
/// all ranks throw. If a coupled trial throws, the other ranks may be waiting in it: end the job.
std::vector<Cost> calibrate(MPI_Comm comm, const Workload& workload, const CalibrationOptions& options = {});

}  // namespace multigrain::balance
