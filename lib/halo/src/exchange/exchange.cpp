#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/exchange.hpp>

#include <exception>

#include "exchange/tuner.hpp"

namespace multigrain::halo {
namespace {

detail::Engine& engine_of(const std::shared_ptr<detail::Engine>& engine) {
  if (!engine) throw InputError("halo exchange: this plan has been moved from");
  return *engine;
}

}  // namespace

std::string_view name(Variant variant) {
  for (const auto& entry : detail::variants)
    if (entry.id == variant) return entry.name;
  return "auto";
}

std::string_view name(Transport transport) {
  for (const auto& entry : detail::transports)
    if (entry.id == transport) return entry.name;
  return "auto";
}

Exchange::Exchange(const Grid& grid, const std::vector<Field>& fields, const ExchangeOptions& options)
    : direction_(options.direction) {
  multigrain::detail::check_mpi_thread();
  multigrain::detail::require_same(grid.comm(), wire::pack(options.variant, options.transport),
                                   "halo exchange: the variant and the transport");
  const detail::Plan plan(grid, fields,
                          {.corners = options.corners,
                           .max_message_bytes = options.max_message_bytes,
                           .simulate_device = options.simulate_device,
                           .any_thread = options.any_thread,
                           .reverse = options.direction == Direction::reverse});
  try {
    detail::Choice choice = detail::choose(plan, options.variant, options.transport);
    const auto purpose = grid.rehearsal() != nullptr ? detail::Purpose::trial : detail::Purpose::exchange;
    engine_ = std::make_shared<detail::Engine>(plan, *choice.variant, *choice.transport, purpose);
    variant_ = choice.variant->id;
    transport_ = choice.transport->id;
    trials_ = std::move(choice.trials);
    report_ = std::move(choice.report);
  } catch (const detail::Unavailable& error) {
    if (options.transport == Transport::automatic) throw Error(error.what());
    throw InputError("the halo transport " + std::string(name(options.transport)) +
                     " cannot be used, because " + error.what() + "; choose staged or auto");
  }
}

Pending Exchange::start(gpu::StreamHandle stream) {
  engine_of(engine_).start(stream);
  return {engine_, stream};
}

void Exchange::run(gpu::StreamHandle stream) { engine_of(engine_).run(stream); }
void Exchange::rebind(std::size_t field, void* data) { engine_of(engine_).rebind(field, data); }
Statistics Exchange::statistics() const { return engine_of(engine_).statistics(); }

Pending::Pending(std::shared_ptr<detail::Engine> engine, gpu::StreamHandle stream)
    : engine_(std::move(engine)), stream_(stream), exceptions_(std::uncaught_exceptions()) {}

// NOLINTNEXTLINE(performance-noexcept-move-constructor): it finishes the exchange that it replaces
Pending& Pending::operator=(Pending&& other) noexcept(false) {
  finish();
  engine_ = std::move(other.engine_);
  stream_ = other.stream_;
  exceptions_ = other.exceptions_;
  return *this;
}

Pending::~Pending() noexcept(false) {
  if (engine_ && std::uncaught_exceptions() <= exceptions_ && mpi_is_active()) finish();
}

bool Pending::progress() {
  multigrain::detail::require_mpi_thread();
  return !engine_ || engine_->progress();
}

void Pending::finish() { finish(stream_); }

void Pending::finish(gpu::StreamHandle stream) {
  multigrain::detail::require_mpi_thread();
  if (!engine_) return;
  // A thread that is refused must leave the exchange pending. The engine must outlive the lock.
  std::shared_ptr<detail::Engine> engine;
  const auto lock = engine_->enter();
  engine = std::move(engine_);
  engine->finish(stream);
}

}  // namespace multigrain::halo
