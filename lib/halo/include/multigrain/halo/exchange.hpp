#pragma once

#include <multigrain/core/gpu.hpp>
#include <multigrain/halo/field.hpp>
#include <multigrain/halo/statistics.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace multigrain::halo {

/// The MPI calls that carry the messages.
enum class Variant {
  sync,        ///< Blocking send-receive, as soon as the rim is packed.
  async,       ///< Non-blocking sends and receives.
  persistent,  ///< The same, with requests that are made once.
  automatic
};

/// The memory that the messages pass through.
enum class Transport {
  staged,  ///< Pinned host buffers. For host fields it is the same as `direct`.
  direct,  ///< MPI reads buffers beside the fields. For GPU fields it must be CUDA-aware, and
           ///< `automatic` tries it only if MULTIGRAIN_CUDA_AWARE_MPI is 1.
  ipc,     ///< Inside a node, the neighbour's own buffer: by CUDA IPC between GPU ranks, by shared memory
           ///< between host ranks. Other messages are staged.
  automatic
};

enum class Direction {
  forward,  ///< Fills the halos.
  /// Adds each halo cell to the cell that `forward` would fill it from, and leaves the halos as they are.
  /// A cell gets its terms by ascending rank, and those of one rank by ascending k, j and i.
  reverse
};

/// The enumerator's name, except that `automatic` is "auto".
std::string_view name(Variant variant);
std::string_view name(Transport transport);

/// Asks the MPI library that is loaded now. MULTIGRAIN_CUDA_AWARE_MPI=0 or 1 overrides its answer.
bool mpi_is_cuda_aware();

/// The same on all ranks. `automatic` times the candidates once, during construction.
struct ExchangeOptions {
  Variant variant = Variant::persistent;
  Transport transport = Transport::automatic;
  /// Whether to fill the cells that lie beyond the block on two or three axes at once.
  bool corners = true;
  /// A longer message goes in parts. At most 2^31 - 1.
  Index max_message_bytes = Index{1} << 30;
  /// For tests without a GPU: host fields take the GPU's path, on a simulated stream. May differ by rank.
  bool simulate_device = false;
  /// Under MPI_THREAD_MULTIPLE, lets the threads of a parallel region take turns at start() and run(), as in
  /// `omp single` or tasks. Otherwise only the first to call there may. May differ by rank.
  bool any_thread = false;
  Direction direction = Direction::forward;
};

/// A candidate that was timed.
struct Trial {
  Variant variant;
  Transport transport;
  double exchange_s;
};

namespace detail {
class Engine;
}

/// An exchange under way. Until finish(), do not touch the halos, nor write the cells that neighbours need.
/// The fills that a stencil reads from Grid::interior() are an exception: start() has written them. A reverse
/// exchange touches no owned cell before finish().
class [[nodiscard]] Pending {
 public:
  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending&& other) noexcept(false);
  /// Finishes, or abandons if an exception is unwinding.
  ~Pending() noexcept(false);

  /// Moves the messages on. Call it now and then during interior work, from the thread that may call MPI:
  /// most MPIs move long messages only inside their own calls. True once finish() would not wait.
  bool progress();

  /// Waits for the neighbours. Host halos are then filled. GPU halos are filled for all work that is queued
  /// from now on, on the stream given to start(); the host does not wait for that.
  void finish();
  /// The same, but for the work on `stream` instead.
  void finish(gpu::StreamHandle stream);

  /// Gives up without waiting, before the job is ended. The exchange is then unusable.
  void abandon() noexcept { engine_.reset(); }

 private:
  friend class Exchange;
  Pending(std::shared_ptr<detail::Engine> engine, gpu::StreamHandle stream);

  std::shared_ptr<detail::Engine> engine_;
  gpu::StreamHandle stream_;
  int exceptions_;
};

/// A plan that fills the halos of some fields, with one message to each neighbour. Halo cells beyond a
/// non-periodic edge follow the field's `boundary`. GPU fields must be on the current device.
///
/// Construction, each exchange and destruction are collective. The constructor reads the fields but does not
/// write them, and throws the same error on every rank. Nothing is allocated after it. A plan may be moved,
/// and may outlive its grid and MPI_Finalize.
///
/// One thread at a time may use it, and only one that MPI's thread level allows. Others get InputError.
class Exchange {
 public:
  Exchange(const Grid& grid, const std::vector<Field>& fields, const ExchangeOptions& options = {});
  Exchange(const Grid& grid, const std::vector<Field>& fields, Variant variant)
      : Exchange(grid, fields, ExchangeOptions{.variant = variant}) {}
  Exchange(Exchange&&) noexcept = default;
  Exchange& operator=(Exchange&&) noexcept = default;

  /// Host fields are packed at once. GPU fields are packed on the plan's own high-priority stream, after the
  /// work already queued on `stream`, and the host does not wait. One exchange of a plan runs at a time.
  Pending start(gpu::StreamHandle stream = nullptr);
  /// start() and finish().
  void run(gpu::StreamHandle stream = nullptr);

  /// Points a field at another array with the same layout, in the same kind of memory and on the same GPU.
  /// Not collective.
  void rebind(std::size_t field, void* data);

  /// Never `automatic`, and the same on all ranks.
  [[nodiscard]] Variant variant() const { return variant_; }
  [[nodiscard]] Transport transport() const { return transport_; }
  [[nodiscard]] Direction direction() const { return direction_; }
  /// What was timed to choose them.
  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  /// One line that gives the choice, and why any transport was ruled out.
  [[nodiscard]] const std::string& report() const { return report_; }

  /// Since construction, without the trials.
  [[nodiscard]] Statistics statistics() const;

 private:
  std::shared_ptr<detail::Engine> engine_;
  Variant variant_;
  Transport transport_;
  Direction direction_;
  std::vector<Trial> trials_;
  std::string report_;
};

}  // namespace multigrain::halo
