#pragma once

#include "common/run/driver.hpp"
#include "multisplit/solver/solver.hpp"

namespace multigrain::multisplit {

/// The case on a grid of other cells.
using ResizedCase = std::function<Case(const CellIndex&)>;

/// A subdomain cannot step without its neighbours' values. So this times the whole case on a grid of a
/// subdomain's size, and then takes a subdomain through the exchanges of as many steps and iterations: those
/// of the run record `counts_from`, or if that is empty, those of the timed solve.
app::Rehearsed rehearse_case(const Case& problem, const ResizedCase& resized, const Options& options,
                             const std::string& counts_from, app::Observer& observer,
                             app::Rehearsal& rehearsal);

}  // namespace multigrain::multisplit
