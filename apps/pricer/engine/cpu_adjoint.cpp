#include "pricer/engine/tile_walk.hpp"
#include "pricer/kernel/adjoint/walk.hpp"

namespace multigrain::pricer {

template <>
MULTIGRAIN_SIMD_ENTRY void walk_adjoint_pair<compiled_isa>(const Plan& plan, const TileRange& tiles,
                                                           const TileWork& work) {
  // Its steps are long enough to keep a CPU busy with fewer vectors.
  constexpr int vectors = (bundled_vectors(compiled_isa, false) + 1) / 2;
  walk_pair<Kernel::adjoint, Bundled<Vector<double>, vectors>::Type>(plan, tiles, work);
}

}  // namespace multigrain::pricer
