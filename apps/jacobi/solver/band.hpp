// The finished field, a band of rows at a time, so that no rank holds more than a sliver of it on the side.
#pragma once

#include "jacobi/solver/relaxation.hpp"

namespace multigrain::jacobi {

/// Coordinates are the plate's. The nodes just outside `area` can be read too.
struct Band {
  const Block& block;
  Rect area;                   ///< Owned by this rank. It may be empty.
  std::vector<double> stored;  ///< Row after row, over `area` grown by 1.
  std::vector<Label> labels;   ///< Likewise.
  /// Likewise, but empty unless they were asked for and the plate is weighted. See RowOfLinks.
  std::vector<double> east, north, charge;

  [[nodiscard]] Index index(Index x, Index y) const {
    return (y - area.y0 + 1) * (area.width() + 2) + x - area.x0 + 1;
  }
  [[nodiscard]] Label label(Index x, Index y) const { return labels[index(x, y)]; }
  [[nodiscard]] double potential(Index x, Index y) const {
    return block.encoding().decode(stored[index(x, y)]);
  }
  /// The potential less the encoding's offset, which keeps the digits of differences.
  [[nodiscard]] double above_offset(Index x, Index y) const {
    return block.encoding().above_offset(stored[index(x, y)]);
  }
  /// The same, bilinear, at a point given in cells. Nothing unless the point's cell starts in this band.
  [[nodiscard]] std::optional<double> interpolate(double x, double y) const;
};

/// Collective. The areas of the bands, in the plate's coordinates. Every rank gets equally many, so some may
/// be empty.
std::vector<Rect> band_areas(const Relaxation& field);

enum class Weights { without, with };

/// Collective, and every rank visits equally many bands. The halo must be fresh, as error_bound() leaves it.
void for_each_band(const Relaxation& field, const std::function<void(const Band&)>& visit,
                   Weights weights = Weights::without);

}  // namespace multigrain::jacobi
