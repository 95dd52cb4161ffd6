// The limit of a figure, from its values on grids of which each halves the cells of the one before.
#pragma once

#include <optional>
#include <span>

namespace multigrain::jacobi {

struct Limit {
  double value = 0;
  double error = 0;
};

/// It takes at least this many values.
inline constexpr std::size_t least_levels = 4;

/// What is known of a series beside its values.
struct ErrorSources {
  double noise = 0;         ///< Changes below this mean nothing.
  double levels_short = 0;  ///< The halvings that it would still take to resolve the finest detail.
  // With these, the values scatter with the places of the nodes, and may look steady by chance.
  bool curved = false;     ///< A border runs between the grid's lines.
  bool pointwise = false;  ///< The figure is read at one point.
};

/// Nothing if the values do not settle.
std::optional<Limit> extrapolate(std::span<const double> values, const ErrorSources& sources);

/// Whether they grow by steps that do not shrink, as the charge of a conductor that touches another does.
bool diverges(std::span<const double> values);

}  // namespace multigrain::jacobi
