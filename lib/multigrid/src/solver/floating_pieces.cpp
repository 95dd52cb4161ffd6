#include "solver/floating_pieces.hpp"

#include <multigrain/core/detail/disjoint_sets.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace multigrain::multigrid::detail {
namespace {

using multigrain::detail::DisjointSets;
using Run = FloatingPieces::Run;

/// The finest level's operator, on the host.
struct Graph {
  Nodes<float> inverse, leak, east, north;
};

/// The pieces of one block, floating or not. A piece has the number of its first run.
struct BlockPieces {
  std::vector<Run> runs;
  std::vector<bool> anchored;  ///< By piece.
};

BlockPieces find_in_block(const Graph& graph, const Area& block) {
  std::vector<Run> runs;
  std::vector<Index> leaking;
  DisjointSets sets;
  std::vector<Index> latest(block.width());  // the last run in each column
  for (Index y = block.y0; y < block.y1; ++y)
    for (Index x = block.x0; x < block.x1; ++x) {
      if (graph.inverse(x, y) == 0) continue;
      const bool linked = x > block.x0 && graph.east(x - 1, y) > 0;
      if (!linked || x % (2 * patch_side) == 0) {
        runs.push_back({x, y, sets.add(), 0});
        if (linked) sets.join(runs.back().piece - 1, runs.back().piece);
      }
      Run& run = runs.back();
      ++run.length;
      if (graph.leak(x, y) > 0 && (leaking.empty() || leaking.back() != run.piece))
        leaking.push_back(run.piece);
      Index& below = latest[x - block.x0];
      if (y > block.y0 && graph.north(x, y - 1) > 0) sets.join(below, run.piece);
      below = run.piece;
    }
  for (Run& run : runs) run.piece = sets.lowest(run.piece);
  std::vector<bool> anchored(runs.size());
  for (const Index run : leaking) anchored[runs[run].piece] = true;
  return {std::move(runs), std::move(anchored)};
}

/// A piece of a block, among those of all ranks. Doubles hold these exactly, and can be redistributed.
double global_name(const halo::Grid& grid, Index piece) {
  return static_cast<double>(piece * grid.size() + grid.rank());
}

using NamePair = std::array<double, 2>;

/// The pairs of names that a link between two blocks joins, on all ranks.
std::vector<NamePair> links_between_blocks(const halo::Grid& grid, const Blocks& blocks, const Graph& graph,
                                           const std::vector<Run>& runs) {
  if (!blocks.split(0) && !blocks.split(1)) return {};
  const Area& block = blocks.areas[grid.rank()];
  const Area held = grown(block, 1);
  std::vector<double> storage(held.count());
  const Nodes<double> names = rows_of(storage.data(), held, held.width());
  for (const Run& run : runs) std::fill_n(&names(run.x, run.y), run.length, global_name(grid, run.piece));
  Executor host(Memory::host);
  Redistribution(grid, host, blocks, blocks.grown(1)).run(names.read_only(), names);

  std::set<NamePair> pairs;
  for (Index y = block.y0, x = block.x1 - 1; y < block.y1; ++y)
    if (graph.east(x, y) > 0) pairs.insert({names(x, y), names(x + 1, y)});
  for (Index x = block.x0, y = block.y1 - 1; x < block.x1; ++x)
    if (graph.north(x, y) > 0) pairs.insert({names(x, y), names(x, y + 1)});

  std::vector<NamePair> all;
  for (const std::string& bytes :
       gather_all(grid.comm(), wire::pack(std::vector(pairs.begin(), pairs.end())))) {
    std::vector<NamePair> theirs;
    wire::unpack(bytes, theirs);
    all.insert(all.end(), theirs.begin(), theirs.end());
  }
  return all;
}

/// For each name in `pairs`, the number of its whole piece, counted from 0. Returns how many there are.
Index join_pairs(const std::vector<NamePair>& pairs, std::map<double, Index>& numbers) {
  DisjointSets sets;
  for (const NamePair& pair : pairs) {
    for (const double name : pair)
      if (!numbers.contains(name)) numbers[name] = sets.add();
    sets.join(numbers[pair[0]], numbers[pair[1]]);
  }
  std::map<Index, Index> counted;
  for (auto& [name, number] : numbers)
    number = counted.try_emplace(sets.lowest(number), counted.size()).first->second;
  return std::ssize(counted);
}

}  // namespace

