#include "multisplit/model/forcing_parts.hpp"

#include "multisplit/model/discretisation.hpp"

namespace multigrain::multisplit {
namespace {

using ByNode = std::map<int, Expr>;

/// For each node of `order` that varies with time, an expression of time that is 1 while it counts, else 0.
ByNode gates_of(Graph& graph, std::span<const Expr> roots, const std::vector<int>& order) {
  const Expr always = graph.constant(1), never = graph.constant(0);
  ByNode gates;
  const auto open = [&](int id, Expr when) {
    if (id < 0 || (graph[id].varies & with_time) == 0) return;
    Expr& gate = gates.try_emplace(id, when).first->second;
    if (gate.id != when.id && !gate.is(1)) gate = when.is(1) ? when : call(Op::maximum, gate, when);
  };
  for (const Expr root : roots) open(root.id, always);
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    const int id = *place;
    const Node node = graph[id];
    if (is_uniform(node) || !gates.contains(id)) continue;
    const Expr gate = gates[id];
    const auto gate_by = [&](int test, Expr if_set, Expr if_zero) {
      return is_uniform(graph[test]) ? select({&graph, test}, if_set, if_zero) : gate;
    };
    const auto [a, b, c] = node.operands;
    open(a, node.op == Op::multiply ? gate_by(b, gate, never) : gate);
    open(b, node.op == Op::multiply || node.op == Op::select ? gate_by(a, gate, never) : gate);
    open(c, node.op == Op::select ? gate_by(a, never, gate) : gate);
  }
  return gates;
}

/// For each node that is a sum of a part of time alone and a part without time, the former.
ByNode phases_of(Graph& graph, const std::vector<int>& order) {
  ByNode phases;
  for (const int id : order) {
    const Node node = graph[id];
    const int a = node.operands[0], b = node.operands[1];
    if (is_uniform(node) || (node.varies & with_time) == 0) {
      phases[id] = is_uniform(node) ? Expr{&graph, id} : graph.constant(0);
    } else if (phases.contains(a) && phases.contains(b)) {
      const bool scales = (node.op == Op::multiply && (graph[a].varies == 0 || graph[b].varies == 0)) ||
                          (node.op == Op::divide && graph[b].varies == 0);
      if (scales || node.op == Op::add || node.op == Op::subtract)
        phases[id] = call(node.op, phases[a], phases[b]);
    }
  }
  return phases;
}

}  // namespace

std::vector<Expr> forcing_in_time(Graph& graph, std::span<const Expr> roots) {
  const std::vector<int> order = graph.schedule(roots, is_uniform);
  ByNode phases = phases_of(graph, order);
  std::vector<Expr> parts;
  for (const auto& [id, gate] : gates_of(graph, roots, order)) {
    const Node node = graph[id];
    // A field's weight falls back to 0 at each frame, but the field does not jump.
    if (is_uniform(node) && node.op != Op::field_weight)
      parts.push_back(where(gate, {&graph, id}));
    else if ((node.op == Op::sin || node.op == Op::cos) && phases.contains(node.operands[0]))
      parts.push_back(where(gate, call(node.op, phases[node.operands[0]])));
  }
  return parts;
}

}  // namespace multigrain::multisplit
