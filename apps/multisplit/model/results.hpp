// What a solve finds. All of it is the same on every rank.
#pragma once

#include <multigrain/halo/halo.hpp>

#include "common/solver/observer.hpp"
#include "multisplit/model/exposure.hpp"
#include "multisplit/model/mesh.hpp"

namespace multigrain::multisplit {

using app::Ending;

/// Where and why the integrator gave up.
struct Breakdown {
  std::string cause;
  Point place{};
  std::optional<int> species;  ///< Absent if the cause is the same for all.
  std::string remedy;          ///< Empty if the place and the cause tell it.
};

/// Of one species' mass.
struct Budget {
  double initial = 0, final = 0, inflow = 0, outflow = 0, sources = 0, reacted = 0;

  [[nodiscard]] double defect() const { return final - initial - inflow + outflow - sources - reacted; }
};

/// Concentrations at the case's probes, interpolated linearly between the nearest cells of water.
struct ProbeSeries {
  std::vector<double> times;
  std::vector<double> values;       ///< By time, probe and species.
  std::vector<Exposure> exposures;  ///< For each of the case's thresholds.
};

/// What it took to conserve water in every cell.
struct WaterBalance {
  /// The largest over the run of the mean change of the velocities, over the mean speed at its peak.
  double correction = 0;
  double time = 0;  ///< Of that correction,
  Point place{};    ///< and where the given flow was then furthest out of balance.
  /// The largest difference of a column's depth from the given one, as a part of that.
  double departure = 0;
  bool surface_follows_flow = false;  ///< In place of a correction.
};

struct Counts {
  // Since the case's start, across restarts.
  Index steps = 0, rejected_steps = 0, unsolved_steps = 0, outer_iterations = 0;
  // Of this run, on the rank with the most.
  Index steps_of_this_run = 0, krylov_iterations = 0, factorisations = 0;
  Index passes = 0;  ///< Residuals, Krylov iterations and factorisations, each a few trips over the fields.
};

struct Layout {
  std::array<int, 2> subdomains{};  ///< Along x and y.
  int overlap = 0;
  std::optional<halo::ExchangeOptions> exchange;  ///< Absent if there is nothing to exchange.
  double bytes = 0;                               ///< On the devices of all ranks.
  int compiled_kernels = 0;                       ///< For the case's rate laws, on the GPU with the most.
};

struct Results {
  Ending ending = Ending::finished;
  double time = 0;
  std::optional<Breakdown> breakdown;
  Counts counts;
  Layout layout;
  WaterBalance water;
  ProbeSeries probes;
  std::vector<std::string> warnings;
  // By species.
  std::vector<Budget> budgets;
  std::vector<double> absolute_tolerances, lowest, peak_sizes;
};

}  // namespace multigrain::multisplit
