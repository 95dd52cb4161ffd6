#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/output_file.hpp>
#include <multigrain/core/posix/handles.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

namespace multigrain {
namespace {

/// Refuses a file that may be written, but onto which no other can be renamed.
void check_replaceable(const std::filesystem::path& path) {
  struct statx file {};
  struct stat folder {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_UID, &file) != 0 ||
      stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) != 0)
    return;
  if ((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)
    throw Error(path.string() + ": cannot replace it, since it is mounted by itself; mount its folder");
  const uid_t user = geteuid();
  if ((folder.st_mode & S_ISVTX) != 0 && user != 0 && user != file.stx_uid && user != folder.st_uid)
    throw Error(path.string() + ": cannot replace it, since it is another user's; choose another name");
}

}  // namespace

std::filesystem::path end_of_links(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path target = path;
  for (int links = 0; links < 40 && std::filesystem::is_symlink(target, ignored); ++links)
    target = target.parent_path() / std::filesystem::read_symlink(target, ignored);
  return target;
}

bool is_open_as(const std::string& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

void cannot_write(const std::string& path, int cause) {
  throw Error(path + ": cannot write it: " + std::strerror(cause));
}

OutputFile::OutputFile(const std::string& path) : path_(path), temporary_(path) {
  namespace fs = std::filesystem;
  if (path == standard_output) return;
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || path.ends_with('/')) cannot_write(path, EISDIR);
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) cannot_write(path, errno);
  // /dev/stdout leads to an ordinary file, when it goes to a log.
  const bool is_own_log = is_open_as(path, STDOUT_FILENO) || is_open_as(path, STDERR_FILENO);
  if (fs::exists(status) && (!fs::is_regular_file(status) || is_own_log)) return;
  path_ = end_of_links(path);
  check_replaceable(path_);

  folder_ = PartFolder::make(path_);
  if (!folder_) cannot_write(path, errno);
  // MPI-IO names files of its own after this one, in folders that all jobs on a node share.
  temporary_ = folder_->path() / std::to_string(std::random_device{}());
  if (!posix::open_file(temporary_, "wx")) cannot_write(path, errno);
  if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), ignored);
}

bool OutputFile::reserve(Index bytes) {
  if (temporary_ == path_ || bytes <= reserved_) return true;
  const posix::File stream = posix::open_file(temporary_, "r+");
  if (!stream) cannot_write(path_, errno);
  // A claim that fails may fill the disk on its way, so look first.
  const auto more = static_cast<double>(bytes - reserved_);
  if (struct statvfs disk{}; fstatvfs(fileno(stream.get()), &disk) == 0 && disk.f_blocks > 0) {
    const double free = static_cast<double>(disk.f_bfree) * static_cast<double>(disk.f_frsize);
    if (more > free)
      throw Error(path_ + ": cannot write it: " + std::strerror(ENOSPC) + " (" + host::format_bytes(free) +
                  " is free" + (bytes == 1 ? "" : ", and it needs at least " + host::format_bytes(more)) +
                  ")");
  }
  int cause = EINTR;
  while (cause == EINTR)
    cause = fallocate(fileno(stream.get()), 0, reserved_, bytes - reserved_) == 0 ? 0 : errno;
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) cannot_write(path_, cause);
  reserved_ = bytes;
  return cause == 0;
}

void OutputFile::commit() {
  if (temporary_ == path_) return;
  const posix::File written = posix::open_file(temporary_, "r+");
  if (!written || fsync(fileno(written.get())) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0)
    cannot_write(path_, errno);
  temporary_ = path_;
  folder_.reset();
}

int create_new(const std::string& path, unsigned mode) {
  const posix::Descriptor made(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  return made ? 0 : errno;
}

void replace_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  posix::File stream = posix::open_file(file.temporary(), "ab");
  const bool written = stream && std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size() &&
                       std::fclose(stream.release()) == 0;
  if (!written && errno != EPIPE) cannot_write(path, errno);
  file.commit();
}

void check_writable(const std::string& path, Index bytes) {
  try {
    OutputFile trial(path);
    if (trial.reserve(bytes)) return;
    const posix::File stream = posix::open_file(trial.temporary(), "ab");
    if (!stream || std::fputc(0, stream.get()) == EOF || std::fflush(stream.get()) != 0 ||
        fsync(fileno(stream.get())) != 0)
      cannot_write(path, errno);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

}  // namespace multigrain
