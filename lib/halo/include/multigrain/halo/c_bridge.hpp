// What the C interface of a library on top of this one needs from halo.h's.
#pragma once

#include <multigrain/halo/halo.h>
#include <multigrain/halo/field.hpp>

#include <functional>

namespace multigrain::halo::detail {

/// Turns an exception into a status, and keeps its message for mg_halo_last_error().
int status_for_c(const std::function<void()>& call) noexcept;

// These throw InputError.
const Grid& grid_of(const mg_halo_grid* handle);
Field field_of(const Grid& grid, const mg_halo_field& field);
Number number_of_constant(int constant);

}  // namespace multigrain::halo::detail
