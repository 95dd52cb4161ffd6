// Times that a case gives itself: as numbers, or from a caller's own values also as dates.
#pragma once

#include "common/input/entry.hpp"
#include "multisplit/files/units/units.hpp"

namespace multigrain::multisplit {

/// On the case's axis. A date without a zone is in that of the case's origin. In the hour that the clocks
/// show twice, it is the first that comes `after`.
double time_of(const app::Entry& entry, const TimeUnits& units, double after = -HUGE_VAL);

/// Of each element of a list.
std::vector<double> times_of(const app::Entry& list, const TimeUnits& units);

/// The same for the times of a series or a field, whose numbers may be in the key `time_units` of `table`.
std::vector<double> times_of(const std::vector<app::Entry>& times, const app::Entry& table,
                             Timeline& timeline);

}  // namespace multigrain::multisplit
