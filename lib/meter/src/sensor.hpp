// A new family of sensors is one file with a function like those below, and one line in sensor.cpp.
#pragma once

#include <multigrain/meter/node_meter.hpp>

#include <functional>
#include <string>
#include <vector>

namespace multigrain::meter {

struct Sensor {
  std::string part;
  Kind kind = Kind::cpu;  ///< `rest` is a meter of the whole node, with all other parts in it.
  std::string note;       ///< What is read, or why nothing can be.
  /// Joules since some fixed moment. Throws Error on failure. Empty if the part has no usable sensor.
  std::function<double()> read;
  double step_s = 0;  ///< How often the hardware updates the reading.
  double poll_s = 0;  ///< The longest gap between reads that loses nothing; 0 for any.
  /// The present state. Never throws. Without it, a trace takes its power from `read`.
  std::function<Reading()> gauge;
  /// Limits and other users. Never throws. May be empty.
  std::function<Details()> settings;
};

// Each gives one sensor for each part, or a single one that says why there are none.
std::vector<Sensor> cray_sensors(const SensorOptions& options);
std::vector<Sensor> rapl_sensors(const SensorOptions& options);
std::vector<Sensor> hwmon_sensors(const SensorOptions& options);
std::vector<Sensor> acpi_sensors(const SensorOptions& options);

/// One sensor for each UUID.
std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options);

/// As visible_gpus(), but throws Error if NVML cannot be used.
std::vector<std::string> nvml_visible_gpus(const SensorOptions& options);

/// The sensors to read on this node, such that none but a meter of the whole node overlaps another.
std::vector<Sensor> choose_sensors(const std::vector<std::string>& gpu_uuids, const SensorOptions& options);

/// Joules by the trapezoid rule, from a function that gives watts.
std::function<double()> integral_of(std::function<double()> watts);

}  // namespace multigrain::meter
