// Expressions: each is refused, or has derivatives whose operands come before them.
#include "fuzz.hpp"
#include "multisplit/model/parser.hpp"

void multigrain::fuzz(const std::string& text) {
  using namespace multisplit;
  Graph graph;
  const Expr root = parse_expression(text, graph, [&](const std::string& name) {
    if (name == "a" || name == "b") return graph.species(name[0] - 'a');
    if (name == "x") return graph.coordinate(0);
    throw InputError("unknown name");
  });
  const Expr moved = graph.shifted(root, along(0, 1));
  for (const int id : graph.schedule(graph.derivatives({&moved, 1}, 0)))
    for (const int operand : graph[id].operands) require(operand < id);
}
