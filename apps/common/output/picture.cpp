#include "common/output/picture.hpp"

#include <fmt/format.h>
#include <png.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/input/input_files.hpp"

namespace multigrain::app {
namespace {

struct PngImage : png_image {
  PngImage() : png_image{.version = PNG_IMAGE_VERSION} {}
  PngImage(const PngImage&) = delete;
  PngImage& operator=(const PngImage&) = delete;
  ~PngImage() { png_image_free(this); }
};

}  // namespace

/// Interpolates five colours of Matplotlib's viridis map (CC0), which keeps its order in grey.
Colour colour_of(double fraction) {
  constexpr std::array<Colour, 5> stops{
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double position = fraction * (stops.size() - 1);
  const auto below = std::min<std::size_t>(static_cast<std::size_t>(position), stops.size() - 2);
  const auto mix = [&](std::uint8_t Colour::*channel) {
    return static_cast<std::uint8_t>(
        std::lround(std::lerp(stops[below].*channel, stops[below + 1].*channel, position - below)));
  };
  return {mix(&Colour::red), mix(&Colour::green), mix(&Colour::blue)};
}

Raster<Colour> shade(const Raster<float>& values, const Shading& shading) {
  const double span = shading.high > shading.low ? shading.high - shading.low : 1;
  const auto fraction = [&](double value) { return std::clamp((value - shading.low) / span, 0.0, 1.0); };
  const auto band = [&](double value) {
    return std::min(static_cast<int>(fraction(value) * shading.bands), shading.bands - 1);
  };
  Raster<Colour> picture{values.width, values.height, std::vector<Colour>(values.pixels.size())};
  for (Index row = 0; row < values.height; ++row)
    for (Index column = 0; column < values.width; ++column) {
      const float value = values.at(column, row);
      const auto differs = [&](float other) { return !std::isnan(other) && band(other) != band(value); };
      if (std::isnan(value))
        picture.at(column, row) = {160, 160, 160};
      else if (differs(values.at(std::min(column + 1, values.width - 1), row)) ||
               differs(values.at(column, std::min(row + 1, values.height - 1))))
        picture.at(column, row) = {255, 255, 255};
      else
        picture.at(column, row) = colour_of(fraction(value));
    }
  return picture;
}

std::string encode_png(const Raster<Colour>& picture) {
  PngImage image;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.pixels.data(), 0, nullptr) == 0)
    throw Error(fmt::format("cannot encode the picture: {}", image.message));
  bytes.resize(size);
  return bytes;
}

Raster<std::uint8_t> read_grey_png(const std::string& path) {
  const std::string bytes = read_file(path).bytes;
  PngImage image;
  const auto check = [&](int success) {
    if (success == 0) throw InputError(fmt::format("{}: not a readable PNG file: {}", path, image.message));
  };
  check(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()));
  Raster<std::uint8_t> grey{image.width, image.height};
  if (grey.width * grey.height > Index{1} << 28)
    throw InputError(fmt::format("{}: it has over 2^28 pixels; scale it down", path));
  grey.pixels.resize(grey.width * grey.height);
  image.format = PNG_FORMAT_GRAY;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // so that a 16-bit file reads like its 8-bit copy
  const png_color white{255, 255, 255};
  check(png_image_finish_read(&image, &white, grey.pixels.data(), 0, nullptr));
  return grey;
}

}  // namespace multigrain::app
