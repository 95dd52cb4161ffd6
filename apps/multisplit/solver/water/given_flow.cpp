#include "multisplit/solver/water/given_flow.hpp"

#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

constexpr unsigned by_column = with_x | with_y;

std::vector<Expr> waters_and_discharge(const Case& problem) {
  std::vector<Expr> all = problem.each_water();
  all.push_back(problem.flow.discharge ? problem.flow.discharge : problem.graph->constant(0));
  return all;
}

}  // namespace

GivenFlow::GivenFlow(Workspace& workspace, const Discretisation& discrete, Coefficients& coefficients)
    : workspace_(workspace),
      coefficients_(coefficients),
      layout_(workspace.domain),
      weights_(compute(discrete.correction_weights, with_position)),
      shares_(compute({&discrete.volume_share, 1}, with_position)),
      sizes_(compute(std::array{discrete.column_volume, Column(workspace.problem).depth}, by_column)),
      sums_(device_plane(ColumnFlows::count)),
      slopes_(device_plane(2)),
      blocked_(device_plane()),
      staged_(workspace.backend.memory() == Memory::host
                  ? Buffer<double>()
                  : Buffer<double>(sums_.memory.size(), Memory::pinned)),
      waters_(workspace.problem, waters_and_discharge(workspace.problem)) {
  gain = inflow = volumes = depths = gross_ = layout_.plane();
  fluxes = weights = {gain, gain};
  std::ranges::fill(staged_.span(), 0);
  if (workspace.problem.loads_bring_water()) find_outfalls();
}

Storage GivenFlow::device_plane(int components) const {
  return workspace_.domain.coefficient(workspace_.backend, by_column, components);
}

GivenFlow::Computed GivenFlow::compute(std::span<const Expr> components, unsigned varies) {
  Computed computed{
      workspace_.domain.coefficient(workspace_.backend, varies, static_cast<int>(components.size()))};
  if ((variation(components) & (with_time | with_frame)) != 0)
    computed.program.emplace(workspace_, components, CompiledProgram::Results::stored);
  else
    workspace_.fill(computed.storage, varies, components, workspace_.problem.start);
  return computed;
}

/// In the overlap too, where a periodic axis may repeat a cell.
void GivenFlow::find_outfalls() {
  const Case& problem = workspace_.problem;
  const Subdomain& domain = workspace_.domain;
  inflow_ = domain.coefficient(workspace_.backend, with_position);
  std::map<Index, std::size_t> targets;
  std::vector<Index> offsets;
  for (std::size_t load = 0; load < problem.point_loads.size(); ++load) {
    if (problem.point_loads[load].water.is(0)) continue;
    const CellIndex cell = cell_of_location(problem, problem.point_loads[load].location);
    const auto copies = [&](int axis) {
      std::vector<int> found;
      for (int index = 0; index < domain.solved().end[axis]; ++index)
        if (problem.mesh.wrapped(axis, domain.origin()[axis] + index) == cell[axis]) found.push_back(index);
      return found;
    };
    for (const int j : copies(1)) {
      for (const int i : copies(0)) {
        const auto [target, is_new] =
            targets.try_emplace(i + inflow_.array.offset(j, static_cast<int>(cell[2])), offsets.size());
        if (is_new) offsets.push_back(target->first);
        outfalls_.push_back({load, target->second, layout_.at(i, j)});
      }
    }
  }
  poured_.resize(offsets.size());
  targets_ = workspace_.backend.upload(offsets);
  device_poured_ = workspace_.backend.upload(poured_);
}

void GivenFlow::add_loads(double time) {
  const Case& problem = workspace_.problem;
  const auto waters = waters_.at(time);
  discharge = waters.back() / problem.mesh.cell_volume();
  fault.reset();
  if (!std::isfinite(discharge)) fault = {"flow.discharge is not a finite number", problem.mesh.low};
  for (std::size_t n = 0; n + 1 < waters.size(); ++n) {
    if (!(waters[n] >= 0 && waters[n] < HUGE_VAL))
      fault = {"a load's water is negative or not a finite number", problem.point_loads[n].location.at};
  }
  if (outfalls_.empty() || fault) return;
  std::vector<double> poured(poured_.size());
  for (const Outfall& outfall : outfalls_) inflow[outfall.column] = 0;
  for (const auto& [load, target, column] : outfalls_) {
    poured[target] += waters[load] / problem.mesh.cell_volume();
    inflow[column] += waters[load] / problem.mesh.cell_volume();
  }
  if (poured == poured_) return;
  Backend& backend = workspace_.backend;
  const auto pour = [&](double scale) {
    backend.run(Scatter{.vector = inflow_.array.data,
                        .offsets = targets_.data(),
                        .values = device_poured_.data(),
                        .scale = scale},
                list_of(std::ssize(poured_)));
  };
  pour(-1);
  poured_ = std::move(poured);
  backend.copy(device_poured_.data(), poured_.data(), poured_.size() * sizeof(double));
  pour(1);
}

