#include "remote/server/connection.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "remote/link/channel.hpp"
#include "remote/server/log.hpp"
#include "remote/server/session.hpp"

namespace multigrain::remote {
namespace {

/// After its last work, the process polls for so long before it sleeps, as waking up takes tens of µs.
constexpr double spin_s = 5e-3;

/// Catches what the driver writes to a standard stream, which is what kernels print.
class CaughtOutput {
 public:
  explicit CaughtOutput(std::FILE* stream) : stream_(stream), file_(memfd_create("output", MFD_CLOEXEC)) {
    if (file_.get() < 0 || dup2(file_.get(), fileno(stream)) < 0)
      throw Error("cannot catch what kernels print");
  }

  /// Some of what is new.
  std::string_view take() {
    std::fflush(stream_);
    const ssize_t length = std::max<ssize_t>(pread(file_.get(), piece_.data(), piece_.size(), taken_), 0);
    taken_ += length;
    if (length > 0) fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_);
    return {piece_.data(), static_cast<std::size_t>(length)};
  }

 private:
  std::FILE* stream_;
  Descriptor file_;
  off_t taken_ = 0;
  std::array<char, 4096> piece_{};
};

class Connection {
 public:
  Connection(Descriptor socket, const Key& key, std::string client)
      : client_(std::move(client)), channel_(std::move(socket), key, Side::server, handshake_s) {}

  [[noreturn]] void serve() {
    // The main thread may stay in one CUDA call for long. This one keeps the link alive, and sees it end.
    std::thread([this] {
      for (;; std::this_thread::sleep_for(std::chrono::duration<double>(Channel::heartbeat_s))) {
        const std::lock_guard lock(mutex_);
        if (since_exchange_.seconds() < Channel::heartbeat_s / 2) continue;
        while (exchange()) continue;
      }
    }).detach();
    try {
      for (host::Stopwatch since_busy;;) {
        if (step()) since_busy = {};
        if (since_busy.seconds() > spin_s) channel_.wait(Channel::heartbeat_s);
      }
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      channel_.send(bytes_of(ResponseHeader{.kind = ResponseHeader::fatal_error}), error.what());
      channel_.close();
      log_line(client_ + " is disconnected: " + error.what());
      _exit(1);
    }
  }

 private:
  /// False if there was nothing to do, and nothing is under way.
  bool step() {
    std::unique_lock lock(mutex_);
    std::optional<std::string> frame = channel_.receive();
    const bool moved = !frame && exchange();
    if (!frame) frame = channel_.receive();
    lock.unlock();
    if (frame) serve_frame(std::move(*frame));
    // Polling costs as much as a launch, so a run of requests is not held up for it each time.
    if (frame && since_advance_.seconds() < 50e-6) return true;
    const bool under_way = session_.advance();
    since_advance_ = {};
    if (!frame && !moved) sched_yield();
    return frame || moved || under_way;
  }

  void serve_frame(std::string frame) {
    const bool opened = session_.ordinal().has_value();
    session_.serve(frame);
    const std::lock_guard lock(mutex_);
    channel_.recycle(std::move(frame));
    channel_.set_timeout(session_.timeout_s());
    if (opened || !session_.ordinal()) return;
    log_line(client_ + " uses GPU " + std::to_string(*session_.ordinal()) + ", in process " +
             std::to_string(getpid()));
    has_gpu_ = true;
  }

  /// With the mutex held.
  bool exchange() {
    since_exchange_ = {};
    const bool moved = channel_.exchange();
    if (channel_.ending().empty()) return moved;
    if (has_gpu_) log_line(client_ + " is gone, and its memory freed: " + channel_.ending());
    _exit(0);
  }

  void send(const ResponseHeader& header, std::string_view tail) {
    const std::lock_guard lock(mutex_);
    if (tail.empty())  // as the reply to a wait is
      for (auto [kind, caught] :
           {std::pair{ResponseHeader::output, &output_}, {ResponseHeader::errors, &errors_}})
        for (std::string_view text; !(text = caught->take()).empty();)
          channel_.send(bytes_of(ResponseHeader{.kind = kind}), text);
    channel_.send(bytes_of(header), tail);
    channel_.flush();
    while (channel_.unsent_bytes() > piece_bytes)
      if (!exchange()) channel_.wait(Channel::heartbeat_s);
  }

  std::string client_;
  std::mutex mutex_;  ///< Of the next three.
  Channel channel_;
  host::Stopwatch since_exchange_;
  bool has_gpu_ = false;
  CaughtOutput output_{stdout}, errors_{stderr};
  Session session_{[this](const ResponseHeader& header, std::string_view tail) { send(header, tail); }};
  host::Stopwatch since_advance_;
};

}  // namespace

void serve_connection(Descriptor socket, const Key& key, Descriptor unproven) {
  const std::string client = other_end(socket).text();
  try {
    Connection connection(std::move(socket), key, client);
    unproven = Descriptor();
    connection.serve();
  } catch (const std::exception& error) {
    log_line(client + " is refused: " + error.what());
  }
  _exit(1);
}

}  // namespace multigrain::remote
