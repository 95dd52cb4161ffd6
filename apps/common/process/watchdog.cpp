#include "common/process/watchdog.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <multigrain/core/launch.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/stopwatch.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/text/amounts.hpp"

namespace multigrain::app {
namespace {

/// A question is repeated, since packets get lost.
constexpr int questions = 8;
constexpr double answer_within_s = 0.25;

std::string list_ranks(const StatusSocket& socket, const std::vector<int>& ranks) {
  constexpr std::size_t most_named = 4;
  std::string text;
  for (std::size_t n = 0; n < std::min(ranks.size(), most_named); ++n)
    text.append(n > 0 ? ", " : "").append(socket.describe(ranks[n]));
  if (ranks.size() > most_named) text += fmt::format(" and {} more", ranks.size() - most_named);
  return text;
}

}  // namespace

Watchdog::Watchdog(std::string program, const StallOptions& options)
    : program_(std::move(program)),
      options_{.warning_s = std::min(options.warning_s, options.limit_s), .limit_s = options.limit_s},
      tick_s_(std::clamp(options_.warning_s / 10, 0.01, 1.0)),
      wake_(eventfd(0, EFD_CLOEXEC)) {
  if (this_launch().size > 1) start();
}

Watchdog::~Watchdog() { stop(); }

void Watchdog::connect(MPI_Comm comm) {
  if (size_of(comm) > 1) {
    auto socket = std::make_unique<StatusSocket>(comm);
    stop();
    socket_ = std::move(socket);
    start();
  } else {
    stop();
  }
}

void Watchdog::start() {
  stalled_s_ = waited_s_ = 0;
  due_s_ = options_.warning_s;
  if (wake_) thread_ = std::thread([this] { watch(); });
}

void Watchdog::stop() {
  if (!thread_.joinable()) return;
  eventfd_write(wake_.get(), 1);
  thread_.join();
  eventfd_t count = 0;
  eventfd_read(wake_.get(), &count);
}

void Watchdog::keep_time(double elapsed_s) {
  const WaitCounts waits = wait_counts();
  if (std::exchange(waits_ended_, waits.ended) != waits.ended) {
    stalled_s_ = waited_s_ = 0;
    due_s_ = options_.warning_s;
    return;
  }
  stalled_s_ += elapsed_s;
  if (waits.begun > waits.ended) waited_s_ += elapsed_s;
}

bool Watchdog::listen(double seconds) {
  for (double left_s = seconds; left_s > 0;) {
    host::Stopwatch watch;
    std::array<pollfd, 2> watched{
        {{wake_.get(), POLLIN, 0}, {socket_ ? socket_->descriptor() : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(1000 * left_s)));
    if (watched[0].revents != 0) return false;
    // The time for which this process was itself suspended, as Slurm does to whole jobs, is no stall.
    const double elapsed_s = std::min(watch.seconds(), left_s + tick_s_);
    left_s -= elapsed_s;
    keep_time(elapsed_s);
    while (const auto packet = socket_ ? socket_->receive(waited_s_) : std::nullopt) {
      if (packet->asks == 0 && !answers_.empty()) answers_[packet->rank] = packet->waited_s;
      if (packet->asks != 0 && packet->rank < socket_->rank())
        due_s_ = std::max(due_s_, after(packet->reports_s));
    }
  }
  return true;
}

double Watchdog::after(double reported_s) const {
  return reported_s < options_.limit_s ? std::min(2 * reported_s, options_.limit_s) : 2 * reported_s;
}

std::string Watchdog::find_cause() {
  if (!socket_) return waited_s_ > 0 && this_launch().rank < 2 ? "for all ranks to start MPI" : "";
  const double reporting_s = due_s_;
  answers_.assign(socket_->size(), std::nullopt);
  answers_[socket_->rank()] = waited_s_;
  std::vector<int> silent;
  for (int round = 0; round <= questions; ++round) {
    silent.clear();
    for (int rank = 0; rank < socket_->size(); ++rank)
      if (!answers_[rank] && socket_->ask(rank, reporting_s)) silent.push_back(rank);
    if (silent.empty() || round == questions) break;
    if (!listen(answer_within_s) || due_s_ != reporting_s || stalled_s_ < reporting_s) return "";
  }
  if (!silent.empty())
    return fmt::format("for {}: no answer, so the process is stopped, or its node or link is down",
                       list_ranks(*socket_, silent));

  std::vector<int> busy;
  int waiting = 0;
  for (int rank = 0; rank < socket_->size(); ++rank) {
    if (answers_[rank] >= reporting_s / 2)
      ++waiting;
    else if (answers_[rank])
      busy.push_back(rank);
  }
  if (waiting == 0) return "";
  if (!busy.empty())
    return fmt::format("for {}: still computing, or held up by a file or a GPU", list_ranks(*socket_, busy));
  if (waiting < socket_->size())
    return "for a rank that cannot be asked, since its host's name has no address";
  return "inside MPI on every rank: the interconnect or the file system has stalled";
}

void Watchdog::watch() {
  const double delay_s = 2 * tick_s_ * std::log2(1 + (socket_ ? socket_->rank() : 0));
  while (listen(tick_s_)) {
    // The rank that speaks may be cut off from this one, and srun does not end the others when it exits.
    if (waited_s_ > options_.limit_s + delay_s + 4 * questions * answer_within_s) _exit(1);
    if (stalled_s_ < due_s_ + delay_s) continue;
    const double reporting_s = due_s_;
    const std::string cause = find_cause();
    if (stalled_s_ >= reporting_s) due_s_ = std::max(due_s_, after(reporting_s));
    if (cause.empty()) continue;
    const bool ends = reporting_s >= options_.limit_s;
    const std::string message = fmt::format(
        "{}: the job has waited {} {}. {}\n", ends ? program_ : "warning", format_duration(reporting_s),
        cause, ends ? "It ends, as --stall-limit asks" : "It goes on waiting; --stall-limit would end it");
    std::fputs(message.c_str(), stderr);
    if (ends) _exit(1);
  }
}

}  // namespace multigrain::app
