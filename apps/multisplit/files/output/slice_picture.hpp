// --picture: a map or a vertical section of one species.
#pragma once

#include "common/output/outputs.hpp"
#include "multisplit/files/case/case_file.hpp"
#include "multisplit/solver/stepper.hpp"

namespace multigrain::multisplit {

/// Collective. Draws the case's slice of the newest state, and returns a line that tells what it shows.
std::string write_picture(const std::string& path, const CaseFile& problem, const Stepper& stepper,
                          app::Outputs& outputs);

}  // namespace multigrain::multisplit
