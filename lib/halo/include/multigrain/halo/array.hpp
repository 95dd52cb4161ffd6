// For programs that bring no arrays of their own. Nothing else in the library needs one.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/loops/kernel.hpp>
#include <multigrain/halo/view.hpp>

#include <cstdint>

namespace multigrain::halo {
namespace detail {

/// All of an Array that does not depend on its element's type.
class Storage {
 public:
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Executor& executor() const { return executor_; }
  /// With the padding that was chosen.
  [[nodiscard]] const FieldOptions& options() const { return options_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The cells that this rank owns: the grid's block, and the faces on its far edges if they are staggered.
  [[nodiscard]] Box block() const;

  /// Collective. A hash of every owned value's bits and global place. It does not depend on the device, the
  /// ranks or the memory layout.
  [[nodiscard]] std::uint64_t checksum() const;

 protected:
  Storage(Grid grid, const Executor& executor, FieldOptions options, std::size_t element_bytes);
  [[nodiscard]] void* first_cell() const { return buffer_.data() + lead_bytes_; }
  void copy_bytes_from(const Storage& other);
  void check_component(Index component) const;

 private:
  Grid grid_;
  Executor executor_;
  FieldOptions options_;
  Layout layout_;
  Index element_bytes_;
  Index lead_bytes_ = 0;
  Buffer<std::byte> buffer_;
};

}  // namespace detail

/// Owns one rank's block of a field, with its halo, in the memory of the executor's device. It starts as
/// zeros. Unless the options give strides or extents, the owned part of each row begins on a cache line.
///
/// It is its own View, so a function or a kernel's member that takes a View takes an Array. It converts to
/// the Field that exchanges and files take. It can be moved and swapped, but not copied: a lambda captures
/// its view(). Its copies follow the work on the executor's stream, and have ended on return.
template <class T>
class Array : public detail::Storage, public View<T> {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 64);

 public:
  /// Not collective.
  Array(const Grid& grid, const Executor& executor, const FieldOptions& options = {})
      : Storage(grid, executor, options, sizeof(T)), View<T>(data(), layout()) {}

  [[nodiscard]] View<T> view() const { return *this; }
  /// The first cell of the halo, as Exchange::rebind takes it.
  [[nodiscard]] T* data() const { return static_cast<T*>(first_cell()); }
  [[nodiscard]] Field field() const { return halo::view(data(), grid(), options()); }
  operator Field() const { return field(); }

  /// A copy in host memory, with the halo.
  [[nodiscard]] Array to_host() const {
    Array host(grid(), Device::cpu, options());
    host.copy_from(*this);
    return host;
  }
  /// Takes the values and the halo of an array with the same layout, on either device.
  void copy_from(const Array& other) { copy_bytes_from(other); }

  /// Sets one component of each owned cell to `value(i, j, k)`, `value(i, j)` or `value(i)`, in global
  /// indices. The host's threads call it, whichever the device, so it may use any function and gives the same
  /// bits. It may not throw.
  template <class Value>
  void fill(const Value& value, Index component = 0) {
    check_component(component);
    if (!executor().on_gpu()) return fill_on_host(value, component);
    Array host = to_host();
    host.fill_on_host(value, component);
    copy_from(host);
  }

 private:
  template <class Value>
  void fill_on_host(const Value& value, Index component) {
    using Caller = decltype(multigrain::detail::caller_for<Traversal{}, Value>());
    const Box cells = block();
    const Triple first = grid().owned().begin;
#pragma omp parallel for collapse(2)
    for (Index k = 0; k < cells.end[2]; ++k)
      for (Index j = 0; j < cells.end[1]; ++j)
        for (Index i = 0; i < cells.end[0]; ++i)
          (*this)(i, j, k, component) =
              static_cast<T>(Caller::on_cpu(value, first[0] + i, first[1] + j, first[2] + k));
  }
};

}  // namespace multigrain::halo
