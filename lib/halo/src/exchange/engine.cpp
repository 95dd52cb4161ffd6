#include "exchange/engine.hpp"

#include <multigrain/core/trace.hpp>

#include <atomic>

#include "mpi/abandon.hpp"
#include "variants/rehearsed.hpp"

namespace multigrain::halo::detail {
namespace {

/// The same reads of the buffer as `message` makes, with the writes sent to scratch memory.
MessageLayout diverted(MessageLayout message, const Plan& plan, std::vector<Buffer<std::byte>>& scratch) {
  std::array<std::byte*, 2> host_and_device{};
  for (Copy& copy : message.copies) {
    const bool on_device = plan.on_device[copy.field];
    std::byte*& target = host_and_device[on_device ? 1 : 0];
    if (target == nullptr) {
      scratch.push_back(on_device ? device_buffer(plan, message.bytes) : Buffer<std::byte>(message.bytes));
      target = scratch.back().data();
    }
    copy.to = copy.from;
    copy.to.buffer = target;
    copy.operation = Operation::copy;
  }
  return message;
}

std::unique_ptr<Routes> routes_of(const TransportEntry& transport, const Plan& plan, MPI_Comm comm) {
  try {
    return transport.make(plan, comm);
  } catch (const Error& error) {
    // Nothing can stand in for the plainest transport.
    if (transport.id == Transport::staged) throw;
    throw Unavailable(error.what());
  }
}

}  // namespace

Engine::Engine(const Plan& plan, const VariantEntry& variant, const TransportEntry& transport,
               Purpose purpose)
    : comm_(Communicator::duplicate(plan.grid.comm())),
      routes_(routes_of(transport, plan, comm_.get())),
      bindings_(plan),
      guard_(plan.options.any_thread ? ThreadGuard::Callers::any : ThreadGuard::Callers::first),
      has_links_(!plan.links.empty()),
      has_fills_(plan.has_fills && !plan.options.reverse),
      reverse_(plan.options.reverse) {
  agree(comm_.get(), [&] {
    if (has_links_ || has_fills_ || !plan.local.empty()) queue_ = queue_for(plan);
    prepare_packers(plan, purpose);
    const Messages messages = list_messages(plan);
    mpi_calls_ =
        plan.grid.rehearsal() != nullptr ? rehearsed_calls(plan, variant.id) : variant.make(messages);
  });
}

Engine::~Engine() {
  // After an abandoned exchange, MPI or a neighbour may yet use the buffers.
  if (phase_ != Phase::idle) abandon(std::move(routes_));
}

void Engine::prepare_packers(const Plan& plan, Purpose purpose) {
  std::vector<MessageLayout> incoming;
  for (const Link& link : plan.links)
    incoming.push_back(purpose == Purpose::exchange ? link.in : diverted(link.in, plan, scratch_));
  for (const Route& route : routes_->of_links)
    if (route.shared) turns_ = 2;

  if (purpose == Purpose::exchange && !reverse_) local_ = LocalPacker(plan, queue_.get());

  for (int turn = 0; turn < turns_; ++turn) {
    PackingList out(plan);
    PackingList in(plan);
    for (std::size_t i = 0; i < plan.links.size(); ++i) {
      out.pack(plan.links[i].out, routes_->of_links[i].out[turn]);
      in.unpack(incoming[i], routes_->of_links[i].in[turn]);
    }
    // A rank's own terms take their place among the neighbours'.
    if (purpose == Purpose::exchange && reverse_)
      for (const Copy& copy : plan.local) in.add(copy);
    packers_[turn] = Packer(out, queue_.get());
    unpackers_[turn] = Packer(in, queue_.get());
  }
}

Messages Engine::list_messages(const Plan& plan) {
  Messages messages{.comm = comm_.get()};
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const Route& route = routes_->of_links[i];
    const auto list = [&](std::vector<Message>& all, const MessageBuffer& buffer,
                          const MessageLayout& message) {
      const auto parts =
          route.shared ? std::vector{Message{.peer = link.peer}}
                       : in_parts(buffer.data, message.bytes, link.peer, plan.options.max_message_bytes);
      all.insert(all.end(), parts.begin(), parts.end());
    };
    list(messages.receives, route.in[0], link.in);
    list(messages.sends, route.out[0], link.out);
    (link.same_node ? traffic_.intra_node_bytes : traffic_.inter_node_bytes) += link.out.bytes;
  }
  traffic_.messages = std::ssize(messages.sends);
  return messages;
}

