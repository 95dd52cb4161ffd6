#include "model_file.hpp"

namespace multigrain::multisplit {
namespace {

TEST(ModelLayouts, AgreeOnTheSpillItsThresholdsAndItsOutput) {
  const CaseFolder folder;
  roms_channel().write(folder.path("his.nc"));
  // The probe lies on the border of two of three ranks.
  const std::string text = puff_in_model() + "probe = [{ at = [0.14839, 0], threshold = 0.3 }]";
  std::string shared = folder.path("shared.nc");
  broadcast(MPI_COMM_WORLD, shared, 0);
  const Solved alone =
      solve(text, {.options = {.output = folder.path("own.nc")}, .file = folder.path("case.toml")});
  const Solved split =
      solve(text, {.comm = MPI_COMM_WORLD, .options = {.output = shared}, .file = folder.path("case.toml")});
  EXPECT_LT(tolerances_apart(alone, split), 5);
  EXPECT_NEAR(split.results.probes.exposures.at(0).arrival, alone.results.probes.exposures.at(0).arrival, 5);
  for (const char* name : {"lon", "lat", "z", "depth", "level", "volume", "stretching", "critical_depth"})
    EXPECT_EQ(values_of(shared, name), values_of(folder.path("own.nc"), name)) << name;
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace multigrain::multisplit
