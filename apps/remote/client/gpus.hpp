// The servers' GPUs, numbered in the order of the servers. Functions throw Failure with the runtime's status.
#pragma once

#include <unordered_set>
#include <utility>
#include <vector>

#include "remote/client/link.hpp"

namespace multigrain::remote {

/// A GPU as its server describes it. Looking at it makes no context.
struct Gpu {
  GpuDescription description;
  Endpoint server;
  Link* inquiries;  ///< The server's link for what needs no context, so that it never waits behind work.
  int ordinal;      ///< The server's own number for it.
};

/// Those that CUDA_VISIBLE_DEVICES leaves. The first call connects to every server.
const std::vector<Gpu>& gpus();
const Gpu& gpu_numbered(int number);

/// With what a remote GPU cannot do turned off.
int attribute_of(int gpu, cudaDeviceAttr attribute);

enum class Wording { name, meaning };
const char* text_of(Library library, int status, Wording wording);

/// A GPU in use: a process on its server, with a context. It is never destroyed.
class Device {
 public:
  explicit Device(int gpu);

  /// For a request that has no reply. It waits for the server only if none of this `shape` has succeeded
  /// yet. The shape stands for all that can make the request invalid, so errors are as prompt as CUDA's own.
  template <class Body>
  void queue(const Body& body, std::string_view tail, Word shape) {
    if (is_proven(shape)) return link.post(body, tail);
    link.ask(body, tail);
    prove(shape);
  }

  /// Also fails if a request has failed since the last time.
  void wait_for(Wait::Target target, Word handle = 0);

  const int number;
  Link& link;
  std::atomic<int> captures = 0;  ///< Of graphs, under way.

 private:
  bool is_proven(Word shape);
  void prove(Word shape);

  std::mutex mutex_;
  std::unordered_set<Word> proven_;
};

/// Opens it if need be.
Device& device_numbered(int number);
/// Null if it is not open.
Device* open_device(int number);
std::vector<Device*> open_devices();
/// The next use opens it anew.
void close_device(int number);

/// This thread's choice.
int& current_gpu();
inline Device& current_device() { return device_numbered(current_gpu()); }
Device& device_of_handle(Word handle);

}  // namespace multigrain::remote
