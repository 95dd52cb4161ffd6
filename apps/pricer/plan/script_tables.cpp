#include "pricer/plan/script_tables.hpp"

#include <algorithm>

#include "pricer/script/program.hpp"

namespace multigrain::pricer {
namespace {

template <class R>
ScriptStep<R> script_step(const ScriptProgram::Routine& routine) {
  // No level compares with a NaN, not even one that has overflowed.
  const auto inclusive = [](const ScriptProgram::Bound& bound, R outwards) -> R {
    if (bound.level == outwards) return NAN;
    return bound.is_strict ? std::nextafter(static_cast<R>(bound.level), outwards)
                           : static_cast<R>(bound.level);
  };
  return {routine.target, inclusive(routine.lower, -HUGE_VALF), inclusive(routine.upper, HUGE_VALF),
          static_cast<R>(routine.value)};
}

template <class R>
void add_script_tables(TableBlock& tables, const ScriptProgram& program, const Grid& grid, TradePlan& plan) {
  std::vector<ScriptStep<R>> steps;
  for (const ScriptDate& date : program.dates) {
    steps.resize(grid.step_at(date.time), script_step<R>(program.routines[date.before]));
    steps.push_back(script_step<R>(program.routines[date.on]));
  }
  steps.resize(grid.size(), script_step<R>({}));
  plan.script = {tables.add(steps).offset};

  std::vector<Instruction<R>> code;
  for (const Instruction<double>& wide : program.code) {
    Instruction<R>& own = code.emplace_back(Instruction<R>{wide.opcode, wide.is_last, wide.to});
    std::ranges::copy(wide.from, own.from);
    std::ranges::copy(wide.scale, own.scale);
    std::ranges::copy(wide.shift, own.shift);
  }
  plan.code = {tables.add(code).offset};
}
}  // namespace

TradePlan plan_script(TableBlock& tables, const Trade& trade, const Grid& grid) {
  const ScriptProgram& program = *trade.contract.script;
  std::vector<double> terms{1 / trade.contract.scale};
  terms.insert(terms.end(), program.initial.begin(), program.initial.end());
  TradePlan plan{.product = trade.product,
                 .last_step = grid.step_at(trade.maturity),
                 .continuous = trade.contract.schedule.continuous ? 1 : 0,
                 .terms = tables.add_constants(terms),
                 .script_states = static_cast<int>(program.initial.size()),
                 .instructions = static_cast<int>(program.code.size())};
  (tables.single() ? add_script_tables<float> : add_script_tables<double>)(tables, program, grid, plan);
  return plan;
}

int script_temporaries(const Group& group) {
  int most = 0;
  for (const Trade* trade : group.trades)
    if (trade->contract.script) most = std::max(most, trade->contract.script->temporaries);
  return most;
}

}  // namespace multigrain::pricer
