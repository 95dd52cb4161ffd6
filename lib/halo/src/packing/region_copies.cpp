#include "packing/region_copies.hpp"

#include <cstring>
#include <utility>

#include "numbers/types.hpp"

namespace multigrain::halo::detail {
namespace {

struct WordAction {
  Operation operation;
  std::uint64_t constant = 0;
  friend bool operator==(const WordAction&, const WordAction&) = default;
};

/// Cuts the components' copies where the action changes. `action_at` takes a position in the cell, in bytes.
template <class ActionAt>
std::vector<Copy> by_action(const std::vector<Copy>& components, const ActionAt& action_at) {
  std::vector<Copy> parts;
  for (Index element = 0; const Copy& whole : components) {
    for (Index begin = 0, end = 0; begin < whole.run_bytes; begin = end) {
      const WordAction action = action_at(element + begin);
      while (end < whole.run_bytes && action_at(element + end) == action) end += bytes_of(whole.word);
      Copy& part = parts.emplace_back(whole);
      part.from.offset += begin;
      part.to.offset += begin;
      part.run_bytes = end - begin;
      part.operation = action.operation;
      part.constant = action.constant;
    }
    element += whole.run_bytes;
  }
  return parts;
}

}  // namespace

std::vector<Copy> RegionCopies::in_place(const Region& region) const {
  const auto element_bytes = static_cast<Index>(field.element_bytes);
  Copy copy{.field = number, .run_bytes = element_bytes, .word = word_of(field.options.number)};
  for (int loop = 0; loop < 3; ++loop) {
    copy.counts[loop] = region[order[loop]].count;
    copy.to.strides[loop] = layout.strides[order[loop]] * element_bytes;
  }
  std::vector<Copy> all;
  for (Index component = 0; component < field.options.components; ++component) {
    copy.to.offset = layout(region[0].at, region[1].at, region[2].at, component) * element_bytes;
    copy.from = copy.to;
    all.push_back(copy);
  }
  return all;
}

std::vector<Copy> RegionCopies::filling(const Region& region, const Box& owner) const {
  std::vector<Copy> all = in_place(region);
  for (Copy& copy : all)
    for (int loop = 0; loop < 3; ++loop) {
      const Segment& segment = region[order[loop]];
      copy.from.offset += (segment.source - owner.begin[order[loop]] - segment.at) * copy.to.strides[loop];
      copy.from.strides[loop] *= segment.step;
    }
  const std::vector<bool> flipped = flipped_numbers(field, region);
  if (flipped.empty()) return all;
  const Index number_bytes = bytes_of(field.options.number);
  return by_action(all, [&](Index byte) {
    return WordAction{flipped[byte / number_bytes] ? Operation::negate : Operation::copy};
  });
}

std::vector<Copy> RegionCopies::adding(const Region& region, const Box& owner) const {
  std::vector<Copy> all = filling(region, owner);
  for (Copy& copy : all) {
    std::swap(copy.from, copy.to);
    copy.operation = copy.operation == Operation::negate ? Operation::subtract : Operation::add;
  }
  return all;
}

std::vector<Copy> RegionCopies::setting(const Region& region, std::span<const std::byte> cell) const {
  const Index word_bytes = bytes_of(word_of(field.options.number));
  return by_action(in_place(region), [&](Index byte) {
    WordAction action{Operation::set};
    std::memcpy(&action.constant, &cell[byte], word_bytes);
    return action;
  });
}

}  // namespace multigrain::halo::detail
