#pragma once

#include "linpack/solver/rank_context.hpp"

namespace multigrain::linpack {

/// An array of the back end's that the host or MPI also uses. On a GPU it has a twin in pinned memory; on the
/// CPU there is one array, and nothing is copied. Unlike a gpu::MappedBuffer it always lies in the GPU's own
/// memory, since products read it many times.
template <class T>
class Mirror {
 public:
  /// The host sees the first `host_count` elements.
  Mirror(const RankContext& context, Index count, Index host_count)
      : context_(context), own_(count, context.backend.memory()) {
    if (on_gpu() && host_count > 0) twin_ = Buffer<T>(host_count, Memory::pinned);
    // The system maps a page when it is first written, and that is no part of the solve.
    if (!on_gpu()) std::fill_n(own_.data(), count, T{});
  }
  Mirror(const RankContext& context, Index count) : Mirror(context, count, count) {}

  [[nodiscard]] T* device() const { return own_.data(); }
  /// Free to be written: it waits for the uploads so far.
  [[nodiscard]] T* host() {
    if (std::exchange(uploading_, false)) context_.backend.drain();
    return on_gpu() ? twin_.data() : own_.data();
  }

  /// Returns when the host has the elements.
  void download(Index first, Index count) {
    if (!on_gpu()) return;
    // The wait for earlier kernels is no part of staging, but a short copy is not worth a second wait.
    const bool timed = count >= Messages::piece_words;
    if (timed) context_.backend.drain();
    const host::Stopwatch watch;
    context_.backend.copy(twin_.data() + first, device() + first, count * Index{sizeof(T)});
    context_.backend.drain();
    uploading_ = false;
    if (timed) context_.messages.activity().staging_s += watch.seconds();
  }

  /// Only queues the copy.
  void upload(Index first, Index count) {
    if (!on_gpu()) return;
    context_.backend.copy(device() + first, twin_.data() + first, count * Index{sizeof(T)});
    uploading_ = true;
  }

 private:
  [[nodiscard]] bool on_gpu() const { return context_.backend.memory() == Memory::device; }

  const RankContext& context_;
  Buffer<T> own_, twin_;
  bool uploading_ = false;
};

}  // namespace multigrain::linpack
