// The flags that every driver takes.
#pragma once

#include <multigrain/core/placement.hpp>
#include <multigrain/halo/halo.hpp>

#include <string>
#include <vector>

#include "common/command_line.hpp"

namespace multigrain::app {

enum class Precision { single, double_ };

std::string_view name(Precision precision);

struct Flags {
  std::string input;  ///< The argument that is not a flag; empty if there is none.
  Device device = Device::automatic;
  int threads = 0;
  Precision precision = Precision::double_;
  halo::Variant comm = halo::Variant::persistent;
  halo::Transport transport = halo::Transport::automatic;
  std::vector<double> split;  ///< One weight for each rank; empty for `even`.
  std::string cluster;
  std::string json;
  bool quiet = false;
};

/// Which of the flags mean something to a driver.
struct Abilities {
  bool exchanges_halos = true;
  bool single_precision = true;
};

void declare(CommandLine& line, Flags& flags, const Abilities& abilities);

}  // namespace multigrain::app
