// Elastic waves in 3-D: velocity and stress on a staggered grid, fourth order in space and second in time,
// from a point force, with a damping layer at the edges. Units are km, s, g/cm^3 and GPa.
//
// Normal stresses lie at (i, j, k). A velocity lies half a cell further along its own axis, and a shear
// stress half a cell further along both of its axes.
#include <multigrain/core/mapped_buffer.hpp>
#include <multigrain/halo/loops.hpp>

#include <charconv>
#include <cmath>
#include <numbers>

#include "common/program.hpp"

namespace example::seismic {

using Array = halo::Array<float>;

constexpr Traversal columns{.order = {0, 2, 1}, .depth = 2};
constexpr double p_speed = 6.0;
constexpr double s_speed = 3.5;
constexpr double density = 2.7;
constexpr double spacing_km = 0.1;
constexpr double step_s = 0.45 * spacing_km / p_speed;  // stable below 0.495
constexpr double frequency_hz = 3;
constexpr double delay_s = 1.2 / frequency_hz;

/// Nine arrays of one layout, and the damping factor along each axis.
struct Wavefield {
  float *vx, *vy, *vz, *xx, *yy, *zz, *xy, *xz, *yz;
  Index dy, dz;
  const float *damp_x, *damp_y, *damp_z;

  [[nodiscard]] MULTIGRAIN_INLINE Index at(int i, int j, int k) const { return i + j * dy + k * dz; }
  [[nodiscard]] MULTIGRAIN_INLINE float damping(int i, int j, int k) const {
    return damp_x[i] * damp_y[j] * damp_z[k];
  }
};

/// The derivative, times the spacing, half a cell after and half a cell before element n.
MULTIGRAIN_INLINE float after(const float* f, Index n, Index step) {
  return 9.0F / 8 * (f[n + step] - f[n]) - 1.0F / 24 * (f[n + 2 * step] - f[n - step]);
}
MULTIGRAIN_INLINE float before(const float* f, Index n, Index step) { return after(f, n - step, step); }

/// The tail ahead of a wave would otherwise decay into denormal numbers, which are slow on many CPUs.
MULTIGRAIN_INLINE float flushed(float value) { return fabsf(value) < 1e-25F ? 0.0F : value; }

/// Reads six stresses, and reads and writes three velocities: 48 bytes a cell.
struct Accelerate : Wavefield {
  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    constexpr auto scale = static_cast<float>(step_s / (density * spacing_km));
    const Index n = at(i, j, k);
    const float keep = damping(i, j, k);
    const float x = keep * (vx[n] + scale * (after(xx, n, 1) + before(xy, n, dy) + before(xz, n, dz)));
    const float y = keep * (vy[n] + scale * (before(xy, n, 1) + after(yy, n, dy) + before(yz, n, dz)));
    const float z = keep * (vz[n] + scale * (before(xz, n, 1) + before(yz, n, dy) + after(zz, n, dz)));
    return [=, this] { vx[n] = flushed(x), vy[n] = flushed(y), vz[n] = flushed(z); };
  }
};

/// Reads three velocities, and reads and writes six stresses: 60 bytes a cell.
struct Strain : Wavefield {
  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    constexpr auto mu = static_cast<float>(density * s_speed * s_speed * step_s / spacing_km);
    constexpr auto lambda = static_cast<float>(density * p_speed * p_speed * step_s / spacing_km) - 2 * mu;
    const Index n = at(i, j, k);
    const float keep = damping(i, j, k);
    const float ex = before(vx, n, 1), ey = before(vy, n, dy), ez = before(vz, n, dz);
    const float swelling = lambda * (ex + ey + ez);
    const float sxx = keep * (xx[n] + (swelling + 2 * mu * ex));
    const float syy = keep * (yy[n] + (swelling + 2 * mu * ey));
    const float szz = keep * (zz[n] + (swelling + 2 * mu * ez));
    const float sxy = keep * (xy[n] + mu * (after(vx, n, dy) + after(vy, n, 1)));
    const float sxz = keep * (xz[n] + mu * (after(vx, n, dz) + after(vz, n, 1)));
    const float syz = keep * (yz[n] + mu * (after(vy, n, dz) + after(vz, n, dy)));
    return [=, this] { xx[n] = sxx, yy[n] = syy, zz[n] = szz, xy[n] = sxy, xz[n] = sxz, yz[n] = syz; };
  }
};

/// The time integral of a Ricker wavelet. Far away the velocity is then that wavelet, and peaks on arrival.
double force(double time_s) {
  const double lag_s = time_s - delay_s;
  return lag_s * std::exp(-std::pow(std::numbers::pi * frequency_hz * lag_s, 2));
}

/// The factors for this rank's cells, stored like the other arrays. They fall off as a Gaussian in the layer.
Array damping_along(int axis, const halo::Grid& grid, Device device) {
  const halo::Grid line{MPI_COMM_SELF, {.cells = {std::max<Index>(grid.owned().size(axis), 1)}}};
  const Index layer = std::min<Index>(20, grid.cells(axis) / 4);
  Array factors(line, device, {.width = 0});
  factors.fill([&](Index local) {
    const Index index = grid.owned().begin[axis] + local;
    const Index depth = std::max<Index>({layer - index, index - (grid.cells(axis) - 1 - layer), 0});
    return std::exp(-std::pow(0.3 * depth / layer, 2));
  });
  return factors;
}

