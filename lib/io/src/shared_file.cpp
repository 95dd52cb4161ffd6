#include "shared_file.hpp"

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

namespace multigrain::io::detail {
namespace {

constexpr std::array netcdf_types{NC_BYTE,  NC_UBYTE,  NC_SHORT, NC_USHORT, NC_INT, NC_UINT,
                                  NC_INT64, NC_UINT64, NC_FLOAT, NC_DOUBLE, NC_CHAR};

MPI_Datatype mpi_type(Type type) {
  return std::array<MPI_Datatype, 11>{
      MPI_SIGNED_CHAR,   MPI_UNSIGNED_CHAR,      MPI_SHORT, MPI_UNSIGNED_SHORT, MPI_INT, MPI_UNSIGNED,
      MPI_LONG_LONG_INT, MPI_UNSIGNED_LONG_LONG, MPI_FLOAT, MPI_DOUBLE,         MPI_CHAR}
      .at(static_cast<int>(type));
}

/// PnetCDF refuses a request of 2 GiB, and turns the bytes of a smaller one round where they lie. So values
/// pass through a buffer of this length.
constexpr Index most_values_at_once = 1 << 22;

}  // namespace

nc_type netcdf_type(Type type) { return netcdf_types.at(static_cast<int>(type)); }

Type type_from_netcdf(nc_type type) {
  return static_cast<Type>(std::find(netcdf_types.begin(), netcdf_types.end() - 1, type) -
                           netcdf_types.begin());
}

/// A rank that meets a failure goes on with its calls and messages, so that no other waits for ever.
class SharedFile::Transfer {
 public:
  Transfer(SharedFile& file, int variable, Type type, const Copier& copier)
      : file_(file), variable_(variable), type_(type), copier_(copier), writes_(file.use_ == Use::write) {}

  void run(const Hyperslab& block) {
    const double largest = global_max(file_.comm(), static_cast<double>(block.values()));
    const Index length = !file_.together_ && file_.is_rank_0() ? static_cast<Index>(largest) : block.values();
    file_.agree([&] {
      buffer_ = Buffer<std::byte>(std::clamp<Index>(length, 1, most_values_at_once) * bytes_of(type_));
    });
    if (file_.together_)
      together(block);
    else
      through_rank_0(block);
    file_.agree([&] {
      if (failure_) std::rethrow_exception(failure_);
      if (status_ == NC_NOERR) return;
      std::array<char, NC_MAX_NAME + 1> name{"it"};
      ncmpi_inq_varname(file_.id_, variable_, name.data());
      file_.check(status_, status_ == NC_ERANGE ? name.data() : "it");
    });
  }

