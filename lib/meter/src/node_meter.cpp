#include <multigrain/meter/node_meter.hpp>
#include <multigrain/meter/timer.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "channel.hpp"

namespace multigrain::meter {
namespace {

/// Leaves a meter of the whole node with what the other parts do not account for.
void remove_overlap(std::vector<Part>& parts) {
  const auto whole =
      std::find_if(parts.begin(), parts.end(), [](const Part& part) { return part.kind == Kind::rest; });
  if (whole == parts.end()) return;
  whole->part = "rest";
  for (const Part& part : parts)
    if (part.kind != Kind::rest) subtract(*whole, part);
  if (whole->origin != Origin::measured) {
    whole->trace.clear();
    return;
  }
  const auto is_unknown = [](const Part& part) { return part.origin == Origin::unavailable; };
  whole->note += ": the whole node, less the other parts";
  if (std::any_of(parts.begin(), parts.end(), is_unknown)) whole->part = "node";
  std::erase_if(parts, is_unknown);
}

}  // namespace

void subtract(Part& outer, const Part& inner) {
  if (outer.origin != Origin::measured || inner.origin != Origin::measured) return;
  outer.joules -= inner.joules;
  if (outer.joules < 0) {
    outer.origin = Origin::unavailable;
    outer.note += " reads less than the parts inside it";
  }
  if (inner.trace.empty()) return;
  auto next = inner.trace.begin();
  for (Reading& reading : outer.trace) {
    while (next->time_s < reading.time_s && next + 1 != inner.trace.end()) ++next;
    reading.watts = std::max(reading.watts - next->watts, 0.0);
  }
  summarise_power(outer);
}

struct NodeMeter::State {
  std::vector<Channel> channels;
  double trace_s = 0;
  Stopwatch watch;
  std::mutex mutex;
  std::condition_variable_any never;
  std::jthread poller;

  void poll(const std::stop_token& stop, double period_s) {
    std::unique_lock lock(mutex);
    double traced_s = 0;
    while (!never.wait_for(lock, stop, std::chrono::duration<double>(period_s),
                           [&] { return stop.stop_requested(); })) {
      const double time_s = watch.seconds();
      for (Channel& channel : channels) channel.poll(time_s);
      if (trace_s == 0 || time_s - traced_s < trace_s - period_s / 2) continue;
      traced_s = time_s;
      for (Channel& channel : channels) channel.trace(time_s);
    }
  }
};

NodeMeter::NodeMeter(const std::vector<std::string>& gpu_uuids, const SensorOptions& options)
    : state_(std::make_unique<State>()) {
  state_->trace_s = options.trace_s;
  for (Sensor& sensor : choose_sensors(gpu_uuids, options)) state_->channels.emplace_back(std::move(sensor));
}

NodeMeter::NodeMeter(NodeMeter&&) noexcept = default;
NodeMeter& NodeMeter::operator=(NodeMeter&&) noexcept = default;
NodeMeter::~NodeMeter() = default;

void NodeMeter::start() {
  state_->poller = {};
  const bool traced = state_->trace_s > 0;
  double period_s = traced ? state_->trace_s : INFINITY;
  for (Channel& channel : state_->channels) {
    channel.start(traced);
    period_s = std::min(period_s, channel.poll_s());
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
  remove_overlap(parts);
  return parts;
}

}  // namespace multigrain::meter
