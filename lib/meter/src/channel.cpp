#include "channel.hpp"

#include <multigrain/core/host.hpp>

#include <algorithm>

namespace multigrain::meter {
namespace {

/// A run of this many updates of a sensor is measured to within a fifth, at worst.
constexpr int fewest_steps = 5;

}  // namespace

Channel::Channel(Sensor sensor, const SensorOptions& options)
    : sensor_(std::move(sensor)), energy_(sensor_.kind, sensor_.scale), trace_(options.trace_rows) {
  if (!sensor_.read) failure_ = sensor_.note;
  if (sensor_.settings) attempt([&] { settings_ = sensor_.settings(); });
  if (options.trace_s > 0 && sensor_.gauge) trace(0);
  for (const Sensor& inner : sensor_.inside) inside_.emplace_back(inner, options);
  watch_ = {};
  read();
}

void Channel::attempt(const std::function<void()>& step) {
  try {
    if (failure_.empty()) step();
  } catch (const std::exception& error) {
    failure_ = sensor_.note + ": " + error.what();
  }
}

// A counter is only read to check it and to follow its wraps, so a long run reads it less often.
double Channel::poll_interval_s(double time_s) const {
  if (!failure_.empty()) return INFINITY;
  const double step_s = sensor_.scale.step_s;
  double interval_s = sensor_.scale.quantity == Quantity::power ? std::max(step_s / 2, 0.05)
                                                                : std::max({time_s / 50, 2 * step_s, 0.1});
  for (const Channel& inner : inside_) interval_s = std::min(interval_s, inner.poll_interval_s(time_s));
  return std::min(interval_s, 1.0);
}

void Channel::read() {
  attempt([&] {
    const double before_s = watch_.seconds();
    const double value = sensor_.read();
    energy_.add({before_s, watch_.seconds(), value});
  });
  for (Channel& inner : inside_) inner.read();
}

void Channel::poll(double time_s) {
  if (time_s - polled_s_ < 0.9 * poll_interval_s(polled_s_)) return;
  polled_s_ = time_s;
  read();
}

void Channel::trace(double time_s) {
  if (!sensor_.gauge && polled_s_ != time_s) read();
  attempt([&] {
    Reading reading;
    if (sensor_.gauge) {
      reading = sensor_.gauge();
      if (!is_plausible(sensor_.kind, reading.watts)) reading.watts = NAN;
    } else {
      reading.watts = (energy_.joules() - traced_joules_) / (energy_.seconds() - traced_s_);
      traced_joules_ = energy_.joules();
      traced_s_ = energy_.seconds();
    }
    reading.time_s = time_s;
    trace_.add(reading);
  });
  for (Channel& inner : inside_) inner.trace(time_s);
}

Details Channel::details() const {
  Details details = settings_;
  if (sensor_.kind != Kind::gpu || !sensor_.gauge) return details;
  std::vector<Reading> readings = trace_.rows();
  std::erase_if(readings, [](const Reading& reading) { return reading.time_s == 0; });
  const Reading last = sensor_.gauge();
  details.memory_bytes = last.memory_bytes;
  if (readings.empty()) readings.push_back(last);
  details.sm_mhz = mean_over(readings, &Reading::sm_mhz);
  details.memory_mhz = mean_over(readings, &Reading::memory_mhz);
  details.utilisation = mean_over(readings, &Reading::utilisation);
  for (const Reading& reading : readings)
    details.memory_bytes = std::fmax(details.memory_bytes, reading.memory_bytes);
  return details;
}

Part Channel::part() {
  Part part = unavailable_part(sensor_, sensor_.note);
  part.details = settings_;
  const double shortest_s = fewest_steps * sensor_.scale.step_s;
  attempt([&] {
    part.details = details();
    if (energy_.seconds() >= shortest_s) energy_.check_total();
  });
  if (!failure_.empty()) {
    part.note = failure_;
    return part;
  }
  if (energy_.seconds() < shortest_s) {
    part.note = "the run is too short to measure; this sensor needs " +
                std::to_string(std::lround(shortest_s * 1e3)) + " ms";
    if (sensor_.gauge && inside_.empty() && trace_.rows().size() > 1) part.trace = trace_.rows();
    return part;
  }
  part.origin = Origin::measured;
  part.joules = energy_.joules();
  part.trace = trace_.rows();
  summarise_power(part);
  for (Channel& channel : inside_) {
    const Part inner = channel.part();
    if (inner.origin != Origin::measured)
      return unavailable_part(sensor_, sensor_.note + ", which is not known: " + inner.note);
    subtract(part, inner);
  }
  return part;
}

Part unavailable_part(const Sensor& sensor, const std::string& note) {
  return {.host = sensor.server.empty() ? host::name() : sensor.server,
          .part = sensor.part,
          .kind = sensor.kind,
          .note = note,
          .remote = !sensor.server.empty()};
}

}  // namespace multigrain::meter
