#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/core/mpi.hpp>

#include <string>

namespace multigrain::detail {

/// Collective. Throws InputError on every rank unless `bytes` are the same on all.
inline void require_same(MPI_Comm comm, const std::string& bytes, const std::string& subject) {
  if (same_on_all(comm, bytes)) return;
  std::string first = bytes;
  broadcast(comm, first);
  agree(comm, [&] {
    if (first != bytes)
      throw InputError(subject + " must be the same on all ranks, but rank " + std::to_string(rank_of(comm)) +
                       " differs from rank 0");
  });
}

}  // namespace multigrain::detail
