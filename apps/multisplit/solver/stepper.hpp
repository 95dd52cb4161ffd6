// The time steps on a rank that has a subdomain, and the output that falls due in them.
#pragma once

#include <multigrain/core/placement.hpp>

#include "multisplit/kernels/case_kernels.hpp"
#include "multisplit/solver/space/probes.hpp"
#include "multisplit/solver/time/integrator.hpp"

namespace multigrain::multisplit {

struct Options {
  Device device = Device::cpu;  ///< This rank's: the CPU, or its current GPU.
  halo::ExchangeOptions exchange;
  std::vector<double> weights;             ///< One for each rank; by default all alike. See partition().
  std::string gpu_remedy = "use the CPU";  ///< Ends the refusal of rate laws that a GPU cannot hold.
  /// For GPU kernels with the case's rate laws in them. Without one, the rate laws are interpreted.
  std::shared_ptr<app::KernelCompiler> compiler;
  Compiling compiling = Compiling::automatic;
};

/// Takes the concentrations at the case's output times, on all ranks with a subdomain together.
class FieldSink {
 public:
  virtual ~FieldSink() = default;
  /// `values` are the owned ones, in the order (species, z, y, x).
  virtual void write(const Subdomain& domain, double time, std::vector<double> values) = 0;
};

/// All that a restart needs besides the fields.
struct SavedState {
  Progress progress;
  ProbeSeries probes;
  /// Of the owned columns at each known state, if the flow is corrected in each step. They may be absent.
  std::vector<std::vector<double>> volumes;
};

/// Members are collective over the subdomains, unless they only give a value.
class Stepper {
 public:
  /// Does not communicate. The arguments must outlive it.
  Stepper(const Case& problem, const Discretisation& discrete, const Subdomain& domain,
          const Options& options);

  /// Comes before start() or resume(). Corrects the flow, or prepares to; returns why it is refused, or
  /// nothing.
  std::string balance_water();
  /// `initial` holds the owned values, species by species.
  void start(std::span<const double> initial);
  /// In its place, once the fields are where Integrator::resume expects them.
  void resume(SavedState saved);
  /// From then on, and at once those that are due at the start.
  void send_fields_to(FieldSink& sink);

  /// Takes one step. Returns why it could not, if so.
  std::optional<Breakdown> advance();
  /// All but the ending, the breakdown, the layout's bytes and the warnings, to which it may add.
  Results summarise();

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const LocalSystem& system() const { return system_; }
  [[nodiscard]] const Integrator& integrator() const { return integrator_; }
  /// SavedState::volumes.
  [[nodiscard]] std::vector<std::vector<double>> past_volumes() const;
  [[nodiscard]] const Probes& probes() const { return probes_; }
  [[nodiscard]] CaseKernels& case_kernels() { return case_kernels_; }
  [[nodiscard]] Splitting& splitting() { return splitting_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// The owned values of the newest state, species by species.
  [[nodiscard]] std::vector<double> state() const {
    return workspace_.domain.download(*backend_, integrator_.past(0));
  }

 private:
  [[nodiscard]] Water* moving_water() const { return water_ && water_->moves() ? water_.get() : nullptr; }
  void record_due_output();

  const Case& case_;
  halo::ExchangeOptions exchange_;
  CaseKernels case_kernels_;
  std::unique_ptr<Backend> backend_;
  Workspace workspace_;
  LocalSystem system_;
  std::unique_ptr<Water> water_;  ///< If the flow is corrected.
  Sources sources_;
  Probes probes_;
  Splitting splitting_;
  Integrator integrator_;
  FieldSink* sink_ = nullptr;
  std::size_t next_field_ = 0, next_probe_ = 0;
  Index steps_ = 0;
  std::vector<std::string> warnings_;
};

/// The most memory that a Stepper takes.
struct Footprint {
  Footprint(const Case& problem, const Discretisation& discrete, const Subdomain& domain);

  [[nodiscard]] app::MemoryNeed on(Device device) const {
    return device == Device::gpu ? app::MemoryNeed{staging_bytes, device_bytes}
                                 : app::MemoryNeed{staging_bytes + device_bytes};
  }

  double device_bytes;
  double staging_bytes;  ///< On the host, for fields on their way in or out.
};

}  // namespace multigrain::multisplit
