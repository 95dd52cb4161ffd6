#pragma once

#include "common/run/driver.hpp"
#include "linpack/model/problem.hpp"

namespace multigrain::linpack {

/// The flags of mg-linpack alone. Each of the first three replaces a list of the input file.
struct Flags {
  std::optional<Index> size, block;
  std::optional<ProcessGrid> grid;
  std::string blas;
};

std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags);

}  // namespace multigrain::linpack
