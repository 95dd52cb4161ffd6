#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/rehearsal.hpp>

#include <algorithm>
#include <numeric>
#include <set>

#include "grid/process_grid.hpp"

namespace multigrain::halo {
namespace {

/// `values[i]`, where `i` comes from the caller.
template <class Values>
const auto& checked_entry(const Values& values, int i, const char* what) {
  if (i < 0 || i >= std::ssize(values))
    throw InputError("halo grid: there is no " + std::string(what) + " " + std::to_string(i));
  return values[i];
}

int count_dimensions(const Triple& cells) {
  const int dimensions = cells[2] != 0 ? 3 : cells[1] != 0 ? 2 : 1;
  Index volume = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (cells[axis] < 1)
      throw InputError("halo grid: axis " + std::to_string(axis) + " has " + std::to_string(cells[axis]) +
                       " cells, and needs at least 1");
    if (__builtin_mul_overflow(volume, cells[axis], &volume) || volume > Index{1} << 60)
      throw InputError("halo grid: it has over 2^60 cells");
  }
  return dimensions;
}

/// Where each block begins, and where the last ends.
std::vector<Index> cuts_along(const GridOptions& options, int axis, int ranks) {
  const Index cells = options.cells[axis];
  const std::vector<Index>& blocks = options.blocks[axis];
  std::vector<Index> cuts{0};
  for (int i = 0; i < ranks; ++i) {
    const Index size = blocks.empty() ? cells / ranks + (i < cells % ranks ? 1 : 0) : blocks[i];
    if (size < 0 || size > cells - cuts.back()) break;
    cuts.push_back(cuts.back() + size);
  }
  if (std::ssize(cuts) <= ranks || cuts.back() != cells)
    throw InputError("halo grid: the block sizes along axis " + std::to_string(axis) +
                     " must not be negative, and must add up to its " + std::to_string(cells) + " cells");
  return cuts;
}

/// Each rank checks its own box, so together they check all pairs.
void check_tiling(const std::vector<Box>& boxes, int rank, const Triple& cells) {
  const Box whole{.end = cells};
  const Box& mine = boxes[rank];
  const std::string block = "halo grid: the block of rank " + std::to_string(rank);
  if (!mine.empty() && intersect(mine, whole) != mine)
    throw InputError(block + " reaches outside the grid; indices count from 0, and the end is left out");
  for (int other = rank + 1; other < std::ssize(boxes); ++other)
    if (!intersect(mine, boxes[other]).empty())
      throw InputError(block + " overlaps that of rank " + std::to_string(other) +
                       "; give the owned cells, without the halo");
  Index missing = whole.cells();
  for (const Box& box : boxes) missing = std::max<Index>(missing - intersect(box, whole).cells(), 0);
  if (missing > 0)
    throw InputError("halo grid: " + std::to_string(missing) + " cells belong to no rank's block");
}

}  // namespace

struct Grid::State {
  enum class Decomposition { computed, adopted };

  State(MPI_Comm parent, const GridOptions& given, Decomposition decomposition)
      : comm(multigrain::detail::private_communicator(parent)),
        node(Communicator::node(comm.get())),
        nodes(nodes_of_ranks(comm.get())),
        rank(comm.rank()),
        options(given) {
    multigrain::detail::require_same(comm.get(), wire::pack(decomposition),
                                     "halo grid: the constructor, with or without the rank's box,");
    multigrain::detail::require_same(comm.get(),
                                     wire::pack(given.cells, given.periodic, given.ranks, given.blocks[0],
                                                given.blocks[1], given.blocks[2]),
                                     "halo grid: its options");
    dimensions = count_dimensions(given.cells);
    for (int axis = dimensions; axis < 3; ++axis) {
      options.cells[axis] = 1;
      options.periodic[axis] = false;
    }
  }

  void decompose() {
    const auto chosen = detail::choose_process_grid(options, dimensions, nodes);
    options.ranks = chosen.ranks;
    boxes.resize(chosen.coordinates.size());
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<Index> cuts = cuts_along(options, axis, chosen.ranks[axis]);
      for (std::size_t owner = 0; owner < boxes.size(); ++owner) {
        boxes[owner].begin[axis] = cuts[chosen.coordinates[owner][axis]];
        boxes[owner].end[axis] = cuts[chosen.coordinates[owner][axis] + 1];
      }
    }
  }

  Communicator comm;
  Communicator node;
  std::vector<int> nodes;
  int rank;
  GridOptions options;
  int dimensions = 0;
  std::vector<Box> boxes;
  Rehearsal* rehearsal = nullptr;
};

