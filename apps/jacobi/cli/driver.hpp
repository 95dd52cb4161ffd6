#pragma once

#include "common/run/driver.hpp"
#include "jacobi/solver/options.hpp"

namespace multigrain::jacobi {

/// The flags of mg-jacobi alone.
struct Flags {
  Options options;  ///< The driver adds what the shared flags say.
  std::vector<Index> size;
  bool no_grid_error = false;
  std::string output;
  std::string picture;
};

std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags);

}  // namespace multigrain::jacobi
