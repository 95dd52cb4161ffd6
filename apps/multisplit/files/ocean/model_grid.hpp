// The horizontal grid of an ocean model, in metres or degrees.
#pragma once

#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

struct ModelGrid {
  std::array<Index, 2> cells{};
  /// The faces along each axis, if it is rectilinear. Otherwise it has the rest, by row and column.
  std::array<std::vector<double>, 2> faces;
  Centres centres;
  std::array<std::vector<double>, 2> lengths;

  [[nodiscard]] bool rectilinear() const { return !faces[0].empty(); }
  /// How far east and north, or along x and y, one cell along an axis leads. The axis needs two cells.
  [[nodiscard]] std::array<double, 2> step(Index cell, int axis) const;
  /// Continues the grid's lines where the centres are missing, as they may be on land. False if too few are
  /// known.
  [[nodiscard]] bool complete_centres();
  /// Sets the lengths from the centres.
  void measure_lengths();
  /// The mean cosine of the angle at which its lines cross.
  [[nodiscard]] double skew() const;
};

/// Midway between two or more centres, and as far beyond the ends.
std::vector<double> faces_around(const std::vector<double>& centres);
bool rises(const std::vector<double>& values);

}  // namespace multigrain::multisplit
