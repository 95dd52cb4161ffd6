#pragma once

#include <multigrain/core/gpu.hpp>
#include <multigrain/halo/field.hpp>
#include <multigrain/halo/statistics.hpp>

#include <memory>
#include <span>
#include <vector>

namespace multigrain::halo {

/// The same on all ranks, but for `simulate_device`. See ExchangeOptions.
struct RelayOptions {
  bool corners = true;
  /// The most messages to one neighbour that it has not yet begun to receive.
  int in_flight = 2;
  Index max_message_bytes = Index{1} << 30;
  bool simulate_device = false;
};

/// A rank that owns part of this rank's halo.
struct Source {
  int rank = 0;
  /// Which of its calls to publish() or drain() the halo now holds, counted from 1. 0 before the first.
  Index version = 0;
};

/// Whether the owned cells may differ from those of the last publish().
enum class RimState { changed, unchanged };

/// The never-blocking exchange, for asynchronous iterations. Each rank publishes and collects at its own
/// pace. A neighbour's part of the halo always comes whole from one of its rims, and never from an older one
/// than before. GPU fields are staged, in order with the work on `stream`.
///
/// Construction and drain() are collective. Drain before destruction, or the buffers are never freed.
/// The rule on threads is that of Exchange.
class Relay {
 public:
  Relay(const Grid& grid, const std::vector<Field>& fields, const RelayOptions& options = {});
  Relay(Relay&&) noexcept;
  Relay& operator=(Relay&&) noexcept;
  ~Relay();

  /// Sends the rim as it is now, and fills the halo cells that this rank owns itself. A neighbour with
  /// `in_flight` messages outstanding is passed over, and gets a later rim. True if none was.
  /// An unchanged rim keeps its version, and goes only to the neighbours that were passed over.
  bool publish(gpu::StreamHandle stream = nullptr, RimState rim = RimState::changed);

  /// Writes each neighbour's newest rim into the halo, and drops older ones. Returns how many had news.
  int collect(gpu::StreamHandle stream = nullptr);

  /// Moves sends on during long work, and touches no field. A GPU rim leaves at the first call of any kind
  /// that finds it packed.
  void progress();

  /// Waits until no message is left and every halo holds its owner's present values. The relay can then be
  /// used again. A neighbour that has been sent an unchanged rim since the last drain gets a few bytes in
  /// its place, and unpacks its copy again.
  void drain(gpu::StreamHandle stream = nullptr, RimState rim = RimState::changed);

  /// As Exchange::rebind.
  void rebind(std::size_t field, void* data);

  [[nodiscard]] std::span<const Source> sources() const;
  [[nodiscard]] Statistics statistics() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace multigrain::halo
