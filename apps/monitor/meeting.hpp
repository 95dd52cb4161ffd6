#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/launch.hpp"
#include "monitor/child.hpp"

namespace multigrain::monitor {

/// A hidden folder through which the monitors of one job share out the sensors and hand in what they read.
/// Rank 0 removes it. A job of one rank needs none.
class Meeting {
 public:
  /// Throws InputError if the folder cannot be made in `parent`.
  Meeting(const app::Launch& job, const std::filesystem::path& parent);
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting();

  /// True for the first rank that asks for `name`. Throws InputError if the claim cannot be written.
  [[nodiscard]] bool claim(const std::string& name) const;
  /// Leaves this rank's bytes on a topic, at one stroke. Does nothing once the folder is gone. If it cannot
  /// write them, the rank warns and withdraws, which spares the commands that still run. If it cannot even
  /// withdraw, it throws Error, so that the launcher ends the job.
  void post(const std::string& topic, const std::string& bytes = "") const;
  [[nodiscard]] std::optional<std::string> fetch(const std::string& topic, int rank) const;
  /// True if that rank will post no more, because a post failed or an exception ended it.
  [[nodiscard]] bool has_withdrawn(int rank) const;
  /// Waits until all other ranks have posted on a topic. It gives up on a rank that never came or has
  /// withdrawn, and on all a moment after the job has failed.
  void await(const std::string& topic, Supervisor& supervisor, bool failed) const;

 private:
  [[nodiscard]] std::filesystem::path file(const std::string& topic, int rank) const;
  [[nodiscard]] std::string cannot_write(int failure) const;
  void withdraw() const;

  app::Launch job_;
  std::filesystem::path folder_;
};

}  // namespace multigrain::monitor
