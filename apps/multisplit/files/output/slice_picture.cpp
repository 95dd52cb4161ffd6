// Each rank paints the outlines of its own cells into an image of values, and the images are merged.
#include "multisplit/files/output/slice_picture.hpp"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "common/chart/chart.hpp"
#include "common/chart/lettering.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

using app::Chart;
using Spot = std::array<double, 2>;

/// A cell as the picture shows it.
struct Patch {
  std::array<Spot, 4> corners;  ///< In their order around it.
  double value = 0;
};

Patch rectangle(const Spot& low, const Spot& high, double value) {
  return {{low, {high[0], low[1]}, high, {low[0], high[1]}}, value};
}

std::string with_unit(const std::string& name, const std::string& unit) {
  return unit.empty() ? name : fmt::format("{} ({})", name, app::printable(unit));
}

/// The patches of a rank's own cells in a slice.
class SlicePatches {
 public:
  SlicePatches(const Slice& slice, const Stepper& stepper)
      : slice_(slice), workspace_(stepper.workspace()), time_(stepper.integrator().time()) {
    const std::vector<double> state = stepper.state(), water = owned(case_.water), wet = owned(is_wet(case_));
    for (Index n = 0; n < domain_.owned_cells(); ++n) {
      const double value = state[slice.species * domain_.owned_cells() + n];
      shown_.push_back(water[n] == 0 ? Chart::land : wet[n] == 0 && !on_the_bed() ? Chart::dry : value);
    }
  }

  [[nodiscard]] bool on_the_bed() const { return !case_.species[slice_.species].mobile; }

  [[nodiscard]] std::vector<Patch> map() const {
    const Index columns = domain_.owned_cells() / mesh_.cells[2];
    // For each column, the level that is shown.
    std::vector<double> chosen;
    if (on_the_bed())
      chosen = owned(on_bed(case_));
    else if (slice_.height)
      chosen = owned(less(face_height(-1), *slice_.height) *
                     (1.0 - less(face_height(1), *slice_.height) * below_top()));
    std::vector<double> values(columns, Chart::land);
    for (Index n = 0; n < domain_.owned_cells(); ++n)
      if (chosen.empty() ? n / columns == slice_.index : chosen[n] != 0) values[n % columns] = shown_[n];
    std::vector<Patch> patches;
    for (Index n = 0; n < columns; ++n) {
      const CellIndex cell = domain_.cell_at(n);
      patches.push_back(case_.geometry.centres
                            ? Patch{curved_outline(cell), values[n]}
                            : rectangle({face(0, cell[0], -1), face(1, cell[1], -1)},
                                        {face(0, cell[0], 1), face(1, cell[1], 1)}, values[n]));
    }
    return patches;
  }

  [[nodiscard]] std::vector<Patch> section() const {
    const int along = 1 - slice_.axis;
    // On a curvilinear grid, the distance along the grid's line.
    CellIndex first{}, line{1, 1, 1};
    first[slice_.axis] = slice_.index;
    line[along] = mesh_.cells[along];
    std::vector<double> ends = sampled(case_, cell_length(case_, along), time_, first, line);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    ends.insert(ends.begin(), 0);
    const auto side = [&](Index index, int half) {
      return case_.geometry.centres ? ends[index + (half + 1) / 2] : face(along, index, half);
    };

    const std::vector<double> lower = owned(face_height(-1)), upper = owned(face_height(1));
    std::vector<Patch> patches;
    for (Index n = 0; n < domain_.owned_cells(); ++n) {
      const CellIndex cell = domain_.cell_at(n);
      if (cell[slice_.axis] != slice_.index) continue;
      const double from = side(cell[along], -1), to = side(cell[along], 1);
      if (cell[2] == 0) patches.push_back(rectangle({from, -HUGE_VAL}, {to, lower[n]}, Chart::land));
      patches.push_back(
          rectangle({from, shown_[n] == Chart::land ? -HUGE_VAL : lower[n]}, {to, upper[n]}, shown_[n]));
    }
    return patches;
  }

