#include "grid/process_grid.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>

namespace multigrain::halo::detail {
namespace {

using Shape = std::array<int, 3>;

/// Those that cut the slow axes come first, so that they win ties: their faces are contiguous.
std::vector<Shape> factorisations(int count) {
  std::vector<Shape> shapes;
  for (int x = 1; x <= count; ++x)
    for (int y = 1; count % x == 0 && y <= count / x; ++y)
      if (count / x % y == 0) shapes.push_back({x, y, count / x / y});
  return shapes;
}

Shape unravel(int index, const Shape& shape) {
  return {index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]};
}

/// Ranks in the given order fill one tile of the process grid after another.
ProcessGrid arrange(const Shape& ranks, const Shape& tile, const std::vector<int>& order) {
  const Shape tiles{ranks[0] / tile[0], ranks[1] / tile[1], ranks[2] / tile[2]};
  const int per_tile = tile[0] * tile[1] * tile[2];
  ProcessGrid grid{.ranks = ranks, .coordinates = std::vector<Shape>(order.size())};
  for (int i = 0; i < std::ssize(order); ++i) {
    const Shape outer = unravel(i / per_tile, tiles);
    const Shape inner = unravel(i % per_tile, tile);
    for (int axis = 0; axis < 3; ++axis)
      grid.coordinates[order[i]][axis] = outer[axis] * tile[axis] + inner[axis];
  }
  return grid;
}

/// Empty blocks, and the weighted cell faces between ranks.
using Cost = std::array<double, 2>;

/// What a face between nodes counts for, where one inside a node counts for 1: about the ratio of the two
/// bandwidths. Without a bound, the least gain between nodes would buy blocks of any thinness.
constexpr double between_nodes_weight = 8;

/// The pairs of neighbours along one axis that lie on different nodes. Stops once there are over `most`.
double cuts_between_nodes(std::span<const int> nodes, Index stride, Index length, bool periodic,
                          double most) {
  const auto differing = [](const int* a, const int* b, Index count) {
    int found = 0;
    for (Index i = 0; i < count; ++i) found += a[i] != b[i] ? 1 : 0;
    return found;
  };
  double cuts = 0;
  const Index to_last = stride * (length - 1);
  for (Index first = 0; length > 1 && first < std::ssize(nodes) && cuts <= most; first += stride * length) {
    const int* slab = &nodes[first];
    cuts +=
        differing(slab, slab + stride, to_last) + (periodic ? differing(slab, slab + to_last, stride) : 0);
  }
  return cuts;
}

/// Each face is scaled by the rank count, which keeps the sums whole numbers, so that ties are exact.
double face_of(const Shape& ranks, const GridOptions& options, int axis) {
  const double volume = static_cast<double>(options.cells[0]) * options.cells[1] * options.cells[2];
  return ranks[axis] > 1 ? volume / options.cells[axis] * ranks[axis] : 0;
}

double faces_between_ranks(const Shape& ranks, const GridOptions& options) {
  const int count = ranks[0] * ranks[1] * ranks[2];
  double faces = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int lines = count / ranks[axis];
    faces += face_of(ranks, options, axis) * (options.periodic[axis] ? count : count - lines);
  }
  return faces;
}

/// Each tile lies in one node, which `tile_nodes` gives. A cost that cannot beat `least` is cut short.
Cost cost_of(const Shape& ranks, const Shape& tile, const GridOptions& options,
             std::span<const int> tile_nodes, const Cost& least) {
  const int count = ranks[0] * ranks[1] * ranks[2];
  const int per_tile = tile[0] * tile[1] * tile[2];
  double filled = 1;
  for (int axis = 0; axis < 3; ++axis)
    filled *= static_cast<double>(std::min<Index>(ranks[axis], options.cells[axis]));
  Cost cost{count - filled, faces_between_ranks(ranks, options)};
  Index stride = std::ssize(tile_nodes);
  for (int axis = 2; axis >= 0 && cost < least; --axis) {
    const int tiles = ranks[axis] / tile[axis];
    stride /= tiles;
    if (tiles == 1) continue;
    const int faces_of_tile = per_tile / tile[axis];
    const double cut = (between_nodes_weight - 1) * face_of(ranks, options, axis) * faces_of_tile;
    const double most = cost[0] < least[0] ? count : (least[1] - cost[1]) / cut + 1;
    cost[1] += cut * cuts_between_nodes(tile_nodes, stride, tiles, options.periodic[axis], most);
  }
  return cost;
}

