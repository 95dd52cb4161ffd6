// The GPUs that the program has begun to use. Functions throw Failure with the runtime's status.
#pragma once

#include <unordered_set>
#include <utility>

#include "remote/client/gpus.hpp"

namespace multigrain::remote {

/// A GPU in use: a process on its server, with a context. It is never destroyed.
class Device {
 public:
  explicit Device(int gpu);

  /// For a request that has no reply. It waits for the server only if none of this `shape` has succeeded
  /// yet. The shape stands for all that can make the request invalid, so errors are as prompt as CUDA's own.
  template <class Body>
  void queue(const Body& body, std::string_view tail, Word shape) {
    if (has_succeeded(shape)) return link.post(body, tail);
    link.ask(body, tail);
    note_success(shape);
  }

  void finish(Wait::Target target, Word handle = 0);
  /// The same, but it also fails if a request has failed since the last time.
  void wait_for(Wait::Target target, Word handle = 0);

  /// Of a kernel just launched with an address in pinned memory. It counts until a wait shows that it has
  /// ended well.
  void note_host_address(Word stream, const std::string& kernel);
  /// The last such kernel that counts; empty if there is none.
  std::string kernel_with_host_address();

  const int number;
  Link& link;
  std::atomic<int> captures = 0;  ///< Of graphs, under way.

 private:
  bool has_succeeded(Word shape);
  void note_success(Word shape);

  std::mutex mutex_;
  std::unordered_set<Word> good_shapes_;
  struct Suspect {
    Word serial;
    std::string kernel;
  };
  std::map<Word, Suspect> suspects_;  ///< By stream.
  std::atomic<Word> last_suspect_ = 0;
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
