// A payoff script as it was written, with its names resolved. docs/drivers/pricer-scripts.md gives the
// language.
#pragma once

#include <cmath>
#include <utility>

#include "common/expression/parser.hpp"
#include "pricer/payoff/term_sheet.hpp"

namespace multigrain::pricer::script {

using expression::Expr;
using expression::Graph;
using expression::Node;
using expression::Op;
using expression::SyntaxError;
using Tape = Graph::Tape;

inline constexpr int most_variables = 200;
/// In the text, with each `define` written out.
inline constexpr Index most_written_operations = 200'000;
inline constexpr Index most_operations_on_a_path = 5'000'000;

/// What a script may refer to beside its own names.
struct Setting {
  double maturity = 0;
  double unit = 1, today = 1;  ///< As in Underlying.
  bool always_positive = true;
  std::vector<Member> members;
  NamedNumbers constants;  ///< Each overrides a `const` or `dates` of its name.
};

// The operations that expressions leave to their caller. Node::index says which of a kind is meant.
inline constexpr Op level_op = expression::custom_op(0);  ///< Over Setting::unit.
inline constexpr Op price_op = expression::custom_op(1);  ///< Of a member, over its spot.
inline constexpr Op variable_op = expression::custom_op(2);
inline constexpr Op time_op = expression::custom_op(3);
inline constexpr Op index_op = expression::custom_op(4);
inline constexpr Op element_op = expression::custom_op(5);  ///< Of a list; its operand counts from 1.

// Bits of Node::varies.
inline constexpr unsigned by_date = 1;
inline constexpr unsigned by_prices = 2;
inline constexpr unsigned by_state = 4;
inline constexpr unsigned by_path = by_prices | by_state;
inline constexpr unsigned undefined = 8;  ///< It holds a constant that is not a number.

struct Variable {
  enum class Kind { number, flag, local };

  std::string name;
  Kind kind = Kind::number;
  std::size_t offset = 0;  ///< In the text, as all offsets are.
  double initial = 0;
};

struct List {
  std::string name;
  std::vector<double> values;
};

struct Statement {
  enum class Kind { assign, pay, stop, branch };

  Kind kind = Kind::stop;
  std::size_t offset = 0;
  Tape formula;      ///< The value, the amount or the condition.
  int variable = 0;  ///< That is assigned.
  std::vector<Statement> yes, no;
};
using Statements = std::vector<Statement>;

/// `at` or `every`.
struct Block {
  std::size_t offset = 0;
  std::vector<double> times;
  Statements body;
};

/// `when`: barriers that are watched continuously, after `from` and until `to`.
struct Watch {
  struct Barrier {
    int side = -1;  ///< 1 if it lies above the level.
    Tape level;     ///< In the units of the book.
  };

  std::size_t offset = 0;
  std::vector<Barrier> barriers;
  double from = 0, to = 0;
  Statements body;
};

struct Source {
  std::vector<Variable> variables;
  std::vector<List> lists;
  std::vector<Block> blocks;  ///< The first sets the variables that start from today's prices.
  std::vector<Watch> watches;
};

/// Throws SyntaxError, or KeyError for one of Setting::constants.
Source parse(std::string_view text, const Setting& setting);

/// Calls `visit` for each statement, those within branches too.
template <class Visit>
void for_each_statement(const Statements& statements, const Visit& visit) {
  for (const Statement& statement : statements) {
    visit(statement);
    for_each_statement(statement.yes, visit);
    for_each_statement(statement.no, visit);
  }
}

inline const Node& root_of(const Tape& formula) { return formula.nodes[formula.roots[0]]; }

/// NaN if the list has no such place.
inline double element_of(const List& list, double place) {
  const bool exists = place >= 1 && place <= std::ssize(list.values) && place == std::floor(place);
  return exists ? list.values[static_cast<std::size_t>(place) - 1] : NAN;
}

inline std::string no_such_element(const List& list, double place) {
  return fmt::format("there is no {0}[{1}]; {0} has {2} value{3}, numbered from 1", list.name, place,
                     list.values.size(), list.values.size() == 1 ? "" : "s");
}

}  // namespace multigrain::pricer::script
