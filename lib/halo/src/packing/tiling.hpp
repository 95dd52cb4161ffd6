// Deals out a job's copies to the thread blocks of a device.
#pragma once

#include "packing/copy.hpp"

namespace multigrain::halo::detail {

inline constexpr int tile_threads = 256;
inline constexpr int loads_in_flight = 4;

/// One block's work: a few KiB of one copy, counted as if its runs lay end to end.
struct Tile {
  Index begin_bytes;
  int bytes;
  int copy;
};

/// Adjacent tiles of one wave, whose fields fit into one kernel's arguments.
struct Launch {
  int first_field;
  Index first_tile;
  Index tiles;
};

/// Has the lowest bit set that any of the copy's lengths and strides has.
MULTIGRAIN_INLINE Index shape_bits(const Copy& copy) {
  Index bits = copy.run_bytes | 16;
  for (int loop = 0; loop < 3; ++loop) bits |= copy.from.strides[loop] | copy.to.strides[loop];
  return bits;
}

struct Tiling {
  Tiling(const std::vector<Copy>& copies, int fields_per_launch);

  std::vector<Tile> tiles;
  std::vector<Launch> launches;  ///< To be run in order.
};

}  // namespace multigrain::halo::detail
