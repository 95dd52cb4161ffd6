// Output that never destroys an earlier file: it is written under a temporary name, then renamed.
#pragma once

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
  void commit();

 private:
  std::string path_;
  std::string temporary_;
};

void write_file(const std::string& path, std::string_view bytes);

/// Throws InputError if an OutputFile could not be made at `path`.
void check_writable(const std::string& path);

}  // namespace multigrain::app
