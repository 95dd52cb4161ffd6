// Copies an array of nodes from one set of blocks to another.
#pragma once

#include <multigrain/core/mapped_buffer.hpp>
#include <multigrain/halo/statistics.hpp>

#include "devices/executor.hpp"
#include "ranks/blocks.hpp"

namespace multigrain::multigrid::detail {

class Redistribution {
 public:
  /// The blocks `from` tile the grid; those `to` may overlap. Messages go over the grid's communicator.
  /// Construction is not collective.
  Redistribution(const halo::Grid& grid, Executor& executor, const Blocks& from, const Blocks& to);

  /// Collective. Without `from.data`, this rank's nodes all have `value`.
  template <class From, class To>
  void run(Nodes<const From> from, Nodes<To> to, From value = 0) {
    if (!sends_.empty() || !receives_.empty()) {
      executor_->wait();  // for the last run to have left the buffer
      for (const Overlap& overlap : sends_) {
        executor_->copy(overlap.area, from, buffered<To>(overlap), value);
        buffer_.to_host(overlap.offset, overlap.area.count() * sizeof(To), executor_->stream());
      }
      executor_->wait();
      send_and_receive(sizeof(To));
      for (const Overlap& overlap : receives_) {
        buffer_.to_kernels(overlap.offset, overlap.area.count() * sizeof(To), executor_->stream());
        executor_->copy(overlap.area, buffered<To>(overlap).read_only(), to);
      }
    }
    executor_->copy(kept_, from, to, value);
  }

  [[nodiscard]] const halo::Statistics& statistics() const { return statistics_; }

 private:
  /// The nodes that pass between this rank and another, one way.
  struct Overlap {
    int peer;
    Area area;
    Index offset;  ///< In the buffer.
  };

  template <class T>
  Nodes<T> buffered(const Overlap& overlap) const {
    return rows_of(static_cast<T*>(address_of(overlap)), overlap.area, overlap.area.width());
  }
  [[nodiscard]] void* address_of(const Overlap& overlap) const {
    return buffer_.for_kernels() + overlap.offset;
  }
  void send_and_receive(Index element_bytes);

  halo::Grid grid_;
  Executor* executor_;
  Area kept_;
  std::vector<Overlap> sends_, receives_;
  gpu::MappedBuffer<std::byte> buffer_;
  halo::Statistics statistics_;
};

}  // namespace multigrain::multigrid::detail
