// Sends the calls of call_list.hpp, each to the GPU that its arguments belong to.
#pragma once

#include "remote/client/device.hpp"

namespace multigrain::remote {

/// Throws Failure with the status of the call's own library, or Unsupported.
void forward(CallId id, const Word* arguments);

template <class... Arguments>
void forward_call(CallId id, Arguments... arguments) {
  forward(id, std::array<Word, sizeof...(Arguments)>{to_word(arguments)...}.data());
}

/// The server's default stream has the handle 0.
struct Stream {
  Device& device;
  Word handle;

  /// As a program would name it.
  [[nodiscard]] cudaStream_t name() const {
    return handle == 0 ? cudaStreamLegacy : from_word<cudaStream_t>(handle);
  }
  void synchronize() const { device.wait_for(Wait::stream, handle); }
};

/// A default stream is that of the current GPU.
Stream stream_named(cudaStream_t stream);

/// While one lives, the null stream is the thread's own.
class PerThreadDefault {
 public:
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  ~PerThreadDefault();
};

/// While one lives, that GPU is current.
class OnGpu {
 public:
  explicit OnGpu(int gpu) : before_(std::exchange(current_gpu(), gpu)) {}
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu() { current_gpu() = before_; }

 private:
  int before_;
};

}  // namespace multigrain::remote
