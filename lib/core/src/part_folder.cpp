#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/host.hpp>
#include <multigrain/core/part_folder.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>
#include <string_view>

namespace multigrain {
namespace {

constexpr const char* lock_name = "multigrain.lock";
constexpr std::string_view part_ending = ".part";

std::string part_prefix(const std::filesystem::path& output) {
  return output.filename().string().substr(0, 200) + '.';
}

/// What precedes the number, or nothing if the name is not that of such a folder.
std::string_view prefix_in(std::string_view name) {
  constexpr std::size_t digits = 8;
  if (!name.ends_with(part_ending) || name.size() <= digits + part_ending.size()) return {};
  const std::size_t start = name.size() - part_ending.size() - digits;
  return name.find_first_not_of("0123456789abcdef", start) == start + digits ? name.substr(0, start) : "";
}

}  // namespace

std::unique_ptr<PartFolder> PartFolder::make(const std::filesystem::path& output, std::uint32_t number) {
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", number);
  const std::filesystem::path path =
      output.parent_path() / part_prefix(output).append(digits.data()).append(part_ending);
  if (mkdir(path.c_str(), 0777) != 0) return nullptr;
  posix::Descriptor lock(open((path / lock_name).c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  if (!lock) {
    const int cause = errno;
    rmdir(path.c_str());
    errno = cause == ENOENT ? EEXIST : cause;
    return nullptr;
  }
  // Until it is locked, another run may take it for abandoned. Where there are no locks, none does.
  struct stat file {};
  if ((flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      (fstat(lock.get(), &file) == 0 && file.st_nlink == 0)) {
    lock = posix::Descriptor();  // now, since closing may change errno
    errno = EEXIST;
    return nullptr;
  }
  dprintf(lock.get(), "%s", host::name().c_str());
  return std::unique_ptr<PartFolder>(new PartFolder(path, std::move(lock)));
}

std::unique_ptr<PartFolder> PartFolder::make(const std::filesystem::path& output) {
  for (std::random_device random;;)
    if (auto folder = make(output, random()); folder || errno != EEXIST) return folder;
}

PartFolder::~PartFolder() {
  // The lock goes last, so that a run that dies here still leaves a folder that can be told for one of ours.
  std::error_code ignored;
  for (std::filesystem::directory_iterator item(path_, ignored), end; item != end; item.increment(ignored))
    if (item->path().filename() != lock_name) std::filesystem::remove_all(*item, ignored);
  std::filesystem::remove(path_ / lock_name, ignored);
  lock_ = posix::Descriptor();  // NFS keeps an open file under another name
  rmdir(path_.c_str());
}

void PartFolder::remove_abandoned(const std::filesystem::path& output) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (fs::directory_iterator item(output.parent_path() / ".", ignored), end; item != end;
       item.increment(ignored)) {
    const std::string name = item->path().filename();
    const std::string_view prefix = prefix_in(name);
    if (prefix.empty() || item->is_symlink(ignored)) continue;
    if (prefix == part_prefix(output)) rmdir(item->path().c_str());  // its run died before it made the lock
    posix::Descriptor lock(open((item->path() / lock_name).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
    if (!lock) continue;
    std::array<char, 256> maker{};
    const bool trusts_lock = prefix == part_prefix(output) ||
                             read(lock.get(), maker.data(), maker.size() - 1) == 0 ||
                             maker.data() == host::name();
    if (trusts_lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
      const PartFolder removed(item->path(), std::move(lock));
  }
}

}  // namespace multigrain
