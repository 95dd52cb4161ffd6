// Terminals that touch are one conductor. Conductors are what floats, and what a capacitance matrix is
// between.
#pragma once

#include "jacobi/model/rasterizer.hpp"

namespace multigrain::jacobi {

struct Conductor {
  std::string name;
  std::vector<std::size_t> terminals;  ///< See Plate.
  double potential = 0;                ///< Unless it floats.
  bool floating = false;
  bool shield = false;  ///< It is at 0 and takes the place of the edges, so it is the ground of a line.
};

/// Each takes a solve.
inline constexpr std::size_t most_conductors = 256;

enum class Wanted { floating, all };

/// What touches a fixed edge is one with the edges, and no conductor of its own. A plate without electrodes
/// has as conductors its edges that are not at 0 and meet no other. Throws InputError.
std::vector<Conductor> conductors_of(const Rasterizer& rasterizer, Wanted wanted);

}  // namespace multigrain::jacobi
