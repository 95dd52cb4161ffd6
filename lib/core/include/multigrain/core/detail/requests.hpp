// Point-to-point messages of any length, and the owner of their requests.
#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/core/portable.hpp>

#include <cstddef>
#include <vector>

namespace multigrain::detail {

/// One MPI message.
struct Message {
  std::byte* data = nullptr;
  int bytes = 0;
  int peer = MPI_PROC_NULL;
};

/// `bytes` at `data` in messages of at most `limit_bytes`: none if there are no bytes. They arrive in order,
/// so they need no tags. `data` may be null, where only their sizes are wanted.
std::vector<Message> in_parts(std::byte* data, Index bytes, int peer, Index limit_bytes);

/// Owns MPI requests, persistent or not, of which the first `receives` are receives. Destruction waits for
/// nobody: it cancels open receives, and leaves open sends to MPI.
class Requests {
 public:
  Requests(std::size_t receives, std::size_t sends)
      : handles_(receives + sends, MPI_REQUEST_NULL), receives_(receives) {}
  Requests(Requests&&) noexcept = default;
  ~Requests();

  MPI_Request* receive(std::size_t i) { return &handles_[i]; }
  MPI_Request* send(std::size_t i) { return &handles_[receives_ + i]; }
  bool test();
  void wait();

 private:
  std::vector<MPI_Request> handles_;
  std::size_t receives_;
};

}  // namespace multigrain::detail