 private:
  void copy(const Hyperslab& part) {
    try {
      if (!failure_ && (writes_ || status_ == NC_NOERR) && part.values() > 0) copier_(part, buffer_.data());
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  void access(const Hyperslab& part) {
    const Waiting waiting;
    const std::vector<MPI_Offset> start(part.start.begin(), part.start.end());
    const std::vector<MPI_Offset> count(part.count.begin(), part.count.end());
    const auto with = [&](auto function) {
      return function(file_.id_, variable_, start.data(), count.data(), buffer_.data(), part.values(),
                      mpi_type(type_));
    };
    status_ = std::min(status_,
                       writes_ ? with(ncmpi_put_vara_all) : with(ncmpi_get_vara_all));  // errors are negative
  }

  void pass(const Hyperslab& part, int from, int to) {
    if (from == to) return;
    const Waiting waiting;
    const auto count = static_cast<int>(part.values());
    if (file_.comm_.rank() == from)
      check_mpi(MPI_Ssend(buffer_.data(), count, mpi_type(type_), to, 0, file_.comm()), "MPI_Ssend");
    else
      check_mpi(MPI_Recv(buffer_.data(), count, mpi_type(type_), from, 0, file_.comm(), MPI_STATUS_IGNORE),
                "MPI_Recv");
  }

  void together(const Hyperslab& block) {
    std::vector<Hyperslab> parts = block.in_parts(most_values_at_once);
    const std::vector<Index> zeros(block.count.size());
    parts.resize(static_cast<std::size_t>(global_max(file_.comm(), static_cast<double>(parts.size()))),
                 {zeros, zeros});
    for (const Hyperslab& part : parts) {
      if (writes_) copy(part);
      access(part);
      if (!writes_) copy(part);
    }
  }

  void through_rank_0(const Hyperslab& block) {
    const std::vector<std::string> blocks = gather_all(file_.comm(), wire::pack(block.start, block.count));
    for (int rank = 0; rank < std::ssize(blocks); ++rank) {
      const bool is_own = rank == file_.comm_.rank();
      if (!is_own && !file_.is_rank_0()) continue;
      Hyperslab theirs;
      wire::unpack(blocks[rank], theirs.start, theirs.count);
      for (const Hyperslab& part : theirs.in_parts(most_values_at_once)) {
        if (writes_ && is_own) copy(part);
        if (writes_) pass(part, rank, 0);
        if (file_.is_rank_0()) access(part);
        if (!writes_) pass(part, 0, rank);
        if (!writes_ && is_own) copy(part);
      }
    }
  }

  SharedFile& file_;
  int variable_;
  Type type_;
  const Copier& copier_;
  bool writes_;
  Buffer<std::byte> buffer_;
  int status_ = NC_NOERR;
  std::exception_ptr failure_;
};

SharedFile::SharedFile(MPI_Comm comm, Use use, std::string path)
    : comm_(multigrain::detail::private_communicator(comm)), use_(use), path_(std::move(path)) {}

SharedFile::~SharedFile() {
  if (mpi_is_active() && (!together_ || comm_.size() == 1)) give_up();
}

/// Closing a new file would first write its header.
void SharedFile::give_up() noexcept {
  if (id_ >= 0) ncmpi_abort(std::exchange(id_, -1));
}

void SharedFile::open(const std::string& file, bool seen) {
  together_ = on_all_ranks(comm(), seen);
  const MPI_Comm openers = together_ ? comm() : MPI_COMM_SELF;
  int status = NC_NOERR;
  int id = -1;
  if (together_ || is_rank_0()) {
    const Waiting waiting;
    const std::filesystem::path path = file;
    // Creating a file removes the old one first, so it is named through its folder.
    if (use_ == Use::write)
      status = ncmpi_create(openers, (name_.emplace(path.parent_path()).text() / path.filename()).c_str(),
                            NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &id);
    else
      status = ncmpi_open(openers, name_.emplace(file).text().c_str(), NC_NOWRITE, MPI_INFO_NULL, &id);
  }
  agree([&] { check(status); });
  id_ = id;
  is_open_ = true;
}

void SharedFile::close() {
  call([&] { return ncmpi_close(std::exchange(id_, -1)); });
  is_open_ = false;
}

void SharedFile::agree(const std::function<void()>& step) {
  try {
    multigrain::agree(comm(), step);
  } catch (const MpiError&) {
    throw;
  } catch (const Error&) {
    const Waiting waiting;
    give_up();
    is_open_ = false;
    throw;
  }
}

void SharedFile::demand_open() const {
  if (!is_open_) throw Error(path_ + ": it has been closed, or has failed before");
}

void SharedFile::call(const std::function<int()>& function, const std::string& subject) {
  demand_open();
  const Waiting waiting;
  const int status = id_ >= 0 ? function() : NC_NOERR;
  agree([&] { check(status, subject); });
}

void SharedFile::check(int status, const std::string& subject) const {
  if (status == NC_NOERR) return;
  if (use_ == Use::read) throw InputError(path_ + ": cannot read " + subject + ": " + ncmpi_strerror(status));
  const std::string message = path_ + ": cannot write " + subject + ": " + ncmpi_strerror(status);
  if (status == NC_EBADNAME || status == NC_EMAXNAME || status == NC_ENAMEINUSE) throw InputError(message);
  throw Error(message);
}

void SharedFile::transfer(int variable, const Hyperslab& block, Type type, const Copier& copier) {
  demand_open();
  Transfer(*this, variable, type, copier).run(block);
}

}  // namespace multigrain::io::detail
