#pragma once

#include <multigrain/halo/field.hpp>

namespace multigrain::halo::detail {

/// Whether `array_width` has been given.
bool states_array_width(const Grid& grid, const FieldOptions& options);

/// Not collective. Throws InputError, naming the field and the rank, if the array does not suit the grid.
Layout checked_layout(const Grid& grid, const Field& field, std::size_t number, bool for_adding);

}  // namespace multigrain::halo::detail
