#pragma once

#include "common/input/input_files.hpp"
#include "jacobi/model/plate.hpp"

namespace multigrain::jacobi {

/// The file described in docs/drivers/jacobi.md. `size`, unless empty, replaces its size. Adds the paths of
/// the images that it reads to `images`, if given. Throws InputError.
Plate read_plate(const app::InputFile& input, const std::vector<Index>& size = {},
                 app::Words* images = nullptr);

}  // namespace multigrain::jacobi
