// The device that a rank computes on: its memory, and the loops around the kernels.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "multisplit/kernels/forcing.hpp"
#include "multisplit/kernels/vectors.hpp"
#include "multisplit/kernels/water.hpp"

namespace multigrain::multisplit {

using Kernel = std::variant<Factor, Residual, KrylovStep, Combine, Products, Predict, EstimateErrors, Leaps,
                            Evaluate, ColumnFlows, CorrectFlow, Continuity, WeighPast, HinderSettling,
                            AddLoads, BoundaryFluxes, Scatter, Gather>;

/// The range of a kernel that goes through a list.
inline Cells list_of(Index items) { return {.end = {static_cast<int>(items), 1, 1}}; }

/// Cells next to each other along x, or the items of a list.
struct RowPart {
  int j = 0, begin = 0, end = 0;
};

/// All work is ordered as it is asked for. The host waits for it only when it needs a result.
class Backend {
 public:
  /// A kernel's results outlast this many more of its type.
  static constexpr int kept_results = 3;

  /// A kernel that has been started.
  struct Pending {
    int place = 0;  ///< Of its results, from 0 to `result_places`.
    int count = 0;
  };
  static constexpr int result_places = std::variant_size_v<Kernel> * (kept_results + 1);

  virtual ~Backend() = default;

  /// From now on, kernels within `cells` that may skip land visit only these columns, which are in the order
  /// of memory.
  virtual void set_water(const Cells& cells, std::vector<RowPart> columns) = 0;
  /// Announces a sweeping kernel, which may then be compiled for its program and its factors' pattern.
  virtual void prepare(const Kernel& /*kernel*/, const Cells& /*cells*/) {}

  virtual Pending start(const Kernel& kernel, const Cells& cells) = 0;
  /// Waits for the kernel's sums and then its peaks.
  virtual std::span<const double> results(Pending pending) = 0;
  std::span<const double> run(const Kernel& kernel, const Cells& cells) {
    return results(start(kernel, cells));
  }
  /// Whether waiting for a result costs about as much as a kernel on that many unknowns. Kernels that will
  /// probably be needed are then better started at once.
  [[nodiscard]] virtual bool waits_are_dear(Index /*unknowns*/) const { return false; }
  /// Whether it has kernels for dense factors.
  [[nodiscard]] virtual bool holds_dense_factors() const { return true; }

  /// Either side may be on the host, and is free again on return; but a pinned source only after the next
  /// wait.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void zero(std::span<double> values) = 0;
  virtual void drain() = 0;
  [[nodiscard]] virtual Memory memory() const = 0;
  [[nodiscard]] virtual gpu::StreamHandle stream() const = 0;

  template <class T>
  Buffer<T> upload(const std::vector<T>& values) {
    Buffer<T> buffer(static_cast<Index>(values.size()) + 1, memory());
    copy(buffer.data(), values.data(), values.size() * sizeof(T));
    return buffer;
  }
  template <class T>
  std::vector<T> download(const T* values, Index count) {
    std::vector<T> copied(count);
    copy(copied.data(), values, count * sizeof(T));
    return copied;
  }

 protected:
  int next_place(const Kernel& kernel) {
    int& last = last_places_[kernel.index()];
    last = (last + 1) % (kept_results + 1);
    return static_cast<int>(kernel.index()) * (kept_results + 1) + last;
  }

 private:
  std::array<int, std::variant_size_v<Kernel>> last_places_{};
};

/// The most results of any kernel.
inline constexpr int most_results = BoundaryFluxes::per_species * most_species;

class CaseKernels;

std::unique_ptr<Backend> make_cpu_backend();
/// On the current GPU. Defined only where gpu::built. `remedy` ends the refusal of too large a program.
/// `compiled` must outlive it.
std::unique_ptr<Backend> make_gpu_backend(const std::string& remedy, CaseKernels& compiled);

/// The number of species if `kernel` sweeps with dense factors, else 0.
template <class Some>
int dense_species(const Some& kernel) {
  if constexpr (Some::sweeps) {
    if (kernel.columns.factors.step_count == 0) return kernel.columns.transport.species;
  }
  return 0;
}

/// Calls `call(std::integral_constant<int, dense_species(kernel)>{})`.
template <int count = most_dense_species, class Some, class Call>
void with_dense_species(const Some& kernel, Call&& call) {
  if constexpr (Some::sweeps && count > 0) {
    if (dense_species(kernel) == count) return call(std::integral_constant<int, count>{});
    with_dense_species<count - 1>(kernel, call);
  } else {
    call(std::integral_constant<int, 0>{});
  }
}

}  // namespace multigrain::multisplit
