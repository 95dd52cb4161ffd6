// Output that never destroys an earlier file: it is written under a temporary name, then renamed.
#pragma once

#include <multigrain/core/part_folder.hpp>
#include <multigrain/core/portable.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace multigrain {

/// In place of a path.
inline constexpr std::string_view standard_output = "-";

/// For one rank. Until commit(), the file at `path` is untouched; without it, the temporary file is removed.
/// A link is followed. A device, a pipe or the process's own log is written directly. Failures throw Error.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  /// With links followed.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Where to write. It exists, and is empty.
  [[nodiscard]] const std::string& temporary() const { return temporary_; }
  /// Claims the disk's space for the first `bytes`, so that writing them cannot fail for want of it. False if
  /// the space is there, but the file system takes no such claims.
  bool reserve(Index bytes);
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  std::unique_ptr<PartFolder> folder_;  ///< Holds the temporary file, if there is one.
  Index reserved_ = 0;
};

/// Where a file at `path` is, or would be made.
std::filesystem::path end_of_links(const std::string& path);

bool is_open_as(const std::string& path, int descriptor);

/// Throws Error, for the error with that number.
[[noreturn]] void cannot_write(const std::string& path, int cause);

/// Makes an empty file unless the name is taken, at one stroke. Returns 0 or the error's number.
int create_new(const std::string& path, unsigned mode = 0666);

/// Through an OutputFile. A reader of a pipe that has gone, as `head` does, is no failure.
void replace_file(const std::string& path, std::string_view bytes);

/// Throws InputError if an OutputFile of that size could not be written at `path`.
void check_writable(const std::string& path, Index bytes = 1);

}  // namespace multigrain
