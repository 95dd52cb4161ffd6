// The course of the forcing in time, apart from its shape in space.
#pragma once

#include "multisplit/model/expression.hpp"

namespace multigrain::multisplit {

/// Expressions of time alone that a step must resolve to follow `roots`: their largest parts of that kind,
/// and the swing of each wave such as sin(k * x - w * t). Each is 0 while a test or a factor of time alone
/// keeps it from counting.
std::vector<Expr> forcing_in_time(Graph& graph, std::span<const Expr> roots);

}  // namespace multigrain::multisplit
