#include "multisplit/solver/time/forcing_terms.hpp"

#include <numeric>

#include "multisplit/model/geometry.hpp"
#include "multisplit/model/switches.hpp"

namespace multigrain::multisplit {
namespace {

constexpr std::size_t most_switches_of_a_point = 1'000'000;

bool moves_through_cells(const Node& node) {
  return (node.varies & with_time) != 0 && (node.varies & with_position) != 0 &&
         (node.varies & with_species) == 0;
}

/// `nodes` gives the node of an operand.
template <class Nodes>
bool entangles(const Node& node, const Nodes& nodes) {
  if (!moves_through_cells(node) || node.op < Op::divide) return false;
  if (node.op == Op::divide) return moves_through_cells(nodes(node.operands[1]));
  return node.op != Op::select || moves_through_cells(nodes(node.operands[0]));
}

/// Whether a function, threshold or quotient in it takes time and position together. The water's `depth`, and
/// a quotient by a cell's `height`, do not count: they have no pulse but the level's, which is tested by
/// itself.
bool mixes_time_and_position(Expr root, const Node& depth, Expr height) {
  const Graph& graph = *root.graph;
  const auto is_given = [&](const Node& node) {
    return is_prepared(node) || (node.op == depth.op && node.operands == depth.operands);
  };
  return root.varies(with_time) && std::ranges::any_of(graph.schedule({&root, 1}, is_given), [&](int id) {
           const Node& node = graph[id];
           return entangles(node, [&](int operand) { return graph[operand]; }) &&
                  !(node.op == Op::divide && node.operands[1] == height.id);
         });
}

Cells box_of(const Workspace& workspace, const Discretisation::Forcing& forcing) {
  using Place = Discretisation::Forcing::Place;
  Cells box = workspace.domain.owned();
  const int axis = forcing.axis;
  if (forcing.place == Place::faces) ++box.end[axis];
  if (forcing.place != Place::low_ghosts && forcing.place != Place::high_ghosts) return box;
  const bool low = forcing.place == Place::low_ghosts;
  const Index edge = (low ? 0 : workspace.problem.mesh.cells[axis] - 1) - workspace.domain.origin()[axis];
  return box.holds(axis, edge) ? box.layer(axis, edge + (low ? -1 : 1)) : Cells{};
}

/// In each order. A search that is cut short finds a lower peak, which only tightens the steps.
constexpr int most_regions = 2000;

class PeakSearch {
 public:
  PeakSearch(ForcingTerms& forcing, int term, Interval times)
      : forcing_(forcing), term_(term), times_(times) {
    if (is_uniform(forcing.tape.node(term)) && forcing.comparisons.empty())
      needed_ = forcing.tape.needed_by(term);
  }

  void improve(ForcingScale& scale, double widest) {
    ForcingScale found = scale;
    std::optional<Region> best = search(found);
    if (best && !needed_.empty()) {
      forcing_.enclose(best->part, best->times, 0);
      if (!forcing_.counts(term_)) {
        needed_.clear();
        best = search(found = scale);
      }
    }
    if (!best) return;
    scale = {found.peak,
             std::min(widest, reach(*best, -widest, found.peak) + reach(*best, widest, found.peak))};
  }

 private:
  struct Region {
    double bound = 0;
    int depth = 0;
    CellTree::Part part;
    Interval times;
  };

  static bool is_lower(const Region& a, const Region& b) {
    return std::pair(a.bound, a.depth) < std::pair(b.bound, b.depth);
  }
  static bool is_shallower(const Region& a, const Region& b) {
    return std::pair(a.depth, a.bound) < std::pair(b.depth, b.bound);
  }

