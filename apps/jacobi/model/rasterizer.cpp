#include "jacobi/model/rasterizer.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::jacobi {
namespace {

/// Of `count` pixels that are stretched from the first to the last of `nodes`, the one that a node lies in.
Index pixel_at(Index node, Index nodes, Index count) {
  return std::min(node * count / (nodes - 1), count - 1);
}

/// An image's pixels along one axis, and the nodes that sample them.
struct ImageAxis {
  Index pixels;
  Index nodes;  ///< At most `pixels`.

  [[nodiscard]] Index pixel_of(Index node) const {
    return nodes == pixels ? node : pixel_at(node, nodes, pixels);
  }
  /// In cells, the middle of the pixels from `first` to before `last`.
  [[nodiscard]] double middle(Index first, Index last) const {
    return static_cast<double>((first + last) * (nodes - 1)) / static_cast<double>(2 * pixels);
  }

  /// Along one grid line: a node is held if its pixel is dark, or if it is the nearest to a run of dark
  /// pixels that holds none.
  template <class Dark, class Hold>
  void sample(Dark dark, Hold hold) const {
    Index node = 0;
    for (Index first = 0; first < pixels; ++first) {
      if (!dark(first)) continue;
      Index last = first + 1;
      while (last < pixels && dark(last)) ++last;
      while (pixel_of(node) < first) ++node;
      if (pixel_of(node) >= last) hold(Axis(nodes).nearest_inner_node(middle(first, last)));
      for (; node < nodes && pixel_of(node) < last; ++node) hold(node);
      first = last;
    }
  }
};

/// An image with no more pixels than nodes along each axis, so that every pixel holds a node. What `drawn`
/// has between the nodes is moved to the nearest one.
Image resample(const Image& drawn, Index nx, Index ny) {
  const ImageAxis across{drawn.width, std::min(nx, drawn.width)};
  const ImageAxis up{drawn.height, std::min(ny, drawn.height)};
  Image held{across.nodes, up.nodes, std::vector<std::uint8_t>(across.nodes * up.nodes)};
  const auto hold = [&](Index x, Index y) { held.at(x, held.height - 1 - y) = 1; };
  for (Index y = 0; y < up.nodes; ++y)
    across.sample([&, j = up.pixel_of(y)](Index i) { return drawn.dark(i, j); },
                  [&](Index x) { hold(x, y); });
  if (up.nodes == up.pixels) return held;
  for (Index x = 0; x < across.nodes; ++x)
    up.sample([&, i = across.pixel_of(x)](Index j) { return drawn.dark(i, j); },
              [&](Index y) { hold(x, y); });
  if (across.nodes == across.pixels) return held;

  // What is left are specks that no grid line crosses.
  for (Index j = 0; j < up.pixels; ++j)
    for (Index i = 0; i < across.pixels; ++i) {
      if (!drawn.dark(i, j)) continue;
      const double x = across.middle(i, i + 1);
      const double y = up.middle(j, j + 1);
      const auto west = static_cast<Index>(x);
      const auto south = static_cast<Index>(y);
      if (!held.dark(west, south) && !held.dark(west + 1, south) && !held.dark(west, south + 1) &&
          !held.dark(west + 1, south + 1))
        hold(Axis(across.nodes).nearest_inner_node(x), Axis(up.nodes).nearest_inner_node(y));
    }
  return held;
}

/// Calls cover(range) for the nodes of one row that a shape holds.
template <class Cover>
class RowScanner {
 public:
  /// Of an image, only `columns` are looked at.
  RowScanner(const Plate& plate, Index y, NodeRange columns, Cover cover)
      : plate_(plate), h_(plate.spacing()), y_(y), columns_(columns), cover_(cover) {}

  void operator()(const Rectangle& shape) {
    cover_(row_of({shape.x0 / h_, shape.y0 / h_, shape.x1 / h_, shape.y1 / h_}));
  }

