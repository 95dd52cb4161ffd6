#include "multisplit/solver/space/workspace.hpp"

#include <set>

#include "multisplit/model/discretisation.hpp"

namespace multigrain::multisplit {
namespace {

/// Turns nodes into instructions, and reuses each register after its last reader.
class Compiler {
 public:
  Compiler(Workspace& workspace, std::span<const Expr> roots, CompiledProgram::Results mode)
      : workspace_(workspace), graph_(*workspace.problem.graph) {
    const std::vector<int> order = graph_.schedule(roots, is_prepared);
    std::multimap<int, int> components;
    for (int n = 0; n < std::ssize(roots); ++n) {
      ++readers_[roots[n].id];
      if (mode == CompiledProgram::Results::stored) components.emplace(roots[n].id, n);
    }
    for (const int id : order) {
      for (const int operand : graph_[id].operands) readers_[operand] += is_prepared(graph_[id]) ? 0 : 1;
    }
    for (const int id : order) {
      if (is_uniform(graph_[id]) && graph_[id].varies != 0) add_uniform(id);
      fuse_into(id);
    }
    timed_uniforms = uniforms.size();
    for (const int id : order) {
      if (!fused_.contains(id)) translate(id);
      for (auto [use, end] = components.equal_range(id); use != end; ++use)
        code.push_back({.op = Transfer::store, .a = read(id), .b = use->second});
    }
    for (const Expr root : roots) results.push_back(operand_[root.id]);
  }

  std::vector<Instruction> code;
  std::vector<int> results;
  std::vector<Expr> uniforms;
  std::size_t timed_uniforms = 0;  ///< They come first.
  std::vector<Array> arrays;
  int registers = 0;

 private:
  void add_uniform(int id) {
    operand_[id] = ~static_cast<int>(uniforms.size());
    uniforms.push_back({&graph_, id});
  }

  /// A product that only a sum or a difference reads becomes part of that instruction.
  void fuse_into(int id) {
    const Node& node = graph_[id];
    if (is_prepared(node) || (node.op != Op::add && node.op != Op::subtract)) return;
    for (int side = 1; side >= (node.op == Op::add ? 0 : 1); --side) {
      const int product = node.operands[side];
      if (graph_[product].op != Op::multiply || is_prepared(graph_[product]) || readers_[product] != 1)
        continue;
      fused_.insert(product);
      return;
    }
  }

  void translate(int id) {
    const Node node = graph_[id];
    if (is_uniform(node)) {
      if (node.varies == 0) add_uniform(id);
      return;
    }
    Instruction step{.op = node.op};
    if (is_prepared(node)) {
      step = {.op = Transfer::load_array, .a = static_cast<int>(arrays.size())};
      arrays.push_back(workspace_.prepared({&graph_, id}));
    } else if (node.op == CaseOp::species) {
      step = {.op = Transfer::load_species, .a = node.index};
    } else if (fused_.contains(node.operands[0]) || fused_.contains(node.operands[1])) {
      const int side = fused_.contains(node.operands[1]) ? 1 : 0;
      const Node& product = graph_[node.operands[side]];
      step = {.op = node.op == Op::add ? Fused::multiply_add : Fused::multiply_subtract,
              .a = read(product.operands[0]),
              .b = read(product.operands[1]),
              .c = read(node.operands[1 - side])};
    } else {
      step.a = read(node.operands[0]);
      step.b = node.operands[1] < 0 ? step.a : read(node.operands[1]);
      step.c = node.operands[2] < 0 ? step.a : read(node.operands[2]);
    }
    if (free_.empty()) free_.push_back(registers++);
    if (registers > 8192)
      throw InputError(workspace_.problem.name + ": the rate laws share too many parts; simplify them");
    operand_[id] = step.result = static_cast<std::int16_t>(free_.back());
    free_.pop_back();
    code.push_back(step);
  }

  int read(int id) {
    if (--readers_[id] == 0 && operand_[id] >= 0) free_.push_back(operand_[id]);
    return operand_[id];
  }

