// What a driver gives to the run sequence, and what it gets from it.
#pragma once

#include <multigrain/balance/calibration.hpp>
#include <multigrain/meter/record.hpp>
#include <nlohmann/json.hpp>

#include "common/checkpoint/checkpoint_target.hpp"
#include "common/cli/flags.hpp"
#include "common/input/input_files.hpp"
#include "common/output/json.hpp"
#include "common/output/outputs.hpp"
#include "common/solver/observer.hpp"

namespace multigrain::app {

struct Allocation;
class Dataset;
class Rehearsal;

/// It outlives the driver.
struct Context {
  MPI_Comm comm;
  const Flags& flags;
  Observer& observer;  ///< For the solver, and for the driver's own warnings.
  Device device;       ///< This rank's: cpu or gpu.
  double gpu_bytes;    ///< This rank's part of --gpu-memory.
  const Allocation& allocation;
  Dataset* fields;  ///< Unless it is null, the caller wants the fields here.
};

/// Besides those of the shared flags. Empty names are passed over.
struct Files {
  struct Output {
    std::string path;
    double netcdf_bytes = 0;  ///< The least room that it takes, if all ranks write it together.
    bool continued = false;   ///< A restart reads it, and goes on with it.
  };
  Words inputs;
  std::vector<Output> outputs;
  double checkpoint_bytes = 1;
  double field_bytes = 0;   ///< Of all that goes to Context::fields, as doubles.
  Index field_records = 0;  ///< The most that it has along its unlimited dimension.
};

/// A driver's work, as a range of like units.
struct Divisible {
  /// The sequence fills in its capacity and kind.
  balance::Workload workload;
  /// All that the costs depend on besides the hardware, so that a saved calibration of other work is noticed.
  std::string description;
  /// For that many units on this rank. Empty if memory does not grow with them.
  std::function<MemoryNeed(Index)> memory;
  double least_gain = balance::SplitOptions{}.least_gain;
};

struct Shares {
  std::vector<double> weights;       ///< One for each rank.
  std::vector<balance::Cost> costs;  ///< Likewise, or none unless the split is calibrated.
  balance::SplitOptions options;
};

struct Outcome {
  Ending ending = Ending::finished;
  std::optional<double> position;  ///< As for --stop-at. Nothing if the state is not worth a checkpoint.
  std::string place;               ///< The position in words, as in "sweep 40".
  meter::Activity activity;        ///< This rank's.
  double share = 0;                ///< This rank's part of the work, in any unit.
};

/// Rank 0's counts.
struct Report {
  std::string text;
  Json config = Json::object();   ///< Adds to the shared flags, or overrides them.
  Json results = Json::object();  ///< The sequence puts the ending in front.
  meter::Work work;
  double steps = 0;  ///< The solve's length, in the calibration's steps.
  std::optional<balance::Split>
      predicted;        ///< In its place, from a solver that splits several ranges itself.
  std::string failure;  ///< Why the solve broke down or its result is wrong, as the run's last line.
};

struct Rehearsed {
  std::string layout;  ///< Of the job, in a few words.
  Words assumptions;   ///< What one share cannot tell, and the flags that settle it.
};

/// Joins a solver to its files. The sequence calls each member once, on every rank and in this order. A rank
/// may communicate in all but the first two.
class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual Files files() const = 0;
  /// Only for a calibrated split.
  virtual Divisible work() = 0;
  /// All that comes before the clock starts, a restart too. Returns lines on the layout that it chose.
  virtual std::string set_up(const Shares& shares) = 0;
  /// The timed part. It returns with the GPU drained; a rank whose share is 0 may return early.
  virtual Outcome solve() = 0;
  /// If a checkpoint is wanted; and also during solve(), on the ranks that compute.
  virtual void save(const CheckpointTarget& target) = 0;
  virtual Report report() = 0;
  virtual void write(Outputs& outputs) = 0;

  /// For --rehearse, in place of all but files(): plays one rank of the job. By default it refuses.
  virtual Rehearsed rehearse(Rehearsal& rehearsal);
};

/// It holds the values of its own flags, so it serves one run.
struct Program {
  std::string name;      ///< "jacobi" for mg-jacobi.
  std::string usage;     ///< What follows the program's name.
  std::string summary;   ///< A sentence or two for --help.
  std::string examples;  ///< Lines for --help.
  Abilities abilities;
  /// Declares the driver's own flags.
  std::function<void(CommandLine&)> declare;
  /// Reads the model, without communicating. The input's path is empty if none was named.
  std::function<std::unique_ptr<Driver>(const Context&, const InputFile&)> read;
};

}  // namespace multigrain::app
