// The steps of read_case(), in the order that it takes them. Each takes the whole file, adds its sections to
// `problem`, and throws InputError.
#pragma once

#include "multisplit/model/quantities.hpp"

namespace multigrain::multisplit {

inline constexpr unsigned in_space_and_time = with_position | with_time;

/// [grid], and the kinds of [boundary]. `size` replaces the file's number of cells.
void read_mesh(const app::Entry& file, const std::optional<std::array<Index, 3>>& size, Case& problem);
/// Expressions need the names before the rest of [[species]] can be read.
void name_species(const app::Entry& file, Case& problem);
void read_water(const app::Entry& file, Quantities& quantities, Case& problem);
/// [[species]] and [[reaction]].
void read_chemistry(const app::Entry& file, Quantities& quantities, Case& problem);
/// [flow], [diffusivity], the values of [boundary], and [[load]].
void read_forcing(const app::Entry& file, Quantities& quantities, Case& problem);
/// [[probe]] and [output].
void read_outputs(const app::Entry& file, Case& problem);

// What the steps share.

/// The table under `key`, or an empty one.
app::Entry section(const app::Entry& parent, const char* key, const app::Words& allowed);
std::string text_or(const app::Entry& table, const char* key, const std::string& absent);
int species_named(const Case& problem, const app::Entry& entry, const std::string& name);
/// What [boundary] gives for one side: its own entry, or the one for both sides of the axis.
std::optional<app::Entry> boundary_entry(const app::Entry& file, int axis, int side);
double read_position(const app::Entry& entry, const Mesh& mesh, int axis);
/// The tables of [[load]] or [[probe]].
std::vector<app::Entry> site_tables(const app::Entry& file, const char* key);
Site read_site(const app::Entry& entry, const Mesh& mesh, std::string name);

}  // namespace multigrain::multisplit
