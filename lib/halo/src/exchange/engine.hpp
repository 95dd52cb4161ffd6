// Runs a plan with one variant and one transport.
#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/core/stopwatch.hpp>
#include <multigrain/core/thread_guard.hpp>

#include "packing/local_packer.hpp"
#include "transports/transport.hpp"
#include "variants/variant.hpp"

namespace multigrain::halo::detail {

using multigrain::detail::ThreadGuard;

/// A transport cannot serve a plan. Every rank throws it, with the reason alone.
struct Unavailable : Error {
  using Error::Error;
};

/// A trial does the same work, but unpacks into scratch memory, so it leaves the fields as they are.
enum class Purpose { exchange, trial };

class Engine {
 public:
  /// Collective, and throws the same error on every rank.
  Engine(const Plan& plan, const VariantEntry& variant, const TransportEntry& transport, Purpose purpose);
  ~Engine();

  void start(gpu::StreamHandle stream);
  bool progress();
  /// The caller holds the lock that enter() gives.
  void finish(gpu::StreamHandle stream);
  void run(gpu::StreamHandle stream);

  /// Throws unless this thread may go on with an exchange that has been started.
  [[nodiscard]] ThreadGuard::Lock enter();

  void rebind(std::size_t field, void* data);
  [[nodiscard]] Statistics statistics() const;

 private:
  enum class Phase { idle, packing, in_flight, arrived };

  void prepare_packers(const Plan& plan, Purpose purpose);
  Messages list_messages(const Plan& plan);
  void require_idle() const;

  void begin(gpu::StreamHandle stream, host::Stopwatch& watch);
  void send();
  void arrive();
  void complete(gpu::StreamHandle stream, host::Stopwatch& watch);

  // Each of these may use those above it, up to its destruction.
  Communicator comm_;
  std::unique_ptr<Routes> routes_;
  std::vector<Buffer<std::byte>> scratch_;
  std::unique_ptr<Queue> queue_;
  LocalPacker local_;
  std::array<Packer, 2> packers_;
  std::array<Packer, 2> unpackers_;
  std::unique_ptr<MpiCalls> mpi_calls_;

  Bindings bindings_;
  ThreadGuard guard_;
  Phase phase_ = Phase::idle;
  bool has_links_;
  bool has_fills_;
  bool reverse_;
  gpu::StreamHandle started_on_ = nullptr;
  int turns_ = 1;  ///< How many sets of buffers the exchanges use in turn.
  int turn_ = 0;
  Index exchanges_ = 0;
  Statistics traffic_;  ///< Of one exchange.
  double wait_s_ = 0;
  double host_staging_s_ = 0;
};

}  // namespace multigrain::halo::detail
