// The kernels that go a step at a time. A step is a long chain of dependent operations, with table lookups
// that are the same for every path, so they take several vectors at once.
#include "pricer/engine/tile_walk.hpp"

namespace multigrain::pricer {

template <>
MULTIGRAIN_SIMD_ENTRY void walk_general_strip<compiled_isa>(const Plan& plan, bool single,
                                                            const TileRange& tiles, const TileWork& work) {
  with_kernel(plan.kernel, [&](auto kernel) {
    if constexpr (is_general(kernel())) {
      if (single && plan.factors > 1) {
        // As with twins, such a step has enough work for fewer vectors, and too many values for more.
        walk_strip<kernel(), Paths<Kernel::twins, float>>(plan, tiles, work);
      } else if (single) {
        walk_strip<kernel(), Paths<kernel(), float>>(plan, tiles, work);
      } else {
        walk_strip<kernel(), Paths<kernel(), double>>(plan, tiles, work);
      }
    }
  });
}

}  // namespace multigrain::pricer
