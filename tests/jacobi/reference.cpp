#include "jacobi/reference.hpp"

#include <limits>

#include "jacobi/solver/band.hpp"
#include "jacobi/solver/schedule.hpp"

namespace multigrain::jacobi {
namespace {

template <class Real>
std::vector<double> sweep_plainly(const Plate& plate, bool accelerated, Index sweeps) {
  const Index nx = plate.nx;
  const Rasterizer rasterizer(plate);
  const std::vector<Label> labels = all_labels(plate);
  const Encoding encoding(plate, sizeof(Real) == 4);
  std::vector<Real> now(labels.size());
  for (Index i = 0; i < std::ssize(now); ++i)
    now[i] = encoding.encode(rasterizer.potential(labels[i], i % nx, i / nx));
  std::vector<Real> other = now;  // the sweep before, until it is overwritten by the next
  Chebyshev chebyshev(Spectrum(nx, plate.ny).lowest(), std::numeric_limits<Real>::epsilon());
  for (Index sweep = 0; sweep < sweeps; ++sweep, now.swap(other)) {
    const Step<double> step = chebyshev.next();
    for (Index i = 0; i < std::ssize(now); ++i) {
      if (labels[i] != free_node) continue;
      const Real mean = ((now[i - nx] + now[i - 1]) + (now[i + 1] + now[i + nx])) / 4;
      other[i] = accelerated ? now[i] + std::fma(Real(step.omega), mean - now[i],
                                                 Real(step.momentum) * (now[i] - other[i]))
                             : mean;
    }
  }
  std::vector<double> potentials(now.size());
  std::transform(now.begin(), now.end(), potentials.begin(),
                 [&](Real stored) { return encoding.decode(stored); });
  return potentials;
}

}  // namespace

Options with(const Kernel& kernel, Options options) {
  options.single = kernel.single;
  options.method = kernel.multigrid     ? Method::multigrid
                   : kernel.accelerated ? Method::chebyshev
                                        : Method::jacobi;
  return options;
}

void sweep(Relaxation& field, Index sweeps) {
  IterationState state;
  iterate(field, state, sweeps, silent);
}

Plate mixed_plate(Index nx, Index ny) {
  Plate plate{.nx = nx, .ny = ny, .edges = {std::nullopt, 0.5, -1, std::nullopt}};
  const double top = plate.height();
  plate.electrodes = {{"wedge", 2, Polygon{{{0.1, 0.6 * top}, {0.35, 0.7 * top}, {0.15, 0.9 * top}}}},
                      {"bar", 0, Rectangle{0.6, 0.5 * top, 0.75, top}, true}};
  plate.probes = {{"between", 0.477, 0.41 * top}};
  plate.dielectrics = {{4.4, Rectangle{0, 0, 1, 0.33 * top}}, {11, Circle{0.5, 0.4 * top, 0.2 * top}}};
  plate.charges = {{-30, Circle{0.85, 0.2 * top, 0.1}}};
  return plate;
}

std::vector<Label> all_labels(const Plate& plate) {
  const Rasterizer rasterizer(plate);
  std::vector<Label> labels(plate.nx * plate.ny);
  for (Index y = 0; y < plate.ny; ++y)
    rasterizer.paint(0, y, std::span(labels).subspan(y * plate.nx, plate.nx));
  return labels;
}

std::vector<double> serial_sweeps(const Plate& plate, const Kernel& kernel, Index sweeps) {
  return (kernel.single ? sweep_plainly<float> : sweep_plainly<double>)(plate, kernel.accelerated, sweeps);
}

/// Gaussian elimination, which needs no pivots and skips zeros. The nodes of a floating electrode are one
/// unknown, and those come last, so that the rest of the matrix stays within its band.
std::vector<double> exact_solution(const Plate& plate) {
  const Index nx = plate.nx;
  const Rasterizer rasterizer(plate);
  const std::vector<Label> labels = all_labels(plate);
  const Index nodes = std::ssize(labels);
  const Index count = nodes + std::ssize(plate.electrodes);
  const auto unknown = [&](Index node) {
    return labels[node] >= 0 && plate.electrodes[labels[node]].floating ? nodes + labels[node] : node;
  };
  const auto is_fixed = [&](Index node) { return labels[node] != free_node && unknown(node) == node; };
  std::vector<long double> matrix(count * count);
  std::vector<long double> right(count);
  const auto entry = [&](Index row, Index column) -> long double& { return matrix[row * count + column]; };
  const auto link = [&](Index a, Index b, double weight) {
    for (const auto& [from, to] : {std::pair{a, b}, {b, a}}) {
      if (is_fixed(from)) continue;
      entry(unknown(from), unknown(from)) += weight;
      entry(unknown(from), unknown(to)) -= weight;
    }
  };
  std::vector<double> east(nx);
  std::vector<double> north(nx);
  std::vector<double> charge(nx);
  for (Index i = 0; i < nodes; ++i) {
    const Index x = i % nx;
    if (x == 0) rasterizer.weigh(0, i / nx, {east, north, charge});
    right[unknown(i)] += is_fixed(i) ? rasterizer.potential(labels[i], x, i / nx) : charge[x];
    if (x + 1 < nx) link(i, i + 1, east[x]);
    if (i + nx < nodes) link(i, i + nx, north[x]);
  }
  const auto for_later = [&](Index i, const auto& visit) {
    for (Index j = i + 1; j < count; ++j) {
      if (j > i + nx && j < nodes) j = nodes;
      if (j < count) visit(j);
    }
  };
  for (Index i = 0; i < count; ++i) {
    if (entry(i, i) == 0) entry(i, i) = 1;
    for_later(i, [&](Index row) {
      const long double factor = entry(row, i) / entry(i, i);
      for_later(i, [&](Index column) { entry(row, column) -= factor * entry(i, column); });
      right[row] -= factor * right[i];
    });
  }
  for (Index i = count - 1; i >= 0; --i) {
    for_later(i, [&](Index column) { right[i] -= entry(i, column) * right[column]; });
    right[i] /= entry(i, i);
  }
  std::vector<double> potentials(nodes);
  for (Index i = 0; i < nodes; ++i) potentials[i] = static_cast<double>(right[unknown(i)]);
  return potentials;
}

double distance(Relaxation& field, const std::vector<double>& expected) {
  field.exchange_rim();
  double largest = 0;
  Index nodes = 0;
  for_each_band(field, [&](const Band& band) {
    nodes += band.area.nodes();
    for (Index y = band.area.y0; y < band.area.y1; ++y)
      for (Index x = band.area.x0; x < band.area.x1; ++x) {
        const double gap = std::abs(band.potential(x, y) - expected[y * field.grid().cells(0) + x]);
        largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
      }
  });
  return global_max(field.grid().comm(), nodes == field.grid().owned().cells() ? largest : INFINITY);
}

}  // namespace multigrain::jacobi
