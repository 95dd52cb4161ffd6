#pragma once

#include <functional>
#include <string>

namespace multigrain::app {

/// Where a checkpoint goes.
struct CheckpointTarget {
  std::string path;
  /// Hears, on one rank alone, that another problem's checkpoint had to be moved out of the way.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

}  // namespace multigrain::app
