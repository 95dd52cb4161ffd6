#include "jacobi/model/medium.hpp"

namespace multigrain::jacobi {

/// A horizontal strip, so thin that only its middle line is looked at.
struct Medium::Slice {
  /// It begins where the one before ends.
  struct Piece {
    double end;
    double value;
    double presence = 1;
  };
  /// Of a piece inside an electrode. It decides a mean only where there is nothing else.
  static constexpr double absent = 0x1p-40;

  double thickness;
  std::vector<Piece> pieces;

  /// Applies `change` to all of `span`.
  template <class Change>
  void paint(const Span& span, Change change) {
    const Index first = split_at(span.low);
    const Index last = split_at(span.high);
    for (Index i = first; i < last; ++i) change(pieces[i]);
  }

  /// The mean over `span` of presence * term(value).
  template <class Term>
  [[nodiscard]] double mean(const Span& span, Term term) const {
    double sum = 0;
    double from = span.low;
    for (auto piece = std::ranges::upper_bound(pieces, from, {}, &Piece::end); from < span.high; ++piece) {
      const double to = std::min(piece->end, span.high);
      sum += (to - from) / (span.high - span.low) * piece->presence * term(piece->value);
      from = to;
    }
    return sum;
  }
  [[nodiscard]] double presence(const Span& span) const {
    return mean(span, [](double /*value*/) { return 1.0; });
  }