  Workspace& workspace_;
  Graph& graph_;
  std::map<int, int> readers_, operand_;
  std::set<int> fused_;
  std::vector<int> free_;
};

/// The runs along x of the solved columns that hold any water, and of the columns beyond them that hold
/// their last high faces.
std::vector<RowPart> columns_with_water(const Workspace& workspace) {
  const Cells& cells = workspace.domain.solved();
  const std::vector<double> water =
      workspace.values_in(cells, workspace.problem.water, workspace.problem.start);
  const int nx = cells.size(0), ny = cells.size(1);
  std::vector<bool> wet(Index{nx} * ny);
  for (std::size_t n = 0; n < water.size(); ++n) {
    if (water[n] != 0) wet[n % wet.size()] = true;
  }
  std::vector<RowPart> runs;
  for (int j = 0; j <= ny; ++j) {
    for (int i = 0; i <= nx; ++i) {
      if (!wet[Index{std::min(j, ny - 1)} * nx + std::min(i, nx - 1)]) continue;
      if (runs.empty() || runs.back().j != j || runs.back().end != i) runs.push_back({j, i, i});
      ++runs.back().end;
    }
  }
  return runs;
}

}  // namespace

Workspace::Workspace(const Case& case_to_solve, const Subdomain& part, Backend& device)
    : problem(case_to_solve), domain(part), backend(device) {
  if (problem.water.is(1)) return;
  Cells with_faces = domain.solved();
  ++with_faces.end[0];
  ++with_faces.end[1];
  backend.set_water(with_faces, columns_with_water(*this));
}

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

std::vector<double> Workspace::values_in(const Cells& cells, Expr value, double time) const {
  return sampled(problem, value, time, domain.global(cells.begin),
                 {cells.size(0), cells.size(1), cells.size(2)});
}

const Array& Workspace::prepared(Expr part) {
  const auto [entry, is_new] = parts_.try_emplace(part.id);
  Part& held = entry->second;
  if (!is_new) return held.storage;
  held.storage = domain.coefficient(backend, part.node().varies);
  for (const int id : part.graph->schedule({&part, 1})) {
    const Node& node = (*part.graph)[id];
    if (node.operands[0] >= 0 || (node.varies & with_frame) == 0) continue;
    held.timed = held.timed || node.op == CaseOp::link_mean;
    if (node.op == CaseOp::link_mean) continue;
    held.fields.push_back(node.index);
    frames_[node.index] = -1;
  }
  if (held.fields.empty()) fill(held.storage, part.node().varies, {&part, 1}, problem.start);
  return held.storage;
}

void Workspace::set_time(double time) {
  const std::vector<Index> frames = frames_at(problem, time);
  for (const auto& [id, held] : parts_) {
    const Expr part{problem.graph.get(), id};
    if (held.timed || std::any_of(held.fields.begin(), held.fields.end(),
                                  [&](int field) { return frames[field] != frames_[field]; }))
      fill(held.storage, part.node().varies, {&part, 1}, time);
  }
  frames_ = frames;
}

CompiledProgram::CompiledProgram(Workspace& workspace, std::span<const Expr> results, Results mode)
    : backend_(&workspace.backend) {
  const Compiler compiled(workspace, results, mode);
  TimeTape tape(workspace.problem, compiled.uniforms);
  const auto values = tape.at(workspace.problem.start);
  code_ = backend_->upload(compiled.code);
  results_ = backend_->upload(compiled.results);
  uniforms_ = backend_->upload(std::vector<double>(values.begin(), values.end()));
  arrays_ = backend_->upload(compiled.arrays);
  if (compiled.timed_uniforms > 0)
    timed_uniforms_.emplace(workspace.problem, std::span(compiled.uniforms).first(compiled.timed_uniforms));
  program_ = {.code = code_.data(),
              .length = static_cast<int>(compiled.code.size()),
              .registers = compiled.registers,
              .results = results_.data(),
              .uniforms = uniforms_.data(),
              .uniform_count = static_cast<int>(values.size()),
              .arrays = arrays_.data(),
              .result_count = static_cast<int>(results.size())};
}

void CompiledProgram::set_time(double time) {
  if (!timed_uniforms_ || time == time_) return;
  time_ = time;
  const auto values = timed_uniforms_->at(time);
  if (backend_->memory() == Memory::host || values.size() > Program::most_passed)
    return backend_->copy(uniforms_.data(), values.data(), values.size_bytes());
  program_.passed = values.data();
  program_.passed_count = static_cast<int>(values.size());
}

}  // namespace multigrain::multisplit