void Engine::require_idle() const {
  if (phase_ != Phase::idle) throw InputError("halo exchange: the last exchange has not been finished");
}

void Engine::begin(gpu::StreamHandle stream, host::Stopwatch& watch) {
  require_idle();
  bindings_.require_device();
  local_.evaluate();
  phase_ = has_links_ ? Phase::packing : Phase::arrived;
  started_on_ = stream;
  if (queue_) {
    queue_->follow(stream);
    if (has_fills_) {  // The interior reaches to the walls, so the caller's next kernel reads these.
      local_.launch_on_device(bindings_.addresses());
      queue_->precede(stream);
    }
    packers_[turn_].launch_on_device(bindings_.addresses());
    if (!has_fills_) local_.launch_on_device(bindings_.addresses());
  }
  packers_[turn_].run_on_host(bindings_.addresses());
  if (has_links_ && !queue_) {
    host_staging_s_ += watch.lap_s();
    send();
    wait_s_ += watch.lap_s();
  }
  // These come last, so that the messages travel meanwhile.
  if (!local_.uses_host() && !queue_) return;
  local_.run_on_host(bindings_.addresses());
  host_staging_s_ += watch.lap_s();
}

// The device must have packed this exchange, and unpacked the last one from the buffers that now receive.
void Engine::send() {
  std::atomic_thread_fence(std::memory_order_release);
  phase_ = Phase::in_flight;
  mpi_calls_->begin();
}

void Engine::arrive() {
  std::atomic_thread_fence(std::memory_order_acquire);
  phase_ = Phase::arrived;
  if (!reverse_) unpackers_[turn_].launch_on_device(bindings_.addresses());
}

void Engine::complete(gpu::StreamHandle stream, host::Stopwatch& watch) {
  if (phase_ == Phase::packing) {
    packers_[turn_].wait_for_device();
    unpackers_[turns_ - 1 - turn_].wait_for_device();
    watch.lap_s();  // The caller's kernels ran, or the queue counts the time itself.
    send();
  }
  if (phase_ == Phase::in_flight) {
    mpi_calls_->wait();
    wait_s_ += watch.lap_s();
    arrive();
  }
  if (reverse_ && queue_) {  // The caller's kernels may have written owned cells since the start.
    queue_->follow(started_on_);
    if (stream != started_on_) queue_->follow(stream);
    unpackers_[turn_].launch_on_device(bindings_.addresses());
  }
  unpackers_[turn_].run_on_host(bindings_.addresses());
  host_staging_s_ += watch.lap_s();
  if (queue_) queue_->precede(stream);
  turn_ = turns_ - 1 - turn_;
  ++exchanges_;
  phase_ = Phase::idle;
}

ThreadGuard::Lock Engine::enter() {
  auto lock = guard_.enter();
  bindings_.require_device();
  return lock;
}

void Engine::start(gpu::StreamHandle stream) {
  const auto lock = guard_.enter_collective();
  const TraceRange range("halo start");
  host::Stopwatch watch;
  begin(stream, watch);
}

bool Engine::progress() {
  const auto lock = enter();
  if (phase_ == Phase::arrived) return true;
  if (phase_ == Phase::packing &&
      !(packers_[turn_].device_done() && unpackers_[turns_ - 1 - turn_].device_done()))
    return false;
  host::Stopwatch watch;
  if (phase_ == Phase::packing) send();
  const bool arrived = mpi_calls_->test();
  wait_s_ += watch.lap_s();
  if (arrived) arrive();
  return arrived;
}

void Engine::finish(gpu::StreamHandle stream) {
  const TraceRange range("halo finish");
  host::Stopwatch watch;
  complete(stream, watch);
}

void Engine::run(gpu::StreamHandle stream) {
  const auto lock = guard_.enter_collective();
  const TraceRange range("halo exchange");
  host::Stopwatch watch;
  begin(stream, watch);
  complete(stream, watch);
}

void Engine::rebind(std::size_t field, void* data) {
  require_idle();
  bindings_.rebind(field, data);
}

Statistics Engine::statistics() const {
  return {.wait_s = wait_s_,
          .staging_s = host_staging_s_ + (queue_ ? queue_->busy_s() : 0),
          .intra_node_bytes = exchanges_ * traffic_.intra_node_bytes,
          .inter_node_bytes = exchanges_ * traffic_.inter_node_bytes,
          .messages = exchanges_ * traffic_.messages};
}

}  // namespace multigrain::halo::detail
