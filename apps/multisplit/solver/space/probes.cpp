#include "multisplit/solver/space/probes.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// A step's polynomial is followed along this many chords, which miss it by a thousandth of its bend.
constexpr int chords_in_a_step = 32;

/// The cells of water around a probe, with weights that sum to 1.
std::map<CellIndex, double> surrounding_cells(const Case& problem, const Location& probe) {
  const Mesh& mesh = problem.mesh;
  cell_of_location(problem, probe);
  std::map<CellIndex, double> weights;
  double total = 0;
  for (int corner = 0; corner < 8; ++corner) {
    CellIndex cell{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double position = mesh.fractional_index(axis, probe.at[axis]);
      const double index = std::floor(position) + (corner >> axis & 1);
      weight *= 1 - std::abs(position - index);
      cell[axis] = std::clamp<Index>(mesh.wrapped(axis, static_cast<Index>(index)), 0, mesh.cells[axis] - 1);
    }
    if (weight <= 0 || !is_water(problem, cell)) continue;
    weights[cell] += weight;
    total += weight;
  }
  for (auto& [cell, weight] : weights) weight /= total;
  return weights;
}

/// See Corner::outward. A cell that stands for a whole axis, or that takes a load, is read as a mixed one.
std::array<double, 2> way_to_sides(const Case& problem, const Location& probe, const CellIndex& cell) {
  const Mesh& mesh = problem.mesh;
  std::array<double, 2> outward{};
  for (int axis = 0; axis < 2; ++axis) {
    const double beyond = 2 * (mesh.fractional_index(axis, probe.at[axis]) - static_cast<double>(cell[axis]));
    const int side = beyond > 0 ? 1 : 0;
    if (mesh.cells[axis] > 1 && !mesh.on_nodes(axis) && mesh.open(axis, side) &&
        cell[axis] == side * (mesh.cells[axis] - 1))
      outward[axis] = beyond;
  }
  const auto feeds_it = [&](const PointLoad& load) {
    return cell_of_location(problem, load.location) == cell;
  };
  if (outward != std::array{0.0, 0.0} && std::ranges::any_of(problem.point_loads, feeds_it)) return {};
  return outward;
}

}  // namespace

Probes::Probes(const Workspace& workspace, const Transport& transport, const Array& layout)
    : workspace_(workspace), transport_(transport) {
  const Case& problem = workspace.problem;
  if (surface_moves(problem)) wet_ = is_wet(problem);
  std::vector<Index> offsets;
  for (const Location& probe : problem.probes) {
    std::vector<Corner>& corners = corners_.emplace_back();
    const std::size_t before = offsets.size();
    for (const auto& [cell, weight] : surrounding_cells(problem, probe)) {
      const bool owned = workspace.domain.owns(cell);
      corners.push_back({cell, weight, owned ? std::ssize(offsets) : -1, way_to_sides(problem, probe, cell)});
      const auto [i, j, k] = workspace.domain.local(cell);
      for (int s = 0; s < problem.species_count() && owned; ++s) {
        const int level = problem.species[s].mobile ? k : static_cast<int>(bed_below(problem, cell)[2]);
        offsets.push_back(i + layout.offset(j, level, s));
      }
    }
    if (offsets.size() == before) corners.clear();
  }
  count_ = std::ssize(offsets);
  offsets_ = workspace.backend.upload(offsets);
  gathered_ = Buffer<double>(history_depth * count_ + 1, workspace.backend.memory());
  resume({}, problem.start);
}

/// Dry cells are left out, unless all are dry.
std::vector<double> Probes::weights_at(const std::vector<Corner>& corners, double time) const {
  std::vector<double> weights;
  double total = 0;
  for (const Corner& corner : corners) {
    const bool dry = wet_ && sampled(workspace_.problem, wet_, time, corner.cell, {1, 1, 1})[0] == 0;
    total += weights.emplace_back(dry ? 0 : corner.weight);
  }
  for (std::size_t n = 0; n < corners.size(); ++n)
    weights[n] = wet_ && total > 0 ? weights[n] / total : corners[n].weight;
  return weights;
}

/// In the value on an open side; the rest is that of the cell. Where water enters through an outflow side, it
/// brings all of the flux: u outside = u c - D (cell - c) / (dx / 2), which is Danckwerts's condition.
double Probes::share_of_outside(const CellIndex& cell, int axis, int side) const {
  if (workspace_.problem.mesh.boundary[axis][side] == BoundaryKind::fixed) return 1;
  const Array& rates = transport_.faces[axis].rates;
  const auto rate = [&](int face, int direction) {
    const auto [i, j, k] = workspace_.domain.local(cell);
    double value = 0;
    workspace_.backend.copy(&value, rates.row(j, k, direction) + i + face * rates.stride(axis), sizeof value);
    return value;
  };
  const double entering = rate(side, side), diffusion = std::min(rate(1 - side, 0), rate(1 - side, 1));
  return entering > 0 ? entering / (entering + 2 * diffusion) : 0;
}

