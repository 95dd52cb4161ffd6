// How the caller's variables lie in a file.
#pragma once

#include <multigrain/io/hyperslab.hpp>
#include <multigrain/io/io.hpp>
#include <multigrain/io/reader.hpp>

namespace multigrain::io::detail {

inline constexpr const char* time_name = "time";
inline constexpr std::string_view face_ending = "_face";
inline constexpr const char* format_name = "multigrain_io_format";
inline constexpr int format = 1;

/// How it is stored: a complex number as two real ones. Throws InputError if it is unknown.
Type type_of(halo::Number number);

/// Refuses a file of a later format. Another program's has none.
inline void check_format(const Reader& file) {
  if (const std::vector<double> stored = file.numbers("", format_name); !stored.empty() && stored[0] > format)
    file.refuse("this release reads files of format " + std::to_string(format) + "; use a newer Multigrain");
}

/// One variable of the file: a number, a field, or one of a field's components.
struct Item {
  Declaration declared;  ///< With the type that it has in memory, and without records.
  void* number = nullptr;
  halo::Field field;
  Index first_component = 0;
  bool has_component_dimension = false;

  [[nodiscard]] Index components() const { return has_component_dimension ? field.options.components : 1; }
  /// This rank's block of one of those. `outer` holds the record, if there is one.
  [[nodiscard]] Hyperslab block(const halo::Grid& grid, std::vector<Index> outer, Index component) const;
};

/// Collective. Throws InputError unless the variables suit the grid, and all ranks give the same.
std::vector<Item> items_of(const std::string& path, const halo::Grid& grid, const Variables& variables,
                           const Options& options);

/// The positions along one of the grid's axes.
struct Coordinate {
  Dimension dimension;
  int axis = 0;
  bool on_faces = false;

  [[nodiscard]] double at(Index i, const halo::Grid& grid, const Options& options) const;
};

/// Those of the cells, and of the faces on which items lie.
std::vector<Coordinate> coordinates_of(const halo::Grid& grid, const std::vector<Item>& items,
                                       const Options& options);

/// Collective. Throws InputError unless the options can describe the grid, and all ranks give the same.
void check_options(const std::string& path, const halo::Grid& grid, const Options& options);

}  // namespace multigrain::io::detail
