// Carries a panel along its process row, while the ranks update the matrix.
#pragma once

#include "linpack/solver/mirror.hpp"

namespace multigrain::linpack {

/// Over TCP, and in shared memory without a single-copy mechanism, a long message moves only while both ranks
/// are inside MPI. So each end signals when it is ready, and advance() stays with a transfer whose other end
/// is.
class Broadcast final : public Transfer {
 public:
  /// Both arguments outlive it.
  Broadcast(const RankContext& context, Mirror<double>& panel) : context_(context), panel_(panel) {}

  /// Collective over the process row, after finish() of the last one. The root's panel is factored.
  void start(const Step& step);
  bool advance() override;
  void finish() override;
  /// Waits until this rank has the panel. It may still be passing it on.
  void wait_for_arrival();

 private:
  struct Child {
    int rank;
    Requests ready, sends;
  };

  void pass_on(Index first, Index count);

  const RankContext& context_;
  Mirror<double>& panel_;
  double* words_ = nullptr;  ///< The panel, on the host.
  Index count_ = 0;
  std::vector<Child> children_;
  Requests parent_ready_, signals_, receives_;
};

}  // namespace multigrain::linpack
