#include "jacobi/model/fitted_grid.hpp"

namespace multigrain::jacobi {

FittedMeshes::FittedMeshes(const Plate& plate) {
  const Mesh own = Mesh::of(plate);
  const double h = plate.spacing();
  std::array<std::vector<double>, 2> corners;
  std::vector<Circle> circles;  // that stand for the shapes, if those turn out to be small
  const auto add_shape = [&](const Shape& shape, bool region) {
    const Outline outline(shape, plate);
    curved_ |= outline.curved();
    for (int axis = 0; axis < 2; ++axis)
      corners.at(axis).insert(corners.at(axis).end(), outline.corners(axis).begin(),
                              outline.corners(axis).end());
    const Span& x = outline.extent(0);
    const Span& y = outline.extent(1);
    const double size = std::max(x.length(), y.length());
    if (const auto* circle = std::get_if<Circle>(&shape))
      circles.push_back({circle->x / h, circle->y / h, circle->radius / h});
    else if (region || outline.curved())
      circles.push_back({(x.low + x.high) / 2, (y.low + y.high) / 2, size / 2});
    if (const auto* image = std::get_if<Image>(&shape); image != nullptr && outline.curved())
      smallest_unfitted_ = std::min(
          {smallest_unfitted_, 2 * own.x.length() / image->width, 2 * own.y.length() / image->height});
    if (std::holds_alternative<Polygon>(shape) && outline.curved()) {
      smallest_unfitted_ = std::min(smallest_unfitted_, size / 16);
      finest_detail_ = std::min(finest_detail_, size / 8);
    }
  };
  for (const Electrode& electrode : plate.electrodes) add_shape(electrode.shape, false);
  for (const Region& region : plate.dielectrics) add_shape(region.shape, true);
  for (const Region& region : plate.charges) add_shape(region.shape, true);

  for (int axis = 0; axis < 2; ++axis) {
    std::vector<double>& lines = lines_.at(axis);
    lines = {0, own[axis].length()};
    std::ranges::sort(corners.at(axis));
    for (const double place : corners.at(axis)) add_line(axis, place, Plate::slack);
    for (std::size_t i = 1; i < lines.size(); ++i)
      finest_detail_ = std::min(finest_detail_, lines[i] - lines[i - 1]);
  }
  // Cells far longer than they are wide slow the solver, so fine details call for a finer start.
  const auto [shorter, longer] = std::minmax({own.x.length(), own.y.length()});
  coarsest_cell_ = std::min(std::clamp(4 * finest_detail_, longer / 48, longer / 12), shorter / 2);
  std::erase_if(circles, [&](const Circle& circle) { return circle.radius >= coarsest_cell_; });
  add_wires(circles);

  // A probe on a node needs no interpolation.
  constexpr std::size_t most_probes = 16;
  for (std::size_t i = 0; i < std::min(plate.probes.size(), most_probes); ++i) {
    add_line(0, plate.probes[i].x / h, coarsest_cell_ / 3);
    add_line(1, plate.probes[i].y / h, coarsest_cell_ / 3);
  }
}

void FittedMeshes::add_line(int axis, double place, double clearance) {
  std::vector<double>& lines = lines_.at(axis);
  const auto next = std::ranges::upper_bound(lines, place);
  if (next != lines.begin() && next != lines.end() && std::min(*next - place, place - next[-1]) > clearance)
    lines.insert(next, place);
}

/// A shape that is smaller than a cell gets a node at its centre. As far as the lines stay few, the cells
/// also shrink towards it, since its field varies with the logarithm of the distance.
void FittedMeshes::add_wires(const std::vector<Circle>& wires) {
  constexpr std::size_t most_lines = 72;
  constexpr double growth = 2.5, least_radius = 1e-3;  // the latter in coarsest cells
  for (const Circle& wire : wires) {
    add_line(0, wire.x, wire.radius / 2 + Plate::slack);
    add_line(1, wire.y, wire.radius / 2 + Plate::slack);
  }
  for (const Circle& wire : wires) {
    if (wire.radius < least_radius * coarsest_cell_ || lines_[0].size() + lines_[1].size() > most_lines) {
      finest_detail_ = std::min(finest_detail_, wire.radius);
      continue;
    }
    for (double reach = 1.2 * wire.radius; reach < coarsest_cell_; reach *= growth)
      for (const double way : {-reach, reach}) {
        add_line(0, wire.x + way, reach / 3);
        add_line(1, wire.y + way, reach / 3);
      }
  }
}

double FittedMeshes::cells_between(int axis, std::size_t line, int level) const {
  const std::vector<double>& lines = lines_.at(axis);
  return std::ldexp(std::max(std::round((lines[line + 1] - lines[line]) / coarsest_cell_), 1.0), level);
}

double FittedMeshes::nodes(int level) const {
  std::array counts{1.0, 1.0};
  for (int axis = 0; axis < 2; ++axis)
    for (std::size_t line = 0; line + 1 < lines_.at(axis).size(); ++line)
      counts.at(axis) += cells_between(axis, line, level);
  return counts[0] * counts[1];
}

Mesh FittedMeshes::mesh(int level) const {
  const auto along = [&](int axis) {
    const std::vector<double>& lines = lines_.at(axis);
    std::vector<double> places{0};
    for (std::size_t line = 0; line + 1 < lines.size(); ++line) {
      const auto cells = static_cast<Index>(cells_between(axis, line, level));
      for (Index i = 1; i <= cells; ++i)
        places.push_back(std::lerp(lines[line], lines[line + 1], static_cast<double>(i) / cells));
    }
    return Axis(std::move(places));
  };
  return {along(0), along(1)};
}

double FittedMeshes::levels_short(int level) const {
  return std::max(std::log2(coarsest_cell_ / std::max(finest_detail_, Plate::slack)) - level, 0.0);
}

FittedElectrodes::FittedElectrodes(const Plate& plate, const Mesh& mesh)
    : nx_(mesh.x.nodes()), numbers_(nx_ * mesh.y.nodes(), none) {
  for (std::int32_t number = 0; number < std::ssize(plate.electrodes); ++number) {
    const Outline outline(plate.electrodes[number].shape, plate);
    for (int axis = 0; axis < 2; ++axis) {
      const NodeRange lines = mesh[1 - axis].nodes_in(outline.extent(1 - axis));
      for (Index line = lines.first; line < lines.last; ++line) add_line(mesh, axis, line, outline, number);
    }
  }
}

void FittedElectrodes::add_line(const Mesh& mesh, int axis, Index line, const Outline& outline,
                                std::int32_t number) {
  const Axis& along = mesh[axis];
  const auto cover = [&](Index link, int end, double length) {
    if (link < 0 || link + 1 >= along.nodes() || length <= 4 * Plate::slack) return;
    double& covered = covered_[axis == 0 ? link_at(0, link, line) : link_at(1, line, link)].at(end);
    covered = std::max(covered, length / (along.at(link + 1) - along.at(link)));
  };
  for (const Span& span : outline.closed_crossings(axis, mesh[1 - axis].at(line))) {
    const NodeRange nodes = along.nodes_for(span);
    if (nodes.empty()) continue;
    for (Index node = nodes.first; node < nodes.last; ++node)
      numbers_[axis == 0 ? line * nx_ + node : node * nx_ + line] = number;
    cover(nodes.first - 1, 1, along.at(nodes.first) - span.low);
    cover(nodes.last - 1, 0, span.high - along.at(nodes.last - 1));
  }
}

void FittedElectrodes::shorten(Index x, Index y, const RowOfLinks& row) const {
  constexpr double least_left = 0.01;
  for (int axis = 0; axis < 2; ++axis) {
    const std::span<double> weights = axis == 0 ? row.east : row.north;
    const Index end = link_at(axis, std::min(x + std::ssize(weights), nx_), y);
    for (auto link = covered_.lower_bound(link_at(axis, std::max<Index>(x, 0), y));
         link != covered_.end() && link->first < end; ++link)
      weights[link->first - link_at(axis, x, y)] /=
          std::max(1 - link->second[0] - link->second[1], least_left);
  }
}

}  // namespace multigrain::jacobi
