#pragma once

#include <filesystem>
#include <string>

namespace multigrain::test {

/// A fresh folder, removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ / name; }
  /// Makes the file and its folders, and returns its path.
  std::string write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

/// A file of the source tree, such as "examples/jacobi/coax.toml".
std::string source_file(const std::string& name);

}  // namespace multigrain::test
