// Distributed fields to and from NetCDF files, which do not depend on the ranks, the layout or the device.
//
//   const io::Variables state{{"h", h}, {"u", u}, {"t", t}, {"step", step}};
//   if (restart) io::load("restart.nc", grid, state);
//   io::Output output{"waves.nc", grid, {.spacing = {dx, dy}, .append = restart}};
//   ...
//   output.write(t, state);
//   io::save("restart.nc", grid, state);
//
// All calls are collective over the grid, take the same arguments on all ranks but for the arrays, and throw
// the same error on all. GPU fields are read and written after the work on `stream`, and the call waits for
// that.
#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/io/growing_file.hpp>
#include <multigrain/io/variable.hpp>

namespace multigrain::io {

struct Options {
  /// Cell i is centred at origin + (i + 1/2) spacing. A staggered field lies at origin + i spacing.
  std::array<double, 3> spacing{1, 1, 1};
  std::array<double, 3> origin{};
  /// In their place, for an axis of n cells: the positions of its n centres, or of its n + 1 faces.
  std::array<std::vector<double>, 3> coordinates{};
  /// The dimensions' names. A staggered field's end in "_face".
  std::array<std::string, 3> axes{"x", "y", "z"};
  /// "title" is the file's, and "h:units" belongs to the variable h. Coordinates and "time" can have them
  /// too.
  std::vector<Attribute> attributes{};
  /// Stores fields of doubles as floats.
  bool single_precision = false;
  /// For Output: keeps those records of an existing file that are earlier than the first new one.
  bool append = false;
  /// For load(), from a file that has records. -1 is the last.
  Index record = -1;
};

/// Replaces the file at `path`, whole or not at all.
void save(const std::string& path, const halo::Grid& grid, const Variables& variables,
          const Options& options = {}, gpu::StreamHandle stream = nullptr);

/// Sets the numbers and the owned cells, but no halo. It changes nothing unless the file has every variable,
/// in the same type and shape.
void load(const std::string& path, const halo::Grid& grid, const Variables& variables,
          const Options& options = {}, gpu::StreamHandle stream = nullptr);

/// A file of records in time. It is whole at every moment, so it can be read during the run and needs no
/// closing.
class Output {
 public:
  /// Throws InputError if no file could be written there. An existing one stays until the first write.
  Output(std::string path, halo::Grid grid, Options options = {});

  /// Adds a record, which is on the disk when this returns. Times must rise, and the variables stay the same.
  void write(double time, const Variables& variables, gpu::StreamHandle stream = nullptr);

 private:
  std::string path_;
  halo::Grid grid_;
  Options options_;
  GrowingFile file_;
  std::optional<double> last_time_;
  std::vector<Declaration> declared_;
};

}  // namespace multigrain::io
