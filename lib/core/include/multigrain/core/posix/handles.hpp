// Owners of open files. Their destructors cannot report a failure, so a writer flushes or syncs before.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>
#include <utility>

namespace multigrain::posix {

class Descriptor {
 public:
  /// Takes over `number`, which is negative for none.
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    const Descriptor replaced(std::exchange(number_, other.release()));
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  /// Leaves it open.
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

struct CloseFile {
  void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Null if it fails, with the cause in errno.
inline File open_file(const std::string& path, const char* mode) {
  return File(std::fopen(path.c_str(), mode));
}

}  // namespace multigrain::posix
