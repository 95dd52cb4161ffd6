// A field whose key `values` holds its numbers, as lists or as a caller's array. It is read as a NetCDF
// variable is, so the same conventions and checks apply.
#pragma once

#include "multisplit/files/forcing/field_file.hpp"

namespace multigrain::multisplit {

/// Its name for itself in messages, and that of its variable.
inline constexpr const char* listed_values = "values";

/// With the coordinates in space that the field states.
std::unique_ptr<NetcdfReader> open_listed_field(const app::Entry& entry);

/// With its times too. An axis that has neither a name nor coordinates must fit the grid's cells or faces,
/// unless it is to be spread.
std::unique_ptr<NetcdfReader> open_listed_field(const app::Entry& entry, const Mesh& mesh,
                                                const Geometry& geometry, Timeline& timeline);

}  // namespace multigrain::multisplit
