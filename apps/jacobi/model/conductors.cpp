#include "jacobi/model/conductors.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <map>

namespace multigrain::jacobi {
namespace {

/// The nodes along the plate's border.
struct Border {
  explicit Border(const Rasterizer& rasterizer) {
    const Plate& plate = rasterizer.plate();
    std::vector<Label> line(plate.nx);
    for (const Index y : {Index{0}, plate.ny - 1}) {
      rasterizer.paint(0, y, line);
      add(line, [&](Index x) { return rasterizer.potential(edge_node, x, y); });
    }
    line.resize(plate.ny);
    for (const Index x : {Index{0}, plate.nx - 1}) {
      for (Index y = 0; y < plate.ny; ++y) rasterizer.paint(x, y, std::span(&line[y], 1));
      add(line, [&](Index y) { return rasterizer.potential(edge_node, x, y); });
    }
  }

  void add(const std::vector<Label>& line, const auto& potential_at) {
    labels.insert(line.begin(), line.end());
    for (Index i = 1; i < std::ssize(line); ++i)
      if (const auto [low, high] = std::minmax(line[i - 1], line[i]); low == edge_node)
        beside_an_edge[high].insert(potential_at(line[i] == edge_node ? i : i - 1));
  }

  std::set<Label> labels;
  std::map<Label, std::set<double>> beside_an_edge;  ///< With the potentials that it meets there.
};

/// The electrodes that are in contact with `first`, directly or through others. Marks them as `taken`.
std::vector<std::size_t> joined_to(const Plate& plate, std::size_t first, std::vector<bool>& taken) {
  const auto kind = [&](std::size_t number) {
    const Electrode& electrode = plate.electrodes[number];
    return electrode.floating ? std::nullopt : std::optional(electrode.potential);
  };
  std::vector<std::size_t> group{first};
  taken[first] = true;
  for (std::size_t next = 0; next < group.size(); ++next)
    for (std::size_t other = 0; other < taken.size(); ++other) {
      if (taken[other] || !plate.in_contact(group[next], other)) continue;
      if (kind(other) != kind(first))
        throw InputError(fmt::format(
            "{}: {} touches {}, so {}; move them apart, or give both the same potential", plate.name,
            plate.label_of(group[next]), plate.label_of(other),
            kind(first) && kind(other) ? "the capacitance between them is infinite" : "neither can float"));
      taken[other] = true;
      group.push_back(other);
    }
  std::sort(group.begin(), group.end());
  return group;
}

std::vector<Conductor> edges_as_conductors(const Edges& edges) {
  std::vector<Conductor> conductors;
  for (int side = 0; side < Edges::count; ++side)
    if (const auto [one, other] = Edges::neighbours(side);
        edges[side].value_or(0) != 0 && !edges[one] && !edges[other])
      conductors.push_back(
          {Edges::names.at(side), {static_cast<std::size_t>(side)}, edges[side].value_or(0)});
  return conductors;
}

}  // namespace

std::vector<Conductor> conductors_of(const Rasterizer& rasterizer, Wanted wanted) {
  constexpr Index most_electrodes = 10'000;  // each is held against all others
  const Plate& plate = rasterizer.plate();
  const auto refuse = [&](const std::string& reason) { throw InputError(plate.name + ": " + reason); };
  const auto is_wanted = [&](const Electrode& electrode) {
    return wanted == Wanted::all || electrode.floating;
  };
  const std::string too_many = fmt::format(
      "at most {} conductors, made of {} electrodes, can float or have their capacitances found; draw fewer",
      most_conductors, most_electrodes);
  if (std::ranges::count_if(plate.electrodes, is_wanted) > most_electrodes) refuse(too_many);

  const Border border(rasterizer);
  std::vector<Conductor> conductors;
  if (plate.electrodes.empty() && wanted == Wanted::all) conductors = edges_as_conductors(plate.edges);
  std::vector<bool> taken(plate.electrodes.size());
  for (std::size_t first = 0; first < taken.size(); ++first) {
    const Electrode& electrode = plate.electrodes[first];
    if (taken[first] || !is_wanted(electrode)) continue;
    Conductor conductor{.potential = electrode.potential, .floating = electrode.floating};
    bool on_an_edge = false;
    for (const std::size_t number : joined_to(plate, first, taken)) {
      conductor.name += (conductor.terminals.empty() ? "" : " + ") + plate.electrodes[number].name;
      conductor.terminals.push_back(Edges::count + number);
      const auto met = border.beside_an_edge.find(static_cast<Label>(number));
      on_an_edge |= met != border.beside_an_edge.end();
      if (met != border.beside_an_edge.end() && !electrode.floating &&
          met->second != std::set{electrode.potential})
        refuse(
            fmt::format("{} touches an edge at another potential, so the capacitance between them is "
                        "infinite; move it, give both the same potential, or make that edge \"insulating\"",
                        plate.label_of(number)));
      conductor.shield |= !electrode.floating && electrode.potential == 0 &&
                          border.labels.contains(static_cast<Label>(number)) &&
                          !border.labels.contains(edge_node);
    }
    if (on_an_edge && electrode.floating)
      refuse(
          fmt::format("{} touches an edge with a fixed potential, so it cannot float; move it, or make that "
                      "edge \"insulating\"",
                      plate.label_of(first)));
    if (!on_an_edge) conductors.push_back(std::move(conductor));
    if (conductors.size() > most_conductors) refuse(too_many);
  }
  if (!border.labels.contains(edge_node) && std::ranges::all_of(plate.electrodes, &Electrode::floating))
    refuse(
        "floating electrodes cover its fixed edges, which leaves no fixed potential; give one a potential");
  if (conductors.empty())
    refuse(
        "it has no capacitance to give, since all its conductors touch a fixed edge; add an electrode that "
        "stands clear of them, or make those edges \"insulating\"");
  return conductors;
}

}  // namespace multigrain::jacobi
