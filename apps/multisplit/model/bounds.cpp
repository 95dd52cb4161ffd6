#include "multisplit/model/bounds.hpp"

#include <set>

namespace multigrain::multisplit {
namespace {

Taylor series_bounds(const Series& series, Interval times) {
  const std::vector<double>& listed = series.times;
  const std::size_t count = listed.size();
  const bool steps = series.interpolation == Series::Interpolation::step;
  Taylor w{.terms = {between(series.at(times.low), series.at(times.high)), Interval::point(NAN)},
           .degree = steps ? 0 : 1};
  const auto add_piece_before = [&](std::size_t next) {
    double slope = 0;
    if (!steps && next > 0 && (next < count || series.period > 0)) {
      const double span = (next < count ? listed[next] : listed[0] + series.period) - listed[next - 1];
      if (span > 0) slope = (series.values[next % count] - series.values[next - 1]) / span;
      if (span <= 0) w.regularity = Regularity::jumps;
    }
    w.terms[1] = hull(w.slope(), Interval::point(slope));
  };

  double shift = series.period > 0 ? series.period * std::floor((times.low - listed[0]) / series.period) : 0;
  std::size_t next = std::upper_bound(listed.begin(), listed.end(), times.low - shift) - listed.begin();
  add_piece_before(next);
  for (std::size_t passed = 0; passed < count; ++passed) {
    if (next == count && series.period > 0) {
      next = 0;
      shift += series.period;
    }
    if (next == count || listed[next] + shift > times.high) break;
    w.terms[0] = hull(w.value(), Interval::point(series.values[next]));
    w.regularity = std::min(w.regularity, steps ? Regularity::jumps : Regularity::bends);
    add_piece_before(++next);
  }
  return w;
}

}  // namespace

Taylor CaseEnclosure::of_leaf(int place, Interval range) const {
  const Node& leaf = node(place);
  if (leaf.op == CaseOp::time || leaf.op == CaseOp::coordinate)
    return {.terms = {range, Interval{1, 1}}, .degree = 1};
  if (leaf.op == CaseOp::series) return series_bounds(case_->series[leaf.index], range);
  if (leaf.op == CaseOp::cell_width) {
    // Along a link, which meets two cells at most.
    const Interval widths =
        between(case_->mesh.width(leaf.index, range.low), case_->mesh.width(leaf.index, range.high));
    return {.terms = {widths}, .regularity = widths.is_point() ? Regularity::smooth : Regularity::jumps};
  }
  if (leaf.op != CaseOp::field_weight) return series_bounds(profiles_.at(place), range);

  const GriddedField& field = case_->fields[leaf.index];
  const auto [frame, weight] = field.locate(range.high);
  const auto [first_frame, first_weight] = field.locate(range.low);
  const double begin = field.times[frame], end = field.times[frame + 1];
  if (range.low >= begin && range.high <= end)
    return {.terms = {Interval{first_weight, weight}, Interval::point(1 / (end - begin))}, .degree = 1};
  if (first_frame == frame && first_weight == weight) return {.terms = {Interval::point(weight)}};
  // The weight falls back to 0 at each frame, but the field only bends there.
  return {.terms = {Interval{0, 1}, Interval{0, 1 / (end - begin)}},
          .degree = 1,
          .regularity = Regularity::bends};
}

std::vector<Expr> with_implied_comparisons(Graph& graph, std::span<const Expr> roots) {
  std::vector<Expr> all(roots.begin(), roots.end());
  std::set<int> sloping;  // those that change with time other than at a comparison's jumps
  for (const int id : graph.schedule(roots)) {
    const Node node = graph[id];
    if ((node.varies & with_time) == 0 || is_comparison(node)) continue;
    const auto [a, b, c] = node.operands;
    if (a < 0 || (node.op != Op::select && sloping.contains(a)) || sloping.contains(b) || sloping.contains(c))
      sloping.insert(id);
    if (!sloping.contains(a) || (graph[a].varies & with_species) != 0) continue;
    if (node.op == Op::select || node.op == Op::atan2) all.push_back(less(Expr{&graph, a}, 0));
    if (node.op == Op::select) all.push_back(less(0, Expr{&graph, a}));
  }
  return all;
}

}  // namespace multigrain::multisplit
