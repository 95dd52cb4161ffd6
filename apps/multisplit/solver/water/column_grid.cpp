#include "multisplit/solver/water/column_grid.hpp"

#include <multigrain/core/detail/disjoint_sets.hpp>
#include <multigrain/core/wire.hpp>

#include <map>
#include <set>

namespace multigrain::multisplit {
namespace {

/// That the part of a body which begins at the column `first` meets another rank's, or sides of the grid.
struct Contact {
  Index first = 0, other = 0, sides = 0;

  bool operator<(const Contact& that) const {
    return std::tie(first, other, sides) < std::tie(that.first, that.other, that.sides);
  }
};

std::vector<Contact> contacts_of_all(MPI_Comm comm, const std::set<Contact>& own) {
  std::vector<Contact> all, some(own.begin(), own.end());
  for (const std::string& bytes : gather_all(comm, wire::pack(some))) {
    wire::unpack(bytes, some);
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace

ColumnGrid::ColumnGrid(const Subdomain& domain) : ColumnLayout(domain) {
  if (!domain.exchanges()) return;
  const halo::Grid& cells = domain.grid();
  halo::Box owned = cells.owned();
  owned.end[2] = 1;
  const halo::Grid grid(
      domain.comm(),
      {.cells = {cells.cells(0), cells.cells(1)}, .periodic = {cells.periodic(0), cells.periodic(1)}}, owned);
  const std::array width{domain.halo_width(0), domain.halo_width(1)};
  travelling_ = plane();
  double* first = &travelling_[at(domain.owned().begin[0] - width[0], domain.owned().begin[1] - width[1])];
  exchange_.emplace(
      grid, std::vector{halo::view(first, grid, {.width = {width[0], width[1]}, .strides = {1, stride(1)}})},
      halo::ExchangeOptions{.transport = halo::Transport::staged});
}

void ColumnGrid::exchange(Plane& plane) {
  if (!exchange_) return;
  std::ranges::copy(plane, travelling_.begin());
  exchange_->run();
  std::ranges::copy(travelling_, plane.begin());
}

// Each rank finds the parts of bodies in its own columns, and all then join those parts alike.
ColumnGrid::Bodies ColumnGrid::find_bodies(const FacePlanes& weights, const Plane& volumes) {
  const Cells& owned = domain().owned();
  const halo::Grid& grid = domain().grid();
  Bodies bodies{.number = plane(-1)};
  multigrain::detail::DisjointSets columns(volumes.size());
  for (int axis = 0; axis < 2; ++axis) {
    Cells inner = owned;
    ++inner.begin[axis];
    in_turn(inner, [&](Index n) {
      if (weights[axis][n] > 0) columns.join(n, n - stride(axis));
    });
  }
  std::set<Contact> contacts;
  Plane& names = bodies.number;
  in_turn(owned, [&](Index n) {
    if (!(volumes[n] > 0)) return;
    const CellIndex first = cell_at(columns.lowest(n));
    const Index name = first[0] + first[1] * grid.cells(0);
    names[n] = static_cast<double>(name);
    if (columns.lowest(n) == n) contacts.insert({name, name});
  });
  exchange(names);
  const auto name_of = [&](Index n) { return static_cast<Index>(names[n]); };
  for (int side = 0; side < 4; ++side) {
    const int axis = side / 2;
    in_turn(grid.periodic(axis) ? Cells{} : side_faces(owned, side), [&](Index n) {
      const Index name = name_of(n - side % 2 * stride(axis));
      if (weights[axis][n] > 0 && name >= 0) contacts.insert({name, name, 1 << side});
    });
    if (side % 2 == 1 || grid.owned().begin[axis] == 0) continue;
    in_turn(owned.layer(axis, owned.begin[axis]), [&](Index n) {
      if (weights[axis][n] > 0) contacts.insert({name_of(n), name_of(n - stride(axis))});
    });
  }

  const std::vector<Contact> all = contacts_of_all(domain().comm(), contacts);
  std::map<Index, Index> parts;  // from their names to their places in order
  for (const Contact& contact : all) parts[contact.first] = parts[contact.other] = 0;
  for (Index next = 0; auto& [name, place] : parts) place = next++;
  multigrain::detail::DisjointSets joined(parts.size());
  for (const Contact& contact : all) joined.join(parts[contact.first], parts[contact.other]);
  std::vector<Index> numbers(parts.size());
  for (const auto& [name, place] : parts) {
    const bool begins = joined.lowest(place) == place;
    numbers[place] = begins ? std::ssize(bodies.first) : numbers[joined.lowest(place)];
    if (begins) bodies.first.push_back(name);
  }
  bodies.sides.resize(bodies.first.size());
  for (const Contact& contact : all) bodies.sides[numbers[parts[contact.first]]] |= contact.sides;
  for (double& name : names)
    name = name < 0 ? -1 : static_cast<double>(numbers[parts[static_cast<Index>(name)]]);
  return bodies;
}

ColumnGrid::Peak ColumnGrid::find_peak(const std::function<double(Index)>& value) {
  Peak peak, overall;
  in_turn(domain().owned(), [&](Index n) {
    const double here = value(n);
    if (!(here <= peak.value) && peak.value < HUGE_VAL)
      peak = {std::isnan(here) ? HUGE_VAL : here, cell_at(n)};
  });
  for (const std::string& bytes : gather_all(domain().comm(), wire::pack(peak))) {
    wire::unpack(bytes, peak);
    if (peak.value > overall.value) overall = peak;
  }
  return overall;
}

}  // namespace multigrain::multisplit
