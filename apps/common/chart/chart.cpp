#include "common/chart/chart.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/chart/lettering.hpp"

namespace multigrain::app {
namespace {

using Text = Raster<std::uint8_t>;

constexpr Colour paper{255, 255, 255}, ink{25, 25, 25}, land_colour{190, 190, 190}, dry_colour{228, 210, 168};
// In pixels.
constexpr int text_size = 15, title_size = 18;
constexpr Index margin = 16, gap = 6, tick_length = 6, bar_width = 20;

struct Tick {
  Index at = 0;  ///< From the axis's low end.
  Text text;
};

/// At multiples of 1, 2 or 5 times a power of ten, at least `apart` pixels from each other.
std::vector<Tick> ticks_along(const ChartAxis& axis, Index length, Index apart) {
  const double span = axis.high - axis.low, largest = std::max(std::abs(axis.low), std::abs(axis.high));
  const double least = span * static_cast<double>(apart) / static_cast<double>(length);
  if (!std::isnormal(least) || span < 1e-12 * largest)
    return {{0, letter(fmt::format("{:.6g}", axis.low), text_size)}};
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  // Enough to tell neighbours apart, and to write the coordinates of maps in full.
  const int digits = std::max(static_cast<int>(std::log10(largest / power)) + 2, largest < 1e8 ? 8 : 1);
  std::vector<Tick> ticks;
  for (Index n = std::llround(std::ceil(axis.low / step - 1e-9));; ++n) {
    const double value = static_cast<double>(n) * step;
    if (value > axis.high + 1e-9 * step) return ticks;
    ticks.push_back({std::lround((value - axis.low) / span * static_cast<double>(length - 1)),
                     letter(fmt::format("{:.{}g}", value, digits), text_size)});
  }
}

Index widest(const std::vector<Tick>& ticks) {
  Index width = 0;
  for (const Tick& tick : ticks) width = std::max(width, tick.text.width);
  return width;
}

/// To be read from below.
Text turned(const Text& text) {
  Text upright{text.height, text.width, text.pixels};
  for (Index row = 0; row < upright.height; ++row)
    for (Index column = 0; column < upright.width; ++column)
      upright.at(column, row) = text.at(text.width - 1 - row, column);
  return upright;
}

struct Rectangle {
  Index left = 0, top = 0, width = 0, height = 0;

  [[nodiscard]] Index right() const { return left + width; }
  [[nodiscard]] Index bottom() const { return top + height; }
};

struct Canvas : Raster<Colour> {
  /// `colour` gets positions within the area. What lies off the canvas is dropped.
  template <class ColourAt>
  void paint(const Rectangle& area, ColourAt colour) {
    for (Index row = 0; row < area.height; ++row)
      for (Index column = 0; column < area.width; ++column)
        if (holds(area.left + column, area.top + row))
          at(area.left + column, area.top + row) = colour(column, row);
  }
  void fill(const Rectangle& area) {
    paint(area, [](Index, Index) { return ink; });
  }
  template <class ColourAt>
  void paint_framed(const Rectangle& area, ColourAt colour) {
    fill({area.left - 1, area.top - 1, area.width + 2, area.height + 2});
    paint(area, colour);
  }
  void write(const Text& text, Index left, Index top) {
    paint({left, top, text.width, text.height}, [&](Index column, Index row) {
      const auto grey =
          static_cast<std::uint8_t>(paper.red - (paper.red - ink.red) * text.at(column, row) / 255);
      return Colour{grey, grey, grey};
    });
  }
};

Colour colour_of_pixel(const Chart& chart, Index column, Index row) {
  const double value = chart.values.at(column, row);
  if (value == Chart::blank) return paper;
  if (value > Chart::dry) {
    const double span = chart.scale.high - chart.scale.low;
    return colour_of(span > 0 ? std::clamp((value - chart.scale.low) / span, 0.0, 1.0) : 0);
  }
  for (int n = 0; n < 9; ++n) {
    const Index across = column + n % 3 - 1, down = row + n / 3 - 1;
    if (chart.values.holds(across, down) && chart.values.at(across, down) > Chart::dry) return ink;
  }
  return value == Chart::land ? land_colour : dry_colour;
}

}  // namespace

Raster<Colour> draw(const Chart& chart) {
  const Index width = chart.values.width, height = chart.values.height;
  const Text title = letter(chart.title, title_size), across = letter(chart.across.label, text_size),
             up = turned(letter(chart.up.label, text_size)),
             scale = turned(letter(chart.scale.label, text_size));
  const Index widest_across = widest(ticks_along(chart.across, width, 60));
  const std::vector<Tick> below = ticks_along(chart.across, width, std::max<Index>(60, widest_across + 20)),
                          beside = ticks_along(chart.up, height, 36),
                          on_bar = ticks_along(chart.scale, height, 36);

  const Rectangle map{margin + up.width + gap + widest(beside) + gap + tick_length,
                      margin + title.height + 2 * gap, width, height};
  const Rectangle bar{map.right() + 2 * margin, map.top, bar_width, height};
  const Index label_top = map.bottom() + tick_length + gap + across.height + gap;
  const Index scale_left = bar.right() + tick_length + gap + widest(on_bar) + gap;
  Canvas canvas{{std::max(scale_left + scale.width, map.left + std::min<Index>(title.width, 1200)) + margin,
                 label_top + across.height + margin}};
  canvas.pixels.assign(canvas.width * canvas.height, paper);

  canvas.write(title, map.left, margin);
  canvas.write(across, map.left + (width - across.width) / 2, label_top);
  canvas.write(up, margin, map.top + (height - up.height) / 2);
  canvas.write(scale, scale_left, map.top + (height - scale.height) / 2);
  canvas.paint_framed(map, [&](Index column, Index row) { return colour_of_pixel(chart, column, row); });
  canvas.paint_framed(bar, [&](Index, Index row) {
    return colour_of(1 - (static_cast<double>(row) + 0.5) / static_cast<double>(height));
  });
  for (const auto& [at, text] : below) {
    canvas.fill({map.left + at, map.bottom(), 1, tick_length});
    canvas.write(text, map.left + at - text.width / 2, map.bottom() + tick_length + gap);
  }
  for (const auto& [at, text] : beside) {
    canvas.fill({map.left - tick_length, map.bottom() - 1 - at, tick_length, 1});
    canvas.write(text, map.left - tick_length - gap - text.width, map.bottom() - 1 - at - text.height / 2);
  }
  for (const auto& [at, text] : on_bar) {
    canvas.fill({bar.right(), bar.bottom() - 1 - at, tick_length, 1});
    canvas.write(text, bar.right() + tick_length + gap, bar.bottom() - 1 - at - text.height / 2);
  }
  return {canvas.width, canvas.height, std::move(canvas.pixels)};
}

}  // namespace multigrain::app
