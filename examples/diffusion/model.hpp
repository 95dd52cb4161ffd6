// The diffusion example's input and results, for both of its forms.
#pragma once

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
inline double weighted(const Array& array, double mean, halo::View<double> weight) {
  const View f = array;
  const auto term =
      MULTIGRAIN_KERNEL([=](int i, int j, int k) { return (f(i, j, k) - mean) * weight(i, j); });
  return reduce<columns>(array.grid().comm(), array.executor(), array.block(), op::exact_sum, term);
}

struct Model {
  /// Collective. Fills the arrays, and the halos of those that never change.
  Model(const Program& program, Device device)
      : air{program.size(1), program.choice("case", {"sine", "terrain"}) * 1.0},
        grid{MPI_COMM_WORLD, {.cells = air.cells, .periodic = {true, true}, .ranks = {0, 0, 1}}},
        ground{
            MPI_COMM_WORLD, {.cells = {air.cells[0], air.cells[1]}, .periodic = {true, true}}, grid.owned()},
        on(device) {
    f.fill([&](Index i, Index j) { return 2 + air.mode(i, j); });
    diffusivity.fill([&](Index i, Index j, Index k) { return air.diffusivity(i, j, k); });
    mass.fill([&](Index i, Index j) { return air.mass_pa(i, j); });
    map_area.fill([&](Index i, Index j) { return air.map_area(i, j); });
    ratio_x.fill([&](Index i, Index j) { return air.map_x(j) / air.map_y(i - 0.5); });
    ratio_y.fill([&](Index i, Index j) { return air.map_y(i) / air.map_x(j - 0.5); });
    halo::Exchange{ground, {mass, ratio_x, ratio_y}, program.exchange_options()}.run();
    load.fill([&](Index i, Index j) { return 1.0 * air.mass_pa(i, j) / air.map_area(i, j); });
    mode.fill([&](Index i, Index j) { return air.mode(i, j); });
    content = weighted(f, 0, load);
    amplitude = weighted(f, 2, mode);
  }

  [[nodiscard]] Outcome outcome(Index steps) const {
    return {.bytes_per_cell_step = 32,
            .checksum = f.checksum(),
            .results = {{"relative_drift", weighted(f, 0, load) / content - 1},
                        {"decay_per_s", std::log(amplitude / weighted(f, 2, mode)) / (steps * step_s)}}};
  }

  Atmosphere air;
  halo::Grid grid, ground;
  Device on;
  halo::FieldOptions ikj{.width = {1, 1, 0}, .order = columns.order};
  Array f{grid, on, ikj}, diffusivity{grid, on, ikj}, tendency{grid, on, ikj};
  Array mass{ground, on}, map_area{ground, on};
  Array ratio_x{ground, on, {.width = 0, .staggered = {true, false}}};
  Array ratio_y{ground, on, {.width = 0, .staggered = {false, true}}};
  halo::Array<double> load{ground, on}, mode{ground, on};
  double content = 0, amplitude = 0;  // at the start
};

inline std::vector<Flag> flags() {
  return {{"size", "425x300x35", "cells along x, y and z"},
          {"steps", "100", "time steps"},
          {"case", "terrain", "terrain, or sine for constant coefficients"}};
}

}  // namespace example::diffusion
