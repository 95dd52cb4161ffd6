#include "multisplit/solver/space/sources.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

/// Joins up to `longest` like faces along x, which a CPU then finds at one go. The faces across y would all
/// fall to the first thread and the last, so they are spread among the rows of `cells`.
std::vector<OuterFace> in_order_of_memory(std::vector<OuterFace> faces, const Cells& cells, int longest) {
  const auto row_of = [&](const OuterFace& face) {
    const Index row =
        face.axis == 1 ? cells.begin[1] + Index{face.k} * cells.size(1) / cells.size(2) : face.j;
    return std::tuple(row, face.k, face.axis, face.side, face.is_closed);
  };
  std::ranges::stable_sort(faces, {}, row_of);
  std::vector<OuterFace> joined;
  for (const OuterFace& face : faces) {
    if (!joined.empty() && row_of(joined.back()) == row_of(face) && joined.back().count < longest &&
        joined.back().i + joined.back().count == face.i) {
      ++joined.back().count;
    } else {
      joined.push_back(face);
    }
  }
  return joined;
}

}  // namespace

Sources::Sources(Workspace& workspace, const Discretisation& discrete, const Coefficients& coefficients,
                 const Array& layout)
    : workspace_(workspace), transport_(coefficients.transport()), volumes_(coefficients.volumes()) {
  find_open_sides(discrete);
  find_outer_faces();
  find_outfalls(layout);
  std::vector<Expr> loads;
  for (int s = 0; s < transport_.species; ++s) {
    if (discrete.loads[s].is(0)) continue;
    loads.push_back(discrete.loads[s]);
    loaded_species_.push_back(s);
  }
  loaded_on_device_ = workspace.backend.upload(loaded_species_);
  if (!loads.empty()) distributed_.emplace(workspace, loads, CompiledProgram::Results::kept);
  if (distributed_ && transport_.immobile.size > 0) {
    const Expr area = 1 / workspace.problem.mesh.cell_volume() * plan_area(workspace.problem);
    bed_ = workspace.domain.coefficient(workspace.backend, with_x | with_y);
    workspace.fill(bed_, with_x | with_y, {&area, 1}, workspace.problem.start);
  }
}

void Sources::find_open_sides(const Discretisation& discrete) {
  using Place = Discretisation::Forcing::Place;
  const Case& problem = workspace_.problem;
  const Subdomain& domain = workspace_.domain;
  for (const auto& [place, axis, values] : discrete.forcing) {
    if (place != Place::low_ghosts && place != Place::high_ghosts) continue;
    const Index ghost = (place == Place::low_ghosts ? -1 : problem.mesh.cells[axis]) - domain.origin()[axis];
    if (!domain.stored().holds(axis, ghost)) continue;
    sides_.push_back({domain.solved().layer(axis, ghost),
                      CompiledProgram(workspace_, values, CompiledProgram::Results::stored),
                      (variation(values) & with_time) == 0});
  }
}

void Sources::find_outer_faces() {
  const Case& problem = workspace_.problem;
  const Mesh& mesh = problem.mesh;
  const Subdomain& domain = workspace_.domain;
  const std::vector<double> water = workspace_.owned_values(problem.water, problem.start);
  const Index level = domain.owned_cells() / mesh.cells[2];
  const bool settles = problem.settles();
  std::vector<OuterFace> faces;
  for (Index n = 0; n < domain.owned_cells(); ++n) {
    if (water[n] == 0) continue;
    const auto cell = domain.cell_at(n);
    for (std::int16_t axis = 0; axis < 3; ++axis) {
      for (std::int16_t side = 0; side < 2 && transport_.faces[axis].present; ++side) {
        const bool at_edge = cell[axis] == (side == 0 ? 0 : mesh.cells[axis] - 1);
        const bool on_bed = settles && axis == 2 && side == 0 &&
                            ((at_edge && !mesh.periodic(2)) ||
                             water[(n - level + domain.owned_cells()) % domain.owned_cells()] == 0);
        const bool is_open = at_edge && (mesh.open(axis, side) || mesh.mirrored(axis));
        if (!on_bed && !is_open) continue;
        const auto [i, j, k] = domain.local(cell);
        faces.push_back({i, j, k, axis, side, 1, !is_open});
      }
    }
  }
  faces = in_order_of_memory(std::move(faces), domain.owned(),
                             workspace_.backend.memory() == Memory::host ? 8 : 1);
  face_count_ = std::ssize(faces);
  faces_ = workspace_.backend.upload(faces);
}

