// What a field's fills mean for the numbers of one cell.
#pragma once

#include <multigrain/halo/field.hpp>

#include <span>
#include <string>

namespace multigrain::halo::detail {

/// The field's own fill on a non-periodic axis of the grid, and otherwise none.
const Fill& fill_of(const Grid& grid, const FieldOptions& options, int axis, int side);
bool has_fills(const Grid& grid, const FieldOptions& options);

/// Over all components. Bytes, if the field's number is unknown.
Index numbers_in_cell(const Field& field);

/// Throws InputError, which tells the user how to state it, if `purpose` lacks the field's number.
void require_number(const Field& field, const std::string& purpose);

/// Throws InputError if a fill does not suit the field or the grid.
void check_fills(const Grid& grid, const Field& field);

/// Bytes that are the same on ranks whose fills agree. The fills have been checked.
std::string fill_signature(const Grid& grid, const Field& field);

/// Evaluates a value or a function, and converts the result. It allocates only when it is made.
class CellSource {
 public:
  /// `flipped` is empty, or has an entry for each of the cell's numbers.
  CellSource(const Field& field, Fill fill, std::vector<bool> flipped, Index longest_row = 1);

  /// For one cell after another, the elements of all components. Valid until the next call.
  std::span<std::byte> at(const CellRow& row);

 private:
  Fill fill_;
  Number number_;
  Index cell_bytes_;
  std::vector<bool> flipped_;
  std::vector<std::byte> results_;
  std::vector<std::byte> converted_;  ///< Empty if the results are of the field's number.
  std::vector<std::byte> cells_;
};

}  // namespace multigrain::halo::detail
