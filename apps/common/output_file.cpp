#include "common/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

namespace multigrain::app {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Stream open_stream(const std::string& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), &std::fclose};
}

[[noreturn]] void cannot_write(const std::string& path, int cause) {
  throw Error(fmt::format("{}: cannot write it: {}", path, std::strerror(cause)));
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path), temporary_(path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || path.ends_with('/')) cannot_write(path, EISDIR);
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) cannot_write(path, errno);
  if (fs::exists(status) && !fs::is_regular_file(status)) return;
  if (fs::exists(status)) path_ = fs::canonical(path);

  temporary_ = fmt::format("{}.{:08x}.part", path_, std::random_device{}());
  if (!open_stream(temporary_, "wx")) cannot_write(path, errno);
  if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (temporary_ != path_) std::remove(temporary_.c_str());
}

void OutputFile::commit() {
  if (temporary_ == path_) return;
  const Stream written = open_stream(temporary_, "r+");
  if (!written || fsync(fileno(written.get())) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0)
    cannot_write(path_, errno);
  temporary_ = path_;
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  Stream stream = open_stream(file.temporary(), "wb");
  if (!stream || std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size() ||
      std::fclose(stream.release()) != 0)
    cannot_write(path, errno);
  file.commit();
}

void check_writable(const std::string& path) {
  try {
    const OutputFile trial(path);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

}  // namespace multigrain::app
