// A distributed field as one whole: gathered to a rank, scattered from it, or copied out box by box.
//
// The whole array has no halo and no gaps. Axis 0 is its fastest, and each component follows the whole of the
// one before. GPU fields are read and written after the work on `stream`, and every call waits for its
// copies.
#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/halo/field.hpp>

#include <span>
#include <string>
#include <vector>

namespace multigrain::halo {

/// All of a field's points, in global indices: the cells, and one more on a staggered axis that is not
/// periodic.
Box whole_box(const Grid& grid, const FieldOptions& options = {});
/// Those of them that a rank owns.
Box owned_box(const Grid& grid, const FieldOptions& options, int rank);
/// The length of the whole array.
Index whole_length(const Grid& grid, const FieldOptions& options = {});

/// Not collective. Throws InputError if the array does not suit the grid or its own options.
void check_field(const Grid& grid, const Field& field);

/// Not collective. These copy one component of a part of this rank's owned_box() to or from adjacent values
/// on the host, with axis 0 the fastest.
void copy_out(const Grid& grid, const Field& field, const Box& part, Index component, void* values,
              gpu::StreamHandle stream = nullptr);
void copy_in(const Grid& grid, const Field& field, const Box& part, Index component, const void* values,
             gpu::StreamHandle stream = nullptr);

// These are collective, and throw the same error on every rank. `whole` is host memory, and counts on `root`
// alone. Scattering leaves the halos as they are.

void gather_bytes(const Grid& grid, const Field& field, std::span<std::byte> whole, int root = 0,
                  gpu::StreamHandle stream = nullptr);
void scatter_bytes(const Grid& grid, const Field& field, std::span<const std::byte> whole, int root = 0,
                   gpu::StreamHandle stream = nullptr);

namespace detail {
/// Throws InputError if the field's elements are known to be of another type.
template <class T>
void require_elements(const Field& field, const std::string& call) {
  const Number held = field.options.number;
  if (field.element_bytes != sizeof(T) ||
      (number_of<T> != Number::unknown && held != Number::unknown && number_of<T> != held))
    throw InputError("halo " + call + ": the field's elements are of another type");
}
}  // namespace detail

/// Empty on the other ranks.
template <class T>
std::vector<T> gather(const Grid& grid, const Field& field, int root = 0,
                      gpu::StreamHandle stream = nullptr) {
  std::vector<T> whole;
  agree(grid.comm(), [&] {
    detail::require_elements<T>(field, "gather");
    check_field(grid, field);
    if (grid.rank() == root) whole.resize(whole_length(grid, field.options));
  });
  gather_bytes(grid, field, std::as_writable_bytes(std::span(whole)), root, stream);
  return whole;
}

/// From a vector, span or Buffer.
template <class Whole>
void scatter(const Grid& grid, const Field& field, const Whole& whole, int root = 0,
             gpu::StreamHandle stream = nullptr) {
  agree(grid.comm(),
        [&] { detail::require_elements<std::remove_cvref_t<decltype(*whole.data())>>(field, "scatter"); });
  scatter_bytes(grid, field, std::as_bytes(std::span(whole.data(), whole.size())), root, stream);
}

}  // namespace multigrain::halo
