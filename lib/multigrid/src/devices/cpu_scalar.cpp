#include "devices/cpu_team.hpp"

namespace multigrain::multigrid::detail {

void run_scalar_tile(const ScalarKernel& kernel, const Tile& tile, Workspace& workspace) {
  std::visit(
      [&workspace, tile](const auto chosen) {  // a copy, which no store can change
        CpuTeam<false> team(workspace);
        chosen(team, tile);
      },
      kernel);
}

}  // namespace multigrain::multigrid::detail
