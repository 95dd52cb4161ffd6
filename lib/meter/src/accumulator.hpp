// From a sensor's numbers to joules, through the physical checks that docs/comparing/energy.md lists.
#pragma once

#include "sensor.hpp"

namespace multigrain::meter {

/// A sensor's number, taken at some moment between two times since the start of the run.
struct Sample {
  double before_s = 0;
  double after_s = 0;
  double value = 0;
};

/// False for NaN, and for a power that no part of this kind draws.
bool is_plausible(Kind kind, double watts);

/// A check that fails throws Error, with a message that continues the sensor's name.
class Accumulator {
 public:
  Accumulator(Kind kind, const Scale& scale) : kind_(kind), scale_(scale) {}

  void add(const Sample& sample);
  /// The checks that need the whole run.
  void check_total() const;

  /// Between the first sample and the last, like seconds().
  [[nodiscard]] double joules() const { return total_ * scale_.unit; }
  [[nodiscard]] double seconds() const;
  /// True if both read one counter. They must have been sampled in the same rounds.
  [[nodiscard]] bool mirrors(const Accumulator& other) const;

 private:
  /// A counter's run is cut into intervals. Each ends at the first sample that brings its mean up to the
  /// least plausible power, so for a healthy counter at the next update.
  struct Interval {
    double joules = 0;
    double seconds = 0;
    double stall_s = 0;
  };

  void add_count(const Sample& sample);
  /// How long the open interval has stayed below the least plausible power, if longer than updates explain.
  [[nodiscard]] double stall_s() const;
  /// The time of the stalls that the counter has not made up for.
  [[nodiscard]] double lost_s() const;

  Kind kind_;
  Scale scale_;
  std::vector<Sample> first_samples_;
  Sample last_;
  double total_ = 0;  ///< In the sensor's unit.
  Sample interval_start_;
  double interval_j_ = 0;
  double excess_j_ = 0;  ///< The most by which the latest intervals exceed the highest plausible power.
  std::vector<Interval> stalled_;
};

}  // namespace multigrain::meter
