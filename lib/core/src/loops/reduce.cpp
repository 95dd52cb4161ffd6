#include <multigrain/core/buffer.hpp>
#include <multigrain/core/loops/reduce.hpp>

#include <bit>
#include <map>

namespace multigrain::detail {
namespace {

// A small box gets the blocks that fit on the GPU at once. A large one gets several times as many, so that
// multiprocessors that end early find more work.
constexpr int least_blocks_per_multiprocessor = 4, most_blocks_per_multiprocessor = 24;
constexpr int tiles_per_warp = 16;

std::int64_t magnitude_bits(double value) { return std::bit_cast<std::int64_t>(value) & INT64_MAX; }

/// Adding and subtracting a large number cuts each term at a fixed bit (Rump, Ogita and Oishi's extraction).
/// The leading parts lie on one grid with room to spare, so they add up without rounding in any order. The
/// remainders stay in `terms`. Returns false if some are left that this cannot take, or not in a few passes.
bool add_leading_parts(ExactSum& sum, double* terms, int count) {
  constexpr int spare_bits = std::bit_width(unsigned{exact_batch}) + 1, passes = 6;
  std::int64_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (int n = 0; n < count; ++n) largest = std::max(largest, magnitude_bits(terms[n]));
  for (int pass = 0; pass < passes && largest != 0; ++pass) {
    const std::int64_t exponent = (largest >> 52) + spare_bits;
    if (exponent >= 0x7ff) return false;
    const auto cut = std::bit_cast<double>(exponent << 52 | std::int64_t{1} << 51);
    double leading = 0;
    largest = 0;
#pragma omp simd reduction(+ : leading) reduction(max : largest)
    for (int n = 0; n < count; ++n) {
      const double part = (terms[n] + cut) - cut;
      leading += part;
      terms[n] -= part;
      const std::int64_t bits = magnitude_bits(terms[n]);
      largest = bits > largest ? bits : largest;
    }
    sum.add(leading);
  }
  return largest == 0;
}

}  // namespace

void add_batch(ExactSum& sum, std::span<double> terms) {
  bool done = false;
  run_as(best_isa(), [&] { done = add_leading_parts(sum, terms.data(), static_cast<int>(terms.size())); });
  if (done) return;
  for (const double term : terms)
    if (term != 0) sum.add(term);
}

std::int64_t global_max_key(MPI_Comm comm, std::int64_t key) {
  const Waiting waiting;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &key, 1, MPI_INT64_T, MPI_MAX, comm), "MPI_Allreduce");
  return key;
}

ReductionScratch reduction_scratch() {
  struct Owner {
    int multiprocessors = 0;
    gpu::MappedBuffer<std::int64_t> results;
    Buffer<std::int64_t> words;
  };
  // A reduction ends before its call returns, so a thread's streams can share these.
  thread_local std::map<int, Owner> by_device;
  const int device = gpu::current();
  Owner& owner = by_device[device];
  if (owner.multiprocessors == 0) {
    constexpr int words = ExactSum::word_count + 1;
    const int multiprocessors = gpu::properties(device).multiprocessors;
    owner.results =
        gpu::MappedBuffer<std::int64_t>(std::max(most_blocks_per_multiprocessor * multiprocessors, words));
    owner.words = Buffer<std::int64_t>(words, Memory::device);
    const gpu::Stream stream;
    gpu::zero(owner.words.data(), owner.words.bytes(), stream.get());
    gpu::synchronize(stream.get());
    owner.multiprocessors = multiprocessors;
  }
  return {owner.multiprocessors, owner.results, owner.words.data()};
}

WarpTiles warp_tiles(const Box& box, int depth_a, int depth_b, int multiprocessors) {
  constexpr int warps_per_block = reduce_threads / 32;
  WarpTiles tiles{};
  tiles.lanes_a = lanes_for(box.size(0), 32);
  const std::array tile{tiles.lanes_a * depth_a, 32 / tiles.lanes_a * depth_b, 1};
  Index all = 1;
  for (int axis = 0; axis < 3; ++axis) {
    tiles.begin[axis] = box.begin[axis];
    tiles.end[axis] = box.end[axis];
    all *= tiles.count[axis] = divide_up(box.size(axis), tile[axis]);
  }
  const Index blocks = std::clamp<Index>(all / (warps_per_block * tiles_per_warp),
                                         least_blocks_per_multiprocessor * multiprocessors,
                                         most_blocks_per_multiprocessor * multiprocessors);
  tiles.blocks = static_cast<int>(std::min(blocks, divide_up(all, warps_per_block)));
  const Index warps = Index{tiles.blocks} * warps_per_block;
  tiles.step[0] = warps % tiles.count[0];
  tiles.step[1] = warps / tiles.count[0] % tiles.count[1];
  tiles.step[2] = warps / tiles.count[0] / tiles.count[1];
  return tiles;
}

}  // namespace multigrain::detail