  /// Raises the peak, and returns where, if it finds a higher one. The highest bounds come first. But where a
  /// term counts only briefly in each of many cells, their bounds all stay high and no sample hits it. With a
  /// peak of 0 the steps would collapse wherever it begins, so the search then goes on depth first.
  std::optional<Region> search(ForcingScale& scale) {
    std::vector<Region> open;
    std::optional<Region> best;
    auto* order = is_lower;
    const auto add = [&](const CellTree::Part& part, Interval times, int depth) {
      const Interval range = range_of(part, times);
      if (range.is_nan() || !std::isfinite(range.least())) return;
      open.push_back({range.magnitude(), depth, part, times});
      std::ranges::push_heap(open, order);
    };
    add(forcing_.tree.whole(), times_, 0);
    for (int n = 0; n < 2 * most_regions && !open.empty();) {
      std::ranges::pop_heap(open, order);
      const Region region = open.back();
      open.pop_back();
      if (region.bound <= 1.5 * scale.peak) continue;
      if (++n == most_regions) std::ranges::make_heap(open, order = is_shallower);
      if (!region.part.is_point()) {
        for (const CellTree::Part& half : region.part.halves()) add(half, region.times, region.depth + 1);
        continue;
      }
      const double middle = std::midpoint(region.times.low, region.times.high);
      if (const double found = range_of(region.part, Interval::point(middle)).least();
          std::isfinite(found) && found > scale.peak) {
        scale.peak = found;
        best = {.part = region.part, .times = Interval::point(middle)};
      }
      if (region.times.width() < shortest()) continue;
      add(region.part, {region.times.low, middle}, region.depth + 1);
      add(region.part, {middle, region.times.high}, region.depth + 1);
    }
    return best;
  }

  [[nodiscard]] double shortest() const { return clearance(times_.magnitude()); }

  Interval range_of(const CellTree::Part& part, Interval times) {
    if (needed_.empty())
      forcing_.enclose(part, times, 0);
    else
      forcing_.tape.enclose(times, 0, needed_);
    return !needed_.empty() || forcing_.counts(term_) ? forcing_.tape[term_].value() : Interval{};
  }

  /// How far towards `distance` from a peak the term stays above half of it.
  double reach(const Region& at, double distance, double peak) {
    const double time = at.times.low;
    distance = std::clamp(distance, times_.low - time, times_.high - time);
    while (std::abs(distance) > shortest() &&
           range_of(at.part, between(time, time + distance)).least() < peak / 2)
      distance *= 0.7;
    return std::abs(distance);
  }

