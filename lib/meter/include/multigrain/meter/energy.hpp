#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace multigrain::meter {

enum class Origin { measured, modelled, unavailable };

std::string_view name(Origin origin);

/// What a part is. `rest` is all of a node but its processors, memory and GPUs.
enum class Kind { cpu, memory, gpu, rest, network, cooling };

std::string_view name(Kind kind);

/// The energy of one part over one run. No two parts of a run overlap.
struct Part {
  std::string host;  ///< Empty for what the nodes share.
  std::string part;  ///< "package-0", "dram-0", "GPU-<uuid>", "cpu", "switch".
  Kind kind = Kind::cpu;
  Origin origin = Origin::unavailable;
  double joules = 0;  ///< Means nothing if the origin is `unavailable`.
  std::string note;   ///< The sensor that was read, or why none was, with the cure.
};

struct Energy {
  std::vector<Part> parts;

  /// The sum over the parts that are known; empty if none is.
  [[nodiscard]] std::optional<double> joules() const;
  /// True if every part is known.
  [[nodiscard]] bool complete() const;
};

}  // namespace multigrain::meter
