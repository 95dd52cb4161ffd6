#include "packing/tiling.hpp"

#include <algorithm>
#include <map>

namespace multigrain::halo::detail {

Tiling::Tiling(const std::vector<Copy>& copies, int fields_per_launch) {
  std::map<std::pair<int, int>, std::vector<int>> groups;
  for (int i = 0; i < std::ssize(copies); ++i)
    groups[{copies[i].wave, copies[i].field / fields_per_launch * fields_per_launch}].push_back(i);
  for (const auto& [key, members] : groups) {
    const Index first_tile = std::ssize(tiles);
    for (const int i : members) {
      const Copy& copy = copies[i];
      const Index bits = copy.operation == Operation::copy ? shape_bits(copy) : bytes_of(copy.word);
      const Index tile_bytes = std::max<Index>(bits & -bits, 4) * tile_threads * loads_in_flight;
      for (Index begin = 0; begin < copy.bytes(); begin += tile_bytes)
        tiles.push_back({begin, static_cast<int>(std::min(tile_bytes, copy.bytes() - begin)), i});
    }
    launches.push_back({key.second, first_tile, std::ssize(tiles) - first_tile});
  }
}

}  // namespace multigrain::halo::detail
