#include "jacobi/files/field_output.hpp"

#include <multigrain/io/writer.hpp>

#include "common/output/picture.hpp"
#include "jacobi/solver/band.hpp"

namespace multigrain::jacobi {
namespace {

bool fits_a_float(bool single, double offset) { return single && offset == 0; }

/// Sets the pixels whose centres lie in the band to the potential less the offset, or to NaN in an electrode.
void sample_band(const Band& band, app::Raster<float>& values) {
  const Plate& plate = band.block.plate();
  const auto centre = [](Index pixel, Index pixels, Index nodes) {
    return (static_cast<double>(pixel) + 0.5) * static_cast<double>(nodes - 1) / static_cast<double>(pixels);
  };
  for (Index row = 0; row < values.height; ++row) {
    const double y = centre(values.height - 1 - row, values.height, plate.ny);
    if (y < static_cast<double>(band.area.y0) || y > static_cast<double>(band.area.y1)) continue;
    for (Index column = 0; column < values.width; ++column) {
      const double x = centre(column, values.width, plate.nx);
      if (const auto potential = band.interpolate(x, y))
        values.at(column, row) =
            band.label(std::lround(x), std::lround(y)) >= 0 ? NAN : static_cast<float>(*potential);
    }
  }
}

}  // namespace

double field_file_bytes(const Plate& plate, const Options& options) {
  const bool floats = fits_a_float(options.single, options.offset(plate.potentials()));
  return static_cast<double>(plate.nx * plate.ny) * (floats ? sizeof(float) : sizeof(double));
}

void write_field(const std::string& path, const Relaxation& field, const Results& results) {
  using io::Type;
  constexpr int global = io::Writer::global;
  const Plate& plate = field.block().plate();
  io::Writer file(field.grid().comm(), path);
  const std::array dimensions{file.dimension("x", plate.nx), file.dimension("y", plate.ny)};
  const std::array coordinates{file.variable("x", Type::float64, {dimensions[0]}),
                               file.variable("y", Type::float64, {dimensions[1]})};
  file.attribute(coordinates[0], "axis", "X");
  file.attribute(coordinates[1], "axis", "Y");
  const bool floats = fits_a_float(field.kernel().single, field.block().encoding().offset());
  const int potential =
      file.variable("potential", floats ? Type::float32 : Type::float64, {dimensions[1], dimensions[0]});
  file.attribute(potential, "long_name", "potential");
  file.attribute(global, "source", std::string("mg-jacobi ") + version);
  file.attribute(global, "format", 1, Type::int32);
  file.attribute(global, "iterations", static_cast<double>(results.iterations), Type::int64);
  file.attribute(global, "error_bound", results.error_bound);

  std::vector<double> values;
  for (int axis = 0; axis < 2; ++axis) {
    values.resize(axis == 0 ? plate.nx : plate.ny);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<double>(i) * plate.spacing();
    file.write_whole(coordinates.at(axis), values);
  }
  for_each_band(field, [&](const Band& band) {
    const Rect& area = band.area;
    values.clear();
    for (Index y = area.y0; y < area.y1; ++y)
      for (Index x = area.x0; x < area.x1; ++x) values.push_back(band.potential(x, y));
    file.write(potential, {}, box_of(area), values.data());
  });
  file.close();
}

std::string draw_field(const Relaxation& field) {
  const Plate& plate = field.block().plate();
  const auto pixels = [&](Index nodes) {
    return divide_up(1024 * (nodes - 1), std::max(plate.nx, plate.ny) - 1);
  };
  app::Raster<float> values{pixels(plate.nx), pixels(plate.ny)};
  values.pixels.resize(values.width * values.height);  // 0 where another rank has the nodes
  for_each_band(field, [&](const Band& band) { sample_band(band, values); });

  const bool root = rank_of(field.grid().comm()) == 0;
  float* own = values.pixels.data();
  check_mpi(MPI_Reduce(root ? MPI_IN_PLACE : own, root ? own : nullptr,
                       static_cast<int>(values.pixels.size()), MPI_FLOAT, MPI_SUM, 0, field.grid().comm()),
            "MPI_Reduce");
  if (!root) return "";
  const double offset = field.block().encoding().offset();
  const auto [low, high] = std::ranges::minmax(plate.potentials());
  return app::encode_png(app::shade(values, {.low = low - offset, .high = high - offset, .bands = 20}));
}

}  // namespace multigrain::jacobi
