// Text for pictures, set by FreeType in a font that the build puts into the program.
#pragma once

#include <string_view>

#include "common/output/picture.hpp"

namespace multigrain::app {

/// Empty, or what this build lacks to set text. Every line is then blank.
std::string_view missing_for_lettering();

/// How much of each pixel one line of UTF-8 covers, from 0 to 255. `size` is the font's, in pixels. All lines
/// of one size are equally high. Throws Error.
Raster<std::uint8_t> letter(std::string_view text, int size);

}  // namespace multigrain::app
