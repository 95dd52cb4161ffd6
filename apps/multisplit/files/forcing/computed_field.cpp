#include "multisplit/files/forcing/computed_field.hpp"

namespace multigrain::multisplit {

FieldSource::Block ComputedField::read(Index frame, const Box& box) const {
  constexpr std::size_t most_kept = 4;
  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    const auto covers = [&](int axis) {
      return kept.box[axis].first <= box[axis].first && kept.box[axis].second >= box[axis].second;
    };
    return kept.frame == frame && covers(0) && covers(1);
  });
  if (found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
  } else {
    const Box columns{box[0], box[1], {0, levels_}};
    kept_.push_front({frame, columns, reader_(first_record_ + frame, columns)});
    if (kept_.size() > most_kept) kept_.pop_back();
  }

  const Kept& kept = kept_.front();
  const Index width = points_along(box, 0);
  Block block{.strides = {1, width, width * points_along(box, 1)}};
  block.values.reserve(points_in(box));
  for (Index k = box[2].first; k < box[2].second; ++k) {
    for (Index j = box[1].first; j < box[1].second; ++j) {
      const auto row = kept.values.begin() + (box[0].first - kept.box[0].first) +
                       (k * points_along(kept.box, 1) + j - kept.box[1].first) * points_along(kept.box, 0);
      block.values.insert(block.values.end(), row, row + width);
    }
  }
  return block;
}

}  // namespace multigrain::multisplit
