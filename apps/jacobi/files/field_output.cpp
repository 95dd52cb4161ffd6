#include "jacobi/files/field_output.hpp"

#include <multigrain/core/waits.hpp>

#include "common/output/picture.hpp"
#include "jacobi/kernels/area_box.hpp"
#include "jacobi/solver/band.hpp"

namespace multigrain::jacobi {
namespace {

/// Charge can take the field beyond a float's range.
bool fits_a_float(const Plate& plate, bool single, double offset) {
  return single && offset == 0 && plate.charges.empty();
}

/// Minus the potential's slope along an axis: the mean of the links on both sides of the node, but for one
/// that lies inside a conductor. So on a conductor's surface it is the field outside.
double electric_field(const Band& band, Index x, Index y, int axis) {
  const Label own = band.label(x, y);
  double drop = 0;
  int links = 0;
  for (const Index way : {-1, 1}) {
    const Index to_x = axis == 0 ? x + way : x;
    const Index to_y = axis == 0 ? y : y + way;
    const Label other = band.label(to_x, to_y);
    if (other == off_plate && own == free_node) return 0;  // no flux passes an insulating edge
    const double step = other == off_plate ? 0 : band.above_offset(x, y) - band.above_offset(to_x, to_y);
    if (own != free_node && other != free_node && step == 0) continue;
    drop += static_cast<double>(way) * step;
    ++links;
  }
  return links == 0 ? 0 : drop / (links * band.block.plate().spacing());
}

/// In cells.
double centre_of_pixel(Index pixel, Index pixels, Index nodes) {
  return (static_cast<double>(pixel) + 0.5) * static_cast<double>(nodes - 1) / static_cast<double>(pixels);
}

/// Outlines each dielectric, and hatches it: the more densely, the higher its permittivity.
void mark_dielectrics(const Rasterizer& rasterizer, const app::Raster<float>& values,
                      app::Raster<app::Colour>& picture) {
  const Plate& plate = rasterizer.plate();
  constexpr app::Colour orange{235, 110, 40};
  std::vector<double> xs(picture.width);
  for (Index column = 0; column < picture.width; ++column)
    xs[column] = centre_of_pixel(column, picture.width, plate.nx);
  std::vector<double> above;
  for (Index row = 0; row < picture.height; ++row) {
    std::vector<double> own = rasterizer.medium().permittivities(
        centre_of_pixel(picture.height - 1 - row, picture.height, plate.ny), xs);
    for (Index column = 0; column < picture.width; ++column) {
      if (std::isnan(values.at(column, row))) continue;
      const double permittivity = own[column];
      const auto pitch = static_cast<Index>(std::clamp(22 - 6 * std::log(permittivity), 5.0, 28.0));
      const bool border =
          permittivity != own[std::max<Index>(column - 1, 0)] || (row > 0 && permittivity != above[column]);
      if (border || (permittivity != 1 && (row + column) % pitch == 0)) picture.at(column, row) = orange;
    }
    above = std::move(own);
  }
}

/// Sets the pixels whose centres lie in the band to the potential less the offset, in the encoding's unit, or
/// to NaN in an electrode.
void sample_band(const Band& band, app::Raster<float>& values) {
  const Plate& plate = band.block.plate();
  for (Index row = 0; row < values.height; ++row) {
    const double y = centre_of_pixel(values.height - 1 - row, values.height, plate.ny);
    if (y < static_cast<double>(band.area.y0) || y > static_cast<double>(band.area.y1)) continue;
    for (Index column = 0; column < values.width; ++column) {
      const double x = centre_of_pixel(column, values.width, plate.nx);
      if (const auto potential = band.interpolate(x, y))
        values.at(column, row) = band.label(std::lround(x), std::lround(y)) >= 0
                                     ? NAN
                                     : static_cast<float>(*potential / band.block.encoding().unit());
    }
  }
}

}  // namespace

double field_file_bytes(const Plate& plate, const Options& options) {
  const bool floats = fits_a_float(plate, options.kernel().single, options.offset(plate.potentials()));
  return 3 * static_cast<double>(plate.nx * plate.ny) * (floats ? sizeof(float) : sizeof(double));
}

void write_field(app::Dataset& file, const Relaxation& field, const Results& results) {
  using io::Type;
  constexpr int global = app::Dataset::global;
  const Plate& plate = field.block().plate();
  const std::array dimensions{file.dimension("x", plate.nx), file.dimension("y", plate.ny)};
  const std::array coordinates{file.variable("x", Type::float64, {dimensions[0]}),
                               file.variable("y", Type::float64, {dimensions[1]})};
  file.attribute(coordinates[0], "axis", "X");
  file.attribute(coordinates[1], "axis", "Y");
  const bool floats = fits_a_float(plate, field.kernel().single, field.block().encoding().offset());
  const auto define = [&](const char* name, const char* long_name) {
    const int variable =
        file.variable(name, floats ? Type::float32 : Type::float64, {dimensions[1], dimensions[0]});
    file.attribute(variable, "long_name", long_name);
    return variable;
  };
  const int potential = define("potential", "potential");
  const std::array electric{define("electric_field_x", "electric field along x"),
                            define("electric_field_y", "electric field along y")};
  file.attribute(global, "source", std::string("mg-jacobi ") + version);
  file.attribute(global, "format", 1, Type::int32);
  file.attribute(global, "iterations", static_cast<double>(results.iterations), Type::int64);
  file.attribute(global, "error_bound", results.error_bound, Type::float64);

  std::vector<double> values;
  for (int axis = 0; axis < 2; ++axis) {
    values.resize(axis == 0 ? plate.nx : plate.ny);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<double>(i) * plate.spacing();
    file.write(coordinates.at(axis), {{0}, {field.grid().rank() == 0 ? std::ssize(values) : 0}},
               values.data());
  }
  for_each_band(field, [&](const Band& band) {
    const Rect& area = band.area;
    const auto write = [&](int variable, const auto& value_at) {
      values.resize(area.nodes());
#pragma omp parallel for
      for (Index y = area.y0; y < area.y1; ++y)
        for (Index x = area.x0; x < area.x1; ++x)
          values[(y - area.y0) * area.width() + x - area.x0] = value_at(x, y);
      file.write(variable, io::Hyperslab::of({}, box_of(area), 2), values.data());
    };
    write(potential, [&](Index x, Index y) { return band.potential(x, y); });
    for (int axis = 0; axis < 2; ++axis)
      write(electric.at(axis), [&](Index x, Index y) { return electric_field(band, x, y, axis); });
  });
}

void write_field(const std::string& path, const Relaxation& field, const Results& results) {
  app::NetcdfDataset dataset(field.grid().comm(), path);
  write_field(dataset, field, results);
  dataset.file().close();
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
  {
    const Waiting waiting;
    check_mpi(MPI_Reduce(root ? MPI_IN_PLACE : own, root ? own : nullptr,
                         static_cast<int>(values.pixels.size()), MPI_FLOAT, MPI_SUM, 0, field.grid().comm()),
              "MPI_Reduce");
  }
  if (!root) return "";
  const double offset = field.block().encoding().offset();
  const double unit = field.block().encoding().unit();
  const auto [low, high] = std::ranges::minmax(plate.potentials());
  app::Shading shading{.low = (low - offset) / unit, .high = (high - offset) / unit, .bands = 20};
  // Charge takes the field beyond the range of the fixed potentials.
  if (!plate.charges.empty())
    for (const float value : values.pixels) {
      shading.low = std::fmin(shading.low, value);
      shading.high = std::fmax(shading.high, value);
    }
  app::Raster<app::Colour> picture = app::shade(values, shading);
  if (!plate.dielectrics.empty()) mark_dielectrics(field.block().rasterizer(), values, picture);
  return app::encode_png(picture);
}

}  // namespace multigrain::jacobi
