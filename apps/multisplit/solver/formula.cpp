#include "multisplit/solver/formula.hpp"

#include "multisplit/model/discretisation.hpp"

namespace multigrain::multisplit {
namespace {

/// Turns nodes into instructions, and reuses each register after its last reader.
class Compiler {
 public:
  Compiler(Workspace& workspace, std::span<const Expr> roots, Formula::Results mode)
      : workspace_(workspace), graph_(*workspace.problem.graph) {
    const std::vector<int> order = graph_.schedule(roots, is_prepared);
    std::multimap<int, int> components;
    for (int n = 0; n < std::ssize(roots); ++n) {
      ++readers_[roots[n].id];
      if (mode == Formula::Results::stored || (mode == Formula::Results::stored_if_any && !roots[n].is(0)))
        components.emplace(roots[n].id, n);
    }
    for (const int id : order) {
      for (const int operand : graph_[id].operands) readers_[operand] += is_prepared(graph_[id]) ? 0 : 1;
    }
    for (const int id : order) {
      translate(id);
      for (auto [use, end] = components.equal_range(id); use != end; ++use)
        code.push_back({.op = Op::store, .result = static_cast<std::int16_t>(use->second), .a = read(id)});
    }
    for (const Expr root : roots) results.push_back(operand_[root.id]);
  }

  std::vector<Instruction> code;
  std::vector<int> results;
  std::vector<Expr> uniforms;
  std::vector<Array> arrays;
  int registers = 0;

 private:
  void translate(int id) {
    const Node node = graph_[id];
    if (is_uniform(node)) {
      operand_[id] = ~static_cast<int>(uniforms.size());
      uniforms.push_back({&graph_, id});
      return;
    }
    Instruction step{.op = node.op, .a = node.subject};
    if (is_prepared(node)) {
      step = {.op = Op::load_array, .a = static_cast<int>(arrays.size())};
      arrays.push_back(workspace_.prepared({&graph_, id}));
    } else if (node.op != Op::species) {
      step.a = read(node.operands[0]);
      step.b = node.operands[1] < 0 ? step.a : read(node.operands[1]);
      step.c = node.operands[2] < 0 ? step.a : read(node.operands[2]);
    }
    if (free_.empty()) free_.push_back(registers++);
    if (registers > 8192)
      throw InputError(workspace_.problem.file + ": the rate laws share too many parts; simplify them");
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
  std::vector<int> free_;
};

}  // namespace

unsigned variation(std::span<const Expr> expressions) {
  unsigned varies = 0;
  for (const Expr expression : expressions) varies |= expression.node().varies;
  return varies;
}

Formula::Formula(Workspace& workspace, std::span<const Expr> results, Results mode)
    : backend_(&workspace.backend) {
  const Compiler compiled(workspace, results, mode);
  TimeTape tape(workspace.problem, compiled.uniforms);
  const auto values = tape.at(workspace.problem.start);
  code_ = backend_->upload(compiled.code);
  results_ = backend_->upload(compiled.results);
  uniforms_ = backend_->upload(std::vector<double>(values.begin(), values.end()));
  arrays_ = backend_->upload(compiled.arrays);
  if (variation(compiled.uniforms) != 0) timed_uniforms_ = std::move(tape);
  program_ = {code_.data(),     static_cast<int>(compiled.code.size()), compiled.registers, results_.data(),
              uniforms_.data(), static_cast<int>(values.size()),        arrays_.data()};
}

void Formula::set_time(double time) {
  if (!timed_uniforms_ || time == time_) return;
  time_ = time;
  const auto values = timed_uniforms_->at(time);
  backend_->copy(uniforms_.data(), values.data(), values.size_bytes());
}

}  // namespace multigrain::multisplit
