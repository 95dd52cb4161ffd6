#include "jacobi/solver/band.hpp"

namespace multigrain::jacobi {

std::optional<double> Band::interpolate(double x, double y) const {
  const Index i = std::clamp<Index>(static_cast<Index>(x), 0, block.rasterizer().mesh().x.nodes() - 2);
  const Index j = std::clamp<Index>(static_cast<Index>(y), 0, block.rasterizer().mesh().y.nodes() - 2);
  if (i < area.x0 || i >= area.x1 || j < area.y0 || j >= area.y1) return std::nullopt;
  const double across = std::clamp(x - static_cast<double>(i), 0.0, 1.0);
  const double up = std::clamp(y - static_cast<double>(j), 0.0, 1.0);
  return std::lerp(std::lerp(above_offset(i, j), above_offset(i + 1, j), across),
                   std::lerp(above_offset(i, j + 1), above_offset(i + 1, j + 1), across), up);
}

std::vector<Rect> band_areas(const Relaxation& field) {
  const BlockShape& shape = field.block().shape();
  const Index rows = shape.band_rows();
  std::vector<Rect> areas(
      static_cast<Index>(global_max(field.grid().comm(), divide_up(shape.owned.height(), rows))));
  for (Index number = 0; number < std::ssize(areas); ++number) {
    const Index y0 = shape.owned.y0 + number * rows;
    const Rect part = shape.owned.within({0, y0, shape.owned.x1, y0 + rows});
    if (!part.empty()) areas[number] = part.moved(shape.x_shift, shape.y_shift);
  }
  return areas;
}

void for_each_band(const Relaxation& field, const std::function<void(const Band&)>& visit, Weights weights) {
  const Block& block = field.block();
  Band band{block};
  for (const Rect& area : band_areas(field)) {
    band.area = area;
    if (!area.empty()) {
      const Rect all = area.grown(1);
      band.stored.resize(all.nodes());
      band.labels.resize(all.nodes(), free_node);
      block.save(0, block.shape().in_arrays(all), band.stored.data());
      const bool weighs = weights == Weights::with && field.kernel().weighted;
      for (auto* values : {&band.east, &band.north, &band.charge}) values->resize(weighs ? all.nodes() : 0);
#pragma omp parallel for if (all.nodes() > BlockShape::few_nodes)
      for (Index y = all.y0; y < all.y1; ++y) {
        const auto row = [&](auto& values) {
          return std::span(values).subspan(band.index(all.x0, y), all.width());
        };
        block.rasterizer().paint(all.x0, y, row(band.labels));
        if (weighs) block.rasterizer().weigh(all.x0, y, {row(band.east), row(band.north), row(band.charge)});
      }
    }
    visit(band);
  }
}

}  // namespace multigrain::jacobi
