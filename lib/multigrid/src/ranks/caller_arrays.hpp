// Moves the caller's arrays to and from the finest level, which has other blocks and another layout.
#pragma once

#include <multigrain/core/error.hpp>

#include <string>

#include "ranks/level_layout.hpp"
#include "ranks/redistribution.hpp"

namespace multigrain::multigrid::detail {

/// All calls but construction are collective. `name` is for messages.
class CallerArrays {
 public:
  CallerArrays(Context& context, const LevelLayout& layout)
      : context_(context),
        layout_(layout),
        block_(Blocks::of(context.grid).areas[context.grid.rank()]),
        inwards_(context.grid, context.executor, Blocks::of(context.grid),
                 layout.blocks().grown(2 * LevelLayout::widest_halo)),
        outwards_(context.grid, context.executor, layout.blocks(), Blocks::of(context.grid)) {}

  /// It fills the halo too.
  template <class From, class To>
  void read(const Values<From>& values, To* planes, const char* name) {
    const Buffer<From> staged = prepare<From>(values.data, values.pitch, name);
    Nodes<const From> from = rows_of(values.data, block_, pitch_of(values.pitch));
    if (staged.size() > 0) {
      copy_block<From>(staged.data(), block_.width(), values.data, pitch_of(values.pitch));
      from = rows_of<const From>(staged.data(), block_, block_.width());
    }
    inwards_.run(from, layout_.by_node(planes), values.value);
    if (staged.size() > 0) context_.executor.wait();
  }

  template <class T>
  void write(const T* planes, const Array<T>& array, const char* name) {
    require(array, name);
    const Buffer<T> staged = prepare<T>(array.data, array.pitch, name);
    if (staged.size() > 0) {
      outwards_.run(layout_.by_node(planes), rows_of(staged.data(), block_, block_.width()));
      copy_block<T>(array.data, pitch_of(array.pitch), staged.data(), block_.width());
    } else {
      outwards_.run(layout_.by_node(planes), rows_of(array.data, block_, pitch_of(array.pitch)));
    }
    context_.executor.wait();
  }

  template <class T>
  void require(const Array<T>& array, const char* name) const {
    agree(context_.comm(), [&] {
      if (array.data == nullptr && !block_.empty())
        throw InputError("multigrid: " + std::string(name) + " is null, but needs a value for each node");
    });
  }

  void add_statistics(Statistics& total) const {
    total.halo += inwards_.statistics();
    total.halo += outwards_.statistics();
  }

 private:
  [[nodiscard]] Index pitch_of(Index stated) const { return stated != 0 ? stated : block_.width(); }

  /// Checks an array. Returns room for it on the GPU, if the solver is there and the array is not.
  template <class T>
  Buffer<T> prepare(const T* data, Index pitch, const char* name) const {
    Buffer<T> staged;
    agree(context_.comm(), [&] {
      if (data == nullptr || block_.empty()) return;
      const std::string subject = "multigrid: " + std::string(name);
      if (pitch_of(pitch) < block_.width())
        throw InputError(subject + " has a pitch of " + std::to_string(pitch) + ", but the block is " +
                         std::to_string(block_.width()) + " nodes wide");
      const std::optional<int> device = gpu::device_of(data);
      if (device && (!context_.executor.on_gpu() || *device != gpu::current()))
        throw InputError(subject + " is on GPU " + std::to_string(*device) + ", but the solver is not");
      if (context_.executor.on_gpu() && !gpu::is_device_memory(data))
        staged = Buffer<T>(block_.count(), Memory::device);
    });
    return staged;
  }

  template <class T>
  void copy_block(T* to, Index to_pitch, const T* from, Index from_pitch) const {
    constexpr Index bytes = sizeof(T);
    context_.executor.copy_rows(to, to_pitch * bytes, from, from_pitch * bytes, block_.width() * bytes,
                                block_.height());
  }

  Context& context_;
  const LevelLayout& layout_;
  Area block_;
  Redistribution inwards_, outwards_;
};

}  // namespace multigrain::multigrid::detail
