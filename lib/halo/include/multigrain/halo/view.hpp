#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/halo/field.hpp>

namespace multigrain::halo {

/// An array as a kernel sees it: `u(i, j, k)`, in local indices. It owns nothing, so a kernel captures it by
/// value. Axis 0 is contiguous, which is what lets a loop along it use SIMD.
template <class T>
class View {
 public:
  View() = default;
  /// Of the caller's own array, on either device. `data` is the first cell of its halo.
  View(T* data, const Layout& layout)
      : origin_(data + layout.origin),
        stride_j_(layout.strides[1]),
        stride_k_(layout.strides[2]),
        component_stride_(layout.component_stride) {
    if (layout.strides[0] != 1)
      throw InputError("a View or an Array needs a stride of 1 along axis 0; index others by their Layout");
  }
  /// For reading only.
  template <class Mutable>
  requires std::is_same_v<const Mutable, T> MULTIGRAIN_INLINE View(const View<Mutable>& other)
      : origin_(other.origin_),
        stride_j_(other.stride_j_),
        stride_k_(other.stride_k_),
        component_stride_(other.component_stride_) {}

  MULTIGRAIN_INLINE T& operator()(Index i, Index j = 0, Index k = 0, Index component = 0) const {
    return origin_[i + j * stride_j_ + k * stride_k_ + component * component_stride_];
  }

  [[nodiscard]] MULTIGRAIN_INLINE View component(Index n) const {
    View one = *this;
    one.origin_ += n * component_stride_;
    return one;
  }

 private:
  template <class>
  friend class View;

  T* origin_ = nullptr;
  Index stride_j_ = 0;
  Index stride_k_ = 0;
  Index component_stride_ = 0;
};

}  // namespace multigrain::halo
