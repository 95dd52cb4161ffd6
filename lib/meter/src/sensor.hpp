// A new family of sensors is one file with a function like those below, and one line in sensor.cpp. A family
// only reads; Accumulator judges the readings.
#pragma once

#include <multigrain/meter/node_meter.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace multigrain::meter {

enum class Quantity { energy, power };

/// How to take the numbers that a sensor gives.
struct Scale {
  Quantity quantity = Quantity::energy;
  double unit = 1;    ///< In joules or watts.
  double range = 0;   ///< The count at which a counter wraps; 0 if it never does.
  double step_s = 0;  ///< How often the hardware updates the reading.
};

struct Sensor {
  std::string part;
  Kind kind = Kind::cpu;  ///< `rest` is a meter of the whole node, with all other parts in it.
  std::string note;       ///< What is read, or why nothing can be.
  /// The hardware's own number. Throws on failure. Empty if the part has no usable sensor.
  std::function<double()> read;
  Scale scale;
  /// The present state. Without it, a trace takes its power from `read`.
  std::function<Reading()> gauge;
  /// Limits and other users. May be empty.
  std::function<Details()> settings;
  /// Sensors of other parts that `read` covers too. Their energy is subtracted.
  std::vector<Sensor> inside;
  std::string server;  ///< Of a remote GPU, as HOST:PORT.
};

// Each gives one sensor for each part, or a single one that says why there are none.
std::vector<Sensor> cray_sensors(const SensorOptions& options);
std::vector<Sensor> rapl_sensors(const SensorOptions& options);
std::vector<Sensor> hwmon_sensors(const SensorOptions& options);
std::vector<Sensor> acpi_sensors(const SensorOptions& options);

/// ACPI's meter of one socket of NVIDIA Grace, if it can be read.
std::optional<Sensor> grace_sensor(int socket, const SensorOptions& options);

/// One sensor for each UUID.
std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options);

/// The sensors to read on this node: one family for each kind of part.
std::vector<Sensor> choose_sensors(const std::vector<std::string>& gpu_uuids, const SensorOptions& options);

}  // namespace multigrain::meter
