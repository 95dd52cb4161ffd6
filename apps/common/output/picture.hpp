// PNG files. Rows run from the top down, as in the file.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace multigrain::app {

template <class Pixel>
struct Raster {
  Index width = 0;
  Index height = 0;
  std::vector<Pixel> pixels;

  [[nodiscard]] bool holds(Index column, Index row) const {
    return column >= 0 && column < width && row >= 0 && row < height;
  }
  Pixel& at(Index column, Index row) { return pixels[row * width + column]; }
  [[nodiscard]] const Pixel& at(Index column, Index row) const { return pixels[row * width + column]; }
};

struct Colour {
  std::uint8_t red = 0, green = 0, blue = 0;
};

struct Shading {
  double low = 0;  ///< The ends of the colour scale.
  double high = 1;
  int bands = 0;  ///< White contour lines part the scale into this many equal bands; 0 for none.
};

/// Dark violet for 0, through green, to yellow for 1.
Colour colour_of(double fraction);

/// In those colours. NaN is grey.
Raster<Colour> shade(const Raster<float>& values, const Shading& shading);

/// The bytes of its file. Throws Error.
std::string encode_png(const Raster<Colour>& picture);

/// Any kind of PNG of up to 2^28 pixels, as shades of grey on a white ground. Throws InputError.
Raster<std::uint8_t> read_grey_png(const std::string& path);

}  // namespace multigrain::app
