// The device, as an exchange sees it: work that runs in order, some time after it is launched.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>

#include <memory>

#include "packing/copy.hpp"

namespace multigrain::halo::detail {

/// Adjacent bytes, for a copy engine to move between device and pinned memory.
struct BulkCopy {
  std::byte* to;
  const std::byte* from;
  Index bytes;
};

/// In the order of its members.
struct DeviceWork {
  std::vector<BulkCopy> uploads;
  std::vector<Copy> copies;
  std::vector<BulkCopy> downloads;
};

/// Work that is ready to be launched, any number of times. It must not outlive its queue.
class Job {
 public:
  virtual ~Job() = default;
  virtual void launch(Addresses fields) = 0;
  /// Both concern the last launch. A job that was never launched is done.
  virtual bool done() = 0;
  virtual void wait() = 0;
};

class Queue {
 public:
  virtual ~Queue() = default;
  virtual std::unique_ptr<Job> prepare(const DeviceWork& work) = 0;
  /// Jobs launched from now on wait for the work that is on the caller's stream now.
  virtual void follow(gpu::StreamHandle stream) = 0;
  /// Work put on the caller's stream from now on waits for the jobs launched so far.
  virtual void precede(gpu::StreamHandle stream) = 0;
  /// The running time of the jobs that are done.
  virtual double busy_s() = 0;
};

/// A high-priority stream on the current GPU. Defined only in a build with CUDA.
std::unique_ptr<Queue> cuda_queue();

/// Over host memory. It puts each step off for as long as a real stream could, so that a missing wait shows.
std::unique_ptr<Queue> simulated_queue();

}  // namespace multigrain::halo::detail
