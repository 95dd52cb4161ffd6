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
      for (const Message& message : sends_) {
        executor_->copy(message.area, from, buffered<To>(message), value);
        buffer_.to_host(message.offset, message.area.count() * sizeof(To), executor_->stream());
      }
      executor_->wait();
      send_and_receive(sizeof(To));
      for (const Message& message : receives_) {
        buffer_.to_kernels(message.offset, message.area.count() * sizeof(To), executor_->stream());
        executor_->copy(message.area, buffered<To>(message).read_only(), to);
      }
    }
    executor_->copy(kept_, from, to, value);
  }

  [[nodiscard]] const halo::Statistics& statistics() const { return statistics_; }

 private:
  struct Message {
    int peer;
    Area area;
    Index offset;  ///< In the buffer.
  };

  template <class T>
  Nodes<T> buffered(const Message& message) const {
    return rows_of(static_cast<T*>(address_of(message)), message.area, message.area.width());
  }
  [[nodiscard]] void* address_of(const Message& message) const {
    return buffer_.for_kernels() + message.offset;
  }
  void send_and_receive(Index element_bytes);

  halo::Grid grid_;
  Executor* executor_;
  Area kept_;
  std::vector<Message> sends_, receives_;
  gpu::MappedBuffer<std::byte> buffer_;
  halo::Statistics statistics_;
};

}  // namespace multigrain::multigrid::detail
