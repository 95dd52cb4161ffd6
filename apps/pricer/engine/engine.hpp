// Simulates tiles of paths on one device. It knows nothing of MPI, nor of how the tiles were shared out.
#pragma once

#include <multigrain/core/placement.hpp>

#include <cmath>
#include <memory>

#include "pricer/engine/tally.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

class Engine {
 public:
  virtual ~Engine() = default;

  /// Starts on a job, with no tiles done. The job must live until collect().
  virtual void begin(const Job& job) = 0;
  /// Returns when the tiles are done. Ranges may come in any order.
  virtual void simulate(const TileRange& tiles) = 0;
  /// Adds the sums of all tiles since begin() to `tally`.
  virtual void collect(Tally& tally) = 0;

  /// How many asset-steps keep the device busy for long enough that a call's own cost does not count.
  [[nodiscard]] virtual double batch_asset_steps() const = 0;
  /// How many tiles it works on at once.
  [[nodiscard]] virtual Index parallel_tiles() const = 0;

  /// Throws InputError if it holds more of a GPU's memory than this; and later, before it would.
  void limit_gpu_memory(double bytes);

 protected:
  /// To be called before it takes that much more.
  void claim_gpu_memory(double bytes);

 private:
  double gpu_bytes_ = 0;
  double most_gpu_bytes_ = HUGE_VAL;
};

/// A GPU's engine takes the current device, and loads its kernels at once.
std::unique_ptr<Engine> make_engine(Device device);

std::unique_ptr<Engine> make_cpu_engine();
std::unique_ptr<Engine> make_gpu_engine();

}  // namespace multigrain::pricer
