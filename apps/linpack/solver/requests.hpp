// The owner of a growing list of point-to-point requests.
#pragma once

#include <multigrain/core/mpi.hpp>

#include <vector>

namespace multigrain::linpack {

/// A contiguous range of MPI's handles. It holds open requests at its end only if an exception unwinds the
/// solver. It then waits for nobody: it cancels the receives, and leaves the sends to MPI.
class Requests {
 public:
  Requests() = default;
  Requests(Requests&&) noexcept = default;
  ~Requests() { clear(); }

  /// These two return a handle for MPI to set. It stays in place until the next is added.
  MPI_Request* add_send() {
    is_receive_.push_back(false);
    return &handles_.emplace_back(MPI_REQUEST_NULL);
  }
  MPI_Request* add_receive() {
    MPI_Request* handle = add_send();
    is_receive_.back() = true;
    return handle;
  }

  auto begin() { return handles_.begin(); }
  auto end() { return handles_.end(); }
  [[nodiscard]] bool empty() const { return handles_.empty(); }

  /// Treats open requests as destruction does.
  void clear() noexcept {
    for (std::size_t i = 0; i < handles_.size(); ++i) {
      if (handles_[i] == MPI_REQUEST_NULL || !mpi_is_active()) continue;
      if (is_receive_[i]) MPI_Cancel(&handles_[i]);
      MPI_Request_free(&handles_[i]);
    }
    handles_.clear();
    is_receive_.clear();
  }

 private:
  std::vector<MPI_Request> handles_;
  std::vector<bool> is_receive_;
};

}  // namespace multigrain::linpack
