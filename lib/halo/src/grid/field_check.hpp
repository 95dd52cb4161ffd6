#pragma once

#include <multigrain/halo/field.hpp>

namespace multigrain::halo::detail {

/// Whether `array_width` has been given.
bool states_array_width(const Grid& grid, const FieldOptions& options);

/// From where `data` points to the end of the array.
inline Index bytes_needed(const Field& field, const Layout& layout) {
  return (field.offset + layout.elements) * static_cast<Index>(field.element_bytes);
}

/// Not collective. Throws InputError, naming the field and the rank, if the array does not suit the grid.
/// The layout's origin includes the field's offset.
Layout checked_layout(const Grid& grid, const Field& field, std::size_t number, bool for_adding);

}  // namespace multigrain::halo::detail
