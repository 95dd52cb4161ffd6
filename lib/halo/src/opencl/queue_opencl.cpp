// A kernel cannot reach host memory, so each job has a device buffer for its messages, and a pinned twin. One
// transfer moves them all, and the host copies between the twin and MPI's buffers.
#include "opencl/queue_opencl.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "opencl/copy_kernel.hpp"
#include "packing/tiling.hpp"

namespace multigrain::halo::opencl {
namespace {

using detail::Copy;
using detail::CopyEnd;

/// The caller's queue, and what the jobs on it share.
class Commands {
 public:
  explicit Commands(cl_command_queue handle)
      : context_(queried<cl_context>(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT)),
        device_(queried<cl_device_id>(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)),
        properties_(queried<cl_command_queue_properties>(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES)),
        program_(copy_program(context_, device_)) {
    check(clRetainCommandQueue(handle), "clRetainCommandQueue");
    queue_.reset(handle);
  }

  [[nodiscard]] cl_command_queue get() const { return queue_.get(); }
  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] bool profiled() const { return (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0; }

  /// Later commands wait for the earlier ones.
  void order() const {
    if ((properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
      check(clEnqueueBarrierWithWaitList(get(), 0, nullptr, nullptr), "clEnqueueBarrierWithWaitList");
  }

  [[nodiscard]] Owned<cl_kernel> kernel() const {
    return created("clCreateKernel", clCreateKernel, program_.get(), "copy_tiles");
  }
  [[nodiscard]] Owned<cl_mem> buffer(cl_mem_flags flags, std::size_t bytes, void* values = nullptr) const {
    return created("clCreateBuffer", clCreateBuffer, context_, flags, bytes, values);
  }
  template <class T>
  [[nodiscard]] Owned<cl_mem> table(std::vector<T> values) const {
    return buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data());
  }

 private:
  Owned<cl_command_queue> queue_;
  cl_context context_;
  cl_device_id device_;
  cl_command_queue_properties properties_;
  std::shared_ptr<_cl_program> program_;
};

/// Host memory that the device can reach while the host goes on.
class PinnedBytes {
 public:
  PinnedBytes(const Commands& commands, Index bytes)
      : queue_(commands.get()), buffer_(commands.buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)) {
    cl_int status = CL_SUCCESS;
    data_ = clEnqueueMapBuffer(queue_, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                               nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
  }
  PinnedBytes(const PinnedBytes&) = delete;
  PinnedBytes& operator=(const PinnedBytes&) = delete;
  ~PinnedBytes() {
    cl_event event = nullptr;
    if (clEnqueueUnmapMemObject(queue_, buffer_.get(), data_, 0, nullptr, &event) != CL_SUCCESS) return;
    const Owned<cl_event> unmapped(event);
    clWaitForEvents(1, &event);
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  cl_command_queue queue_;
  Owned<cl_mem> buffer_;
  void* data_ = nullptr;
};

/// The parts of the host's messages that go one way, side by side in a job's buffer.
struct MessageRange {
  struct Part {
    std::byte* host;
    Index offset;
    Index bytes;
  };
  std::vector<Part> parts;
  Index begin = 0;
  Index end = 0;

  KernelCopy::End place(const Copy& copy, const CopyEnd& at) {
    KernelCopy::End placed{
        copy.field % fields_per_launch, at.offset, {at.strides[0], at.strides[1], at.strides[2]}};
    if (at.buffer == nullptr) return placed;
    parts.push_back({at.buffer + at.offset, end, copy.bytes()});
    placed.array = -1;
    placed.offset = std::exchange(end, round_up(end + copy.bytes(), 16));
    return placed;
  }
};

class OpenclJob final : public detail::Job {
 public:
  OpenclJob(const Commands& commands, const std::vector<Copy>& copies, double& busy_s)
      : commands_(commands), kernel_(commands.kernel()), busy_s_(busy_s) {
    require_arithmetic(copies);
    std::vector<KernelCopy::End> sources;
    sources.reserve(copies.size());
    for (const Copy& copy : copies) sources.push_back(up_.place(copy, copy.from));
    down_.begin = down_.end = up_.end;
    std::vector<KernelCopy> table;
    table.reserve(copies.size());
    for (const Copy& copy : copies)
      table.push_back(for_kernel(copy, sources[table.size()], down_.place(copy, copy.to)));
    if (down_.end > 0) {
      messages_ = commands.buffer(CL_MEM_READ_WRITE, down_.end);
      pinned_.emplace(commands, down_.end);
    }

    const detail::Tiling tiling(copies, fields_per_launch);
    launches_ = tiling.launches;
    for (const Copy& copy : copies) {
      used_.resize(std::max<std::size_t>(used_.size(), round_up(copy.field + 1, fields_per_launch)));
      used_[copy.field] = true;
    }
    copies_ = commands.table(std::move(table));
    tiles_ = commands.table(tiling.tiles);
    set_argument(0, copies_.get());
    set_argument(1, tiles_.get());
    set_argument(3, messages_.get());
    group_size_ = std::min<std::size_t>(
        detail::tile_threads, queried<std::size_t>(clGetKernelWorkGroupInfo, kernel_.get(), commands.device(),
                                                   CL_KERNEL_WORK_GROUP_SIZE));
  }
  ~OpenclJob() override {
    if (cl_event event = last_.get()) clWaitForEvents(1, &event);
  }

  void launch(detail::Addresses fields) override {
    wait();
    commands_.order();
    if (!up_.parts.empty()) {
      for (const auto& [host, offset, bytes] : up_.parts) std::memcpy(pinned_->data() + offset, host, bytes);
      transfer(clEnqueueWriteBuffer, up_);
    }
    for (const detail::Launch& launch : launches_) run_kernel(launch, fields);
    if (!down_.parts.empty()) transfer(clEnqueueReadBuffer, down_);
    if (last_) check(clFlush(commands_.get()), "clFlush");
  }

  /// The host is concerned only with its own memory, so a job without messages is done once it is queued.
  bool done() override {
    if (!last_) return true;
    check(clFlush(commands_.get()), "clFlush");
    if (queried<cl_int>(clGetEventInfo, last_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE)
      return false;
    wait();
    return true;
  }

  void wait() override {
    cl_event event = last_.get();
    if (event == nullptr) return;
    const Owned<cl_event> ended = std::move(last_);
    check(clWaitForEvents(1, &event), "a transfer of the halo");
    for (const auto& [host, offset, bytes] : down_.parts) std::memcpy(host, pinned_->data() + offset, bytes);
    if (!commands_.profiled()) return;
    const auto time_ns = [&](cl_profiling_info when) {
      return queried<cl_ulong>(clGetEventProfilingInfo, event, when);
    };
    busy_s_ +=
        1e-9 * static_cast<double>(time_ns(CL_PROFILING_COMMAND_END) - time_ns(CL_PROFILING_COMMAND_START));
  }

 private:
  void require_arithmetic(const std::vector<Copy>& copies) const {
    const auto needs_doubles = [](const Copy& copy) {
      return copy.operation != detail::Operation::copy && copy.word == detail::Word::float64;
    };
    if (std::any_of(copies.begin(), copies.end(), needs_doubles) &&
        queried<cl_device_fp_config>(clGetDeviceInfo, commands_.device(), CL_DEVICE_DOUBLE_FP_CONFIG) == 0)
      throw InputError(
          "halo exchange: this OpenCL device cannot fill, flip or add numbers of double precision");
  }

  template <class T>
  void set_argument(int number, T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
    check(clSetKernelArg(kernel_.get(), number, sizeof(T), &value), "clSetKernelArg");
  }

  template <class Enqueue>
  void transfer(Enqueue enqueue, const MessageRange& range) {
    cl_event event = nullptr;
    check(enqueue(commands_.get(), messages_.get(), CL_FALSE, range.begin, range.end - range.begin,
                  pinned_->data() + range.begin, 0, nullptr, &event),
          "queueing a transfer of the halo");
    last_.reset(event);
    commands_.order();
  }

  void run_kernel(const detail::Launch& launch, detail::Addresses fields) {
    set_argument(2, cl_long{launch.first_tile});
    for (int n = 0; n < fields_per_launch; ++n) {
      const int field = launch.first_field + n;
      set_argument(4 + n, used_[field] ? reinterpret_cast<cl_mem>(fields[field]) : nullptr);
    }
    const std::size_t items = launch.tiles * group_size_;
    check(clEnqueueNDRangeKernel(commands_.get(), kernel_.get(), 1, nullptr, &items, &group_size_, 0, nullptr,
                                 nullptr),
          "clEnqueueNDRangeKernel");
    commands_.order();
  }

  const Commands& commands_;
  Owned<cl_kernel> kernel_;
  std::size_t group_size_ = 1;
  std::vector<detail::Launch> launches_;
  std::vector<bool> used_;  ///< By field. The others may be host arrays.
  MessageRange up_;
  MessageRange down_;
  Owned<cl_mem> copies_;
  Owned<cl_mem> tiles_;
  Owned<cl_mem> messages_;
  std::optional<PinnedBytes> pinned_;
  Owned<cl_event> last_;  ///< The last transfer, until the host has seen its end.
  double& busy_s_;
};

class OpenclQueue final : public detail::Queue {
 public:
  explicit OpenclQueue(cl_command_queue handle) : commands_(handle) {}

  std::unique_ptr<detail::Job> prepare(const detail::DeviceWork& work) override {
    return std::make_unique<OpenclJob>(commands_, work.copies, busy_s_);
  }
  // A job keeps its place among the caller's commands.
  void follow(gpu::StreamHandle) override {}
  void precede(gpu::StreamHandle) override {}
  /// Of the transfers, and only if the caller's queue is profiled.
  double busy_s() override { return busy_s_; }

 private:
  Commands commands_;
  double busy_s_ = 0;
};

}  // namespace

std::unique_ptr<detail::Queue> queue_on(cl_command_queue commands) {
  return std::make_unique<OpenclQueue>(commands);
}

}  // namespace multigrain::halo::opencl