 private:
  [[nodiscard]] std::vector<double> owned(Expr value) const { return workspace_.owned_values(value, time_); }
  [[nodiscard]] double face(int axis, Index index, int half) const {
    const bool last = half > 0 && index + 1 == mesh_.cells[axis];
    return last ? mesh_.high[axis] : std::max(mesh_.coordinate(axis, index, half), mesh_.low[axis]);
  }
  /// Of each cell's lower or upper face. A bed cuts the lower one.
  [[nodiscard]] Expr face_height(int half) const {
    const Expr height = shifted(position(case_, 2), multisplit::along(2, half));
    const Geometry& geometry = case_.geometry;
    return half < 0 && geometry.depth && !geometry.sigma ? call(Op::maximum, height, -geometry.depth)
                                                         : height;
  }
  [[nodiscard]] Expr below_top() const {
    return less(cell_index(*case_.graph, 2), static_cast<double>(mesh_.cells[2]) - 1.5);
  }

  /// Each corner lies amid four centres, which go on in straight lines beyond the grid.
  [[nodiscard]] std::array<Spot, 4> curved_outline(const CellIndex& cell) const {
    const Centres& centres = *case_.geometry.centres;
    const auto near = [&](int axis, double value, double other) {
      return centres.geographic && axis == 0 ? other + std::remainder(value - other, 360) : value;
    };
    std::array<Spot, 4> corners{};
    for (int axis = 0; axis < 2; ++axis) {
      const auto at = [&](Index i, Index j) { return centres.along[axis][j * mesh_.cells[0] + i]; };
      const double own = near(axis, at(cell[0], cell[1]), at(mesh_.cells[0] / 2, mesh_.cells[1] / 2));
      for (int corner = 0; corner < 4; ++corner) {
        std::array<Index, 2> low{cell[0] - (corner == 0 || corner == 3 ? 1 : 0),
                                 cell[1] - (corner < 2 ? 1 : 0)},
            high{};
        Spot weight{};
        for (int way = 0; way < 2; ++way) {
          const Index within = std::max<Index>(std::min(low[way], mesh_.cells[way] - 2), 0);
          weight[way] = static_cast<double>(low[way] - within) + 0.5;
          low[way] = within;
          high[way] = std::min(within + 1, mesh_.cells[way] - 1);
        }
        const auto across = [&](Index j) {
          return std::lerp(near(axis, at(low[0], j), own), near(axis, at(high[0], j), own), weight[0]);
        };
        corners.at(corner)[axis] = std::lerp(across(low[1]), across(high[1]), weight[1]);
      }
    }
    return corners;
  }

  Slice slice_;
  const Workspace& workspace_;
  const Case& case_ = workspace_.problem;
  const Mesh& mesh_ = case_.mesh;
  const Subdomain& domain_ = workspace_.domain;
  double time_;
  std::vector<double> shown_;  ///< For each owned cell.
};

/// Collective. Sets the ranges of the axes and of the colours. A section's z spans only its water.
void set_ranges(MPI_Comm comm, const std::vector<Patch>& patches, bool is_section, Chart& chart) {
  std::array<double, 6> extremes{};  // by pairs: the negative of the least, and the most
  extremes.fill(-HUGE_VAL);
  const auto widen = [&](std::size_t range, double value) {
    extremes.at(2 * range) = std::fmax(extremes.at(2 * range), -value);
    extremes.at(2 * range + 1) = std::fmax(extremes.at(2 * range + 1), value);
  };
  for (const auto& [corners, value] : patches) {
    if (value > Chart::dry) widen(2, value);
    for (const Spot& corner : corners) {
      widen(0, corner[0]);
      if (!is_section || value != Chart::land) widen(1, corner[1]);
    }
  }
  global_max(comm, extremes);
  for (std::size_t range = 0; app::ChartAxis * axis : {&chart.across, &chart.up, &chart.scale}) {
    const double low = 0 - extremes.at(2 * range), high = extremes.at(2 * range + 1);
    axis->low = low <= high ? low : 0;
    axis->high = low < high ? high : axis->low + (axis == &chart.scale ? 0 : 1);
    ++range;
  }
}

