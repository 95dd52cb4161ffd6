#include "remote/client/link.hpp"

#include <pthread.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "remote/client/diagnostics.hpp"
#include "remote/client/greeting.hpp"
#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {
namespace {

/// A request that comes sooner after the last flush waits for company, or for the background thread's next
/// round.
constexpr double batch_s = 50e-6;
constexpr double background_round_s = 200e-6;
/// A wait polls for so long before it sleeps, as waking up takes tens of µs.
constexpr double polling_s = 2e-3;

std::atomic<int> unusable_status = 0;

/// Handlers run in reverse, so the links close before an OpenSSL that the program has started is taken down.
void close_at_exit(Link* link) {
  static std::mutex mutex;
  static auto& links = *new std::vector<Link*>;
  const std::lock_guard lock(mutex);
  links.push_back(link);
  if (links.size() > 1) return;
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   unusable_status = cudaErrorInitializationError;
                   for (Link* open : links) open->abandon();
                   mutex.unlock();
                 });
  std::atexit([] {
    if (unusable_status.exchange(cudaErrorCudartUnloading) != 0) return;
    const std::lock_guard held(mutex);
    for (Link* open : links) open->close();
  });
}

}  // namespace

void require_usable_links() { check(unusable_status); }

Link::Link(const Endpoint& server) : server_(server.text()), channel_(greet(server, inherited_settings())) {
  close_at_exit(this);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // signals are for the program's own threads
  std::thread([this] { run_in_background(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Link::run_in_background() {
  for (Lock lock(mutex_); !closed_;) {
    const bool moved = exchange();
    background_is_idle_ =
        channel_->unsent_bytes() == 0 && downloads_.empty() && since_flush_.seconds() > polling_s;
    const double rest_s = moved && !downloads_.empty() ? 0
                          : background_is_idle_        ? Channel::heartbeat_s
                                                       : background_round_s;
    wake_background_.wait_for(lock, std::chrono::duration<double>(rest_s));
  }
}

void Link::accept(const std::string& frame) {
  Reader reader(frame);
  const auto [ticket, kind, status] = reader.take<ResponseHeader>();
  if (const auto download = downloads_.extract(ticket)) {
    const Rows& to = download.mapped();
    if (status != 0) failure_ = status;
    for (Word row = 0; status == 0 && row < to.height; ++row)
      reader.bytes(to.width).copy(from_word<char*>(to.address + row * to.pitch), to.width);
    return reader.finish();
  }
  std::string text(reader.rest());
  switch (kind) {
    case ResponseHeader::reply:
      replies_[ticket] = {status, std::move(text)};
      return;
    case ResponseHeader::failure:
      failure_ = status;
      return tell(text);
    case ResponseHeader::refusal:
      return refuse(text);
    case ResponseHeader::output:
    case ResponseHeader::errors:
      output_.emplace_back(kind == ResponseHeader::output ? stdout : stderr, std::move(text));
      return;
    default:
      throw Error(text);
  }
}

// A slow reader holds up the program's thread, as it does locally, but not the link and its heartbeats.
void Link::write_output() {
  const std::lock_guard in_order(output_mutex_);
  Lock lock(mutex_);
  const auto output = std::exchange(output_, {});
  lock.unlock();
  for (const auto& [stream, text] : output) std::fwrite(text.data(), 1, text.size(), stream);
}

bool Link::exchange() {
  try {
    const bool moved = channel_->exchange();
    while (std::optional<std::string> frame = channel_->receive()) {
      accept(*frame);
      channel_->recycle(std::move(*frame));
    }
    if (!channel_->ending().empty()) throw Error(channel_->ending());
    return moved;
  } catch (const Error& error) {
    end_program("lost the server " + server_ + ": " + error.what(), 1);
  }
}

template <class Condition>
void Link::wait_until(Lock& lock, const Condition& holds) {
  for (host::Stopwatch idle; !holds();) {
    if (closed_) throw Failure{cudaErrorCudartUnloading};
    if (exchange()) {
      idle = {};
      if (holds()) return;
    }
    lock.unlock();
    // Another thread may read this one's reply meanwhile, so the sleep is short.
    if (idle.seconds() > polling_s)
      channel_->wait(1e-3);
    else
      sched_yield();
    lock.lock();
  }
}

void Link::send(Lock& lock, std::string_view head, std::string_view tail) {
  if (closed_) throw Failure{cudaErrorCudartUnloading};
  channel_->send(head, tail);
  if (since_flush_.seconds() > batch_s || channel_->unsent_bytes() > piece_bytes / 4) {
    channel_->flush();
    since_flush_ = {};
  }
  const bool leaves_work = channel_->unsent_bytes() > 0 || !downloads_.empty();
  if (leaves_work && std::exchange(background_is_idle_, false)) wake_background_.notify_one();
  wait_until(lock, [&] { return channel_->unsent_bytes() <= piece_bytes; });
}

std::string Link::await_reply(const std::string& head, std::string_view tail, Word ticket) {
  Lock lock(mutex_);
  if (closed_) throw Failure{cudaErrorCudartUnloading};
  channel_->send(head, tail);
  wait_until(lock, [&] { return replies_.contains(ticket); });
  Reply reply = std::move(replies_.extract(ticket).mapped());
  // An error that has ruined the context comes with every reply.
  if (int same = reply.status; same != 0) failure_.compare_exchange_strong(same, 0);
  lock.unlock();
  write_output();
  check(reply.status);
  return std::move(reply.bytes);
}

void Link::download(const Download& request, const Rows& to) {
  Lock lock(mutex_);
  const Word ticket = ++last_ticket_;
  downloads_[ticket] = to;
  send(lock, head_of(request, ticket), {});
}

void Link::await_downloads(Word first, Word bytes) {
  Lock lock(mutex_);
  std::vector<Word> tickets;
  for (const auto& [ticket, to] : downloads_)
    if (to.address < first + bytes && first < to.address + extent_of(to.pitch, to.width, to.height))
      tickets.push_back(ticket);
  for (const Word ticket : tickets) wait_until(lock, [&] { return !downloads_.contains(ticket); });
}

void Link::close() {
  write_output();
  const Lock lock(mutex_);
  if (!std::exchange(closed_, true)) channel_->close();
}

}  // namespace multigrain::remote