Grid::Grid(MPI_Comm comm, const GridOptions& options) {
  auto state = std::make_shared<State>(comm, options, State::Decomposition::computed);
  state->decompose();
  state_ = std::move(state);
}

Grid::Grid(Rehearsal& rehearsal, const GridOptions& options) {
  auto state = std::make_shared<State>(MPI_COMM_SELF, options, State::Decomposition::computed);
  state->rehearsal = &rehearsal;
  state->nodes = rehearsal.nodes();
  const auto is_node = [&](int node) { return node >= 0 && node < std::ssize(state->nodes); };
  if (state->nodes.empty() || !std::all_of(state->nodes.begin(), state->nodes.end(), is_node))
    throw InputError("halo grid: a rehearsal needs a node for each rank, numbered from 0 without gaps");
  state->decompose();
  const Triple& cells = state->options.cells;
  while (!state->boxes[state->rank].contains({cells[0] / 2, cells[1] / 2, cells[2] / 2})) ++state->rank;
  state_ = std::move(state);
}

Grid::Grid(MPI_Comm comm, const GridOptions& options, const Box& owned) {
  auto state = std::make_shared<State>(comm, options, State::Decomposition::adopted);
  if (options.ranks != GridOptions{}.ranks || options.blocks != GridOptions{}.blocks)
    throw InputError("halo grid: give either each rank's box, or ranks and blocks, not both");
  Box mine = owned;
  for (int axis = state->dimensions; axis < 3; ++axis) {
    mine.begin[axis] = 0;
    mine.end[axis] = 1;
  }
  state->boxes.resize(state->nodes.size());
  const Waiting waiting;
  check_mpi(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, state->boxes.data(), sizeof mine, MPI_BYTE,
                          state->comm.get()),
            "MPI_Allgather");
  agree(state->comm.get(), [&] { check_tiling(state->boxes, state->rank, state->options.cells); });
  for (int axis = 0; axis < 3; ++axis) {
    std::set<Index> begins;
    for (const Box& box : state->boxes)
      if (!box.empty()) begins.insert(box.begin[axis]);
    state->options.ranks[axis] = static_cast<int>(begins.size());
  }
  state_ = std::move(state);
}

const Grid::State& Grid::state() const {
  if (!state_) throw InputError("halo grid: it has been moved from");
  return *state_;
}

int Grid::dimensions() const { return state().dimensions; }
Index Grid::cells(int axis) const { return checked_entry(state().options.cells, axis, "axis"); }
bool Grid::periodic(int axis) const { return checked_entry(state().options.periodic, axis, "axis"); }
int Grid::ranks(int axis) const { return checked_entry(state().options.ranks, axis, "axis"); }
MPI_Comm Grid::comm() const { return state().comm.get(); }
MPI_Comm Grid::node_comm() const { return state().node.get(); }
Rehearsal* Grid::rehearsal() const { return state().rehearsal; }
int Grid::rank() const { return state().rank; }
int Grid::size() const { return static_cast<int>(state().boxes.size()); }
const Box& Grid::owned(int rank) const { return checked_entry(state().boxes, rank, "rank"); }

bool Grid::shares_node_with(int rank) const {
  return checked_entry(state().nodes, rank, "rank") == state().nodes[state().rank];
}

Box Grid::interior(Index width) const {
  if (width < 0) throw InputError("halo grid: the width of a rim cannot be negative");
  const Box& mine = owned();
  Box inner;
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = mine.size(axis);
    const bool low = periodic(axis) || mine.begin[axis] > 0;
    const bool high = periodic(axis) || mine.end[axis] < cells(axis);
    inner.begin[axis] = low ? std::min(width, size) : 0;
    inner.end[axis] = high ? std::max(size - width, inner.begin[axis]) : size;
  }
  return inner;
}

Rim Grid::rim(Index width) const {
  const Box inner = interior(width);
  Box rest = block();
  Rim rim;
  // The slow axes get the whole faces, which keeps most of the rim in long rows.
  for (int axis = 2; axis >= 0; --axis) {
    Box low = rest;
    Box high = rest;
    low.end[axis] = rest.begin[axis] = inner.begin[axis];
    high.begin[axis] = rest.end[axis] = inner.end[axis];
    for (const Box& side : {low, high})
      if (!side.empty()) rim.boxes[rim.count++] = side;
  }
  return rim;
}

}  // namespace multigrain::halo
