#pragma once

#include <random>

#include "specimen.hpp"

namespace multigrain::halo {

/// A random grid with random fields. All ranks draw the same geometry, and each its own memory layouts.
class RandomCase {
 public:
  /// Collective. With Memory::device, most cases have all fields on the GPU, and the rest a mixture.
  /// `foreign` takes the GPU's place. A reverse exchange gets fields of known numbers only.
  RandomCase(unsigned seed, Memory memory, Direction direction = Direction::forward,
             const ForeignArrays& foreign = {});

  /// From `low` to `high`, both included, and the same on all ranks.
  int draw(int low, int high) { return between(common_, low, high); }
  [[nodiscard]] std::vector<Field> fields();

 private:
  static int between(std::mt19937& generator, int low, int high) {
    return low + static_cast<int>(generator() % (high - low + 1));
  }
  Grid draw_grid();
  Number draw_number(int element_bytes, Direction direction);
  void draw_walls(SpecimenOptions& options);
  std::vector<Box> draw_tiling(const Box& box, int blocks, int dimensions);

  std::mt19937 common_;
  std::mt19937 own_;

 public:
  Grid grid;
  std::vector<Specimen> specimens;
  bool corners;
  bool simulate_device = false;
  Index max_message_bytes;
};

/// Collective. Three rounds use both sets of buffers and one of them again, each with another way to call.
void check_random_exchange(unsigned seed, Memory memory, Transport transport, Direction direction,
                           const ForeignArrays& foreign = {});

/// The seeds to try: 1 to `count`, or as many as MULTIGRAIN_TEST_CASES says.
unsigned case_count(unsigned count);

}  // namespace multigrain::halo
