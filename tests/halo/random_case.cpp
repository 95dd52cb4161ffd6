#include "random_case.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace multigrain::halo {

unsigned case_count(unsigned count) {
  const char* wanted = std::getenv("MULTIGRAIN_TEST_CASES");
  return wanted != nullptr ? std::stoul(wanted) : count;
}

/// By recursive bisection, which gives tilings that are no product of cuts, and some empty blocks.
std::vector<Box> RandomCase::draw_tiling(const Box& box, int blocks, int dimensions) {
  if (blocks == 1) return {box};
  const int axis = draw(0, dimensions - 1);
  const int first_blocks = draw(1, blocks - 1);
  Box first = box;
  Box second = box;
  first.end[axis] = second.begin[axis] = box.begin[axis] + draw(0, static_cast<int>(box.size(axis)));
  std::vector<Box> boxes = draw_tiling(first, first_blocks, dimensions);
  for (const Box& other : draw_tiling(second, blocks - first_blocks, dimensions)) boxes.push_back(other);
  return boxes;
}

Grid RandomCase::draw_grid() {
  const int ranks = size_of(MPI_COMM_WORLD);
  const int dimensions = draw(1, 3);
  GridOptions options;
  for (int axis = 0; axis < dimensions; ++axis) {
    options.cells[axis] = draw(1, draw(0, 2) == 0 ? 4 : 36 / dimensions);
    options.periodic[axis] = draw(0, 1) == 1;
  }
  const int split = draw(0, 2);
  if (split == 0) return {MPI_COMM_WORLD, options};
  if (split == 1) {
    std::vector<Box> boxes = draw_tiling({.end = options.cells}, ranks, dimensions);
    std::shuffle(boxes.begin(), boxes.end(), common_);
    return {MPI_COMM_WORLD, options, boxes[rank_of(MPI_COMM_WORLD)]};
  }
  for (int axis = 0, left = ranks; axis < dimensions; ++axis) {
    int count = axis == dimensions - 1 ? left : draw(1, left);
    while (left % count != 0) --count;
    left /= count;
    options.blocks[axis].resize(count);
    for (Index cell = 0; cell < options.cells[axis]; ++cell) ++options.blocks[axis][draw(0, count - 1)];
  }
  return {MPI_COMM_WORLD, options};
}

Number RandomCase::draw_number(int element_bytes, Direction direction) {
  if (direction == Direction::forward && draw(0, 3) == 0) return Number::unknown;
  constexpr std::array numbers{std::pair(Number::int8, 1),    std::pair(Number::int16, 2),
                               std::pair(Number::uint32, 4),  std::pair(Number::float32, 4),
                               std::pair(Number::int64, 8),   std::pair(Number::complex64, 8),
                               std::pair(Number::float64, 8), std::pair(Number::float64, 8)};
  for (;;)
    if (const auto [number, bytes] = numbers[draw(0, 7)];
        element_bytes % bytes == 0 && element_bytes <= 4 * bytes)
      return number;
}

void RandomCase::draw_walls(SpecimenOptions& options) {
  using enum Fill::Kind;
  const Number number = options.field.number;
  // No number is longer than 8 bytes, so a cell has at least this many.
  const int flippable =
      number == Number::unknown
          ? 0
          : static_cast<int>(divide_up(options.element_bytes, 8) * options.field.components);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const Sides& width = options.field.width[axis];
    const bool sees_far_side = std::max(width.low, width.high) > grid.cells(axis);
    for (Wall& wall : options.walls[axis]) {
      wall.kind = std::array{
          none, value, zero_gradient, function, mirror, mirror, mirror}[draw(sees_far_side ? 1 : 0, 6)];
      if (wall.kind == mirror) wall.flips = draw(0, (1 << flippable) - 1);
    }
  }
}

RandomCase::RandomCase(unsigned seed, Memory memory, Direction direction, const ForeignArrays& foreign)
    : common_(seed),
      own_(seed * 1000 + rank_of(MPI_COMM_WORLD) + 1),
      grid(draw_grid()),
      corners(draw(0, 1) == 1),
      max_message_bytes(draw(0, 3) == 0 ? draw(100, 999) : 1 << 30) {
  enum Mixture { none, all, by_rank, by_field };
  const auto mixture = std::array{memory == Memory::host ? none : all, all, by_rank, by_field}[draw(0, 3)];
  const bool rank_has_device = mixture != none && (mixture != by_rank || between(own_, 0, 1) == 1);
  simulate_device = rank_has_device && memory == Memory::host;

  for (int salt = draw(1, 4); salt > 0; --salt) {
    SpecimenOptions options{.element_bytes = std::array{1, 2, 3, 4, 4, 8, 8, 12, 16, 24}[draw(0, 9)],
                            .salt = salt};
    for (int axis = 0; axis < 3; ++axis) {
      const int widest = draw(0, 7) == 0 ? 6 : 2;
      options.field.width.axes[axis] = {draw(0, widest), draw(0, widest)};
      options.field.staggered[axis] = draw(0, 3) == 0;
    }
    std::shuffle(options.field.order.begin(), options.field.order.end(), draw(0, 2) == 0 ? own_ : common_);
    if (between(own_, 0, 1) == 1)
      options.padding = {between(own_, 0, 4) / 4, between(own_, 0, 5), between(own_, 0, 5)};
    options.field.components = std::max(draw(-2, 3), 1);
    options.field.number = draw_number(options.element_bytes, direction);
    if (draw(0, 2) > 0) draw_walls(options);
    if (rank_has_device && (mixture != by_field || between(own_, 0, 1) == 1)) {
      options.memory = foreign ? Memory::host : memory;
      options.foreign = foreign;
    }
    specimens.emplace_back(grid, options);
  }
}

void check_random_exchange(unsigned seed, Memory memory, Transport transport, Direction direction,
                           const ForeignArrays& foreign) {
  RandomCase random(seed, memory, direction, foreign);
  const auto variant = static_cast<Variant>(seed % 16 == 0 ? 3 : random.draw(0, 2));
  const bool reverse = direction == Direction::reverse;
  SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << name(variant) << ", " << name(transport)
                                  << (reverse ? ", reverse" : ""));
  Exchange exchange(random.grid, random.fields(),
                    {.variant = variant,
                     .transport = transport,
                     .corners = random.corners,
                     .max_message_bytes = random.max_message_bytes,
                     .simulate_device = random.simulate_device,
                     .direction = direction});
  std::vector<Index> none(random.grid.size(), 0);
  for (Specimen& specimen : random.specimens) EXPECT_EQ(specimen.fault(none), "") << "after construction";

  for (int round = 0; round < 3; ++round) {
    for (Specimen& specimen : random.specimens)
      reverse ? specimen.deposit(round + 2) : specimen.fill(round + 2);
    if (round == 0) {
      exchange.run();
    } else {
      auto pending = exchange.start();
      while (round == 2 && !pending.progress()) continue;
      pending.finish();
    }
    for (Specimen& specimen : random.specimens)
      EXPECT_EQ(reverse ? specimen.fault_of_sums(random.corners) : specimen.fault(random.corners), "")
          << round;
  }
}

std::vector<Field> RandomCase::fields() {
  std::vector<Field> all;
  all.reserve(specimens.size());
  for (Specimen& specimen : specimens) all.push_back(specimen.field());
  return all;
}

}  // namespace multigrain::halo
