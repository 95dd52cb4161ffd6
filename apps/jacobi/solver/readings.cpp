#include "jacobi/solver/readings.hpp"

#include "common/solver/fingerprint.hpp"
#include "jacobi/solver/band.hpp"

namespace multigrain::jacobi {
namespace {

std::uint64_t checksum_of(const Band& band, Index nx) {
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (Index y = band.area.y0; y < band.area.y1; ++y)
    for (Index x = band.area.x0; x < band.area.x1; ++x)
      sum += app::fingerprint(band.potential(x, y), y * nx + x);
  return sum;
}

/// What a fixed node holds: the flux that leaves it for another conductor or a free node, less the charge
/// that lies around it. `add(term)` takes the terms.
template <class Add>
void for_terms_of_charge(const Band& band, Index x, Index y, Add add) {
  const Label own = band.label(x, y);
  const auto link = [&](Index to_x, Index to_y, const std::vector<double>& weights) {
    const Label other = band.label(to_x, to_y);
    if (other == own || other == off_plate) return;
    const double weight = weights.empty() ? 1 : weights[band.index(std::min(x, to_x), std::min(y, to_y))];
    add(weight * (band.above_offset(x, y) - band.above_offset(to_x, to_y)));
  };
  link(x - 1, y, band.east);
  link(x + 1, y, band.east);
  link(x, y - 1, band.north);
  link(x, y + 1, band.north);
  if (band.block.charged() && band.charge[band.index(x, y)] != 0) add(-band.charge[band.index(x, y)]);
}

/// `charges` begins with those of the terminals.
void add_charges(const Band& band, std::vector<ExactSum>& charges) {
#pragma omp parallel for if (band.area.nodes() > BlockShape::few_nodes)
  for (Index y = band.area.y0; y < band.area.y1; ++y) {
    std::vector<std::pair<Index, double>> terms;
    for (Index x = band.area.x0; x < band.area.x1; ++x) {
      const Label own = band.label(x, y);
      if (own == free_node) continue;
      for_terms_of_charge(band, x, y, [&](double term) {
        if (own >= 0)
          terms.emplace_back(Edges::count + own, term);
        else
          for (const int edge : band.block.rasterizer().edges_at(x, y)) terms.emplace_back(edge, term / 2);
      });
    }
#pragma omp critical(charges)
    for (const auto& [terminal, term] : terms) charges[terminal].add(term);
  }
}

}  // namespace

Readings take_readings(const Relaxation& field) {
  const Plate& plate = field.block().plate();
  const Mesh& mesh = field.block().rasterizer().mesh();
  Readings readings;
  std::vector<ExactSum> sums(plate.terminals() + plate.probes.size());  // in that order
  const auto read = [&](const Band& band) {
    readings.checksum += checksum_of(band, mesh.x.nodes());
    add_charges(band, sums);
    auto sum = sums.begin() + static_cast<Index>(plate.terminals());
    for (const Probe& probe : plate.probes) {
      if (const auto potential = band.interpolate(mesh.x.index_of(probe.x / plate.spacing()),
                                                  mesh.y.index_of(probe.y / plate.spacing())))
        sum->add(field.block().encoding().offset() + *potential);
      ++sum;
    }
  };
  for_each_band(field, read, Weights::with);
  global_sum(field.grid().comm(), std::span(&readings.checksum, 1));
  global_sum(field.grid().comm(), sums);
  for (int side = 0; side < Edges::count; ++side) readings.edge_charges.at(side) = sums[side].value();
  for (std::size_t i = Edges::count; i < sums.size(); ++i)
    (i < plate.terminals() ? readings.charges : readings.probes).push_back(sums[i].value());
  return readings;
}

}  // namespace multigrain::jacobi
