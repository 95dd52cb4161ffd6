// A new kind of sensor is one file with a function like those below, and one line in NodeMeter's constructor.
#pragma once

#include <multigrain/meter/node_meter.hpp>

#include <functional>
#include <string>
#include <vector>

namespace multigrain::meter {

struct Sensor {
  std::string part;
  Kind kind = Kind::cpu;
  std::string note;  ///< What is read, or why nothing can be.
  /// Joules since some fixed moment. Throws Error on failure. Empty if the part has no usable sensor.
  std::function<double()> read;
  double step_s = 0;  ///< How often the hardware updates the reading.
  double poll_s = 0;  ///< The longest gap between reads that loses nothing; 0 for any.
};

/// One sensor for each package and each package's memory, or a single one that says why there are none.
std::vector<Sensor> rapl_sensors(const SensorOptions& options);

/// One sensor for each UUID.
std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options);

}  // namespace multigrain::meter