  ForcingTerms& forcing_;
  int term_;
  Interval times_;
  /// A case may have thousands of terms of time alone, so each is first searched without the tests around it.
  CaseEnclosure::Places needed_;
};

}  // namespace

ForcingTerms::ForcingTerms(const Case& problem, std::span<const Expr> roots)
    : tape(problem, roots, with_time, ~with_time) {
  std::vector<bool> eligible(tape.size());
  for (const int place : tape.moving()) eligible[place] = is_uniform(tape.node(place));
  find_terms(eligible);
}

ForcingTerms::ForcingTerms(const Workspace& workspace, std::span<const Expr> roots, const Cells& box)
    : tape(workspace.problem, with_implied_comparisons(*workspace.problem.graph, roots)) {
  if (box.size(0) > 0) tree = CellTree(workspace, tape, box);
  std::vector<bool> eligible(tape.size());
  for (const int place : tape.moving()) {
    const Node& node = tape.node(place);
    eligible[place] = entangles(node, [&](int operand) { return tape.node(operand); }) ||
                      (moves_through_cells(node) &&
                       std::ranges::any_of(node.operands, [&](int operand) { return eligible[operand]; }));
    if (eligible[place] && is_comparison(node)) comparisons[place] = tape.needed_by(place);
  }
  // Only here is it known where a front lets a part of time alone count, and so what its scale is.
  for (const int place : tape.moving()) eligible[place] = eligible[place] || is_uniform(tape.node(place));
  find_terms(eligible);
}

void ForcingTerms::find_terms(const std::vector<bool>& eligible) {
  passed_on_.resize(tape.size());
  effect_.resize(tape.size());
  std::vector<bool> whole(tape.size()), exposed(tape.size());
  for (const int root : tape.roots()) whole[root] = exposed[root] = true;
  for (auto place = tape.moving().rbegin(); place != tape.moving().rend(); ++place) {
    const Node& node = tape.node(*place);
    const bool scales = node.op == Op::divide && (tape.node(node.operands[1]).varies & with_time) == 0;
    const bool is_polynomial =
        (node.op >= Op::add && node.op < Op::divide) || node.op == CaseOp::time || scales;
    const bool branches = node.op == Op::select || node.op == Op::minimum || node.op == Op::maximum;
    const bool passes = !eligible[*place] || is_polynomial || branches;
    passed_on_[*place] = passes ? inner | outer : inner;
    for (const int operand : node.operands) {
      if (operand == *place) continue;
      whole[operand] = whole[operand] || !eligible[*place];
      exposed[operand] = exposed[operand] || (exposed[*place] && passes);
    }
    may_bend = may_bend || branches || is_comparison(node) || node.op == CaseOp::series ||
               node.op == CaseOp::field_weight;
    if (eligible[*place] && exposed[*place] && !is_comparison(node) && (whole[*place] || !is_polynomial))
      terms.push_back(*place);
  }
}

void ForcingTerms::enclose(const CellTree::Part& part, Interval times, int order) {
  tree.set_inputs(part, tape);
  tape.enclose(times, order, tape.moving());
  std::ranges::fill(effect_, 0);
  for (const int root : tape.roots()) effect_[root] = inner | outer;
  for (auto place = tape.moving().rbegin(); place != tape.moving().rend(); ++place) {
    const int effect = effect_[*place] & passed_on_[*place];
    for (int n = 0; n < 3 && effect != 0; ++n) {
      if (tape.counts(*place, n)) effect_[tape.node(*place).operands[n]] |= effect;
    }
  }
}

bool ForcingTerms::may_switch() const {
  return std::ranges::any_of(
      comparisons, [&](const auto& one) { return counts(one.first) && !tape[one.first].is_constant(); });
}

std::optional<std::vector<double>> ForcingTerms::switches_of(const CellTree::Part& point, Interval times) {
  enclose(point, times, 0);
  std::vector<double> found;
  for (const auto& [place, needed] : comparisons) {
    if (counts(place) && !find_crossings(tape, place, needed, times, most_switches_of_a_point, found))
      return {};
  }
  if (found.size() > most_switches_of_a_point) return {};
  std::ranges::sort(found);
  found.erase(
      std::unique(found.begin(), found.end(), [](double a, double b) { return b - a < clearance(a); }),
      found.end());
  return found;
}

RankForcing::RankForcing(const Workspace& workspace, const Discretisation& discrete)
    : uniform(workspace.problem, discrete.timed_forcing) {
  const Node depth = Column(workspace.problem).depth.node();
  const Expr height = cell_length(workspace.problem, 2);
  for (const Discretisation::Forcing& forcing : discrete.forcing) {
    std::vector<Expr> roots = forcing.values;
    for (Expr& root : roots)
      root = mixes_time_and_position(root, depth, height) ? root : root.graph->constant(0);
    if (std::ranges::all_of(roots, &Expr::is_constant)) continue;
    const Cells box = box_of(workspace, forcing);
    mixed.push_back({&forcing, ForcingTerms(workspace, roots, box), box.size(0) > 0});
  }
}

std::vector<ForcingScale> scales_of(const Case& problem, ForcingTerms& forcing, double widest) {
  std::vector<ForcingScale> scales(forcing.terms.size());
  for (const Interval times : forcing.tree.stretches(problem)) {
    forcing.tree.load(times.low);
    for (std::size_t n = 0; n < scales.size(); ++n) {
      if (forcing.tape.node(forcing.terms[n]).op == CaseOp::field_weight)
        scales[n] = {1, widest};
      else
        PeakSearch(forcing, forcing.terms[n], times).improve(scales[n], widest);
    }
  }
  return scales;
}

}  // namespace multigrain::multisplit
