// One connection to a server, which any number of threads may use at once.
//
// A thread that waits for a reply does the reading itself, so that no other has to be woken. Requests that
// follow each other closely share a system call. A thread in the background sends the last of them, receives
// downloads, and ends the program if the server is lost.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <map>
#include <mutex>
#include <vector>

#include "remote/link/channel.hpp"
#include "remote/protocol/messages.hpp"

namespace multigrain::remote {

/// Never destroyed, since the program's threads may outlive any owner.
class Link {
 public:
  explicit Link(const Endpoint& server);
  ~Link() = delete;

  template <class Body>
  void post(const Body& body, std::string_view tail = {}) {
    std::unique_lock lock(mutex_);
    send(lock, head_of(body, 0), tail);
  }

  /// Gives the reply, or throws its status as a Failure.
  template <class Body>
  std::string ask(const Body& body, std::string_view tail = {}) {
    const Word ticket = ++last_ticket_;
    return await_reply(head_of(body, ticket), tail, ticket);
  }

  /// The rows are written to `to`, in this process, when the GPU has copied them.
  void download(const Download& request, const Rows& to);
  /// Waits for the downloads that write any of these bytes.
  void await_downloads(Word first, Word bytes);

  /// The status of a request that has failed after it was posted, or 0. It is given once.
  int take_failure() { return failure_.exchange(0); }

  /// Later calls fail, as CUDA's do while a program ends.
  void close();
  /// In a forked child, whose copy of the socket would hide the parent's end from the server.
  void abandon() { channel_->abandon(); }

  [[nodiscard]] const std::string& server() const { return server_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Reply {
    int status;
    std::string bytes;
  };

  void send(Lock& lock, std::string_view head, std::string_view tail);
  std::string await_reply(const std::string& head, std::string_view tail, Word ticket);
  template <class Condition>
  void wait_until(Lock& lock, const Condition& holds);
  bool exchange();
  void accept(const std::string& frame);
  void write_output();
  void run_in_background();

  std::string server_;
  std::atomic<Word> last_ticket_ = 1;
  std::atomic<int> failure_ = 0;

  std::mutex output_mutex_;  ///< Keeps the output in order. It is taken before the next.
  std::mutex mutex_;         ///< Of all below.
  std::unique_ptr<Channel> channel_;
  std::map<Word, Reply> replies_;
  std::map<Word, Rows> downloads_;
  std::vector<std::pair<std::FILE*, std::string>> output_;  ///< Of kernels, yet to be written.
  host::Stopwatch since_flush_;
  std::condition_variable wake_background_;
  bool background_is_idle_ = false;
  bool closed_ = false;
};

/// Throws Failure in a child that was forked with links open, and while the program ends.
void require_usable_links();

}  // namespace multigrain::remote
