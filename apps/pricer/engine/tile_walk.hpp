// Walks the paths of a strip of tiles on SIMD vectors. For files that multigrain_simd_sources compiles.
#pragma once

#include "pricer/engine/cpu_kernels.hpp"
#include "pricer/kernel/walk.hpp"

namespace multigrain::pricer {

template <class V, int count>
struct Bundled {
  using Type = lanes::Bundle<typename Bundled<V, count / 2>::Type>;
};
template <class V>
struct Bundled<V, 1> {
  using Type = V;
};

/// What a kernel that goes a step at a time walks at once.
template <Kernel kernel, class R>
using Paths = typename Bundled<Vector<R>, bundled_vectors(compiled_isa, kernel)>::Type;

template <class T>
struct ColumnSink {
  MULTIGRAIN_INLINE void add(int column, const T& value, const T& control = T{}) const {
    using Wide = lanes::With<T, double>;
    const Wide both[] = {lanes::detail::convert<Wide>(value), lanes::detail::convert<Wide>(control)};
    __builtin_memcpy(columns[column].value + lane, &both[0], sizeof(Wide));
    __builtin_memcpy(columns[column].control + lane, &both[1], sizeof(Wide));
  }
  MULTIGRAIN_INLINE void add_own(int column, const T& value) const { add(column, value); }

  TileColumn* columns;
  int lane;
};

/// Each kernel is a function of its own, so that it has all the registers.
template <Kernel kernel, class T>
MULTIGRAIN_SHARED_STAGE void walk_strip(const Plan& plan, const TileRange& tiles, const TileWork& work) {
  auto* quads = reinterpret_cast<Quad<T>*>(work.scratch);
  const Index tile = tiles.begin / strip_tiles * strip_tiles;
  const int first = static_cast<int>(tiles.begin - tile) * tile_paths / lanes::width<T> * lanes::width<T>;
  for (int lane = first; lane < (tiles.end - tile) * tile_paths; lane += lanes::width<T>) {
    ColumnSink<T> sink{work.columns, lane};
    walk<kernel>(Path<T>{plan, tile, lane, quads, reinterpret_cast<T*>(quads + plan.slots.quads)}, sink);
  }
}

}  // namespace multigrain::pricer
