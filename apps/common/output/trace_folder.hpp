// The folder that a user names for an MPI trace. A new trace is written in a part folder inside it, and
// replaces the earlier one only when it is whole. Other files in the folder are left alone.
#pragma once

#include <multigrain/core/part_folder.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace multigrain::app {

/// The files that no other output may replace, of traces that are named by their folders or anchor files.
std::vector<std::string> files_of_traces(const std::vector<std::string>& traces);

class TraceFolder {
 public:
  /// Makes the folder if need be. Throws InputError if no trace can be written there.
  explicit TraceFolder(const std::filesystem::path& folder);
  TraceFolder(const TraceFolder&) = delete;
  TraceFolder& operator=(const TraceFolder&) = delete;
  /// Removes what was not published, and the folder itself if it is new and empty.
  ~TraceFolder();

  /// Where to write the archive. The path is absolute.
  [[nodiscard]] const std::filesystem::path& part() const { return part_->path(); }
  /// The file that readers open, as the user would name it.
  [[nodiscard]] std::filesystem::path anchor() const { return folder_ / "traces.otf2"; }
  [[nodiscard]] bool holds_trace() const;
  /// Throws Error, after it has put the earlier trace back.
  void publish();

 private:
  std::filesystem::path folder_;
  bool is_new_ = false;
  std::unique_ptr<PartFolder> part_;
};

}  // namespace multigrain::app