  /// Every link that a circle crosses without holding an end is next to one of its two diameters. A circle
  /// with nodes of its own needs those only where it may be joined to another electrode.
  void operator()(const Circle& shape) {
    const double x = shape.x / h_;
    const double y = shape.y / h_;
    const double radius = shape.radius / h_;
    const double reach = radius + Plate::slack;
    const double rise = std::abs(y_ - y);
    if (rise > reach + 1) return;
    NodeRange chord;
    if (rise <= reach) {
      const double half = std::sqrt((reach - rise) * (reach + rise));
      chord = Axis(plate_.nx).nodes_in({x - half, x + half});
    }
    cover_(chord);
    for (const Rectangle& diameter :
         {Rectangle{x - radius, y, x + radius, y}, {x, y - radius, x, y + radius}}) {
      const NodeRange range = row_of(diameter);
      if (chord.holds(range)) continue;
      if (std::hypot(x - std::round(x), y - std::round(y)) > reach || electrodes_near(range) > 1)
        cover_(range);
    }
  }

  void operator()(const Image& shape) {
    const Index row = pixel_at(y_, plate_.ny, shape.height);
    for (Index x = columns_.first; x < columns_.last; ++x)
      if (shape.dark(pixel_at(x, plate_.nx, shape.width), row)) cover_(NodeRange{x, x + 1});
  }

  void operator()(const Outline& outline, const std::multimap<Index, Index>& between_rows) {
    for (const Span& span : outline.closed_crossings(0, static_cast<double>(y_)))
      cover_(Axis(plate_.nx).nodes_for(span));
    for (auto [node, end] = between_rows.equal_range(y_); node != end; ++node)
      cover_(NodeRange{node->second, node->second + 1});
  }

 private:
  /// `box` is in cells.
  [[nodiscard]] NodeRange row_of(const Rectangle& box) const {
    if (y_ < box.y0 - 1 || y_ > box.y1 + 1) return {};
    if (!Axis(plate_.ny).nodes_for({box.y0, box.y1}).holds({y_, y_ + 1})) return {};
    return Axis(plate_.nx).nodes_for({box.x0, box.x1});
  }

  /// Those whose bounds come within two cells.
  Index electrodes_near(const NodeRange& range) {
    const auto surroundings = [&](const NodeRange& of) {
      return Rectangle{(of.first - 2) * h_, (y_ - 2) * h_, (of.last + 1) * h_, (y_ + 2) * h_};
    };
    if (near_the_row_.empty())
      for (const Electrode& electrode : plate_.electrodes)
        if (const Rectangle box = bounds_of(electrode.shape, plate_.area());
            overlap(box, surroundings({0, plate_.nx})))
          near_the_row_.push_back(box);
    return std::count_if(near_the_row_.begin(), near_the_row_.end(),
                         [&](const Rectangle& box) { return overlap(box, surroundings(range)); });
  }

  const Plate& plate_;
  double h_;
  Index y_;
  NodeRange columns_;
  Cover cover_;
  std::vector<Rectangle> near_the_row_;
};

}  // namespace

Rasterizer::Rasterizer(Plate plate, Mesh mesh)
    : plate_(std::move(plate)), mesh_(std::move(mesh)), medium_(plate_) {
  if (mesh_.fitted()) {
    fitted_.emplace(plate_, mesh_);
    return;
  }
  for (Label number = 0; number < std::ssize(plate_.electrodes); ++number) {
    const Shape& shape = plate_.electrodes[number].shape;
    const auto* circle = std::get_if<Circle>(&shape);
    if (const auto* image = std::get_if<Image>(&shape))
      resampled_.emplace(number, resample(*image, plate_.nx, plate_.ny));
    else if (std::holds_alternative<Polygon>(shape) || (circle != nullptr && circle->inverted))
      traced_.emplace(number, trace(shape));
  }
}