/// A cell that is smaller than a pixel still counts in the pixel that holds it, so that no peak is lost.
void paint(Patch patch, Chart& chart) {
  app::Raster<double>& image = chart.values;
  const Spot size{static_cast<double>(image.width), static_cast<double>(image.height)};
  Spot low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
  for (Spot& corner : patch.corners) {
    const Spot share{(corner[0] - chart.across.low) / (chart.across.high - chart.across.low),
                     (chart.up.high - corner[1]) / (chart.up.high - chart.up.low)};
    for (int axis = 0; axis < 2; ++axis) {
      corner[axis] = size[axis] * std::fmin(std::fmax(share[axis], 0), 1);
      low[axis] = std::min(low[axis], corner[axis]);
      high[axis] = std::max(high[axis], corner[axis]);
    }
  }
  const auto holds = [&](double x, double y) {
    int left = 0, right = 0;
    for (std::size_t n = 0; n < 4; ++n) {
      const Spot &from = patch.corners.at(n), &to = patch.corners.at((n + 1) % 4);
      const double turn = (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
      left += turn > 1e-9 ? 1 : 0;
      right += turn < -1e-9 ? 1 : 0;
    }
    return left == 0 || right == 0;
  };
  const auto mark = [&](Index column, Index row) {
    if (image.holds(column, row)) image.at(column, row) = std::max(image.at(column, row), patch.value);
  };
  if (!(low[0] < high[0] && low[1] < high[1])) return;
  mark(static_cast<Index>(std::midpoint(low[0], high[0])),
       static_cast<Index>(std::midpoint(low[1], high[1])));
  for (Index row = std::lround(low[1]); row < std::lround(high[1]); ++row)
    for (Index column = std::lround(low[0]); column < std::lround(high[0]); ++column)
      if (holds(static_cast<double>(column) + 0.5, static_cast<double>(row) + 0.5)) mark(column, row);
}

/// As in "at z = -1".
std::string place_of(const Case& problem, const Slice& slice) {
  const Mesh& mesh = problem.mesh;
  if (slice.axis < 2 && problem.geometry.centres)
    return fmt::format("along {} {}", slice.axis == 0 ? "column" : "row", slice.index);
  if (slice.axis == 2 && !problem.species[slice.species].mobile) return "on the bed";
  if (slice.axis == 2 && problem.geometry.sigma && !slice.height)
    return mesh.cells[2] > 1 ? "in the top level" : "over the depth";
  return fmt::format("at {} = {:.8g}", axis_names[slice.axis],
                     slice.height.value_or(mesh.coordinate(slice.axis, slice.index)));
}

}  // namespace

std::string write_picture(const std::string& path, const CaseFile& problem, const Stepper& stepper,
                          app::Outputs& outputs) {
  const Subdomain& domain = stepper.workspace().domain;
  const Slice& slice = problem.picture;
  const Species& species = problem.species[slice.species];
  const auto& centres = problem.geometry.centres;
  const bool is_map = slice.axis == 2, degrees = is_map && centres && centres->geographic;
  const std::string subject = species.name + " " + place_of(problem, slice), &length = problem.length_units;
  const std::string across = is_map ? "x" : centres ? "distance" : axis_names[1 - slice.axis];
  const TimeUnits& units = problem.time_units;
  const double time = stepper.integrator().time();
  Chart chart{.title = subject + ", " +
                       (units.dated ? units.describe(std::round(time * units.unit_s) / units.unit_s)
                                    : fmt::format("t = {:.6g} {}", time, units.unit)),
              .across = {degrees ? "longitude (°E)" : with_unit(across, length)},
              .up = {degrees ? "latitude (°N)" : with_unit(is_map ? "y" : "z", length)},
              .scale = {with_unit(species.name, species.units)}};

  const SlicePatches cells(slice, stepper);
  const std::vector<Patch> patches = is_map ? cells.map() : cells.section();
  set_ranges(domain.comm(), patches, !is_map, chart);
  // True to scale, unless that would make it a sliver.
  const double shrink =
      degrees ? std::cos(std::midpoint(chart.up.low, chart.up.high) * std::numbers::pi / 180) : 1;
  const double aspect = std::clamp(
      (chart.up.high - chart.up.low) / (shrink * (chart.across.high - chart.across.low)), 0.25, 3.0);
  const double width = std::min(1000.0, 800 / aspect);
  chart.values = {std::lround(width), std::lround(width * aspect)};
  chart.values.pixels.assign(chart.values.width * chart.values.height, Chart::blank);
  for (const Patch& patch : patches) paint(patch, chart);
  global_max(domain.comm(), chart.values.pixels);

  if (domain.grid().rank() == 0)
    outputs.attempt([&] { outputs.write(path, app::encode_png(app::draw(chart))); });
  const std::string_view missing = app::missing_for_lettering();
  return fmt::format("{}: {}, from {:.4g} (violet) to {:.4g} (yellow){}\n", app::printable(path), subject,
                     chart.scale.low, chart.scale.high,
                     missing.empty() ? "" : fmt::format("; for its labels, build with {}", missing));
}

}  // namespace multigrain::multisplit
