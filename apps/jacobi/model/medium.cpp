#include "jacobi/model/medium.hpp"

namespace multigrain::jacobi {

/// A horizontal strip, so thin that it is taken to be the same at all heights.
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

  [[nodiscard]] auto piece_after(double place) const {
    return std::ranges::upper_bound(pieces, place, {}, &Piece::end);
  }

  /// The mean over `span` of presence * term(value).
  template <class Term>
  [[nodiscard]] double mean(const Span& span, Term term) const {
    double sum = 0;
    double from = span.low;
    for (auto piece = piece_after(from); from < span.high; ++piece) {
      const double to = std::min(piece->end, span.high);
      sum += (to - from) / (span.high - span.low) * piece->presence * term(piece->value);
      from = to;
    }
    return sum;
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

/// A mean over the parallel lines that fill a link's area.
class MeanOfInverses {
 public:
  /// `mean` is that of presence * term along the line.
  void add(double width, double presence, double mean) {
    sum_ += width * presence * presence / mean;
    width_ += width * presence;
  }
  [[nodiscard]] double value() const { return sum_ / width_; }

 private:
  double sum_ = 0, width_ = 0;
};

/// The mean over the slices of 1 / (each one's mean of `term` in `span`).
template <class Slices, class Term>
double over_rows(const Slices& slices, const Span& span, Term term) {
  MeanOfInverses all;
  for (const auto& slice : slices)
    all.add(slice.thickness, slice.mean(span, [](double /*value*/) { return 1.0; }), slice.mean(span, term));
  return all.value();
}

/// The same over the upright columns in which no slice changes.
template <class Slices, class Term>
double over_columns(const Slices& slices, const Span& span, Term term) {
  MeanOfInverses all;
  for (double from = span.low; from < span.high;) {
    double to = span.high;
    double presence = 0;
    double sum = 0;
    for (const auto& slice : slices) {
      const auto& piece = *slice.piece_after(from);
      to = std::min(to, piece.end);
      presence += slice.thickness * piece.presence;
      sum += slice.thickness * piece.presence * term(piece.value);
    }
    all.add((to - from) / span.length(), presence, sum);
    from = to;
  }
  return all.value();
}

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

std::vector<Medium::Slice> Medium::slice(const std::vector<Layer>& layers, double background,
                                         const Span& strip, Follow follow) const {
  constexpr double slices_of_a_curve = 8;
  std::vector<double> heights{strip.low, strip.high};
  double thickest = HUGE_VAL;
  const auto is_near = [&](const Outline& outline, Follow closely) {
    const Span& extent = outline.extent(1);
    if (extent.high + Plate::slack <= strip.low || extent.low - Plate::slack >= strip.high) return false;
    const std::vector<double>& bends = outline.bends();
    const std::vector<double>& cuts = closely == Follow::every_bend ? bends : outline.corners(1);
    heights.insert(heights.end(), std::ranges::upper_bound(cuts, strip.low),
                   std::ranges::upper_bound(cuts, strip.high));
    if (!outline.curved() || bends.empty()) return true;
    for (const double end : {bends.front(), bends.back()})
      heights.push_back(std::clamp(end, strip.low, strip.high));
    thickest = std::min(thickest, std::min(strip.length(), bends.back() - bends.front()) / slices_of_a_curve);
    return true;
  };
  std::vector<const Layer*> near_layers;
  std::vector<const Outline*> near_electrodes;
  for (const Layer& layer : layers)
    if (is_near(layer.outline, follow)) near_layers.push_back(&layer);
  for (const Outline& electrode : electrodes_)
    if (!layers.empty() && is_near(electrode, Follow::corners)) near_electrodes.push_back(&electrode);
  std::sort(heights.begin(), heights.end());

  std::vector<Slice> slices;
  for (std::size_t i = 0; i + 1 < heights.size(); ++i) {
    const double height = heights[i + 1] - heights[i];
    if (height == 0) continue;
    const double parts = std::clamp(std::round(height / thickest), 1.0, slices_of_a_curve);
    for (int part = 0; part < parts; ++part) {
      const Span thin{std::lerp(heights[i], heights[i + 1], part / parts),
                      std::lerp(heights[i], heights[i + 1], (part + 1) / parts)};
      Slice& made = slices.emplace_back(Slice{thin.length(), {{HUGE_VAL, background}}});
      for (const Layer* layer : near_layers)
        for (const Span& span : layer->outline.mean_crossings(thin))
          made.paint(span, [&](Slice::Piece& piece) { piece.value = layer->value; });
      for (const Outline* electrode : near_electrodes)
        for (const Span& span : electrode->mean_crossings(thin))
          made.paint(span, [](Slice::Piece& piece) { piece.presence = Slice::absent; });
    }
  }
  std::erase_if(slices, [](const Slice& one) { return one.thickness == 0; });
  return slices;
}

void Medium::weigh(const Mesh& mesh, Index x, Index y, const RowOfLinks& row) const {
  for (const std::span<double> values : {row.east, row.north, row.charge}) std::ranges::fill(values, 0);
  const NodeRange nodes{std::max<Index>(x, 0), std::min(x + std::ssize(row.east), mesh.x.nodes())};
  if (y < 0 || y >= mesh.y.nodes() || nodes.empty()) return;
  const Index skipped = nodes.first - x;
  const auto link = [&](Index node) { return mesh.x.link(node); };
  const auto around = [&](Index node) { return mesh.x.around(node); };
  const auto itself = [](double value) { return value; };
  const auto inverse = [](double value) { return 1 / value; };

  const Span face = mesh.y.around(y);
  std::vector<Slice> slices = slice(dielectrics_, 1, face, Follow::corners);
  const auto eastward = [&](const Span& span) {
    return std::sqrt(over_rows(slices, span, inverse) / over_columns(slices, span, itself));
  };
  fill_in_runs(slices, {nodes.first, std::min(nodes.last, mesh.x.nodes() - 1)}, row.east.data() + skipped,
               link, eastward, [&](Index node) { return face.length() / link(node).length(); });

  if (y + 1 < mesh.y.nodes()) {
    const Span rise = mesh.y.link(y);
    slices = slice(dielectrics_, 1, rise, Follow::corners);
    const auto northward = [&](const Span& span) {
      return std::sqrt(over_columns(slices, span, inverse) / over_rows(slices, span, itself));
    };
    fill_in_runs(slices, nodes, row.north.data() + skipped, around, northward,
                 [&](Index node) { return around(node).length() / rise.length(); });
  }

  if (charges_.empty()) return;
  slices = slice(charges_, 0, face, Follow::every_bend);  // so each has its exact area
  const auto per_length = [&](const Span& span) {
    double sum = 0;
    for (const Slice& one : slices) sum += one.thickness * one.mean(span, itself);
    return sum * cell_area_;
  };
  fill_in_runs(slices, nodes, row.charge.data() + skipped, around, per_length,
               [&](Index node) { return around(node).length(); });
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
