// The finished field, as numbers and as a picture. The halo must be fresh, as error_bound() leaves it.
#pragma once

#include "common/output/dataset.hpp"
#include "jacobi/solver/solver.hpp"

namespace multigrain::jacobi {

/// The room that the arrays take in write_field()'s file.
double field_file_bytes(const Plate& plate, const Options& options);

/// Collective. potential(y, x) and the two components of the electric field, with their coordinates.
void write_field(app::Dataset& file, const Relaxation& field, const Results& results);
/// The same as a NetCDF file.
void write_field(const std::string& path, const Relaxation& field, const Results& results);

/// Collective. Gives rank 0 the bytes of a PNG file, 1024 pixels along its longer side: the field in colour
/// with equipotential lines, the electrodes in grey, and the dielectrics hatched.
std::string draw_field(const Relaxation& field);

}  // namespace multigrain::jacobi
