// Writes the source of a kernel for one shape of job: its models, products, generator and layout of scratch.
// Numbers, dates and steps stay in the tables, so tomorrow's market finds today's kernel.
#pragma once

#include "common/solver/kernel_compiler.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

inline constexpr const char* shaped_kernel_name = "simulate_shaped_tiles";

struct ShapedSource {
  app::KernelSource source;
  double compile_s = 0;               ///< Roughly.
  std::vector<std::byte> own_tables;  ///< This job's Constants, then its StepRecords.
};

/// Nothing if the job's kernel is as fast without, or if its code would be too long. `architecture` is as
/// in 90.
std::optional<ShapedSource> shaped_source(const Job& job, int architecture);

}  // namespace multigrain::pricer
