#include "multisplit/solver/workspace.hpp"

namespace multigrain::multisplit {

void Workspace::fill(const Storage& target, unsigned varies, std::span<const Expr> components,
                     double time) const {
  std::vector<double> copy(target.memory.size());
  Array array = target.over(copy.data());
  for (const Expr component : components) {
    sample(problem, component, time, domain.origin(), domain.extent(varies), array);
    array.data += array.component_stride;
  }
  backend.copy(target.memory.data(), copy.data(), target.memory.bytes());
}

std::vector<double> Workspace::owned_values(Expr value, double time) const {
  const Cells& owned = domain.owned();
  std::vector<double> values(domain.owned_cells());
  sample(
      problem, value, time, domain.cell_at(0), {.end = {owned.size(0), owned.size(1), owned.size(2)}},
      {.data = values.data(), .y_stride = owned.size(0), .z_stride = Index{owned.size(0)} * owned.size(1)});
  return values;
}

const Array& Workspace::prepared(Expr part) {
  const auto [entry, is_new] = parts_.try_emplace(part.id);
  Part& held = entry->second;
  if (!is_new) return held.storage;
  held.storage = domain.coefficient(backend, part.node().varies);
  for (const int id : part.graph->schedule({&part, 1})) {
    const Node& node = (*part.graph)[id];
    if (node.operands[0] >= 0 || (node.varies & with_frame) == 0) continue;
    held.fields.push_back(node.subject);
    frames_[node.subject] = -1;
  }
  if (held.fields.empty()) fill(held.storage, part.node().varies, {&part, 1}, problem.start);
  return held.storage;
}

void Workspace::set_time(double time) {
  std::vector<Index> frames;
  for (const GriddedField& field : problem.fields) frames.push_back(field.locate(time).first);
  if (frames == frames_) return;
  for (const auto& [id, held] : parts_) {
    const Expr part{problem.graph.get(), id};
    if (std::any_of(held.fields.begin(), held.fields.end(),
                    [&](int field) { return frames[field] != frames_[field]; }))
      fill(held.storage, part.node().varies, {&part, 1}, time);
  }
  frames_ = frames;
}

}  // namespace multigrain::multisplit
