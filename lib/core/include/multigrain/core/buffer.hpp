#pragma once

#include <multigrain/core/portable.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace multigrain {

enum class Memory { host, pinned, device };

namespace detail {
struct Release {
  Memory memory = Memory::host;
  void operator()(void* address) const noexcept;
};
void* allocate(Index count, std::size_t element_bytes, Memory memory);
}  // namespace detail

/// An owned array, aligned to at least 64 bytes. It is not initialised, so that the thread that first writes
/// a host page decides its NUMA node. Large host arrays ask for huge pages. Throws Error if memory runs out.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index count, Memory memory = Memory::host)
      : data_(static_cast<T*>(detail::allocate(count, sizeof(T), memory)), detail::Release{memory}),
        count_(count) {}

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return data_ ? count_ : 0; }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }
  [[nodiscard]] Memory memory() const { return data_.get_deleter().memory; }
  [[nodiscard]] std::span<T> span() const { return {data(), static_cast<std::size_t>(size())}; }
  /// Not for device memory.
  T& operator[](Index i) const { return data()[i]; }

 private:
  std::unique_ptr<T, detail::Release> data_;
  Index count_ = 0;
};

}  // namespace multigrain
