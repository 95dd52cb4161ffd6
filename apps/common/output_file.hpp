// Output that never destroys an earlier file: it is written under a temporary name, then renamed.
#pragma once

#include <multigrain/core/portable.hpp>

#include <string>
#include <string_view>

namespace multigrain::app {

/// For one rank. Until commit(), the file at `path` is untouched; without it, the temporary file is removed.
/// A link is followed. A device, a pipe or the process's own log is written directly. Failures throw Error.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Where to write. It exists, and is empty.
  [[nodiscard]] const std::string& temporary() const { return temporary_; }
  /// Claims the disk's space for the first `bytes`, so that writing them cannot fail for want of it. False if
  /// the space is there, but the file system takes no such claims.
  bool reserve(Index bytes);
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  Index reserved_ = 0;
};

/// Makes an empty file unless the name is taken, at one stroke. Returns 0 or the error's number.
int create_new(const std::string& path, unsigned mode = 0666);

void write_file(const std::string& path, std::string_view bytes);

/// Throws InputError if an OutputFile of that size could not be written at `path`.
void check_writable(const std::string& path, Index bytes = 1);

}  // namespace multigrain::app