Rasterizer::Traced Rasterizer::trace(const Shape& shape) const {
  Traced traced{{shape, plate_}};
  const Outline& outline = traced.outline;
  const auto add = [&](Index x, const Span& span) {
    if (const NodeRange rows = mesh_.y.nodes_for(span); rows.last == rows.first + 1)
      traced.between_rows.emplace(rows.first, x);
  };
  const NodeRange columns = mesh_.x.nodes_in(outline.extent(0));
  for (Index x = columns.first; x < columns.last; ++x)
    for (const Span& span : outline.closed_crossings(1, static_cast<double>(x))) add(x, span);
  // A speck that no grid line crosses.
  if (const NodeRange nearest = mesh_.x.nodes_for(outline.extent(0)); columns.empty() && !nearest.empty())
    add(nearest.first, outline.extent(1));
  return traced;
}

void Rasterizer::paint(Index x, Index y, std::span<Label> labels, Conflicts* conflicts) const {
  const std::vector<Electrode>& electrodes = plate_.electrodes;
  const Edges& edges = plate_.edges;
  const Index nx = mesh_.x.nodes();
  const Index ny = mesh_.y.nodes();
  const Index x0 = std::max<Index>(x, 0);
  const Index x1 = std::min(x + std::ssize(labels), nx);
  std::fill(labels.begin(), labels.end(), off_plate);
  if (y < 0 || y >= ny || x1 <= x0) return;
  std::fill(labels.begin() + (x0 - x), labels.begin() + (x1 - x),
            (y == 0 && edges.bottom) || (y == ny - 1 && edges.top) ? edge_node : free_node);
  if (x0 == 0 && edges.left) labels[-x] = edge_node;
  if (x1 == nx && edges.right) labels[x1 - 1 - x] = edge_node;
  if (fitted_) {
    for (Index i = x0; i < x1; ++i)
      if (const Label number = fitted_->at(i, y); number != FittedElectrodes::none) labels[i - x] = number;
    return;
  }

  Label number = 0;
  RowScanner scanner(plate_, y, {x0, x1}, [&](const NodeRange& range) {
    Label covered = free_node;
    for (Index i = std::max(range.first, x0) - x; i < std::min(range.last, x1) - x; ++i) {
      if (conflicts != nullptr && labels[i] != covered) {
        covered = labels[i];
        if (covered >= 0 && electrodes[covered].potential != electrodes[number].potential)
          conflicts->emplace(covered, number);
      }
      labels[i] = number;
    }
  });
  for (; number < std::ssize(electrodes); ++number) {
    const Shape& shape = electrodes[number].shape;
    if (const auto* rectangle = std::get_if<Rectangle>(&shape))
      scanner(*rectangle);
    else if (const auto traced = traced_.find(number); traced != traced_.end())
      scanner(traced->second.outline, traced->second.between_rows);
    else if (const auto* circle = std::get_if<Circle>(&shape))
      scanner(*circle);
    else
      scanner(resampled_.at(number));
  }
}

void Rasterizer::weigh(Index x, Index y, const RowOfLinks& row) const {
  medium_.weigh(mesh_, x, y, row);
  if (fitted_) fitted_->shorten(x, y, row);
}

std::array<int, 2> Rasterizer::edges_at(Index x, Index y) const {
  const int side = x == 0 ? 0 : 1;
  const int end = y == 0 ? 2 : 3;
  const bool on_side = (x == 0 || x == mesh_.x.nodes() - 1) && plate_.edges[side];
  const bool on_end = (y == 0 || y == mesh_.y.nodes() - 1) && plate_.edges[end];
  return {on_side ? side : end, on_end ? end : side};
}

double Rasterizer::potential(Label label, Index x, Index y) const {
  if (label != edge_node) return label >= 0 ? plate_.electrodes[label].potential : 0;
  const auto [one, other] = edges_at(x, y);
  return (plate_.edges[one].value_or(0) + plate_.edges[other].value_or(0)) / 2;
}

}  // namespace multigrain::jacobi
