// Puts the profiling library into this rank's command, and reads what it has counted.
#pragma once

#include <multigrain/core/posix/handles.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "monitor/mpi/shared_profile.hpp"

namespace multigrain::monitor {

struct CallProfile {
  profiler::CallId id;
  profiler::CallTotals totals;
};

struct RankProfile {
  profiler::Phase phase = profiler::Phase::before_init;
  double begin_s = 0;  ///< From the command's start to the return of MPI_Init.
  double solve_s = 0;  ///< From there to MPI_Finalize, or else to the command's end.
  double comm_s = 0;
  std::vector<CallProfile> calls;  ///< Those that were made.
  profiler::TrafficByKind traffic;
  std::string refusal;  ///< Why the library left the program alone.
  std::string trace_failure;
  std::vector<std::string> warnings;

  [[nodiscard]] bool exists() const { return phase != profiler::Phase::before_init; }
};

/// Where the profiling libraries are. Throws InputError if they are not there.
std::filesystem::path profiler_folder();

/// While it lives, the programs that this process starts are profiled. Make it before any thread.
class MpiPreload {
 public:
  /// `nodes` has each rank's node. With a `trace_folder`, which must exist, the rank's events go there.
  MpiPreload(int rank, const std::vector<int>& nodes, const std::string& trace_folder);

  /// For a command that ran for `seconds` from `started_ns`, a reading of profiler::now_ns().
  [[nodiscard]] RankProfile read(std::int64_t started_ns, double seconds) const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(profiler::SharedProfile* shared) const;
  };

  posix::Descriptor memory_file_, library_file_;
  std::unique_ptr<profiler::SharedProfile, Unmap> shared_;
};

}  // namespace multigrain::monitor
