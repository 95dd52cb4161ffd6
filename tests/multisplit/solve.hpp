// Solves a case inside the test's own process.
#pragma once

#include <gmock/gmock.h>

#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "multisplit/files/output/run_files.hpp"

namespace multigrain::multisplit {

/// Files with empty names are left out.
struct RunOptions {
  struct Checkpoints {
    std::string path, restart;
    double stop_at = HUGE_VAL;
  };
  std::string output;
  Checkpoints checkpoints;
  halo::ExchangeOptions exchange;
  std::function<bool()> interrupted = [] { return false; };
};

struct Setting {
  MPI_Comm comm = MPI_COMM_SELF;
  Device device = Device::cpu;
  std::optional<CellIndex> size;
  Iteration iteration = Iteration::sync;
  std::optional<int> overlap;
  std::vector<double> weights;
  RunOptions options;
  std::string file = "case.toml";                 ///< Relative paths in the case start at its folder.
  std::shared_ptr<app::KernelCompiler> compiler;  ///< If there is one, a GPU's kernels are compiled first.
};

struct Solved {
  CaseFile problem;
  Results results;
  std::vector<double> field;  ///< The whole last state, by species, z, y and x.

  [[nodiscard]] std::span<const double> of(int species) const {
    return std::span(field).subspan(species * problem.mesh.cell_count(), problem.mesh.cell_count());
  }
  [[nodiscard]] Point centre(Index cell) const;
  [[nodiscard]] double probe(std::size_t time, std::size_t probe, int species) const;
};

CaseFile parse_case(const std::string& text, const Setting& setting = {});
Solved solve(const std::string& text, const Setting& setting = {});

/// The text of a file in examples/multisplit, and a setting that finds the files beside it.
std::string example(const std::string& name);
Setting beside_examples(Setting setting);

/// `text` with `from`, which must stand in it, replaced.
std::string edited(std::string text, const std::string& from, const std::string& to);

/// The mean x and y of the first species at the end, if its cells are of one size.
std::array<double, 2> centre_of(const Solved& solved);

/// The largest difference between the fields, in units of the reference's tolerance.
double tolerances_apart(const Solved& reference, const Solved& other);

/// The largest defect of a budget beyond rounding, as a part of that budget's largest term.
double worst_defect(const Solved& solved);

/// Every part of the model at once, on a small grid: land, a tide, settling, loads and open boundaries.
std::string estuary();

}  // namespace multigrain::multisplit
