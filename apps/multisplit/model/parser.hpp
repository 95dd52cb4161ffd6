// Expressions and reaction equations as users write them. Failures throw InputError.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "multisplit/model/expression.hpp"

namespace multigrain::multisplit {

inline constexpr int deepest_nesting = 100;
inline constexpr std::size_t longest_expression = 100'000;

/// Gives the value of a name, or throws.
using Resolve = std::function<Expr(const std::string& name)>;

Expr parse_expression(std::string_view text, Graph& graph, const Resolve& resolve);

/// Letters, digits and underscores, not opening with a digit.
bool is_name(std::string_view text);

/// The position of `name`, whose letter case counts.
int find_species(const std::string& name, const std::vector<std::string>& species);

struct Equation {
  struct Term {
    int species = 0;
    double count = 1;
  };
  std::vector<Term> left, right;
  bool reversible = false;
};

/// "2 A + B -> C", "A <-> B", "-> A" or "A ->".
Equation parse_equation(std::string_view text, const std::vector<std::string>& species);

/// `k` times each concentration to the power of its count.
Expr mass_action(Expr k, const std::vector<Equation::Term>& reactants);

}  // namespace multigrain::multisplit
