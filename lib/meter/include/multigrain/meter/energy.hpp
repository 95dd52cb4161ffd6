#pragma once

#include <multigrain/core/compiler_check.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace multigrain::meter {

enum class Origin { measured, modelled, unavailable, simulated };

std::string_view name(Origin origin);

/// What a part is. `rest` is all of a node but its processors, memory and GPUs.
enum class Kind { cpu, memory, gpu, rest, network, cooling };

std::string_view name(Kind kind);

/// What else is known of a part over one run. NaN stands for "not known".
struct Details {
  double deviation_w = NAN;  ///< Of the traced power.
  double idle_w = NAN;       ///< Its power at rest.
  double limit_w = NAN;      ///< The power limit that was in force.
  // Of a GPU alone. Clocks and utilisation are means over the trace, or else the values at the end.
  double sm_mhz = NAN;
  double sm_limit_mhz = NAN;
  double memory_mhz = NAN;
  double memory_bytes = NAN;     ///< The most that was seen in use.
  double utilisation = NAN;      ///< From 0 to 1.
  double other_processes = NAN;  ///< Those that were computing on it at the start.
};

/// One part at one moment. NaN stands for "not known".
struct Reading {
  double time_s = 0;  ///< Since the start of the run.
  double watts = NAN;
  double sm_mhz = NAN;
  double memory_mhz = NAN;
  double memory_bytes = NAN;
  double utilisation = NAN;
};

/// The energy of one part over one run. No two parts of a run overlap.
struct Part {
  std::string host;  ///< Empty for what the nodes share.
  std::string part;  ///< "package-0", "dram-0", "GPU-<uuid>", "cpu", "switch".
  Kind kind = Kind::cpu;
  Origin origin = Origin::unavailable;
  double joules = 0;  ///< Means nothing if the origin is `unavailable`.
  std::string note;   ///< The sensor that was read, or why none was, with the cure.
  Details details;
  std::vector<Reading> trace;  ///< Empty unless a trace was asked for, and the part has a sensor.
  /// A GPU in another node. Its `host` is its server, as HOST:PORT, and no meter of this node covers it.
  bool remote = false;
};

/// For passing parts between processes of one build. Not a storage format.
std::string to_bytes(const std::vector<Part>& parts);
std::vector<Part> parts_from_bytes(std::string_view bytes);

struct Energy {
  std::vector<Part> parts;

  /// One part for each kind and origin, named after its kind. An unavailable one has the first cause as its
  /// note.
  [[nodiscard]] std::vector<Part> totals() const;
  /// The sum over the parts that are known; empty if none is.
  [[nodiscard]] std::optional<double> joules() const;
  /// True if every part is known.
  [[nodiscard]] bool complete() const;
};

}  // namespace multigrain::meter
