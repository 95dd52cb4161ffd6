// Power over time, as a file and as lines of a summary. docs/comparing/energy.md describes both.
#pragma once

#include <multigrain/meter/energy.hpp>

#include <string>

namespace multigrain::app {

/// NVML's and Cray's sensors are renewed this often.
inline constexpr double trace_interval_s = 0.1;

/// A row for each reading. A modelled part has two, at the start and the end of the run.
std::string trace_csv(const meter::Energy& energy, double seconds);

/// Mean, deviation, and idle against active energy of the traced parts, by kind.
std::string describe_power(const meter::Energy& energy, double seconds);

}  // namespace multigrain::app