/// Moves a corner's values, in each of the gathered vectors, towards those on the sides.
void Probes::lean_outward(const Corner& corner, double time, std::span<double> gathered) const {
  const Case& problem = workspace_.problem;
  for (int axis = 0; axis < 2; ++axis) {
    if (corner.outward[axis] == 0) continue;
    const int side = corner.outward[axis] > 0 ? 1 : 0;
    const double share = std::abs(corner.outward[axis]) * share_of_outside(corner.cell, axis, side);
    CellIndex ghost = corner.cell;
    ghost[axis] += 2 * side - 1;
    for (int s = 0; s < problem.species_count() && share > 0; ++s) {
      if (!problem.species[s].mobile) continue;
      const double outside =
          sampled(problem, problem.species[s].outside[axis][side], time, ghost, {1, 1, 1})[0];
      for (Index at = corner.first_offset + s; at < std::ssize(gathered); at += count_)
        gathered[at] = std::lerp(gathered[at], outside, share);
    }
  }
}

std::vector<double> Probes::read(double time, const Combination& state) {
  const Index species = workspace_.problem.species_count(), per_vector = std::ssize(corners_) * species;
  std::vector<double> values(state.size * per_vector);
  if (count_ == 0) return values;
  for (int n = 0; n < state.size; ++n) {
    workspace_.backend.run(
        Gather{
            .vector = state.vectors[n], .offsets = offsets_.data(), .values = gathered_.data() + n * count_},
        list_of(count_));
  }
  std::vector<double> gathered(state.size * count_);
  workspace_.backend.copy(gathered.data(), gathered_.data(), gathered.size() * sizeof(double));
  for (Index probe = 0; probe < std::ssize(corners_); ++probe) {
    const std::vector<double> weights = weights_at(corners_[probe], time);
    for (std::size_t corner = 0; corner < weights.size(); ++corner) {
      const Index first = corners_[probe][corner].first_offset;
      if (first >= 0 && time > workspace_.problem.start)
        lean_outward(corners_[probe][corner], time, gathered);
      for (Index n = 0; n < state.size && first >= 0; ++n)
        for (Index s = 0; s < species; ++s)
          values[n * per_vector + probe * species + s] += weights[corner] * gathered[n * count_ + first + s];
    }
  }
  return values;
}

void Probes::record(double time, const Combination& state) {
  const std::vector<double> values = read(time, state);
  const std::size_t first = own_part_.values.size(), count = values.size() / state.size;
  own_part_.times.push_back(time);
  own_part_.values.resize(first + count);
  for (std::size_t n = 0; n < values.size(); ++n)
    own_part_.values[first + n % count] += state.weights[n / count] * values[n];
}

void Probes::follow(double begin, double end, const std::function<Combination(double)>& state) {
  if (own_part_.exposures.empty()) return;
  std::vector<double> values = read(end, state(end));
  global_sum(workspace_.domain.comm(), values);
  std::vector<double> last(own_part_.exposures.size());
  for (int chord = 0; chord <= chords_in_a_step; ++chord) {
    const auto time_of = [&](double n) { return std::lerp(begin, end, n / chords_in_a_step); };
    const Combination now = state(time_of(chord));
    for (std::size_t e = 0; e < last.size(); ++e) {
      Exposure& exposure = own_part_.exposures[e];
      const Index at =
          Index{exposure.threshold.probe} * workspace_.problem.species_count() + exposure.threshold.species;
      double value = 0;
      for (int n = 0; n < now.size; ++n)
        value += now.weights[n] * values[n * std::ssize(values) / now.size + at];
      if (chord > 0) exposure.add(time_of(chord - 1), time_of(chord), last[e], value);
      last[e] = value;
    }
  }
}

ProbeSeries Probes::series() const {
  ProbeSeries whole = own_part_;
  global_sum(workspace_.domain.comm(), whole.values);
  return whole;
}

void Probes::resume(ProbeSeries earlier, double time) {
  own_part_ = {std::move(earlier.times), std::move(earlier.values), {}};
  if (workspace_.domain.grid().rank() != 0) std::fill(own_part_.values.begin(), own_part_.values.end(), 0.0);
  for (const Threshold& threshold : workspace_.problem.thresholds) {
    const auto kept = std::ranges::find(earlier.exposures, threshold, &Exposure::threshold);
    own_part_.exposures.push_back(kept != earlier.exposures.end() ? *kept : Exposure{threshold, time});
  }
}

}  // namespace multigrain::multisplit
