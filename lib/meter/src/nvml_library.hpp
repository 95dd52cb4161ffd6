// NVIDIA's management library. It is loaded at run time, and its few functions are declared here, because
// neither it nor its header need be on the machine that builds. All of them only read.
#pragma once

#include <multigrain/core/shared_library.hpp>
#include <multigrain/meter/energy.hpp>

#include <memory>

namespace multigrain::meter {

/// Members throw Error on failure, unless they can give NaN or a default.
class Nvml {
 public:
  using Card = struct Opaque*;
  /// A module is a superchip: a processor with its GPUs.
  enum class Scope : unsigned { gpu, module };

  /// Starting NVML is slow, so a process does it once for each library.
  static std::shared_ptr<const Nvml> open(const std::string& file);
  explicit Nvml(const std::string& file);

  /// In the order of the PCI bus.
  [[nodiscard]] std::vector<Card> cards() const;
  /// By UUID, because NVML's numbers ignore CUDA_VISIBLE_DEVICES.
  [[nodiscard]] Card card(const std::string& uuid) const;
  [[nodiscard]] std::string uuid(Card card) const { return text("nvmlDeviceGetUUID", card); }
  [[nodiscard]] std::string model(Card card) const { return text("nvmlDeviceGetName", card); }
  /// MIG is on.
  [[nodiscard]] bool is_partitioned(Card card) const;
  /// The first NUMA node that is close to it, or 0.
  [[nodiscard]] int numa_node(Card card) const;

  [[nodiscard]] double millijoules(Card card) const;
  [[nodiscard]] double watts(Card card, Scope scope) const;
  [[nodiscard]] Reading state(Card card, Scope scope) const;
  [[nodiscard]] Details settings(Card card) const;

 private:
  [[nodiscard]] std::string text(const char* function, Card card) const;
  /// What a function puts in its last argument, or NaN.
  template <class... Arguments>
  double number(const char* function, Arguments... arguments) const;
  template <class... Arguments>
  int status_of(const char* function, Arguments... arguments) const;
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;

  SharedLibrary library_;
};

}  // namespace multigrain::meter
