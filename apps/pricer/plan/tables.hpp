// Models, Sobol points and tilts as the kernels' coefficients for each step of a grid.
#pragma once

#include "pricer/plan/grid.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

JumpStep<double> jump_step(const Jumps& jumps, const Step& step);

std::vector<AssetStep<double>> asset_steps(const Asset& asset, const Curve& rate, const Grid& grid);

/// At its spot times `ratio`.
AssetStart<double> start_of(const Asset& asset, double ratio);

/// Adds the asset's tables to a plan that holds its factors.
AssetPlan plan_asset(TableBlock& tables, AssetPlan plan, const Asset& asset, const Curve& rate,
                     const Grid& grid);
void plan_heston(TableBlock& tables, const Heston& model, const Grid& grid,
                 const std::vector<AssetStep<double>>& steps, AssetPlan& plan);
LocalVolPlan plan_local_vol(TableBlock& tables, LocalVol surface, double spot, const Grid& grid);

/// The same asset, starting at its spot times `ratio`.
AssetPlan with_start(TableBlock& tables, AssetPlan plan, const Asset& asset, double ratio);

/// The steps of a market of lognormal assets, by chunk and then asset.
std::vector<Diffusion<double>> diffusion_table(const Market& market, const Grid& grid);

/// The same as the kernels read it, for assets that start at `parts`.
std::vector<LognormalSteps<double>> lognormal_table(const Market& market, const Grid& grid,
                                                    const std::vector<double>& parts);

/// Adds the Sobol points, their scrambles, and the Brownian bridge over the grid.
SobolPlan plan_sobol(TableBlock& tables, const rng::PhiloxKey& key, const Grid& grid, int factors,
                     int reserved);

/// Adds the tables, and sets the scenario's `tilts` and `legs`.
void add_tilts(TableBlock& tables, const Group& group, const Grid& grid, Scenario& scenario);

/// For Plan::ceiling.
double ceiling_for(const Contract& contract);

}  // namespace multigrain::pricer
