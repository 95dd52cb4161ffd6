// What a job's tables say that a kernel may be compiled for. The kernels pass rows of the tables through
// shaped(), which overwrites the members that the shape knows.
#pragma once

#include <optional>
#include <set>

#include "pricer/engine/step_records.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

/// Code is counted in steps of a Heston asset, once all loops are unrolled. More takes minutes to compile.
inline constexpr int most_shaped_code = 64;

struct Shape {
  /// As the kernel sees it: its Constants are in `constants`, and other scenarios may be coarse walks.
  Plan plan;
  /// By the type of a row, then its number: statements that tell the compiler about `row`.
  std::map<std::string, std::map<int, std::set<std::string>>> facts = {};
  std::vector<int> products = {};  ///< Those of the job, in the order in which the facts number them.
  double code = 0;                 ///< Of one step.
  std::vector<std::byte> constants = {};
  StepRecords records;
};

/// Nothing if the job's scenarios need different code, or too much. The job must outlive the shape.
std::optional<Shape> shape_of(const Job& job);

}  // namespace multigrain::pricer
