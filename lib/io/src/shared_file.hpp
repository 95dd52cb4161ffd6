#pragma once

#include <pnetcdf.h>
#include <multigrain/core/mpi.hpp>
#include <multigrain/io/hyperslab.hpp>
#include <multigrain/io/types.hpp>

#include <exception>
#include <optional>

#include "mpi_io_name.hpp"

namespace multigrain::io::detail {

nc_type netcdf_type(Type type);
Type type_from_netcdf(nc_type type);

/// A PnetCDF file that is open on all ranks, or else on rank 0 for all. The members that do more than return
/// a value are collective. One that fails closes the file, and throws the same error on every rank.
class SharedFile {
 public:
  enum class Use { read, write };
  /// Copies a part of a block between the caller's memory and adjacent values.
  using Copier = std::function<void(const Hyperslab& part, void* values)>;

  /// `path` is for messages.
  SharedFile(MPI_Comm comm, Use use, std::string path);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  /// Leaves a file of several ranks open, since closing it waits for all of them.
  ~SharedFile();

  [[nodiscard]] MPI_Comm comm() const { return comm_.get(); }
  [[nodiscard]] bool is_rank_0() const { return comm_.rank() == 0; }
  [[nodiscard]] int id() const { return id_; }

  /// Opens or overwrites an existing file, on all ranks if all say that they see it.
  void open(const std::string& file, bool seen);
  void close();

  /// As multigrain::agree.
  void agree(const std::function<void()>& step);
  /// Calls PnetCDF on the ranks that have the file open, and agrees on the status that it returns.
  void call(const std::function<int()>& function, const std::string& subject = "it");
  /// For one rank. Throws unless PnetCDF's status is good.
  void check(int status, const std::string& subject = "it") const;

  /// Reads or writes every rank's block, in parts of bounded size.
  void transfer(int variable, const Hyperslab& block, Type type, const Copier& copier);

 private:
  class Transfer;

  void demand_open() const;
  void give_up() noexcept;

  Communicator comm_;
  Use use_;
  std::string path_;
  std::optional<MpiIoName> name_;
  bool is_open_ = false;  ///< The same on all ranks.
  bool together_ = false;
  int id_ = -1;
};

}  // namespace multigrain::io::detail
