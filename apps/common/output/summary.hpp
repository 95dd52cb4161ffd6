// The lines that every driver prints about its run.
#pragma once

#include <multigrain/meter/record.hpp>

#include <string>

namespace multigrain::app {

/// Which rank got what. Beyond 16 ranks, one line for each kind of rank.
std::string describe(const Placement& placement);

/// As in " 40%  sweep 400, about 3 s left", without a line end.
std::string describe_progress(double fraction, const std::string& detail, double spent_s);

/// Time, rate, traffic and energy.
std::string describe(const meter::Record& record);

/// The line on the rate alone, and those on energy.
std::string describe_rate(const meter::Record& record);
std::string describe_energy(const meter::Record& record);

}  // namespace multigrain::app