/// The ranks that `options` demand along each axis, or 0.
Shape demanded_ranks(const GridOptions& options, int dimensions) {
  Shape demanded = options.ranks;
  for (int axis = 0; axis < 3; ++axis) {
    const auto blocks = static_cast<int>(options.blocks[axis].size());
    const std::string where = " along axis " + std::to_string(axis);
    if (demanded[axis] < 0) throw InputError("halo grid: the number of ranks" + where + " is negative");
    if (blocks > 0 && demanded[axis] > 0 && demanded[axis] != blocks)
      throw InputError("halo grid: there are " + std::to_string(blocks) + " block sizes for " +
                       std::to_string(demanded[axis]) + " ranks" + where);
    if (blocks > 0) demanded[axis] = blocks;
    if (axis >= dimensions && demanded[axis] > 1)
      throw InputError("halo grid: ranks are asked for" + where + ", which the grid lacks");
    if (axis >= dimensions) demanded[axis] = 1;
  }
  return demanded;
}

}  // namespace

ProcessGrid choose_process_grid(const GridOptions& options, int dimensions, std::span<const int> nodes) {
  const auto count = static_cast<int>(nodes.size());
  const Shape demanded = demanded_ranks(options, dimensions);
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Shape> tiles{{1, 1, 1}};
  if (std::all_of(demanded.begin(), demanded.begin() + dimensions, [](int n) { return n == 0; })) {
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return nodes[a] < nodes[b]; });
    std::vector<int> node_sizes(count);
    for (const int node : nodes) ++node_sizes[node];
    const auto gcd = [](int a, int b) { return std::gcd(a, b); };
    for (const Shape& tile : factorisations(std::accumulate(node_sizes.begin(), node_sizes.end(), 0, gcd)))
      if (tile != tiles.front()) tiles.push_back(tile);
  }

  std::vector<int> rank_nodes(count);
  std::transform(order.begin(), order.end(), rank_nodes.begin(), [&](int rank) { return nodes[rank]; });
  std::vector<int> tile_nodes;
  const int per_tile = tiles.back()[0] * tiles.back()[1] * tiles.back()[2];
  for (int first = 0; first < count; first += per_tile) tile_nodes.push_back(rank_nodes[first]);

  // The compact ones come first, so that most others are soon ruled out.
  std::vector<Shape> shapes = factorisations(count);
  std::stable_sort(shapes.begin(), shapes.end(), [&](const Shape& a, const Shape& b) {
    return faces_between_ranks(a, options) < faces_between_ranks(b, options);
  });
  Shape best_ranks{};
  Shape best_tile{};
  Cost least{std::numeric_limits<double>::infinity()};
  for (const Shape& ranks : shapes)
    for (const Shape& tile : tiles) {
      bool fits = true;
      for (int axis = 0; axis < 3; ++axis)
        fits =
            fits && ranks[axis] % tile[axis] == 0 && (demanded[axis] == 0 || demanded[axis] == ranks[axis]);
      if (!fits) continue;
      const Cost cost = cost_of(ranks, tile, options, tile == tiles.front() ? rank_nodes : tile_nodes, least);
      if (cost >= least) continue;
      best_ranks = ranks;
      best_tile = tile;
      least = cost;
    }
  if (best_ranks != Shape{}) return arrange(best_ranks, best_tile, order);

  std::string shape;
  for (int axis = 0; axis < dimensions; ++axis)
    shape += (axis > 0 ? " x " : "") + (demanded[axis] > 0 ? std::to_string(demanded[axis]) : "any");
  throw InputError("halo grid: a process grid of " + shape + " cannot be made of " + std::to_string(count) +
                   " ranks; change either, or give 0 for the axes that the library may choose");
}

}  // namespace multigrain::halo::detail
