// Processor and memory energy through Linux's power capping interface, which serves AMD as well as Intel.
#include <multigrain/core/error.hpp>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "sensor.hpp"

namespace multigrain::meter {
namespace {

namespace fs = std::filesystem;

template <class T>
T read_value(const fs::path& file) {
  errno = 0;
  std::ifstream stream(file);
  T value{};
  if (stream >> value) return value;
  throw Error("cannot read " + file.string() + (errno != 0 ? std::string(": ") + std::strerror(errno) : ""));
}

/// Counts microjoules, and wraps at its range: after about 4 minutes on a large processor.
class WrappingCounter {
 public:
  explicit WrappingCounter(const fs::path& zone)
      : file_(zone / "energy_uj"),
        last_uj_(read_value<std::uint64_t>(file_)),
        range_uj_(read_value<std::uint64_t>(zone / "max_energy_range_uj")) {}

  double operator()() {
    const auto now_uj = read_value<std::uint64_t>(file_);
    total_uj_ += now_uj >= last_uj_ ? now_uj - last_uj_ : range_uj_ - last_uj_ + now_uj;
    last_uj_ = now_uj;
    return static_cast<double>(total_uj_) * 1e-6;
  }

 private:
  fs::path file_;
  std::uint64_t last_uj_;
  std::uint64_t range_uj_;
  std::uint64_t total_uj_ = 0;
};

Sensor zone_sensor(const fs::path& zone, const std::string& part, Kind kind) {
  Sensor sensor{.part = part, .kind = kind, .note = "RAPL", .step_s = 1e-3, .poll_s = 1};
  try {
    sensor.read = WrappingCounter(zone);
  } catch (const Error& error) {
    sensor.note = std::string(error.what()) +
                  "; since Linux 5.10 only root may, until root runs: chmod a+r " +
                  (zone.parent_path() / "intel-rapl:*" / "energy_uj").string();
  }
  return sensor;
}

/// Empty for a zone without a name.
std::string zone_name(const fs::path& zone) {
  std::string name;
  std::ifstream(zone / "name") >> name;
  return name;
}

}  // namespace

std::vector<Sensor> rapl_sensors(const SensorOptions& options) {
  const fs::path root = fs::path(options.sysfs) / "class/powercap";
  std::set<fs::path> zones;
  std::error_code absent;
  // The prefix leaves out intel-rapl-mmio, which shows the same packages again.
  for (const auto& entry : fs::directory_iterator(root, absent))
    if (entry.path().filename().string().starts_with("intel-rapl:")) zones.insert(entry.path());

  // core and uncore are inside a package, and psys holds the packages. Only memory lies outside them.
  std::vector<Sensor> sensors;
  bool has_package = false;
  int memories = 0;
  for (const fs::path& zone : zones) {
    const std::string name = zone_name(zone);
    if (name.starts_with("package-")) {
      sensors.push_back(zone_sensor(zone, name, Kind::cpu));
      has_package = true;
    } else if (name == "dram") {
      sensors.push_back(zone_sensor(zone, "dram-" + std::to_string(memories++), Kind::memory));
    }
  }
  if (has_package) return sensors;
  return {{.part = "cpu",
           .kind = Kind::cpu,
           .note = "no RAPL package under " + root.string() +
                   "; load the module intel_rapl_msr, or give the node's power in a cluster file"}};
}

}  // namespace multigrain::meter
