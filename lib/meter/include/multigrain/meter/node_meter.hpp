// The energy sensors of one node. Needs no MPI.
#pragma once

#include <multigrain/meter/energy.hpp>

#include <memory>
#include <string>
#include <vector>

namespace multigrain::meter {

struct SensorOptions {
  std::string sysfs = "/sys";
  std::string nvml_library = "libnvidia-ml.so.1";  ///< Loaded at run time, if there are GPUs to read.
};

/// Reads the processors' sensors, and those of the GPUs with the given UUIDs. Between start() and stop() a
/// thread reads those that wrap around or give power alone. A sensor that fails is reported, never thrown.
class NodeMeter {
 public:
  explicit NodeMeter(const std::vector<std::string>& gpu_uuids, const SensorOptions& options = {});
  NodeMeter(NodeMeter&&) noexcept;
  NodeMeter& operator=(NodeMeter&&) noexcept;
  ~NodeMeter();

  void start();
  /// Reads every sensor now, as the thread does from time to time.
  void sample();
  /// The energy since start(). There is always a part for the processors and one for each GPU.
  std::vector<Part> stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace multigrain::meter
