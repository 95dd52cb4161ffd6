// A map of a field, with a title, axes and a colour bar.
#pragma once

#include <cfloat>
#include <cmath>

#include "common/output/picture.hpp"

namespace multigrain::app {

struct ChartAxis {
  std::string label;
  double low = 0, high = 1;  ///< They may be equal only for the colour bar.
};

struct Chart {
  // What a pixel holds in place of a value. Of two that meet in one pixel, the larger is to be shown.
  static constexpr double blank = -HUGE_VAL;
  static constexpr double land = -DBL_MAX;
  static constexpr double dry = -DBL_MAX / 2;  ///< Land that water covers at other times.

  std::string title;
  ChartAxis across, up, scale;
  Raster<double> values;  ///< They fill the ranges of the axes.
};

/// A dark line marks the banks, where values meet land. Throws Error.
Raster<Colour> draw(const Chart& chart);

}  // namespace multigrain::app
