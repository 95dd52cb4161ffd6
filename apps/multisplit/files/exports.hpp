// The outputs for a quick look: a picture of one slice, and the probes as a table.
#pragma once

#include "multisplit/solver/probes.hpp"

namespace multigrain::multisplit {

/// Collective. Draws the case's slice of `state`, and returns a line that tells what it shows.
std::string write_slice(const std::string& path, const Workspace& workspace, const Storage& state);

/// For one rank. A row for each time and probe, and a column for each species.
void write_probe_table(const std::string& path, const Case& problem, const ProbeSeries& series);

}  // namespace multigrain::multisplit
