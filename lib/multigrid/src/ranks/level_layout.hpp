// One rank's part of a level: where its arrays' values lie, and how their halos are filled.
#pragma once

#include <multigrain/multigrid/multigrid.hpp>

#include <optional>

#include "devices/executor.hpp"
#include "ranks/blocks.hpp"

namespace multigrain::multigrid::detail {

/// What all parts of one solver share.
struct Context {
  halo::Grid grid;  ///< The caller's blocks, on a communicator of the solver's own.
  Options options;
  Executor executor;

  [[nodiscard]] MPI_Comm comm() const { return grid.comm(); }
};

/// An exchange, or nothing on a level that one rank holds.
class Halos {
 public:
  Halos() = default;
  Halos(halo::Exchange exchange, gpu::StreamHandle stream)
      : exchange_(std::move(exchange)), stream_(stream) {}

  void fill() {
    if (exchange_) exchange_->run(stream_);
  }
  [[nodiscard]] halo::Statistics statistics() const {
    return exchange_ ? exchange_->statistics() : halo::Statistics{};
  }

 private:
  std::optional<halo::Exchange> exchange_;
  gpu::StreamHandle stream_ = nullptr;
};

class LevelLayout {
 public:
  /// In cells, along an axis that is split. The shares within `reach` need the diagonals one cell further,
  /// and those the links one further still. Beyond the grid's edge, one cell of zeros is enough.
  static constexpr int widest_halo = reach + 2;

  /// Collective.
  LevelLayout(Context& context, Blocks blocks);

  [[nodiscard]] const Blocks& blocks() const { return blocks_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const Area& nodes() const { return blocks_.areas[context_.grid.rank()]; }
  /// This rank's, with `around` more on each side as far as the grid goes.
  [[nodiscard]] Area cells(int around = 0) const;

  /// Filled with 0. Collective, so that all ranks fail if one does.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(int planes) const {
    Buffer<T> buffer;
    agree(context_.comm(), [&] { buffer = Buffer<T>(planes * frame_.plane, context_.executor.memory()); });
    context_.executor.clear(buffer.data(), buffer.bytes());
    return buffer;
  }

  template <class T>
  [[nodiscard]] Nodes<T> by_node(T* planes) const {
    return {planes, frame_, 1};
  }

  /// `width` is in cells.
  template <class T>
  [[nodiscard]] halo::Field field(T* planes, int count, int width) const {
    return grid_ ? halo::view(planes + first_stored(), *grid_, field_options(count, width)) : halo::Field{};
  }
  /// Collective.
  [[nodiscard]] Halos halos(const std::vector<halo::Field>& fields) const;

 private:
  [[nodiscard]] Index first_stored() const;
  [[nodiscard]] halo::FieldOptions field_options(int count, int width) const;

  Context& context_;
  Blocks blocks_;
  std::array<Index, 2> margin_;
  Frame frame_;
  std::optional<halo::Grid> grid_;  ///< Of cells.
};

}  // namespace multigrain::multigrid::detail
