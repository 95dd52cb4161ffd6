#include <multigrain/halo/opencl.hpp>

#include <mutex>

#include "grid/foreign_device.hpp"
#include "opencl/copy_kernel.hpp"
#include "opencl/queue_opencl.hpp"

namespace multigrain::halo::opencl {
namespace {

/// -1 for what is no buffer. A view is not collective, so the plan does the refusing.
Index bytes_in(cl_mem buffer) {
  std::size_t bytes = 0;
  const bool known = buffer != nullptr &&
                     clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr) == CL_SUCCESS;
  return known ? static_cast<Index>(bytes) : -1;
}

class OpenclDevice final : public detail::ForeignDevice {
 public:
  explicit OpenclDevice(cl_command_queue queue) {
    if (queue != nullptr && clRetainCommandQueue(queue) == CL_SUCCESS) queue_.reset(queue);
  }

  [[nodiscard]] const void* identity() const override { return queue_.get(); }

  void check_array(const void* handle, Index bytes) const override {
    auto* buffer = static_cast<cl_mem>(const_cast<void*>(handle));
    if (!queue_) throw InputError("its OpenCL queue is null");
    if (bytes_in(buffer) < 0) throw InputError("its OpenCL buffer is null");
    if (bytes_in(buffer) < bytes)
      throw InputError("its OpenCL buffer has " + std::to_string(bytes_in(buffer)) + " bytes, and needs " +
                       std::to_string(bytes));
    if (queried<cl_context>(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) !=
        queried<cl_context>(clGetCommandQueueInfo, queue_.get(), CL_QUEUE_CONTEXT))
      throw InputError("its OpenCL buffer and its queue belong to different contexts");
    if ((queried<cl_mem_flags>(clGetMemObjectInfo, buffer, CL_MEM_FLAGS) &
         (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0)
      throw InputError(
          "kernels must both read and write its OpenCL buffer; create it with CL_MEM_READ_WRITE");
  }

  [[nodiscard]] std::unique_ptr<detail::Queue> queue() const override {
    std::call_once(compiled_, [&] {
      program_ = copy_program(queried<cl_context>(clGetCommandQueueInfo, queue_.get(), CL_QUEUE_CONTEXT),
                              queried<cl_device_id>(clGetCommandQueueInfo, queue_.get(), CL_QUEUE_DEVICE));
    });
    return queue_on(queue_.get());
  }

 private:
  Owned<cl_command_queue> queue_;
  /// Files and gathers make a queue for each part of a field. This keeps them from compiling anew each time.
  mutable std::shared_ptr<_cl_program> program_;
  mutable std::once_flag compiled_;
};

}  // namespace

Field on_queue(Field described, BufferHandle buffer, QueueHandle queue, Index offset) {
  described.data = buffer;
  described.device = std::make_shared<OpenclDevice>(queue);
  described.offset = offset;
  if (const Index bytes = bytes_in(buffer); bytes >= 0 && described.element_bytes > 0 && offset == 0)
    described.capacity = bytes / static_cast<Index>(described.element_bytes);
  return described;
}

}  // namespace multigrain::halo::opencl
