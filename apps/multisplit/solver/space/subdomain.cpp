#include "multisplit/solver/space/subdomain.hpp"

#include <multigrain/core/split.hpp>

namespace multigrain::multisplit {
namespace {

constexpr int cache_line = 8;  // doubles
/// Of one row's components. Kernels reach some levels ahead with 32 bits.
constexpr Index longest_level = (Index{1} << 28) - 1;
constexpr int staggers = 13;
constexpr Index stagger_step = 5 * cache_line;

std::vector<Index> even_blocks(Index cells, Index parts) {
  return split_by_weight(cells, std::vector<double>(parts, 1.0));
}

/// The process grid for the most ranks, up to `ranks`, that each get a column. Cuts across x count
/// much more, since they shorten the rows that SIMD works on.
std::array<Index, 2> process_grid(const Mesh& mesh, Index ranks) {
  for (;; --ranks) {
    std::array<Index, 2> best{};
    double shortest = HUGE_VAL;
    for (Index along_x = 1; along_x <= ranks; ++along_x) {
      const Index along_y = ranks / along_x;
      if (along_x * along_y != ranks || along_x > mesh.cells[0] || along_y > mesh.cells[1]) continue;
      const double border = 8 * static_cast<double>((along_x - 1) * mesh.cells[1]) +
                            static_cast<double>((along_y - 1) * mesh.cells[0]);
      if (border >= shortest) continue;
      shortest = border;
      best = {along_x, along_y};
    }
    if (best[0] > 0) return best;
  }
}

/// Levels and species travel as one axis, which is never cut.
halo::GridOptions halo_grid(const Case& problem, const Partition& parts) {
  const Mesh& mesh = problem.mesh;
  return {.cells = {mesh.cells[0], mesh.cells[1], mesh.cells[2] * problem.species_count()},
          .periodic = {mesh.periodic(0), mesh.periodic(1), false},
          .ranks = {static_cast<int>(parts.blocks[0].size()), static_cast<int>(parts.blocks[1].size()), 1},
          .blocks = {parts.blocks[0], parts.blocks[1], {}}};
}

}  // namespace

Partition partition(const Mesh& mesh, std::span<const double> weights) {
  Partition result;
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  const bool equal = heaviest > 0 && std::all_of(weights.begin(), weights.end(), [&](double weight) {
                       return weight == 0 || weight == heaviest;
                     });
  const int axis = slab_axis(mesh);
  const std::vector<Index> slabs = split_by_weight(mesh.cells[axis], weights);
  for (int rank = 0; rank < std::ssize(weights); ++rank) {
    if (equal ? weights[rank] == 0 : slabs[rank] == 0) continue;
    result.ranks.push_back(rank);
    result.blocks[axis].push_back(slabs[rank]);
  }
  result.blocks[1 - axis] = {mesh.cells[1 - axis]};
  if (equal) {
    const auto [along_x, along_y] = process_grid(mesh, std::ssize(result.ranks));
    result.blocks = {even_blocks(mesh.cells[0], along_x), even_blocks(mesh.cells[1], along_y)};
    result.ranks.resize(along_x * along_y);
  }
  return result;
}

Subdomain::Subdomain(MPI_Comm comm, const Case& problem, const Partition& blocks)
    : Subdomain({comm, halo_grid(problem, blocks)}, problem) {}

Subdomain::Subdomain(halo::Rehearsal& rehearsal, const Case& problem, const Partition& blocks)
    : Subdomain({rehearsal, halo_grid(problem, blocks)}, problem) {}

Subdomain::Subdomain(halo::Grid grid, const Case& problem)
    : grid_(std::move(grid)), species_(problem.species_count()) {
  const Mesh& mesh = problem.mesh;
  const int radius = mesh.scheme == Scheme::limited ? 2 : 1;
  for (int axis = 0; axis < 2; ++axis) {
    Index overlap = 0;
    if (mesh.couples(axis) && (grid_.ranks(axis) > 1 || mesh.periodic(axis))) {
      // By default the overlap adds at most a quarter to the work along an axis.
      const Index usual = std::min<Index>(2, mesh.cells[axis] / grid_.ranks(axis) / 8);
      overlap = std::min<Index>(problem.solver.overlap.value_or(usual), mesh.cells[axis] - 1);
      overlap_ = std::max(overlap_, static_cast<int>(overlap));
      width_[axis] = static_cast<int>(overlap) + radius;
    }
    const Index begin = grid_.owned().begin[axis], end = grid_.owned().end[axis];
    const Index before = mesh.periodic(axis) ? overlap : std::min(overlap, begin);
    const Index after = mesh.periodic(axis) ? overlap : std::min(overlap, mesh.cells[axis] - end);
    origin_[axis] = begin - before;
    owned_.begin[axis] = static_cast<int>(before);
    owned_.end[axis] = static_cast<int>(before + end - begin);
    solved_.end[axis] = static_cast<int>(owned_.end[axis] + after);
    // Along y and z a kernel repeats the last stored cell in place of a ghost that is not there.
    const int ghosts = axis == 0 ? 2 : mesh.open(axis) ? 1 : 0;
    stored_.begin[axis] = std::min(owned_.begin[axis] - width_[axis], -ghosts);
    stored_.end[axis] = std::max(owned_.end[axis] + width_[axis], solved_.end[axis] + ghosts);
  }
  owned_.end[2] = solved_.end[2] = static_cast<int>(mesh.cells[2]);
  const int ghosts = mesh.open(2) || (problem.settles() && !mesh.periodic(2)) ? 1 : 0;
  stored_.begin[2] = -ghosts;
  stored_.end[2] = solved_.end[2] + ghosts;
  pitch_ = round_up(stored_.size(0), cache_line);
}

Cells Subdomain::extent(unsigned varies) const {
  Cells cells = stored_;
  for (int axis = 1; axis < 3; ++axis) {
    const bool along_axis = (varies >> axis & 1) != 0;
    cells.begin[axis] = along_axis ? stored_.begin[axis] : 0;
    cells.end[axis] = along_axis ? stored_.end[axis] + 1 : 1;
  }
  return cells;
}

Index Subdomain::elements(const Cells& cells, int components) const {
  return round_up(-stored_.begin[0], cache_line) + staggers * stagger_step +
         pitch_ * components * cells.size(1) * cells.size(2) + 2 * cache_line;
}

Storage Subdomain::allocate(Backend& backend, const Cells& cells, int components) const {
  if (pitch_ * components > longest_level)
    throw InputError("a row of this grid is too long for so many species; divide it among more ranks");
  Storage storage{.memory = Buffer<double>(elements(cells, components), backend.memory())};
  backend.zero(storage.memory.span());
  Array& array = storage.array;
  array.component_stride = static_cast<int>(pitch_);
  array.z_stride = static_cast<int>(pitch_ * components);
  array.y_stride = Index{array.z_stride} * cells.size(2);
  // Arrays that began alike within their pages would fight over the same sets of the cache.
  array.data = storage.memory.data() + round_up(-stored_.begin[0], cache_line) +
               allocations_++ % staggers * stagger_step - array.offset(cells.begin[1], cells.begin[2]);
  return storage;
}

Storage Subdomain::coefficient(Backend& backend, unsigned varies, int components) const {
  Storage storage = allocate(backend, extent(varies), components);
  if ((varies & with_y) == 0) storage.array.y_stride = 0;
  if ((varies & with_z) == 0) storage.array.z_stride = 0;
  return storage;
}

halo::Field Subdomain::view(const Array& vector) const {
  return halo::view(
      vector.row(owned_.begin[1] - width_[1], 0) + owned_.begin[0] - width_[0], grid_,
      {.width = {width_[0], width_[1], 0}, .strides = {1, vector.y_stride, pitch_}, .order = {0, 2, 1}});
}

/// Calls `visit(row, position)` on the host. What it writes reaches the device only if `writes`.
template <bool writes, class Visit>
void Subdomain::each_owned_row(Backend& backend, const Storage& vector, Visit visit) const {
  const bool on_host = backend.memory() == Memory::host;
  const Buffer<double> copy(on_host ? 1 : vector.memory.size());
  if (!on_host) backend.copy(copy.data(), vector.memory.data(), vector.memory.bytes());
  const Array array = on_host ? vector.array : vector.over(copy.data());
  Index position = 0;
  for (int s = 0; s < species_; ++s) {
    for (int k = 0; k < owned_.end[2]; ++k) {
      for (int j = owned_.begin[1]; j < owned_.end[1]; ++j, position += owned_.size(0))
        visit(array.row(j, k, s) + owned_.begin[0], position);
    }
  }
  if (writes && !on_host) backend.copy(vector.memory.data(), copy.data(), vector.memory.bytes());
}

std::vector<double> Subdomain::download(Backend& backend, const Storage& vector) const {
  std::vector<double> values(owned_cells() * species_);
  each_owned_row<false>(backend, vector, [&](const double* row, Index position) {
    std::copy_n(row, owned_.size(0), values.data() + position);
  });
  return values;
}

void Subdomain::upload(Backend& backend, std::span<const double> values, const Storage& vector) const {
  each_owned_row<true>(backend, vector, [&](double* row, Index position) {
    std::copy_n(values.data() + position, owned_.size(0), row);
  });
}

CellIndex Subdomain::cell_at(Index position) const {
  CellIndex cell{};
  for (int axis = 0; axis < 3; ++axis) {
    cell[axis] = origin_[axis] + owned_.begin[axis] + position % owned_.size(axis);
    position /= owned_.size(axis);
  }
  return cell;
}

}  // namespace multigrain::multisplit
