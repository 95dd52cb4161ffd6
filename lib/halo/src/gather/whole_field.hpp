#pragma once

#include <multigrain/halo/field.hpp>

#include <vector>

namespace multigrain::halo::detail {

enum class Way { out_of_array, into_array };

/// Boxes of some tens of megabytes at most, whose values lie one after the other among those of `box`.
std::vector<Box> slabs_of(const Box& box, Index element_bytes);

/// Values without gaps, of which the first is that of the box's first cell.
Layout dense_layout(const Box& box);

/// Copies between a box of a host array, in its layout's indices, and adjacent values.
void copy_box_on_host(Way way, std::byte* array, const Layout& layout, Index element_bytes, const Box& box,
                      Index component, std::byte* values);

}  // namespace multigrain::halo::detail