void Sources::find_outfalls(const Array& layout) {
  const Case& problem = workspace_.problem;
  const Subdomain& domain = workspace_.domain;
  std::vector<Expr> rates;
  std::vector<Index> offsets;
  std::map<Index, int> targets;  // by offset
  for (const PointLoad& load : problem.point_loads) {
    auto cell = cell_of_location(problem, load.location);
    if (!domain.owns(cell)) continue;
    if (!problem.species[load.species].mobile) cell = bed_below(problem, cell);
    const auto [i, j, k] = domain.local(cell);
    const Index offset = i + layout.offset(j, k, load.species);
    const auto [target, is_new] = targets.try_emplace(offset, static_cast<int>(offsets.size()));
    if (is_new) offsets.push_back(offset);
    outfalls_.push_back({cell, load.species, target->second});
    rates.push_back(load.rate);
  }
  outfall_rates_.emplace(problem, rates);
  target_offsets_ = workspace_.backend.upload(offsets);
  targets_ = offsets.size();
  target_rates_ = workspace_.backend.upload(std::vector<double>(targets_));
}

void Sources::set_ghosts(double time, const Array& state) {
  for (Side& side : sides_) {
    if (side.steady && ghosts_set_) continue;
    side.values.set_time(time);
    workspace_.backend.run(Evaluate{.program = side.values.program(), .output = state}, side.ghosts);
  }
  ghosts_set_ = true;
}

void Sources::add_loads(double time, double gamma, const Array& psi) {
  Backend& backend = workspace_.backend;
  outfall_totals_.assign(transport_.species, 0);
  if (distributed_) {
    distributed_->set_time(time);
    distributed_totals_ = backend.start(AddLoads{.transport = transport_,
                                                 .loads = distributed_->program(),
                                                 .species = loaded_on_device_.data(),
                                                 .gamma = gamma,
                                                 .psi = psi,
                                                 .bed = bed_},
                                        workspace_.domain.owned());
  }
  if (outfalls_.empty()) return;
  const auto rates = outfall_rates_->at(time);
  std::vector<double> per_volume(targets_);
  for (std::size_t n = 0; n < outfalls_.size(); ++n) {
    const auto& [cell, species, target] = outfalls_[n];
    outfall_totals_[species] += rates[n];
    per_volume[target] += rates[n] / volumes_.measure(cell, species, Volumes::under_way);
  }
  if (per_volume != std::exchange(sent_rates_, per_volume))
    backend.copy(target_rates_.data(), per_volume.data(), per_volume.size() * sizeof(double));
  backend.run(Scatter{.vector = psi.data,
                      .offsets = target_offsets_.data(),
                      .values = target_rates_.data(),
                      .scale = gamma},
              list_of(std::ssize(per_volume)));
}

std::vector<double> Sources::load_rates() const {
  std::vector<double> totals = outfall_totals_;
  if (!distributed_) return totals;
  const auto sums = workspace_.backend.results(distributed_totals_);
  for (std::size_t n = 0; n < sums.size(); ++n)
    totals[loaded_species_[n]] += sums[n] * workspace_.problem.mesh.cell_volume();
  return totals;
}

void Sources::measure_boundaries(const Array& state, const VerticalCorrection& correction) {
  if (face_count_ == 0) return;
  fluxes_ = workspace_.backend.start(
      BoundaryFluxes{
          .transport = transport_, .state = state, .correction = correction, .faces = faces_.data()},
      list_of(face_count_));
}

std::vector<Sources::BoundaryRates> Sources::boundary_rates() const {
  std::vector<BoundaryRates> rates(transport_.species);
  if (face_count_ == 0) return rates;
  const double volume = workspace_.problem.mesh.cell_volume();
  const double* sums = workspace_.backend.results(fluxes_).data();
  for (BoundaryRates& rate : rates) {
    rate = {volume * sums[BoundaryFluxes::inflow], volume * sums[BoundaryFluxes::outflow],
            volume * sums[BoundaryFluxes::by_correction]};
    sums += BoundaryFluxes::per_species;
  }
  return rates;
}

}  // namespace multigrain::multisplit
