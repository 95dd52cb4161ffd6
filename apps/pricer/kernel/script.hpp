// Runs payoff scripts. All paths take the same instructions, so no branch here diverges. A trade keeps
// nothing between steps but its state in the scratch, and learns of rates and time only through
// TradePlan::dates.
#pragma once

#include "pricer/kernel/path.hpp"
#include "pricer/payoff/approach.hpp"

namespace multigrain::pricer {

/// The functions of lanes:: are for arguments in their domains. A script may give any, and a NaN must reach
/// the price.
template <class T>
struct ScriptArithmetic {
  using R = Scalar<T>;

  MULTIGRAIN_INLINE static T infinity() { return lanes::splat<T>(HUGE_VAL); }
  MULTIGRAIN_INLINE static T not_a_number() { return lanes::splat<T>(NAN); }

  MULTIGRAIN_INLINE static T if_less(const T& a, const T& b, const T& yes, const T& no) {
    return select(a < b, yes, select(a >= b, no, not_a_number()));
  }
  MULTIGRAIN_INLINE static T if_equal(const T& a, const T& b, const T& yes, const T& no) {
    return select(a < b, no, select(a > b, no, select(a >= b, yes, not_a_number())));
  }
  MULTIGRAIN_INLINE static T exp(const T& x) {
    const R limit = lanes::is_single<T> ? 87 : 708;
    return select(lanes::abs(x) <= limit, lanes::exp(x), if_less(x, T{}, T{}, infinity()));
  }
  MULTIGRAIN_INLINE static T log(const T& x) {
    return select(x > R(0), select(x < infinity(), lanes::log(x), x),
                  select(x >= R(0), lanes::splat<T>(-HUGE_VAL), not_a_number()));
  }
  /// Numbers as large as `whole` have no fraction, so adding it rounds.
  MULTIGRAIN_INLINE static T floor(const T& x) {
    const R whole = lanes::is_single<T> ? 0x1p23 : 0x1p52;
    const T rounder = select(x < R(0), constant<T>(-whole), constant<T>(whole));
    const T nearest = (x + rounder) - rounder;
    return select(lanes::abs(x) < whole, select(nearest > x, nearest - R(1), nearest), x);
  }
};

/// `operand(k)` gives the k-th.
template <class T, class R, class Operand, class Price>
MULTIGRAIN_INLINE T result_of_instruction(const Instruction<R>& now, Operand operand,
                                          const Crossing<T, R>& crossing, Price price) {
  using Arithmetic = ScriptArithmetic<T>;
  const T a = operand(0);
  if (now.opcode == Opcode::if_less) return Arithmetic::if_less(a, operand(1), operand(2), operand(3));
  if (now.opcode == Opcode::multiply_add) return lanes::fma(a, operand(1), operand(2));
  switch (now.opcode) {
    case Opcode::if_equal:
      return Arithmetic::if_equal(a, operand(1), operand(2), operand(3));
    case Opcode::divide:
      return a / operand(1);
    case Opcode::sqrt:
      return sqrt(a);
    case Opcode::exp:
      return Arithmetic::exp(a);
    case Opcode::log:
      return Arithmetic::log(a);
    case Opcode::floor:
      return Arithmetic::floor(a);
    case Opcode::price:
      return price(static_cast<int>(now.shift[1]));
    case Opcode::touch:
      return select(a <= Arithmetic::infinity(), Approach<T, R>(crossing, a, now.shift[1]).chance_of_touch(),
                    a);
    default:
      return Approach<T, R>(crossing, a, now.shift[1]).interest_since_touch();
  }
}

/// TradePlan::terms holds 1 / Contract::scale, then the state's first values.
template <class T>
MULTIGRAIN_INLINE void start_script(const Path<T>& path, const TradePlan& trade) {
  MULTIGRAIN_ROLLED
  for (int i = 0; i < path.plan.most_script_states; ++i)
    if (i < trade.script_states)
      path.value(trade.slot + first_script_state + i) = constant<T>(path.number(trade.terms, 1 + i));
}

/// For each watched step up to TradePlan::last_step. `price(i)` is asset i's price over today's spot. A trade
/// that is not continuous does not read the crossing, and none reads its `weight` or `amount`.
template <class T, class R, class Price>
MULTIGRAIN_INLINE void run_script(const Path<T>& path, const TradePlan& trade, int step, const T& level,
                                  const Crossing<T, R>& crossing, Price price) {
  const int state = trade.slot + first_script_state;
  const ScriptStep<R> row = path.at(trade.script, step);
  // A shaped kernel passes over all registers and instructions, so that it knows each one that it touches.
  if (row.target >= 0) {
    const int changed = shaped(row, trade.number).target;
    const auto hit = lanes::either(level <= row.lower, level >= row.upper);
    MULTIGRAIN_ROLLED
    for (int k = is_shaped ? 0 : row.target; k < (is_shaped ? path.plan.most_script_states : row.target + 1);
         ++k) {
      if (is_shaped && k >= trade.script_states) continue;
      T& target = path.value(state + k);
      target = select(hit, !is_shaped || k == changed ? constant<T>(row.value) : target, target);
    }
    return;
  }

  const int temporaries = path.plan.slots.temporaries - first_temporary;
  const auto at = [&](int number) -> T& {
    return path.value((number < first_temporary ? state : temporaries) + number);
  };
  at(level_register) = level;
  at(interest_register) = constant<T>(path.date(trade.dates, step).amount);
  MULTIGRAIN_ROLLED
  for (int next = is_shaped ? 0 : ~row.target; next < path.plan.most_instructions; ++next) {
    if (is_shaped && (next < ~row.target || next >= trade.instructions)) continue;
    const Instruction<R>& now = shaped(path.read(trade.code, next), trade.first_instruction + next);
    const auto operand = [&](int k) {
      return lanes::fma(constant<T>(now.scale[k]), at(now.from[k]), constant<T>(now.shift[k]));
    };
    at(static_cast<int>(now.to)) = result_of_instruction(now, operand, crossing, price);
    if (now.is_last != 0) break;
  }
}

/// The value at maturity, in units of Contract::scale.
template <class T>
MULTIGRAIN_INLINE T settle_script(const Path<T>& path, const TradePlan& trade) {
  return path.number(trade.terms, 0) * path.value(trade.slot + first_script_state + paid_register);
}

}  // namespace multigrain::pricer
