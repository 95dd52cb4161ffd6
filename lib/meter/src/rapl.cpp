// Processor and memory energy through Linux's power capping interface, which serves AMD as well as Intel.
#include <multigrain/core/error.hpp>
#include <multigrain/meter/timer.hpp>

#include <cstdint>
#include <filesystem>

#include "sensor.hpp"
#include "sysfs.hpp"

namespace multigrain::meter {
namespace {

/// No zone draws this much. A counter that falls, and would need more to have wrapped, was reset.
constexpr double most_zone_w = 2000;
/// A reading may be stale, so a gap between two counts as this much longer.
constexpr double stale_reading_s = 1;

/// Counts microjoules, and wraps at its range: after about 4 minutes on a large processor.
class WrappingCounter {
 public:
  explicit WrappingCounter(const fs::path& zone)
      : file_(zone / "energy_uj"),
        last_uj_(read_count(file_)),
        range_uj_(read_count(zone / "max_energy_range_uj")) {}

  double operator()() {
    const auto now_uj = read_count(file_);
    const bool fell = now_uj < last_uj_;
    const auto step_uj = fell ? range_uj_ - last_uj_ + now_uj : now_uj - last_uj_;
    const double most_joules = most_zone_w * (since_read_.lap_s() + stale_reading_s);
    last_uj_ = now_uj;
    if (fell && static_cast<double>(step_uj) * 1e-6 > most_joules)
      throw Error(file_.string() + " was reset, as by a suspend or a reloaded module; run again");
    total_uj_ += step_uj;
    return static_cast<double>(total_uj_) * 1e-6;
  }

 private:
  fs::path file_;
  std::uint64_t last_uj_;
  std::uint64_t range_uj_;
  std::uint64_t total_uj_ = 0;
  Stopwatch since_read_;
};

Sensor zone_sensor(const fs::path& zone, const std::string& part, Kind kind) {
  Sensor sensor{.part = part, .kind = kind, .note = "RAPL", .step_s = 1e-3, .poll_s = 1};
  sensor.settings = [zone] {
    return Details{.limit_w = 1e-6 * number_if_any(zone / "constraint_0_power_limit_uw")};
  };
  try {
    sensor.read = WrappingCounter(zone);
  } catch (const Error& error) {
    sensor.note = std::string(error.what()) +
                  "; since Linux 5.10 only root may, until root runs: chmod a+r " +
                  (zone.parent_path() / "intel-rapl:*" / "energy_uj").string();
  }
  return sensor;
}

}  // namespace

std::vector<Sensor> rapl_sensors(const SensorOptions& options) {
  const fs::path root = fs::path(options.sysfs) / "class/powercap";
  // The prefix leaves out intel-rapl-mmio, which shows the same packages again.
  const std::vector<fs::path> zones = entries(root, "intel-rapl:");

  // core and uncore are inside a package, and psys holds the packages. Only memory lies outside them.
  std::vector<Sensor> sensors;
  bool has_package = false;
  int memories = 0;
  for (const fs::path& zone : zones) {
    const std::string name = first_line(zone / "name");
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
