#include "common/chart/lettering.hpp"

namespace multigrain::app {

std::string_view missing_for_lettering() { return "FreeType and the font DejaVu Sans"; }

Raster<std::uint8_t> letter(std::string_view /*text*/, int /*size*/) { return {}; }

}  // namespace multigrain::app
