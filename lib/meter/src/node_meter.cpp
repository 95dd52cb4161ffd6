#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/meter/node_meter.hpp>
#include <multigrain/meter/timer.hpp>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "sensor.hpp"

namespace multigrain::meter {
namespace {

/// A run of this many updates of a sensor is measured to within a fifth, at worst.
constexpr int fewest_steps = 5;

/// A sensor and what it has read in this run.
struct Channel {
  Sensor sensor;
  double first_joules = 0;
  double last_joules = 0;
  std::string failure;

  void read() {
    try {
      if (sensor.read && failure.empty()) last_joules = sensor.read();
    } catch (const Error& error) {
      failure = error.what();
    }
  }

  [[nodiscard]] Part part(double seconds) const {
    Part part{.host = host::name(), .part = sensor.part, .kind = sensor.kind, .note = sensor.note};
    if (!sensor.read) return part;
    if (!failure.empty()) {
      part.note = failure;
    } else if (seconds < fewest_steps * sensor.step_s) {
      part.note = "the run is too short to measure; this sensor needs " +
                  std::to_string(std::lround(fewest_steps * sensor.step_s * 1e3)) + " ms";
    } else if (last_joules <= first_joules) {
      part.note = sensor.note + " did not advance, as in many virtual machines";
    } else {
      part.origin = Origin::measured;
      part.joules = last_joules - first_joules;
    }
    return part;
  }
};

}  // namespace

struct NodeMeter::State {
  std::vector<Channel> channels;
  Stopwatch watch;
  std::mutex mutex;
  std::condition_variable_any never;
  std::jthread poller;

  void poll(const std::stop_token& stop, double period_s) {
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, std::chrono::duration<double>(period_s),
                           [&] { return stop.stop_requested(); }))
      for (Channel& channel : channels)
        if (channel.sensor.poll_s > 0) channel.read();
  }
};

NodeMeter::NodeMeter(const std::vector<std::string>& gpu_uuids, const SensorOptions& options)
    : state_(std::make_unique<State>()) {
  for (const auto& sensors : {rapl_sensors(options), nvml_sensors(gpu_uuids, options)})
    for (const Sensor& sensor : sensors) state_->channels.push_back({.sensor = sensor});
}

NodeMeter::NodeMeter(NodeMeter&&) noexcept = default;
NodeMeter& NodeMeter::operator=(NodeMeter&&) noexcept = default;
NodeMeter::~NodeMeter() = default;

void NodeMeter::start() {
  state_->poller = {};
  double period_s = INFINITY;
  for (Channel& channel : state_->channels) {
    channel.failure.clear();
    channel.read();
    channel.first_joules = channel.last_joules;
    if (channel.sensor.read && channel.sensor.poll_s > 0)
      period_s = std::min(period_s, channel.sensor.poll_s);
  }
  state_->watch = {};
  if (std::isfinite(period_s))
    state_->poller = std::jthread(
        [state = state_.get(), period_s](const std::stop_token& stop) { state->poll(stop, period_s); });
}

void NodeMeter::sample() {
  const std::lock_guard lock(state_->mutex);
  for (Channel& channel : state_->channels) channel.read();
}

std::vector<Part> NodeMeter::stop() {
  const double seconds = state_->watch.seconds();
  state_->poller = {};
  sample();
  std::vector<Part> parts;
  for (const Channel& channel : state_->channels) parts.push_back(channel.part(seconds));
  return parts;
}

}  // namespace multigrain::meter
