#include "support/scratch.hpp"

#include <cstdlib>
#include <fstream>
#include <iterator>

namespace multigrain::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "multigrain-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << content;
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  std::ifstream in(folder_ / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string source_file(const std::string& name) {
  const char* root = std::getenv("MULTIGRAIN_SOURCE_DIR");
  return std::filesystem::absolute(std::filesystem::path(root != nullptr ? root : ".") / name);
}

}  // namespace multigrain::test
