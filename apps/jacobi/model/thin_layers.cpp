#include "jacobi/model/thin_layers.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <set>

namespace multigrain::jacobi {
namespace {

constexpr int lines_of_a_scan = 128;
constexpr double strong = 20;  // a contrast
constexpr double permittivity_of_metal = HUGE_VAL;

struct Body {
  Outline outline;
  double permittivity;
};

/// A place on a line where the material changes.
struct ScannedBorder {
  double place;
  double before, after;  ///< The permittivities.
  bool curved = false;
  bool own = false;  ///< It belongs to the shape that is scanned.
};

/// Those inside `window`, in order. A later body covers an earlier one.
std::vector<ScannedBorder> borders_on(int axis, double line, const Span& window,
                                      const std::vector<const Body*>& bodies, const Body& scanned) {
  std::vector<std::pair<double, const Body*>> ends;
  for (const Body* body : bodies)
    if (const Span& across = body->outline.extent(1 - axis); across.low <= line && line <= across.high)
      for (const Span& span : body->outline.crossings(axis, line))
        ends.insert(ends.end(), {{span.low, body}, {span.high, body}});
  std::sort(ends.begin(), ends.end());

  std::vector<ScannedBorder> borders;
  std::set<const Body*> inside;
  const auto material = [&] { return inside.empty() ? 1 : (*inside.rbegin())->permittivity; };
  for (auto end = ends.begin(); end != ends.end();) {
    ScannedBorder border{end->first, material(), 0};
    for (; end != ends.end() && end->first <= border.place + 4 * Plate::slack; ++end) {
      const auto [place, body] = *end;
      if (inside.erase(body) == 0) inside.insert(body);
      border.curved |=
          body->outline.curved() && !std::ranges::binary_search(body->outline.corners(axis), place);
      border.own |= body == &scanned;
    }
    border.after = material();
    if (border.before != border.after && window.low <= border.place && border.place <= window.high)
      borders.push_back(border);
  }
  return borders;
}

/// The dielectrics, the electrodes, and a block of metal behind each fixed edge.
std::vector<Body> bodies_of(const Plate& plate) {
  std::vector<Body> bodies;
  for (const Region& region : plate.dielectrics) bodies.push_back({{region.shape, plate}, region.value});
  for (const Electrode& electrode : plate.electrodes)
    bodies.push_back({{electrode.shape, plate}, permittivity_of_metal});
  const Rectangle all = grown(plate.area(), plate.spacing());
  const std::array<Rectangle, Edges::count> behind{{{all.x0, all.y0, 0, all.y1},
                                                    {plate.width, all.y0, all.x1, all.y1},
                                                    {all.x0, all.y0, all.x1, 0},
                                                    {all.x0, plate.height(), all.x1, all.y1}}};
  for (int side = 0; side < Edges::count; ++side)
    if (plate.edges[side]) bodies.push_back({{behind.at(side), plate}, permittivity_of_metal});
  return bodies;
}

/// What an outline covers of the plate along `axis`, with a margin of `sizes` times its own size.
Span reach_of(const Outline& outline, const Mesh& mesh, int axis, double sizes) {
  const double margin = sizes * std::max(outline.extent(0).length(), outline.extent(1).length());
  return {std::max(outline.extent(axis).low - margin, 0.0),
          std::min(outline.extent(axis).high + margin, mesh[axis].length())};
}

std::vector<const Body*> bodies_in(const std::array<Span, 2>& window, const std::vector<Body>& bodies) {
  std::vector<const Body*> near;
  for (const Body& body : bodies) {
    const auto meets = [&](int axis) {
      const Span& extent = body.outline.extent(axis);
      return extent.low <= window.at(axis).high && window.at(axis).low <= extent.high;
    };
    if (meets(0) && meets(1)) near.push_back(&body);
  }
  return near;
}

/// Of what lies between two successive borders. Nothing unless that is a layer beside the scanned shape.
std::optional<double> contrast_between(const ScannedBorder& from, const ScannedBorder& to) {
  const auto [lower, higher] = std::minmax(from.before, to.after);
  if (from.after == permittivity_of_metal || lower == permittivity_of_metal) return std::nullopt;
  if (!(from.own || to.own) || !(from.curved || to.curved)) return std::nullopt;
  return std::max(lower / from.after, from.after / higher);
}

}  // namespace

ThinLayers::ThinLayers(const Plate& plate) {
  if (plate.dielectrics.empty()) return;
  const Mesh mesh = Mesh::of(plate);
  const std::vector<Body> bodies = bodies_of(plate);
  for (std::size_t shape = 0; shape < plate.dielectrics.size() + plate.electrodes.size(); ++shape) {
    const Body& body = bodies[shape];
    const std::array window{reach_of(body.outline, mesh, 0, 1), reach_of(body.outline, mesh, 1, 1)};
    const std::vector<const Body*> near = bodies_in(window, bodies);
    if (std::ranges::none_of(near, [](const Body* one) { return one->outline.curved(); })) continue;
    for (int axis = 0; axis < 2; ++axis) {
      const Span across = reach_of(body.outline, mesh, 1 - axis, 0);
      Scan& scan = scans_.emplace_back(Scan{shape, axis, across.length() / lines_of_a_scan, {}});
      for (int line = 0; line < lines_of_a_scan && scan.pitch > 0; ++line) {
        const double place = across.low + (line + 0.5) * scan.pitch;
        const std::vector<ScannedBorder> borders = borders_on(axis, place, window.at(axis), near, body);
        for (std::size_t i = 1; i < borders.size(); ++i)
          if (const auto contrast = contrast_between(borders[i - 1], borders[i]))
            scan.passages.push_back({{borders[i - 1].place, borders[i].place}, *contrast, line});
      }
      scan.find_necks();
    }
  }
}

void ThinLayers::Scan::find_necks() {
  for (Passage& passage : passages) {
    if (passage.contrast < strong) continue;
    const double thickness = passage.span.length();
    const auto thickness_on = [&](int line) {
      const auto first = std::ranges::lower_bound(passages, line, {}, &Passage::line);
      const auto last = std::ranges::upper_bound(passages, line, {}, &Passage::line);
      const auto shift = [&](const Passage& other) { return std::abs(other.span.low - passage.span.low); };
      const auto nearest = std::ranges::min_element(first, last, {}, shift);
      return nearest != last && shift(*nearest) <= 2 * pitch ? nearest->span.length() : 0;
    };
    const double before = thickness_on(passage.line - 1);
    const double after = thickness_on(passage.line + 1);
    // Borders that touch or cross between the lines leave less than the second difference.
    passage.neck = thickness <= std::min(before, after) && thickness > before + after - 2 * thickness;
  }
}

double ThinLayers::cells_across(const Mesh& mesh, double share) const {
  const auto rank = static_cast<Index>(share * lines_of_a_scan);
  double fewest = HUGE_VAL;
  for (const Scan& scan : scans_) {
    const Axis& along = mesh[scan.axis];
    std::vector<double> cells;
    for (const Passage& passage : scan.passages) {
      cells.push_back(along.index_of(passage.span.high) - along.index_of(passage.span.low));
      if (passage.neck) fewest = std::min(fewest, cells.back());
    }
    if (std::ssize(cells) <= rank) continue;
    std::ranges::nth_element(cells, cells.begin() + rank);
    fewest = std::min(fewest, cells[rank]);
  }
  return fewest;
}

std::optional<double> ThinLayers::nodes_to_resolve(const FittedMeshes& meshes, double own_nodes) const {
  for (int level = 0; meshes.nodes(level) <= std::clamp(own_nodes, 6e5, 2e7); ++level)
    if (resolved_by(meshes.mesh(level))) return meshes.nodes(level);
  return std::nullopt;
}

// A layer acts like `contrast` times as much of its neighbours' material. If that or its length is only a few
// cells, to miss it is no worse than to move a border to the nearest nodes. Even a tight layer seems up
// to half a cell thinner than it is, so a strong one needs many cells unless that error is stated.
std::optional<double> ThinLayers::Scan::leak(double finer, bool estimated) const {
  constexpr double tight = 1.5;  // cells: more than the diagonal of one
  constexpr double few = 8, many = 16;
  double thinnest = HUGE_VAL;
  double lines = 0;
  bool at_a_neck = false;
  for (const Passage& passage : passages)
    if (const double cells = passage.span.length() * finer;
        cells < (estimated || passage.contrast < strong ? tight : many) &&
        cells * (passage.contrast - 1) > few) {
      thinnest = std::min(thinnest, passage.span.length());
      ++lines;
      at_a_neck |= passage.neck;
    }
  if (at_a_neck) lines = lines_of_a_scan;
  if (lines <= broad_share * lines_of_a_scan || lines * pitch * finer <= few) return std::nullopt;
  return thinnest;
}

void ThinLayers::check(const Plate& plate) const {
  if (scans_.empty()) return;
  const FittedMeshes meshes(plate);
  struct Leak {
    std::size_t shape;
    double thickness;
  };
  const auto leak_at = [&](double finer) -> std::optional<Leak> {
    const double nodes =
        (finer * static_cast<double>(plate.nx - 1) + 1) * (finer * static_cast<double>(plate.ny - 1) + 1);
    const bool estimated = nodes_to_resolve(meshes, nodes).has_value();
    for (const Scan& scan : scans_)
      if (const auto thickness = scan.leak(finer, estimated)) return Leak{scan.shape, *thickness};
    return std::nullopt;
  };
  const auto leak = leak_at(1);
  if (!leak) return;
  double finer = 2;  // a whole number keeps the plate's proportions
  while (leak_at(finer)) finer = std::ceil(1.05 * finer);
  const std::size_t dielectrics = plate.dielectrics.size();
  throw InputError(
      fmt::format("{}: a curved or slanted layer at the border of {} is {:.2g} thick, which is too fine for "
                  "the grid, so it would leak; raise the size to {:.0f}x{:.0f}, or make the layer thicker",
                  plate.name,
                  leak->shape < dielectrics ? fmt::format("dielectric[{}]", leak->shape)
                                            : plate.label_of(leak->shape - dielectrics),
                  leak->thickness * plate.spacing(), finer * static_cast<double>(plate.nx - 1) + 1,
                  finer * static_cast<double>(plate.ny - 1) + 1));
}

}  // namespace multigrain::jacobi
