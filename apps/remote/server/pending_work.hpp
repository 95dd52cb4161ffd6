// Copies between the client and the GPU, and the client's waits. Each is marked by an event, and the events
// are polled, so the requests that follow, which may be another thread's, go on unless the staging memory is
// full.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "remote/protocol/address_ranges.hpp"
#include "remote/protocol/messages.hpp"

namespace multigrain::remote {

/// Members throw Failure. Rows must have been checked, and hold `piece_bytes` at most.
class PendingWork {
 public:
  using Reply = std::function<void(Word ticket, int status, std::string_view bytes)>;
  struct Stream {
    Word handle;
    cudaStream_t real;
  };

  explicit PendingWork(Reply reply);

  void upload(const Rows& to, std::string_view bytes, Stream stream);
  void download(const Rows& from, Stream stream, Word ticket);
  void wait_for_streams(std::span<const cudaStream_t> streams, Word ticket);
  /// Also for those that have been destroyed with work under way.
  void wait_for_device(std::span<const cudaStream_t> streams, Word ticket);
  void wait_for_event(cudaEvent_t event, Word ticket);

  // Before the client destroys one. Work may be under way in a stream, and a thread may wait for an event.
  void forget_stream(cudaStream_t stream);
  void forget_event(cudaEvent_t event);

  /// Replies to the downloads that have ended.
  void deliver();
  /// The same, and to the waits. False if nothing is left.
  bool advance();

 private:
  using Marker = std::shared_ptr<CUevent_st>;
  struct Copy {
    Word serial, ticket, staging, bytes;
    Marker end;
    int status = 0;
  };
  struct Waiter {
    Word ticket;
    std::vector<Marker> markers;
    cudaEvent_t event = nullptr;  ///< The client's own.
    int status = cudaErrorNotReady;
  };

  Marker mark(cudaStream_t stream);
  cudaError_t add_staging();
  Word take_staging(Word bytes);
  void start(const Rows& rows, Word staging, cudaMemcpyKind kind, Stream stream, Word ticket);
  int status_of(Waiter& waiter);

  Reply reply_;
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> pinned_;
  FreeRanges staging_;
  std::vector<Marker> spare_markers_;
  std::map<Word, std::deque<Copy>> copies_;  ///< By the stream's handle, in the order in which they end.
  std::vector<Waiter> waiters_;
  std::vector<Marker> destroyed_streams_;
  Word serial_ = 0;
};

}  // namespace multigrain::remote
