// Joins the transport solver to its files, for the run sequence.
#pragma once

#include "common/run/driver.hpp"
#include "multisplit/files/output/run_files.hpp"

namespace multigrain::multisplit {

/// The flags of mg-multisplit alone. Those that are given override the case file.
struct Flags {
  std::optional<CellIndex> size;
  std::optional<Iteration> iteration;
  std::optional<int> overlap;
  std::optional<double> rtol;
  Compiling compiling = Compiling::automatic;
  OutputPaths paths;
  std::string counts_from;
};

/// The arguments must outlive it.
std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags);

}  // namespace multigrain::multisplit
