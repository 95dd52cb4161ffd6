// How ranks read their input files, and make sure that they have read the same.
#pragma once

#include <mpi.h>

#include <memory>
#include <string>

#include "common/text/words.hpp"

namespace multigrain::app {

class Entry;

struct InputFile {
  std::string path;
  std::string bytes;
  /// In place of the bytes, from a caller that has the values in memory. The path then only names them.
  std::shared_ptr<const Entry> values;
};

/// A whole file of at most 256 MiB. In a job of several ranks it must not be a pipe. Throws InputError,
/// naming the file.
InputFile read_file(const std::string& path);

/// The same, for a program that must make no call to MPI.
InputFile read_without_mpi(const std::string& path);

/// Collective. The same, and refuses contents that differ between ranks. Rank 0 reads a pipe for all. An
/// empty path gives an empty file.
InputFile read_on_all_ranks(MPI_Comm comm, const std::string& path);

/// "cannot read it: CAUSE", and the host, if this rank is not the first and so may be alone in that.
std::string cannot_read(const std::string& cause);

/// Collective. Throws InputError unless each rank's n-th file has the same contents, or is missing on all.
/// Empty names are passed over.
void check_same_files(MPI_Comm comm, const Words& paths);

}  // namespace multigrain::app
