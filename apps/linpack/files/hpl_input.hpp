// Reads HPL.dat, the input file of the HPL benchmark.
#pragma once

#include "common/input/input_files.hpp"
#include "linpack/model/problem.hpp"

namespace multigrain::linpack {

enum class Destination { standard_output, standard_error, file };

struct HplInput {
  Series series;
  Destination destination = Destination::standard_output;
  std::string output_file;  ///< Only for Destination::file.
  int grids_line = 0;       ///< Where the Ps stand, for messages.
  std::string ignored;      ///< The tuning lines in words, or empty if the file has none.
};

/// Throws InputError, naming the file, the line and the remedy.
HplInput read_hpl_input(const app::InputFile& file);

}  // namespace multigrain::linpack
