// Moves cells between the fields and message buffers, wherever each of them lives.
#pragma once

#include "packing/plan.hpp"
#include "packing/queue.hpp"

namespace multigrain::halo::detail {

/// Where a message is packed or unpacked.
struct MessageBuffer {
  std::byte* data = nullptr;
  /// If set, device fields use this device copy of the buffer, and a copy engine moves their bytes.
  std::byte* on_device = nullptr;
};

/// Null if all of the plan's fields are on the host.
std::unique_ptr<Queue> queue_for(const Plan& plan);

/// Memory on the plan's device, real or simulated.
Buffer<std::byte> device_buffer(const Plan& plan, Index bytes);

/// Host memory that all of the plan's fields can be packed into.
Buffer<std::byte> staging_buffer(const Plan& plan, Index bytes);

/// Its kernels then cannot reach host memory, and neither MPI nor other ranks can reach its memory.
bool on_remote_gpu(const Plan& plan);

/// Staging memory for one message, with a device copy if it is long or the GPU is remote. `owner` keeps both.
MessageBuffer staged_buffer(const Plan& plan, Index bytes, std::vector<Buffer<std::byte>>& owner);

/// A list of copies, sorted into the host's and the device's.
class PackingList {
 public:
  explicit PackingList(const Plan& plan) : plan_(plan) {}

  void pack(const MessageLayout& message, const MessageBuffer& buffer) { add(message, buffer, &Copy::to); }
  void unpack(const MessageLayout& message, const MessageBuffer& buffer) {
    add(message, buffer, &Copy::from);
  }
  void add(const Copy& copy);

 private:
  friend class Packer;
  void add(const MessageLayout& message, const MessageBuffer& buffer, CopyEnd Copy::*buffer_end);

  const Plan& plan_;
  std::vector<Copy> host_;
  DeviceWork device_;
};

/// A packing list that is ready to run.
class Packer {
 public:
  Packer() = default;
  Packer(const PackingList& list, Queue* queue);

  [[nodiscard]] bool uses_host() const { return !host_.empty(); }
  void run_on_host(Addresses fields) const { host_.run(fields); }
  void launch_on_device(Addresses fields) {
    if (job_) job_->launch(fields);
  }
  bool device_done() { return !job_ || job_->done(); }
  void wait_for_device() {
    if (job_) job_->wait();
  }

 private:
  HostCopies host_;
  std::unique_ptr<Job> job_;
};

}  // namespace multigrain::halo::detail
