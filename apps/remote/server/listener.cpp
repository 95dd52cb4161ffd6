#include "remote/server/listener.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/stopwatch.hpp>

#include <array>
#include <csignal>
#include <cstring>
#include <deque>
#include <map>

#include "remote/server/connection.hpp"
#include "remote/server/log.hpp"

namespace multigrain::remote {
namespace {

// A connection gets a process only when it has sent something. So many may wait for one, and then the oldest
// goes.
constexpr std::size_t most_waiting = 512;
// So many processes may be without a proof of the key. The newest connection that has sent something takes
// the place of the oldest of them, once that has had its time. Only a steady flood can keep a client out.
constexpr std::size_t most_unproven = 32;
constexpr double least_time_to_prove_s = 1;

volatile std::sig_atomic_t stop_signal = 0;

/// Runs `work` in a child process, which ends with this one, and hands it the writing end of a pipe.
/// Gives the child's id, or -1, and the reading end.
template <class Work>
std::pair<pid_t, Descriptor> start_child(const Work& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {-1, Descriptor()};
  Descriptor reading(ends[0]), writing(ends[1]);
  const pid_t parent = getpid(), child = fork();
  if (child != 0) return {child, std::move(reading)};
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) work(std::move(writing));
  _exit(0);
}

/// A process that has started CUDA cannot pass it on to its children, so one of those looks.
std::string list_gpus() {
  const auto [child, answer] = start_child([](const Descriptor& pipe) {
    std::string text;
    try {
      for (int ordinal = 0; ordinal < gpu::count(); ++ordinal)
        text += (ordinal > 0 ? ", " : "") + gpu::properties(ordinal).name;
      if (text.empty()) throw Error(gpu::absence_reason());
    } catch (const Error& error) {
      text = std::string("!") + error.what();
    }
    _exit(write(pipe.get(), text.data(), text.size()) > 0 ? 0 : 1);
  });
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(read(answer.get(), text.data(), text.size()), 0));
  if (child > 0) waitpid(child, nullptr, 0);
  if (text.empty()) throw Error("cannot look for GPUs");
  if (text.starts_with('!')) throw InputError("there is no GPU to offer: " + text.substr(1));
  return text;
}

class Listener {
 public:
  Listener(Descriptor socket, const Key& key) : socket_(std::move(socket)), key_(key) {}

  void step() {
    const bool has_room =
        unproven_.size() < most_unproven || unproven_.front().age.seconds() > least_time_to_prove_s;
    std::vector<pollfd> watched;
    for (const Unproven& one : unproven_) watched.push_back({one.pipe.get(), POLLIN, 0});
    const std::size_t first_waiting = watched.size();
    for (const Waiting& one : waiting_) watched.push_back({has_room ? one.socket.get() : -1, POLLIN, 0});
    watched.push_back({socket_.get(), POLLIN, 0});
    poll(watched.data(), watched.size(), 200);
    for (std::size_t i = first_waiting; i-- > 0;)
      if (watched[i].revents != 0) unproven_.erase(unproven_.begin() + static_cast<std::ptrdiff_t>(i));
    bury_children();
    for (std::size_t i = waiting_.size(); i-- > 0;) {
      if (watched[first_waiting + i].revents == 0) continue;
      Descriptor client = std::move(waiting_[i].socket);
      waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(i));
      admit(std::move(client));
      break;
    }
    while (!waiting_.empty() && waiting_.front().age.seconds() > handshake_s)
      drop_oldest("it has not shown the key in time");
    if (watched.back().revents != 0) take_connection();
  }

 private:
  struct Waiting {
    Descriptor socket;
    host::Stopwatch age = {};
  };
  struct Unproven {
    pid_t process;
    Descriptor pipe;  ///< Closed by the process when it has the proof, or ends.
    host::Stopwatch age = {};
  };

  void drop_oldest(const std::string& why) {
    log_line(other_end(waiting_.front().socket).text() + " is refused: " + why);
    waiting_.pop_front();
  }

  void take_connection() {
    Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    const bool is_full = client.get() < 0 ? errno == EMFILE : waiting_.size() >= most_waiting;
    if (is_full && !waiting_.empty()) drop_oldest("it has not shown the key, and others wait");
    if (client.get() >= 0) waiting_.push_back({std::move(client)});
  }

  void admit(Descriptor client) {
    if (unproven_.size() >= most_unproven) {
      if (const auto oldest = clients_.extract(unproven_.front().process)) {
        kill(oldest.key(), SIGKILL);
        log_line(oldest.mapped() + " is refused: it has not shown the key, and others wait");
      }
      unproven_.pop_front();
    }
    const std::string name = other_end(client).text();
    auto [process, pipe] = start_child([&](Descriptor unproven) {
      socket_ = Descriptor();
      waiting_.clear();
      unproven_.clear();
      serve_connection(std::move(client), key_, std::move(unproven));
    });
    if (process < 0) return log_line(name + " is refused: " + std::strerror(errno));
    clients_[process] = name;
    unproven_.push_back({process, std::move(pipe)});
  }

  void bury_children() {
    int status = 0;
    for (pid_t process = 0; (process = waitpid(-1, &status, WNOHANG)) > 0;)
      if (const auto client = clients_.extract(process); client && WIFSIGNALED(status))
        log_line("the process of " + client.mapped() + " has died: " + strsignal(WTERMSIG(status)));
  }

  Descriptor socket_;
  Key key_;
  std::deque<Waiting> waiting_;
  std::deque<Unproven> unproven_;
  std::map<pid_t, std::string> clients_;
};

}  // namespace

void offer_gpus(const Endpoint& place, const Key& key) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  const std::string gpus = list_gpus();
  Descriptor socket;
  try {
    socket = listen_at(place);
  } catch (const Error& error) {
    throw InputError(error.what() + std::string("; choose another address or port"));
  }
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int signal) { stop_signal = signal; });
  log_line("listening at " + own_end(socket).text() + ", with " + gpus);
  Listener listener(std::move(socket), key);
  while (stop_signal == 0) listener.step();
  log_line("stopped");
}

}  // namespace multigrain::remote
