// Horizontal diffusion of a scalar in the form that the WRF weather model uses: in flux form on a map
// projection, weighted by column mass, and stored (i, k, j). The domain is periodic in x and y.
#include <multigrain/halo/loops.hpp>

#include <cmath>
#include <numbers>

#include "common/program.hpp"

namespace example::diffusion {

using Array = halo::Array<float>;
using View = halo::View<float>;

constexpr Traversal columns{.order = {0, 2, 1}, .depth = 7};
constexpr float spacing_m = 12'000;
constexpr float step_s = 72;
constexpr double mean_diffusivity_m2_per_s = 1e5;

/// Reads the scalar and the diffusivity, and reads and writes the tendency: 16 bytes a cell.
struct AddDiffusion {
  View f, diffusivity, tendency;
  View mass, map_area, ratio_x, ratio_y;  // 2-D; the ratios of map factors lie on the cells' low faces

  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    constexpr float rdx = 1 / spacing_m;
    const auto face = [&](float ratio, int other_i, int other_j) {
      return ratio * (0.25F * rdx) * (mass(i, j) + mass(other_i, other_j)) *
             (diffusivity(i, j, k) + diffusivity(other_i, other_j, k));
    };
    const float kxm = face(ratio_x(i, j), i - 1, j);
    const float kxp = face(ratio_x(i + 1, j), i + 1, j);
    const float kym = face(ratio_y(i, j), i, j - 1);
    const float kyp = face(ratio_y(i, j + 1), i, j + 1);
    const float here = f(i, j, k), mrdx = map_area(i, j) * rdx;
    const float sum =
        tendency(i, j, k) + (mrdx * (kxp * (f(i + 1, j, k) - here) - kxm * (here - f(i - 1, j, k))) +
                             mrdx * (kyp * (f(i, j + 1, k) - here) - kym * (here - f(i, j - 1, k))));
    return [=, this] { tendency(i, j, k) = sum; };
  }
};

/// A forward step, which also clears the tendency for the next one: 16 bytes a cell.
struct Advance {
  View f, tendency, mass;

  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    const float next = f(i, j, k) + step_s / mass(i, j) * tendency(i, j, k);
    return [=, this] { f(i, j, k) = next, tendency(i, j, k) = 0; };
  }
};

/// The input, by global index. With `relief` 0 all coefficients are constant, and a sine mode keeps its
/// shape.
struct Atmosphere {
  halo::Triple cells;
  double relief;

  [[nodiscard]] double phase(int axis, double index) const {
    return 2 * std::numbers::pi * index / cells[axis];
  }
  [[nodiscard]] double map_x(double j) const { return 1 + 0.10 * relief * std::cos(phase(1, j)); }
  [[nodiscard]] double map_y(double i) const { return 1 + 0.05 * relief * std::sin(phase(0, i)); }
  [[nodiscard]] float map_area(Index i, Index j) const { return static_cast<float>(map_x(j) * map_y(i)); }
  [[nodiscard]] float mass_pa(Index i, Index j) const {
    return static_cast<float>(9e4 - 1e4 * relief * std::sin(2 * phase(0, i)) * std::cos(phase(1, j)));
  }
  [[nodiscard]] double diffusivity(Index i, Index j, Index k) const {
    return mean_diffusivity_m2_per_s * (1 + 0.5 * relief * std::cos(phase(0, i) + phase(1, j) + phase(2, k)));
  }
  /// Five waves along x and three along y.
  [[nodiscard]] double mode(Index i, Index j) const { return std::sin(5 * phase(0, i) + 3 * phase(1, j)); }
};

/// The sum of f - mean over the grid, with a weight for each column.
double weighted(const Array& array, double mean, halo::View<double> weight) {
  const View f = array;
  const auto term =
      MULTIGRAIN_KERNEL([=](int i, int j, int k) { return (f(i, j, k) - mean) * weight(i, j); });
  return reduce<columns>(array.grid().comm(), array.executor(), array.block(), op::exact_sum, term);
}

Outcome solve(Program& program) {
  const Atmosphere air{program.size(1), program.choice("case", {"sine", "terrain"}) * 1.0};
  const Index steps = program.count("steps");
  const Device device = program.device();
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = air.cells, .periodic = {true, true}, .ranks = {0, 0, 1}}};
  const halo::Grid ground{
      MPI_COMM_WORLD, {.cells = {air.cells[0], air.cells[1]}, .periodic = {true, true}}, grid.owned()};

  const halo::FieldOptions ikj{.width = {1, 1, 0}, .order = columns.order};
  Array f(grid, device, ikj), diffusivity(grid, device, ikj), tendency(grid, device, ikj);
  Array mass(ground, device), map_area(ground, device);
  Array ratio_x(ground, device, {.width = 0, .staggered = {true, false}});
  Array ratio_y(ground, device, {.width = 0, .staggered = {false, true}});
  f.fill([&](Index i, Index j) { return 2 + air.mode(i, j); });
  diffusivity.fill([&](Index i, Index j, Index k) { return air.diffusivity(i, j, k); });
  mass.fill([&](Index i, Index j) { return air.mass_pa(i, j); });
  map_area.fill([&](Index i, Index j) { return air.map_area(i, j); });
  ratio_x.fill([&](Index i, Index j) { return air.map_x(j) / air.map_y(i - 0.5); });
  ratio_y.fill([&](Index i, Index j) { return air.map_y(i) / air.map_x(j - 0.5); });
  halo::Exchange{ground, {mass, ratio_x, ratio_y}, program.exchange_options()}.run();

  halo::Array<double> load(ground, device), mode(ground, device);
  load.fill([&](Index i, Index j) { return 1.0 * air.mass_pa(i, j) / air.map_area(i, j); });
  mode.fill([&](Index i, Index j) { return air.mode(i, j); });
  const double content = weighted(f, 0, load), amplitude = weighted(f, 2, mode);

  // A model renews its diffusivity at every step, so that travels with the scalar.
  halo::Exchange exchange{grid, {f, diffusivity}, program.exchange_options()};
  const AddDiffusion add{f, diffusivity, tendency, mass, map_area, ratio_x, ratio_y};
  program.measure({&exchange}, steps, [&](Index) {
    halo::overlap<columns>(device, grid, exchange, 1, add);
    for_each<columns>(device, grid.block(), Advance{f, tendency, mass});
  });

  return {.bytes_per_cell_step = 32,
          .checksum = f.checksum(),
          .results = {{"relative_drift", weighted(f, 0, load) / content - 1},
                      {"decay_per_s", std::log(amplitude / weighted(f, 2, mode)) / (steps * step_s)}}};
}

}  // namespace example::diffusion

int main(int argc, char** argv) {
  return example::run(argc, argv, "diffusion",
                      {{"size", "425x300x35", "cells along x, y and z"},
                       {"steps", "100", "time steps"},
                       {"case", "terrain", "terrain, or sine for constant coefficients"}},
                      example::diffusion::solve);
}
