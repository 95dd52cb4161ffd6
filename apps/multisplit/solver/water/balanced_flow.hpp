#pragma once

#include "multisplit/model/discretisation.hpp"
#include "multisplit/solver/space/subdomain.hpp"

namespace multigrain::multisplit {

/// Whether the flow of a plain box is sure to conserve water in the owned cells at all times, so that it
/// needs no correction and no watching. Does not communicate.
bool is_balanced(const Case& problem, const Discretisation& discrete, const Subdomain& domain);

}  // namespace multigrain::multisplit
