#include "pricer/engine/tile_walk.hpp"
#include "pricer/kernel/adjoint/walk.hpp"

namespace multigrain::pricer {

template <>
MULTIGRAIN_SIMD_ENTRY void walk_adjoint_strip<compiled_isa>(const Plan& plan, const TileRange& tiles,
                                                            const TileWork& work) {
  walk_strip<Kernel::adjoint, Paths<Kernel::adjoint, double>>(plan, tiles, work);
}

}  // namespace multigrain::pricer
