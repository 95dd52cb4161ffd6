#pragma once

#include <multigrain/core/portable.hpp>

#include <memory>

namespace multigrain::halo::detail {

class Queue;

/// A device whose arrays are handles and not addresses, as OpenCL's are. Another library implements it, so
/// that this one need not link the device's runtime. Its jobs' message buffers are plain host memory.
class ForeignDevice {
 public:
  virtual ~ForeignDevice() = default;
  /// Equal for fields that can share a plan.
  [[nodiscard]] virtual const void* identity() const = 0;
  /// Throws InputError unless the device can read and write that many bytes of the array.
  virtual void check_array(const void* handle, Index bytes) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Queue> queue() const = 0;
};

}  // namespace multigrain::halo::detail
