// A calibration that outlives its run, as the JSON file described in docs/library/balance.md.
#pragma once

#include <mpi.h>
#include <multigrain/balance/splitter.hpp>
#include <multigrain/core/placement.hpp>

#include "common/input/entry.hpp"

namespace multigrain::app {

struct Calibration {
  std::string work;
  Words hardware;  ///< By rank.
  bool has_power = false;
  std::string power_model;           ///< The watts that the cluster file gave; empty if unknown.
  std::vector<balance::Cost> costs;  ///< Without capacities and kinds, which are found anew for each run.

  /// Why it cannot stand in for `wanted`; empty if it can.
  [[nodiscard]] std::string difference_from(const Calibration& wanted) const;
};

/// Collective. What each rank computes on. Host names are left out, so that like nodes share a calibration.
Words hardware_of_ranks(MPI_Comm comm, const Placement& placement);

/// Throws InputError.
Calibration read_calibration(const Entry& file);
std::string calibration_text(const Calibration& calibration);

}  // namespace multigrain::app
