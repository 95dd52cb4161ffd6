#pragma once

#include <fcntl.h>
#include <multigrain/core/posix/handles.hpp>

#include <string>

namespace multigrain::io::detail {

/// A name under which MPI-IO finds an existing file or folder, for as long as this lives. ROMIO takes what
/// precedes a colon for the kind of file system, so a path with one is reached through a descriptor.
class MpiIoName {
 public:
  explicit MpiIoName(const std::string& path)
      : descriptor_(path.find(':') == std::string::npos ? -1 : open(path.c_str(), O_PATH | O_CLOEXEC)),
        text_(descriptor_ ? "/proc/self/fd/" + std::to_string(descriptor_.get()) : path) {}

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  posix::Descriptor descriptor_;
  std::string text_;
};

}  // namespace multigrain::io::detail
