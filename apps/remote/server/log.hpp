#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>

namespace multigrain::remote {

/// Writes to what was the standard output at the first call, in one piece, since several processes share it.
inline void log_line(const std::string& text) {
  static const int log = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  const std::string line = "mg-gpu-server: " + text + "\n";
  // A log that nobody reads is no reason to fail a client.
  [[maybe_unused]] const ssize_t written = write(log, line.data(), line.size());
}

}  // namespace multigrain::remote
