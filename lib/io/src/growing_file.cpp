#include <endian.h>
#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/io/growing_file.hpp>
#include <multigrain/io/soundness.hpp>

#include <algorithm>
#include <cerrno>

namespace multigrain::io {
namespace {

/// In CDF-5 the count of records follows the four bytes that name the format.
constexpr off_t record_count_offset = 4;

/// The ranks take turns at stretches of the file of this length. So no two write to one page or stripe.
constexpr Index stretch_bytes = 16 << 20;

/// With pread or pwrite.
template <class Call>
bool move_all(Call call, int descriptor, char* bytes, Index count, Index offset) {
  for (Index done = 0; done < count;) {
    errno = EIO;  // for a file that ends early
    const ssize_t moved = call(descriptor, bytes + done, count - done, offset + done);
    if (moved <= 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

ino_t inode_of(const posix::File& stream) {
  struct stat file {};
  return stream && fstat(fileno(stream.get()), &file) == 0 ? file.st_ino : 0;
}

/// A record ends on a multiple of four bytes, but PnetCDF does not write the padding after the last value.
void pad_last_record(const OutputFile& piece) {
  const Records records = records_of(piece.temporary());
  const Index end = records.start + records.count * records.bytes_each;
  struct stat file {};
  if (stat(piece.temporary().c_str(), &file) != 0 ||
      (file.st_size < end && truncate(piece.temporary().c_str(), end) != 0))
    cannot_write(piece.path(), errno);
}

}  // namespace

/// The bytes that go from a piece to the end of the file.
struct GrowingFile::Addition {
  Index from = 0;
  Index to = 0;
  Index bytes = 0;
  Index records = 0;  ///< Of the file, with them.
  ino_t inode = 0;    ///< Of the file.

  [[nodiscard]] Index stretches() const { return divide_up(to + bytes, stretch_bytes) - to / stretch_bytes; }

  /// Copies every `sharers`th stretch, and waits for the disk.
  [[nodiscard]] bool copy_share(int piece, int file, int sharer, int sharers) const {
    const Buffer<char> buffer(std::min(bytes, stretch_bytes));
    for (Index stretch = sharer; stretch < stretches(); stretch += sharers) {
      const Index boundary = (to / stretch_bytes + stretch) * stretch_bytes;
      const Index begin = std::max(boundary, to);
      const Index count = std::min(boundary + stretch_bytes, to + bytes) - begin;
      if (!move_all(pread, piece, buffer.data(), count, from + begin - to) ||
          !move_all(pwrite, file, buffer.data(), count, begin))
        return false;
    }
    return fsync(file) == 0;
  }
};

void GrowingFile::continue_after(const std::string& path, Index records) {
  file_ = posix::open_file(path, "r+be");
  if (!file_) cannot_write(path, errno);
  kept_ = records;
}

void GrowingFile::adopt(OutputFile& file) {
  posix::File adopted = posix::open_file(file.temporary(), "r+be");
  if (!adopted) cannot_write(file.path(), errno);
  file.commit();
  file_ = std::move(adopted);
}

void GrowingFile::set_count(const std::string& path, Index records) const {
  std::uint64_t count = htobe64(records);
  const int descriptor = fileno(file_.get());
  if (!move_all(pwrite, descriptor, reinterpret_cast<char*>(&count), sizeof count, record_count_offset) ||
      fsync(descriptor) != 0)
    cannot_write(path, errno);
}

GrowingFile::Addition GrowingFile::make_room(const OutputFile& piece) {
  const std::string& path = piece.path();
  if (!is_open_as(path, fileno(file_.get()))) {
    OutputFile copy(path);
    std::error_code failure;
    std::filesystem::copy_file("/proc/self/fd/" + std::to_string(fileno(file_.get())), copy.temporary(),
                               std::filesystem::copy_options::overwrite_existing, failure);
    if (failure) cannot_write(path, failure.value());
    adopt(copy);
  }
  const Records held = records_of(path);
  const Records added = records_of(piece.temporary());
  if (held.bytes_each != added.bytes_each)
    throw Error(path + ": cannot add to it, since another program has changed it");
  const Index kept = std::min(kept_.value_or(held.count), held.count);
  const Index end = held.start + kept * held.bytes_each;
  if (kept < held.count) {
    set_count(path, kept);
    std::ignore = ftruncate(fileno(file_.get()), end);
  }
  kept_.reset();
  return {.from = added.start,
          .to = end,
          .bytes = added.count * added.bytes_each,
          .records = kept + added.count,
          .inode = inode_of(file_)};
}

void GrowingFile::add(MPI_Comm comm, std::optional<OutputFile>& piece) {
  std::string plan;
  agree(comm, [&] {
    if (!piece) return;
    pad_last_record(*piece);
    if (file_)
      plan = wire::pack(make_room(*piece), piece->temporary(), piece->path());
    else
      adopt(*piece);
  });
  broadcast(comm, plan);
  if (plan.empty()) return;
  Addition addition;
  std::string temporary, path;
  wire::unpack(plan, addition, temporary, path);

  const int rank = rank_of(comm);
  auto sharers = static_cast<int>(std::clamp<Index>(addition.stretches(), 1, size_of(comm)));
  const posix::File source = rank < sharers ? posix::open_file(temporary, "rbe") : nullptr;
  const int cause = errno;
  const posix::File opened = source && rank > 0 ? posix::open_file(path, "r+be") : nullptr;
  const posix::File& target = rank == 0 ? file_ : opened;
  if (on_any_rank(comm, rank < sharers && inode_of(target) != addition.inode)) sharers = 1;
  try {
    agree(comm, [&] {
      if (rank >= sharers) return;
      if (!source || !target) cannot_write(path, cause);
      if (!addition.copy_share(fileno(source.get()), fileno(target.get()), rank, sharers))
        cannot_write(path, errno);
    });
  } catch (const Error&) {
    if (file_) std::ignore = ftruncate(fileno(file_.get()), addition.to);
    throw;
  }
  agree(comm, [&] {
    if (file_) set_count(path, addition.records);
  });
}

}  // namespace multigrain::io
