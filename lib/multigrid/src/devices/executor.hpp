// Runs kernels on one rank's device.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/mpi.hpp>

#include <array>
#include <memory>
#include <vector>

#include "kernels/kernels.hpp"

namespace multigrain::multigrid::detail {

struct Workspace;

class Executor {
 public:
  using Numbers = std::array<double, Totals::count>;

  /// `memory` is `host` or `device`.
  explicit Executor(Memory memory, gpu::StreamHandle stream = nullptr);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] bool on_gpu() const { return memory_ == Memory::device; }
  [[nodiscard]] gpu::StreamHandle stream() const { return stream_; }

  // On the GPU, these are queued.
  void run(const VectorKernel& kernel, const Tiling& tiling);
  void run(const ScalarKernel& kernel, const Tiling& tiling);
  void clear(void* data, std::size_t bytes) const;
  /// Without `from.data`, it writes `value`.
  template <class From, class To>
  void copy(const Area& nodes, Nodes<const From> from, Nodes<To> to, From value = 0) {
    const CopyNodes<From, To> kernel{{}, from, value, to, nodes};
    run(kernel, kernel.pairs());
  }

  /// Between the host and the device's memory. Sizes and pitches are in bytes. It waits for the copy.
  void copy_rows(void* to, Index to_pitch, const void* from, Index from_pitch, Index width, Index rows) const;
  void wait() const;

  /// Runs a kernel that has sums or maxima, and waits for it.
  void reduce(const VectorKernel& kernel, const Tiling& tiling);
  /// Of the last reduce(), over all ranks. Collective.
  [[nodiscard]] Numbers sums(MPI_Comm comm) const;
  [[nodiscard]] Numbers largest(MPI_Comm comm) const;

 private:
  template <class RunTile>
  void run_on_threads(const Tiling& tiling, Index widest, const RunTile& run_tile);

  Memory memory_;
  gpu::StreamHandle stream_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;  ///< By thread.
  Buffer<Totals> totals_;
  Buffer<Totals> device_totals_;
};

/// Lets the host work on an array of the device: on a copy, or on the array itself if that is its own.
template <class T>
class HostMirror {
 public:
  HostMirror(const Executor& executor, T* data, Index count)
      : executor_(executor), data_(data), copy_(executor.on_gpu() ? count : 0) {
    transfer(copy_.data(), data_);
  }

  [[nodiscard]] T* data() const { return executor_.on_gpu() ? copy_.data() : data_; }
  void write_back() const { transfer(data_, copy_.data()); }

 private:
  void transfer(T* to, const T* from) const {
    const auto bytes = static_cast<Index>(copy_.bytes());
    executor_.copy_rows(to, bytes, from, bytes, bytes, 1);
  }

  const Executor& executor_;
  T* data_;
  Buffer<T> copy_;
};

}  // namespace multigrain::multigrid::detail
