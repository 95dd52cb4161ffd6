// The folder beside an output in which its next version is written: NAME.XXXXXXXX.part. It also takes
// whatever MPI-IO leaves beside a file. A lock inside tells the folder of a live run from that of a dead one;
// it cannot be on the output itself, which MPI-IO locks on NFS.
#pragma once

#include <multigrain/core/posix/handles.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>

namespace multigrain {

class PartFolder {
 public:
  /// Null if the folder cannot be made, with the cause in errno: EEXIST if another has that `number`.
  static std::unique_ptr<PartFolder> make(const std::filesystem::path& output, std::uint32_t number);
  /// With a number that no other has.
  static std::unique_ptr<PartFolder> make(const std::filesystem::path& output);
  PartFolder(const PartFolder&) = delete;
  PartFolder& operator=(const PartFolder&) = delete;
  /// Removes it, with all that it holds.
  ~PartFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Removes the folders that dead runs left beside `output`. Some file systems keep locks within a node, so
  /// those of other outputs go only if they were made on this host.
  static void remove_abandoned(const std::filesystem::path& output);

 private:
  PartFolder(std::filesystem::path path, posix::Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  posix::Descriptor lock_;
};

}  // namespace multigrain
