// How kernels hand small results to the host, on local and remote GPUs alike:
//
//   gpu::MappedBuffer<double> sums(4);
//   add_up<<<blocks, threads, 0, stream>>>(values, sums.for_kernels());
//   std::span<const double> results = sums.fetch(4, stream);
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/remote_gpu.hpp>

namespace multigrain::gpu {

/// An array that both the host and the current GPU's kernels use. For a local GPU it is pinned memory, which
/// kernels reach directly, and nothing is ever copied. A remote GPU gets a twin in its own memory.
/// It is not initialised.
template <class T>
class MappedBuffer {
 public:
  MappedBuffer() = default;
  /// With `Memory::host` it is an ordinary array, for code that runs on the CPU too.
  explicit MappedBuffer(Index count, Memory memory = Memory::pinned)
      : host_(count, memory), twin_(memory == Memory::pinned && is_remote() ? count : 0, Memory::device) {}

  [[nodiscard]] T* for_kernels() const { return twin_.size() > 0 ? twin_.data() : host_.data(); }
  [[nodiscard]] T* on_host() const { return host_.data(); }
  [[nodiscard]] Index size() const { return host_.size(); }

  /// Once `stream` has passed this point, the host sees what earlier kernels wrote to these elements.
  void to_host(Index first, Index count, StreamHandle stream) const {
    if (twin_.size() > 0) copy(host_.data() + first, twin_.data() + first, count * sizeof(T), stream);
  }
  /// Later kernels on `stream` see what the host has written to these elements. It must leave them alone
  /// until those kernels have ended.
  void to_kernels(Index first, Index count, StreamHandle stream) const {
    if (twin_.size() > 0) copy(twin_.data() + first, host_.data() + first, count * sizeof(T), stream);
  }
  /// Waits for `stream`, and gives the first `count` elements.
  std::span<T> fetch(Index count, StreamHandle stream) const {
    to_host(0, count, stream);
    synchronize(stream);
    return host_.span().first(count);
  }

 private:
  Buffer<T> host_;
  Buffer<T> twin_;
};

}  // namespace multigrain::gpu