 private:
  /// Returns the piece that begins there.
  Index split_at(double place) {
    if (place <= 0) return 0;
    auto piece = std::ranges::lower_bound(pieces, place, {}, &Piece::end);
    if (piece->end != place) piece = pieces.insert(piece, {place, piece->value, piece->presence});
    return piece - pieces.begin() + 1;
  }
};

namespace {

double length_of(const Span& span) { return span.high - span.low; }

/// Sets out[i] = mean(span_of(i)) * factor(i) for the nodes. It takes one mean for a whole run of nodes in
/// which no slice changes.
template <class Slices, class SpanOf, class Mean, class Factor>
void fill_in_runs(const Slices& slices, NodeRange nodes, double* out, SpanOf span_of, Mean mean,
                  Factor factor) {
  std::vector<double> ends;
  for (const auto& slice : slices)
    for (const auto& piece : slice.pieces) ends.push_back(piece.end);
  std::sort(ends.begin(), ends.end());
  for (Index node = nodes.first; node < nodes.last;) {
    const Span span = span_of(node);
    const double value = mean(span);
    const double next_change = *std::upper_bound(ends.begin(), ends.end(), span.low);
    do {
      *out++ = value * factor(node);
    } while (++node < nodes.last && span_of(node).high <= next_change);
  }
}

}  // namespace

Medium::Medium(const Plate& plate) : cell_area_(plate.spacing() * plate.spacing()) {
  for (const Region& region : plate.dielectrics)
    dielectrics_.push_back({{region.shape, plate}, region.value});
  for (const Region& region : plate.charges) charges_.push_back({{region.shape, plate}, region.value});
  if (dielectrics_.empty() && charges_.empty()) return;
  for (const Electrode& electrode : plate.electrodes) electrodes_.emplace_back(electrode.shape, plate);
}

void Medium::slice(const std::vector<Layer>& layers, double background, const Span& strip,
                   std::vector<Slice>& slices) const {
  constexpr int slices_of_a_curve = 4;
  std::vector<double> heights{strip.low, strip.high};
  int parts = 1;
  const auto is_near = [&](const Outline& outline) {
    if (outline.extent(1).high <= strip.low || outline.extent(1).low >= strip.high) return false;
    const std::vector<double>& corners = outline.corners(1);
    heights.insert(heights.end(), std::ranges::upper_bound(corners, strip.low),
                   std::ranges::upper_bound(corners, strip.high));
    if (outline.curved()) parts = slices_of_a_curve;
    return true;
  };
  std::vector<const Layer*> near_layers;
  std::vector<const Outline*> near_electrodes;
  for (const Layer& layer : layers)
    if (is_near(layer.outline)) near_layers.push_back(&layer);
  for (const Outline& electrode : electrodes_)
    if (!layers.empty() && is_near(electrode)) near_electrodes.push_back(&electrode);
  std::sort(heights.begin(), heights.end());

  for (std::size_t i = 0; i + 1 < heights.size(); ++i) {
    const double thickness = (heights[i + 1] - heights[i]) / parts;
    for (int part = 0; part < parts && thickness > 0; ++part) {
      const double y = heights[i] + (part + 0.5) * thickness;
      Slice& made = slices.emplace_back(Slice{thickness, {{HUGE_VAL, background}}});
      for (const Layer* layer : near_layers)
        for (const Span& span : layer->outline.crossings(0, y))
          made.paint(span, [&](Slice::Piece& piece) { piece.value = layer->value; });
      for (const Outline* electrode : near_electrodes)
        for (const Span& span : electrode->crossings(0, y))
          made.paint(span, [](Slice::Piece& piece) { piece.presence = Slice::absent; });
    }
  }
}

void Medium::weigh(const Mesh& mesh, Index x, Index y, const RowOfLinks& row) const {
  for (const std::span<double> values : {row.east, row.north, row.charge}) std::ranges::fill(values, 0);
  const NodeRange nodes{std::max<Index>(x, 0), std::min(x + std::ssize(row.east), mesh.x.nodes())};
  if (y < 0 || y >= mesh.y.nodes() || nodes.empty()) return;
  const Index skipped = nodes.first - x;
  const auto link = [&](Index node) { return mesh.x.link(node); };
  const auto around = [&](Index node) { return mesh.x.around(node); };
  const auto itself = [](double value) { return value; };
  std::vector<Slice> slices;
  const auto cut = [&](const std::vector<Layer>& layers, double background, const Span& strip) {
    slices.clear();
    slice(layers, background, strip, slices);
    return length_of(strip);
  };

  const double face = cut(dielectrics_, 1, mesh.y.around(y));
  // The mean over the slices of 1 / (each one's mean of `term`).
  const auto mean_of_inverses = [&](const Span& span, const auto& term) {
    double sum = 0;
    double thickness = 0;
    for (const Slice& one : slices) {
      const double presence = one.presence(span);
      sum += one.thickness * presence * presence / one.mean(span, term);
      thickness += one.thickness * presence;
    }
    return sum / thickness;
  };
  const auto in_parallel = [&](const Span& span) {
    return mean_of_inverses(span, [](double value) { return 1 / value; });
  };
  fill_in_runs(slices, {nodes.first, std::min(nodes.last, mesh.x.nodes() - 1)}, row.east.data() + skipped,
               link, in_parallel, [&](Index node) { return face / length_of(link(node)); });

  if (y + 1 < mesh.y.nodes()) {
    const double distance = cut(dielectrics_, 1, mesh.y.link(y));
    const auto in_series = [&](const Span& span) { return 1 / mean_of_inverses(span, itself); };
    fill_in_runs(slices, nodes, row.north.data() + skipped, around, in_series,
                 [&](Index node) { return length_of(around(node)) / distance; });
  }

  if (charges_.empty()) return;
  cut(charges_, 0, mesh.y.around(y));
  const auto per_length = [&](const Span& span) {
    double sum = 0;
    for (const Slice& one : slices) sum += one.thickness * one.mean(span, itself);
    return sum * cell_area_;
  };
  fill_in_runs(slices, nodes, row.charge.data() + skipped, around, per_length,
               [&](Index node) { return length_of(around(node)); });
}

std::vector<double> Medium::permittivities(double y, std::span<const double> xs) const {
  std::vector<double> values(xs.size(), 1);
  for (const Layer& layer : dielectrics_)
    for (const Span& span : layer.outline.crossings(0, y))
      std::fill(values.begin() + (std::ranges::lower_bound(xs, span.low) - xs.begin()),
                values.begin() + (std::ranges::upper_bound(xs, span.high) - xs.begin()), layer.value);
  return values;
}

}  // namespace multigrain::jacobi
