#pragma once

#include <string>

namespace multigrain::monitor {

/// Where this process stands among those that a launcher started. It comes from the environment, because a
/// rank may start MPI only once, and that is for the command to do.
struct Job {
  int rank = 0;
  int size = 1;
  std::string id;  ///< The same on all ranks, and fit for a file's name.
};

Job this_job();

}  // namespace multigrain::monitor
