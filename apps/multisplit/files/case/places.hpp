// The keys of a case file that name a place in the grid. Its geometry and its species must be known.
#pragma once

#include "multisplit/files/case/case_file.hpp"

namespace multigrain::multisplit {

/// From the keys `at` and `depth` of a load or a probe.
Location read_location(const app::Entry& entry, const Case& problem, std::string name);

/// For the case's last probe: one number for all species, or a table by species.
void read_thresholds(const app::Entry& entry, Case& problem);

/// From the table `output.picture`, which may be empty.
Slice read_slice(const app::Entry& picture, const Case& problem);

}  // namespace multigrain::multisplit