Cells GivenFlow::with_high_faces() const {
  return ColumnLayout::faces(ColumnLayout::faces(workspace_.domain.solved(), 0), 1);
}

void GivenFlow::evaluate(double time) {
  Backend& backend = workspace_.backend;
  const Cells& solved = workspace_.domain.solved();
  coefficients_.set_given_rates(time);
  for (const auto& [computed, cells] :
       {std::pair{&weights_, with_high_faces()}, {&sizes_, solved.layer(2, 0)}}) {
    if (!computed->program) continue;
    computed->program->set_time(time);
    backend.run(Evaluate{.program = computed->program->program(), .output = computed->storage}, cells);
  }
  backend.run(
      ColumnFlows{.transport = coefficients_.transport(), .weights = weights_.storage, .output = sums_},
      with_high_faces());
  add_loads(time);

  const Array sizes = download(sizes_.storage);
  layout_.read(sizes, 0, solved, volumes);
  layout_.read(sizes, 1, solved, depths);
  const Array sums = download(sums_);
  traffic = 0;
  for (int axis = 0; axis < 2; ++axis) {
    layout_.read(sums, ColumnFlows::flux + axis, ColumnLayout::faces(solved, axis), fluxes[axis]);
    layout_.read(sums, ColumnFlows::weight + axis, ColumnLayout::faces(solved, axis), weights[axis]);
    const Cells faces = layout_.owned_faces(axis);
    layout_.read(sums, ColumnFlows::traffic + axis, faces, gross_);
    traffic += workspace_.problem.mesh.spacing(axis) * layout_.sum(faces, [&](Index n) { return gross_[n]; });
  }
  layout_.read(sums, ColumnFlows::from_below_and_above, solved, gain);
  const Index north = layout_.stride(1);
  layout_.each(solved, [&](Index n) {
    gain[n] += (fluxes[0][n] - fluxes[0][n + 1]) + (fluxes[1][n] - fluxes[1][n + north]) + inflow[n];
  });
}

Array GivenFlow::download(const Storage& storage) {
  if (workspace_.backend.memory() == Memory::host) return storage.array;
  workspace_.backend.copy(staged_.data(), storage.memory.data(), storage.memory.bytes());
  in_flight_ = 0;
  return storage.over(staged_.data());
}

void GivenFlow::upload(std::initializer_list<const Plane*> planes, const Storage& target) {
  Backend& backend = workspace_.backend;
  const auto write = [&](const Array& array) {
    for (int component = 0; const Plane* plane : planes)
      layout_.write(*plane, with_high_faces(), array, component++);
  };
  if (backend.memory() == Memory::host) return write(target);
  if (in_flight_ + target.memory.size() > staged_.size()) {
    backend.drain();
    in_flight_ = 0;
  }
  double* const staged = staged_.data() + std::exchange(in_flight_, in_flight_ + target.memory.size());
  write(target.over(staged));
  backend.copy(target.memory.data(), staged, target.memory.bytes());
}

GivenFlow::Vertical GivenFlow::correct(const FacePlanes& slopes, const Array& columns, bool measures) {
  const Case& problem = workspace_.problem;
  const Transport& transport = coefficients_.transport();
  const bool central = problem.mesh.scheme == Scheme::central;
  upload({&slopes.front(), &slopes.back()}, slopes_);
  workspace_.backend.run(CorrectFlow{.transport = transport,
                                     .central = central,
                                     .weights = weights_.storage,
                                     .slopes = slopes_,
                                     .shares = shares_.storage,
                                     .columns = columns},
                         with_high_faces());
  if (!problem.mesh.couples(2)) return {};
  const auto found = workspace_.backend.run(Continuity{.transport = transport,
                                                       .shares = shares_.storage,
                                                       .inflow = inflow_,
                                                       .blocked = blocked_,
                                                       .open_surface = top_is_open(problem),
                                                       .central = central,
                                                       .measures = measures},
                                            workspace_.domain.solved());
  if (!measures) return {};
  return {found[0] * problem.mesh.spacing(2), found[1] * problem.mesh.spacing(2), found[2]};
}

Plane GivenFlow::blocked() {
  Plane plane = layout_.plane();
  layout_.read(download(blocked_), 0, workspace_.domain.owned(), plane);
  return plane;
}

double GivenFlow::bytes(const Case& problem, const Subdomain& domain) {
  return domain.coefficient_bytes(with_position, problem.loads_bring_water() ? 4 : 3) +
         domain.coefficient_bytes(by_column, ColumnFlows::count + 5);
}

}  // namespace multigrain::multisplit
