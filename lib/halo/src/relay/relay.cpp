// Each direction of a link is a ring of entries. Sends are synchronous-mode, so an entry stays taken until
// the neighbour has matched it: eager sends would pile up without bound inside MPI. A drain ends each ring
// with a message that is marked as the last, and a rank reads no further until its own drain is over.
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/stopwatch.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/trace.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/relay.hpp>

#include <algorithm>

#include "mpi/abandon.hpp"
#include "packing/local_packer.hpp"
#include "relay/ring.hpp"

namespace multigrain::halo {

class Relay::State {
 public:
  State(const detail::Plan& plan, int in_flight)
      : comm_(Communicator::duplicate(plan.grid.comm())), bindings_(plan) {
    agree(comm_.get(), [&] {
      queue_ = detail::queue_for(plan);
      local_ = detail::LocalPacker(plan, queue_.get());
      const detail::RingContext context{plan, comm_.get(), queue_.get(), buffers_};
      for (const detail::Link& link : plan.links) {
        if (link.out.bytes > 0) sends_.emplace_back(context, link, in_flight);
        if (link.in.bytes == 0) continue;
        receives_.emplace_back(context, link, in_flight);
        sources_.push_back({.rank = link.peer});
      }
    });
  }

  bool publish(gpu::StreamHandle stream, RimState rim) {
    const auto lock = guard_.enter();
    if (rim == RimState::changed) {
      begin_version(stream);
    } else {
      follow(stream);
    }
    bool reached_all = true;
    for (detail::SendRing& ring : sends_)
      reached_all &= ring.version() == version_ || try_send(ring, {.version = version_});
    if (queue_) queue_->precede(stream);
    return reached_all;
  }

  int collect(gpu::StreamHandle stream) {
    const auto lock = guard_.enter();
    follow(stream);
    const int updated = take_newest();
    if (queue_) queue_->precede(stream);
    return updated;
  }

  void progress() {
    const auto lock = guard_.enter();
    advance_sends();
  }

  void drain(gpu::StreamHandle stream, RimState rim) {
    const auto lock = guard_.enter_collective();
    const Waiting waiting;
    begin_version(stream);
    for (bool over = false; !over;) {
      take_newest();
      over = std::all_of(receives_.begin(), receives_.end(), [](const auto& ring) { return ring.ended(); });
      for (detail::SendRing& ring : sends_) {
        const bool repeats = rim == RimState::unchanged && ring.has_published(version_ - 1);
        if (ring.version() < version_)
          try_send(ring, {.version = version_, .last = true, .repeats = repeats});
        over = over && ring.version() == version_ && ring.empty();
      }
    }
    for (detail::ReceiveRing& ring : receives_) ring.reopen();
    if (queue_) queue_->precede(stream);
    drained_ = true;
  }

  void rebind(std::size_t field, void* data) { bindings_.rebind(field, data); }
  [[nodiscard]] std::span<const Source> sources() const { return sources_; }
  [[nodiscard]] Statistics statistics() const {
    Statistics totals = statistics_;
    if (queue_) totals.staging_s += queue_->busy_s();
    return totals;
  }

  /// MPI may go on using the buffers of messages that are still open.
  void abandon_open_messages() {
    if (!drained_) detail::abandon(std::make_unique<decltype(buffers_)>(std::move(buffers_)));
  }

 private:
  void advance_sends() {
    host::Stopwatch watch;
    for (detail::SendRing& ring : sends_) ring.advance();
    statistics_.wait_s += watch.lap_s();
  }

  void follow(gpu::StreamHandle stream) {
    bindings_.require_device();
    if (queue_) queue_->follow(stream);
  }

  void begin_version(gpu::StreamHandle stream) {
    follow(stream);
    local_.evaluate();
    ++version_;
    drained_ = false;
    local_.launch_on_device(bindings_.addresses());
    local_.run_on_host(bindings_.addresses());
  }

  bool try_send(detail::SendRing& ring, const detail::RelayHeader& header) {
    host::Stopwatch watch;
    ring.advance();
    statistics_.wait_s += watch.lap_s();
    if (!ring.pack(bindings_.addresses(), header)) return false;
    statistics_.staging_s += watch.lap_s();
    ring.advance();
    ring.count_one(statistics_);
    statistics_.wait_s += watch.lap_s();
    return true;
  }

  int take_newest() {
    drained_ = false;
    advance_sends();
    host::Stopwatch watch;
    int updated = 0;
    for (std::size_t i = 0; i < receives_.size(); ++i) {
      const bool fresh = receives_[i].advance();
      statistics_.wait_s += watch.lap_s();
      if (!fresh) continue;
      sources_[i].version = receives_[i].unpack(bindings_.addresses());
      statistics_.staging_s += watch.lap_s();
      ++updated;
    }
    return updated;
  }

  // Each of these may use those above it, up to its destruction.
  Communicator comm_;
  std::vector<Buffer<std::byte>> buffers_;
  std::unique_ptr<detail::Queue> queue_;
  detail::LocalPacker local_;
  std::vector<detail::SendRing> sends_;
  std::vector<detail::ReceiveRing> receives_;

  detail::Bindings bindings_;
  multigrain::detail::ThreadGuard guard_;
  std::vector<Source> sources_;
  Statistics statistics_;
  Index version_ = 0;
  bool drained_ = true;
};

Relay::Relay(const Grid& grid, const std::vector<Field>& fields, const RelayOptions& options) {
  multigrain::detail::check_mpi_thread();
  if (grid.rehearsal() != nullptr)
    throw InputError("halo relay: its messages depend on when they arrive, so it cannot be rehearsed");
  multigrain::detail::require_same(grid.comm(), wire::pack(options.in_flight), "halo relay: in_flight");
  if (options.in_flight < 1 || options.in_flight > 64)
    throw InputError("halo relay: in_flight must be from 1 to 64");
  const detail::Plan plan(grid, fields,
                          {.corners = options.corners,
                           .max_message_bytes = options.max_message_bytes,
                           .simulate_device = options.simulate_device});
  state_ = std::make_unique<State>(plan, options.in_flight);
}

Relay::Relay(Relay&&) noexcept = default;

Relay& Relay::operator=(Relay&& other) noexcept {
  Relay replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Relay::~Relay() {
  if (state_) state_->abandon_open_messages();
}

Relay::State& Relay::state() const {
  if (!state_) throw InputError("halo relay: it has been moved from");
  return *state_;
}

bool Relay::publish(gpu::StreamHandle stream, RimState rim) {
  const TraceRange range("halo publish");
  return state().publish(stream, rim);
}

int Relay::collect(gpu::StreamHandle stream) {
  const TraceRange range("halo collect");
  return state().collect(stream);
}

void Relay::drain(gpu::StreamHandle stream, RimState rim) {
  const TraceRange range("halo drain");
  state().drain(stream, rim);
}

void Relay::progress() { state().progress(); }
void Relay::rebind(std::size_t field, void* data) { state().rebind(field, data); }
std::span<const Source> Relay::sources() const { return state().sources(); }
Statistics Relay::statistics() const { return state().statistics(); }

}  // namespace multigrain::halo
