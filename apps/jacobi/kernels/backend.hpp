// The loops around the formulas of stencil.hpp: one implementation for the CPU, one for the GPU.
#pragma once

#include <multigrain/core/gpu.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "jacobi/kernels/pass.hpp"

namespace multigrain::jacobi {

struct Kernel {
  bool single = false;
  bool accelerated = false;
  bool multigrid = false;  ///< There are no sweeps. It goes with neither of the above.
  bool weighted = false;   ///< The links differ, or the nodes have charge.

  /// The fields that make up the iteration's state. Multigrid's second is its search direction.
  [[nodiscard]] int ages() const { return accelerated || multigrid ? 2 : 1; }
  [[nodiscard]] Index element_bytes() const { return single ? 4 : 8; }
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The sweeps in a pass at which it is fastest on a large block.
  [[nodiscard]] virtual int best_sweeps() const = 0;
  /// The most sweeps that one pass can do, up to `wanted`.
  [[nodiscard]] virtual int sweeps_in_pass(int wanted) const = 0;
  /// An area that is narrower than this costs as much as one that wide.
  [[nodiscard]] virtual Index strip_width(int sweeps) const = 0;

  /// Writes up to four areas, or queues that on stream(). The calling thread calls `poll` now and then.
  virtual void sweep(const Pass& pass, std::span<const Rect> areas, const std::function<void()>& poll) = 0;
  /// Needs `field` in `area` grown by 2.
  virtual ResidualNorms residual_norms(const Domain& domain, const void* field, const Rect& area) = 0;

  [[nodiscard]] virtual gpu::StreamHandle stream() const { return nullptr; }
  /// Waits for the queued work. Returns the time that all sweeps so far took, if they overlap the host's work
  /// and were timed.
  virtual std::optional<double> drain() { return std::nullopt; }
};

std::unique_ptr<Backend> cpu_backend(const Kernel& kernel);
/// Only where gpu::built. Timing costs a few microseconds for each call of sweep().
std::unique_ptr<Backend> gpu_backend(const Kernel& kernel, gpu::Timing timing);

}  // namespace multigrain::jacobi
