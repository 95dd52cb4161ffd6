// A file is named by a digest of its source. It holds a digest of that name and its code, then the code.
#include "common/jit/kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/output_file.hpp>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "common/jit/nvrtc.hpp"
#include "common/solver/fingerprint.hpp"

namespace multigrain::app {
namespace {
namespace fs = std::filesystem;

constexpr const char* kernel_suffix = ".kernel";

std::string digest_of_text(const std::string& text) {
  return fmt::format("{:016x}", fingerprint_of_all(text));
}
std::string name_of_kernel(const KernelSource& source) { return digest_of_text(identity_of(source)); }
}  // namespace

fs::path KernelCache::usual_folder() {
  if (const char* named = std::getenv("MULTIGRAIN_CACHE")) return named;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "multigrain";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache/multigrain" : "";
}

bool KernelCache::is_private() const {
  struct stat status {};
  return stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> KernelCache::find(const KernelSource& source) {
  if (!is_private()) return std::nullopt;
  const std::string name = name_of_kernel(source);
  const fs::path path = folder_ / (name + kernel_suffix);
  std::ifstream file(path, std::ios::binary);
  std::string digest(name.size(), '\0');
  if (!file.read(digest.data(), std::ssize(digest))) return std::nullopt;
  std::string code(std::istreambuf_iterator<char>(file), {});
  if (digest != digest_of_text(name + code)) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return code;
}

std::string KernelCache::compile(const KernelSource& source) {
  std::string code = compile_with_nvrtc(source).machine_code;
  keep(source, code);
  return code;
}

void KernelCache::keep(const KernelSource& source, const std::string& machine_code) {
  if (folder_.empty()) return;
  const std::lock_guard lock(mutex_);
  try {
    write(source, machine_code);
    remove_oldest();
  } catch (const std::runtime_error& error) {
    trouble_ =
        fmt::format("cannot keep compiled kernels in {}: {}; set MULTIGRAIN_CACHE to a folder of your own",
                    folder_.string(), error.what());
  }
}

void KernelCache::write(const KernelSource& source, const std::string& machine_code) const {
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  if (!is_private()) throw Error("others can write to it");
  const std::string name = name_of_kernel(source);
  const fs::path path = folder_ / (name + kernel_suffix);
  PartFolder::remove_abandoned(path);
  OutputFile file(path);
  const fs::path part = file.temporary();
  fs::permissions(part.parent_path(), fs::perms::owner_all);
  fs::permissions(part, fs::perms::owner_read | fs::perms::owner_write);
  if (!(std::ofstream(part, std::ios::binary)
        << digest_of_text(name + machine_code) << machine_code << std::flush))
    cannot_write(path, errno);
  file.commit();
}

/// Another process may be removing the same files.
void KernelCache::remove_oldest() const {
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    if (entry.path().extension() == kernel_suffix)
      files.emplace_back(entry.last_write_time(gone), entry.path());
  std::ranges::sort(files, std::greater{});
  for (std::size_t i = most_kernels; i < files.size(); ++i) fs::remove(files[i].second, gone);
}

std::string KernelCache::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

}  // namespace multigrain::app
