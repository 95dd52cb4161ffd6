#include "ranks/level_layout.hpp"

namespace multigrain::multigrid::detail {

LevelLayout::LevelLayout(Context& context, Blocks blocks)
    : context_(context),
      blocks_(std::move(blocks)),
      margin_{blocks_.split(0) ? widest_halo : 1, blocks_.split(1) ? widest_halo : 1} {
  constexpr Index line = 16;  // floats
  const Area own = cells();
  frame_.pitch = own.width() + 2 * margin_[0];
  // Long rows begin on a line of the cache, and an odd number of lines apart so that they share no sets.
  if (frame_.pitch > 8 * line) frame_.pitch = (divide_up(frame_.pitch, line) | 1) * line;
  const Index first = line + margin_[1] * frame_.pitch;
  frame_.origin = first - own.y0 * frame_.pitch - own.x0;
  frame_.plane = (divide_up(first + (own.height() + margin_[1]) * frame_.pitch, line) | 1) * line;

  if (!blocks_.split(0) && !blocks_.split(1)) return;
  const Area all = cells_of(blocks_.whole());
  grid_.emplace(context.comm(), halo::GridOptions{.cells = {all.x1, all.y1}},
                halo::Box{{own.x0, own.y0}, {own.x1, own.y1}});
}

Area LevelLayout::cells(int around) const {
  return intersect(grown(cells_of(nodes()), around), cells_of(blocks_.whole()));
}

Index LevelLayout::first_stored() const {
  const Area own = cells();
  return frame_.origin + (own.y0 - margin_[1]) * frame_.pitch + own.x0 - margin_[0];
}

halo::FieldOptions LevelLayout::field_options(int count, int width) const {
  return {.width = {blocks_.split(0) ? width : 0, blocks_.split(1) ? width : 0},
          .strides = {1, frame_.pitch, 0},
          .array_width = {margin_[0], margin_[1]},
          .components = count,
          .component_stride = frame_.plane};
}

Halos LevelLayout::halos(const std::vector<halo::Field>& fields) const {
  if (!grid_) return {};
  context_.executor.wait();
  const Options& options = context_.options;
  return {halo::Exchange(*grid_, fields, {.variant = options.variant, .transport = options.transport}),
          options.stream};
}

}  // namespace multigrain::multigrid::detail