FloatingPieces::FloatingPieces(Context& context, const Level& finest) {
  const LevelLayout& layout = finest.layout();
  const HostMirror planes(context.executor, finest.stencils().of(inverse), 16 * layout.frame().plane);
  const Nodes<float> first = layout.by_node(planes.data());
  const Graph graph{first, first.after(leak - inverse), first.after(east - inverse),
                    first.after(north - inverse)};
  const BlockPieces block = find_in_block(graph, layout.nodes());
  std::map<double, Index> shared_numbers;
  shared_ =
      join_pairs(links_between_blocks(context.grid, layout.blocks(), graph, block.runs), shared_numbers);

  std::vector<Index> numbers(block.runs.size());
  std::vector<std::int64_t> anchors(shared_);
  for (Index piece = 0; piece < std::ssize(block.runs); ++piece) {
    if (block.runs[piece].piece != piece) continue;
    const auto found = shared_numbers.find(global_name(context.grid, piece));
    numbers[piece] = found != shared_numbers.end() ? found->second : std::ssize(anchors);
    if (found == shared_numbers.end()) anchors.push_back(0);
    anchors[numbers[piece]] += block.anchored[piece] ? 1 : 0;
  }
  global_sum(context.comm(), std::span(anchors).first(shared_));

  sizes_.resize(anchors.size());
  for (Run run : block.runs) {
    run.piece = numbers[run.piece];
    if (anchors[run.piece] > 0) continue;
    sizes_[run.piece] += run.length;
    runs_.push_back(run);
  }
  std::ranges::stable_sort(runs_, {}, &Run::piece);
  global_sum(context.comm(), std::span(sizes_).first(shared_));
  count_ = std::count(anchors.begin() + (context.grid.rank() == 0 ? 0 : shared_), anchors.end(), 0);
  global_sum(context.comm(), std::span(&count_, 1));
}

double FloatingPieces::centre(Context& context, const LevelLayout& layout, double* planes) const {
  const HostMirror mirror(context.executor, planes, 4 * layout.frame().plane);
  const Nodes<double> values = layout.by_node(mirror.data());
  const Index runs = std::ssize(runs_);
  const bool threaded = runs > 1000;

  std::vector<double> run_sums(runs);
#pragma omp parallel for if (threaded)
  for (Index r = 0; r < runs; ++r) {
    double sum = 0;
    for (int k = 0; k < runs_[r].length; ++k) sum += values(runs_[r].x + k, runs_[r].y);
    run_sums[r] = sum;
  }

  std::vector<double> means(sizes_.size());
  std::vector<ExactSum> shared(shared_);
  for (Index r = 0; r < runs;) {
    const Index piece = runs_[r].piece;
    ExactSum own;
    ExactSum& sum = piece < shared_ ? shared[piece] : own;
    for (; r < runs && runs_[r].piece == piece; ++r) sum.add(run_sums[r]);
    means[piece] = sum.value() / static_cast<double>(sizes_[piece]);
  }
  global_sum(context.comm(), shared);
  for (Index piece = 0; piece < shared_; ++piece)
    means[piece] = shared[piece].value() / static_cast<double>(std::max<Index>(sizes_[piece], 1));

#pragma omp parallel for if (threaded)
  for (Index r = 0; r < runs; ++r)
    for (int k = 0; k < runs_[r].length; ++k) values(runs_[r].x + k, runs_[r].y) -= means[runs_[r].piece];
  mirror.write_back();

  double largest = 0;
  for (const double mean : means) largest = std::max(largest, std::abs(mean));
  return global_max(context.comm(), largest);
}

}  // namespace multigrain::multigrid::detail
