// Results in the columns and lines that scripts for HPL's output look for.
#pragma once

#include <multigrain/meter/energy.hpp>

#include <ctime>
#include <span>

#include "linpack/model/problem.hpp"

namespace multigrain::linpack {

/// A solve, with what was metered during it.
struct Run {
  Result result;
  std::time_t started = 0, ended = 0;
  meter::Energy energy;

  /// Over the parts whose energy is known.
  [[nodiscard]] std::optional<double> gflops_per_watt() const;
};

std::string hpl_heading(std::span<const Problem> problems, double threshold);
std::string hpl_result(const Run& run, double threshold);
/// `planned` counts the runs that a stop left out, too.
std::string hpl_summary(std::span<const Run> runs, Index planned, double threshold);

}  // namespace multigrain::linpack
