#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/core/output_file.hpp>
#include <multigrain/core/posix/handles.hpp>

#include <optional>
#include <string>

namespace multigrain::io {

/// A NetCDF file that gets its records piece by piece, and is whole at every moment. Each piece is a Writer
/// with the same path and definitions, closed onto this. The first becomes the file. A later one's records go
/// after the last, and only when they are on the disk does the count in the header include them. If the file
/// has been moved or replaced meanwhile, it is put back first.
class GrowingFile {
 public:
  /// For rank 0. The first piece will follow that many records of the file at `path`, and replace the others.
  void continue_after(const std::string& path, Index records);

 private:
  friend class Writer;
  struct Addition;

  /// Collective. `piece` is finished, and counts on rank 0.
  void add(MPI_Comm comm, std::optional<OutputFile>& piece);
  void adopt(OutputFile& file);
  [[nodiscard]] Addition make_room(const OutputFile& piece);
  void set_count(const std::string& path, Index records) const;

  posix::File file_;  ///< On rank 0.
  std::optional<Index> kept_;
};

}  // namespace multigrain::io
