// Messages between the ranks of one process grid, with their count and cost.
#pragma once

#include <multigrain/meter/meter.hpp>

#include <span>
#include <vector>

#include "linpack/solver/requests.hpp"

namespace multigrain::linpack {

/// Messages of one kind between two ranks arrive in the order in which they were sent.
enum class Tag { diagonal, pivot, panel, panel_awaited, panel_coming, rows, solution };

/// All buffers are in the host's memory, so MPI need not know CUDA.
class Messages {
 public:
  /// Longer arrays travel in pieces, each with a request of its own. That keeps counts within an int, and
  /// lets a broadcast pass one piece on while the next arrives.
  static constexpr Index piece_words = 1 << 19;

  /// Collective.
  explicit Messages(MPI_Comm comm);

  [[nodiscard]] MPI_Comm comm() const { return comm_.get(); }
  [[nodiscard]] meter::Activity& activity() { return activity_; }

  void send(Requests& requests, int peer, Tag tag, const double* words, Index count);
  void receive(Requests& requests, int peer, Tag tag, double* words, Index count);
  /// An empty message, and its receipt.
  void signal(Requests& requests, int peer, Tag tag);
  void expect_signal(Requests& requests, int peer, Tag tag);
  /// True if all are complete.
  bool test(std::span<MPI_Request> requests);
  void wait(std::span<MPI_Request> requests);

 private:
  Communicator comm_;
  std::vector<int> nodes_;
  int node_;
  meter::Activity activity_;
};

}  // namespace multigrain::linpack
