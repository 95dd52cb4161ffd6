// Rasters in ESRI's ASCII format.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/input/entry.hpp"

namespace multigrain::multisplit {

struct EsriRaster {
  std::array<Index, 2> cells{};
  std::array<double, 2> corner{}, cell_size{};  ///< The corner is the south-western one.
  std::vector<double> values;                   ///< By rows from the south. NaN where it has no data.
};

/// By its first lines, or by its name if it is a pipe.
bool is_esri_raster(const std::string& path);

/// The file that a field's table names, with its positions in `length_units`. Throws InputError.
EsriRaster read_esri_raster(const app::Entry& source, const std::string& length_units);

}  // namespace multigrain::multisplit