/// The travel time of the highest peak, from a parabola through three samples. NaN if it has not yet come.
double arrival_s(const float* trace, Index steps) {
  const Index peak = std::max_element(trace, trace + steps) - trace;
  if (peak == 0 || peak >= steps - 1) return std::nan("");
  const double early = trace[peak - 1], top = trace[peak], late = trace[peak + 1];
  return (peak + 1 + (early - late) / (2 * (early - 2 * top + late))) * step_s - delay_s;
}

/// The fewest that read back as `value`.
std::string digits(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

Outcome solve(Program& program) {
  const halo::Triple cells = program.size(8);
  const Device device = program.device();
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = cells}};

  // The force points along x. So it sends P waves to the station along x, and S waves to the one along y.
  const halo::Triple source{3 * cells[0] / 8, 3 * cells[1] / 8, cells[2] / 2};
  std::array<halo::Triple, 3> places{source, source, source};
  places[1][0] += cells[0] / 3;
  places[2][1] += cells[1] / 3;
  const double p_km = (places[1][0] - source[0]) * spacing_km, s_km = (places[2][1] - source[1]) * spacing_km;
  const double last_s = std::max(p_km / p_speed, s_km / s_speed) + 2 * delay_s;
  const Index steps = program.count("steps") > 0 ? program.count("steps") : std::llround(last_s / step_s);

  std::vector<Array> arrays;
  for (int n = 0; n < 9; ++n) arrays.push_back({grid, device, {.width = 2, .order = columns.order}});
  const std::vector<halo::Field> fields(arrays.begin(), arrays.end());
  for (int axis = 0; axis < 3; ++axis) arrays.push_back(damping_along(axis, grid, device));
  const auto origin = [&](int n) { return &arrays[n](0); };
  const halo::Triple strides = arrays[0].layout().strides;
  const Wavefield wave{origin(0), origin(1), origin(2),  origin(3),  origin(4), origin(5),  origin(6),
                       origin(7), origin(8), strides[1], strides[2], origin(9), origin(10), origin(11)};
  halo::Exchange velocities{grid, {fields.begin(), fields.begin() + 3}, program.exchange_options()};
  halo::Exchange stresses{grid, {fields.begin() + 3, fields.end()}, program.exchange_options()};

  const gpu::MappedBuffer<float> traces(3 * steps, device == Device::gpu ? Memory::pinned : Memory::host);
  std::fill_n(traces.on_host(), traces.size(), 0.0F);
  traces.to_kernels(0, traces.size(), nullptr);
  // Adds a velocity to a station's cell, and records the result.
  const auto touch = [&](int station, Index step, float push) {
    halo::Box cell;
    for (int axis = 0; axis < 3; ++axis)
      cell.end[axis] = 1 + (cell.begin[axis] = places[station][axis] - grid.owned().begin[axis]);
    float* const sample = traces.for_kernels() + station * steps + step;
    const halo::View<float> vx = arrays[0];
    for_each(device, intersect(cell, grid.block()),
             MULTIGRAIN_KERNEL([=](int i, int j, int k) { *sample = vx(i, j, k) += push; }));
  };
  program.measure({&velocities, &stresses}, steps, [&](Index step) {
    halo::overlap<columns>(device, grid, stresses, 2, Accelerate{wave});
    touch(0, step, force((step + 0.5) * step_s) * step_s / (density * std::pow(spacing_km, 3)));
    touch(1, step, 0);
    touch(2, step, 0);
    halo::overlap<columns>(device, grid, velocities, 2, Strain{wave});
  });

  if (device == Device::gpu) traces.fetch(traces.size(), nullptr);
  // Only a station's owner has samples other than 0, so the sum is exact.
  float* const p_trace = traces.on_host() + steps;
  float* const s_trace = p_trace + steps;
  check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, p_trace, static_cast<int>(2 * steps), MPI_FLOAT, MPI_SUM, grid.comm()),
      "MPI_Allreduce");
  std::string table = "time_s,vx_along_x_km_per_s,vx_along_y_km_per_s\n";
  for (Index step = 0; step < steps; ++step)
    table += digits((step + 1) * step_s) + ',' + digits(p_trace[step]) + ',' + digits(s_trace[step]) + '\n';
  program.write("seismograms", table);

  Outcome outcome{.bytes_per_cell_step = 108,
                  .results = {{"p_distance_km", p_km},
                              {"p_arrival_s", arrival_s(p_trace, steps)},
                              {"s_distance_km", s_km},
                              {"s_arrival_s", arrival_s(s_trace, steps)}}};
  for (int n = 0; n < 9; ++n) outcome.checksum = 31 * outcome.checksum + arrays[n].checksum();
  return outcome;
}

}  // namespace example::seismic

int main(int argc, char** argv) {
  return example::run(argc, argv, "seismic",
                      {{"size", "128x128x96", "cells along x, y and z, 100 m apart"},
                       {"steps", "0", "time steps; 0 runs until both waves have passed"},
                       {"seismograms", "", "CSV file for the two stations' velocities"}},
                      example::seismic::solve);
}
