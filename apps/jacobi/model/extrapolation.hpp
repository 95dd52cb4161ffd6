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

/// Nothing if the values do not settle. Changes below `noise` mean nothing. `levels_short` is the number of
/// halvings that it would still take to resolve the finest detail.
std::optional<Limit> extrapolate(std::span<const double> values, double noise, double levels_short);

/// Whether they grow by steps that do not shrink, as the charge of a conductor that touches another does.
bool diverges(std::span<const double> values);

}  // namespace multigrain::jacobi
