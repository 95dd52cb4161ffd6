// Grids, and the fields on them. The axes are the library's, so axis 0 is x whatever the memory order.
#include "grid.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <multigrain/halo/gather.hpp>

#include <algorithm>
#include <cstring>
#include <map>

#include "communicator.hpp"

namespace multigrain::python {
namespace {

using halo::Fill;
using halo::Triple;
using Corners = std::pair<Triple, Triple>;
using Widths = std::array<std::pair<Index, Index>, 3>;

Corners corners_of(const halo::Box& box) { return {box.begin, box.end}; }

/// Where the library may choose, it keeps axis 0 whole, which is its fastest. In C order that is the last
/// axis. So the blocks are those that it chooses for the transposed grid.
halo::Box block_for_c_order(MPI_Comm comm, halo::GridOptions options) {
  const auto transpose = [axes = std::ranges::count_if(options.cells, std::identity())](auto& by_axis) {
    std::reverse(by_axis.begin(), by_axis.begin() + axes);
  };
  transpose(options.cells);
  transpose(options.periodic);
  halo::Box block = halo::Grid(comm, options).owned();
  transpose(block.begin);
  transpose(block.end);
  return block;
}

Grid make_grid(nb::handle given, const Triple& cells, const std::array<bool, 3>& periodic,
               const std::array<int, 3>& ranks, const std::array<std::vector<Index>, 3>& blocks,
               const std::optional<Corners>& owned) {
  MPI_Comm comm = communicator(given);
  const halo::GridOptions options{.cells = cells, .periodic = periodic, .ranks = ranks, .blocks = blocks};
  const Unlocked unlocked;
  if (owned)
    return {"grid", std::make_unique<halo::Grid>(comm, options, halo::Box{owned->first, owned->second})};
  if (ranks == halo::GridOptions{}.ranks && blocks == halo::GridOptions{}.blocks)
    return {"grid", std::make_unique<halo::Grid>(comm, options, block_for_c_order(comm, options))};
  return {"grid", std::make_unique<halo::Grid>(comm, options)};
}

halo::Number number_named(const std::string& dtype) {
  using enum halo::Number;
  static const std::map<std::string, halo::Number> numbers{
      {"float32", float32}, {"float64", float64}, {"complex64", complex64}, {"complex128", complex128},
      {"int8", int8},       {"int16", int16},     {"int32", int32},         {"int64", int64},
      {"uint8", uint8},     {"uint16", uint16},   {"uint32", uint32},       {"uint64", uint64}};
  const auto found = numbers.find(dtype);
  return found != numbers.end() ? found->second : unknown;
}

Fill constant_fill(const nb::bytes& cell, const std::string& dtype) {
  const auto give = [bytes = std::string(cell.c_str(), cell.size())](const halo::CellRow& row,
                                                                     void* results) {
    for (Index n = 0; n < row.count; ++n)
      bytes.copy(static_cast<char*>(results) + n * bytes.size(), bytes.size());
  };
  return {.kind = Fill::Kind::value,
          .result_number = number_named(dtype),
          .result_bytes = cell.size(),
          .evaluate = give};
}

/// The caller keeps `row_bytes` alive: a reference from here would hide cycles from Python's collector.
Fill function_fill(nb::handle row_bytes, std::size_t cell_bytes, const std::string& dtype) {
  const auto give = [row_bytes, cell_bytes](const halo::CellRow& row, void* results) {
    const nb::gil_scoped_acquire locked;
    const auto cells = nb::cast<nb::bytes>(row_bytes(row.first, row.step, row.count));
    if (cells.size() != row.count * cell_bytes) throw Error("a fill gave a row of the wrong length");
    std::memcpy(results, cells.data(), cells.size());
  };
  return {.kind = Fill::Kind::function,
          .result_number = number_named(dtype),
          .result_bytes = cell_bytes,
          .evaluate = give};
}

halo::Width width_of(const Widths& widths) {
  const auto sides = [&](int axis) { return halo::Sides{widths[axis].first, widths[axis].second}; };
  return {sides(0), sides(1), sides(2)};
}

Field make_field(const Grid& grid, const Array& array, const std::string& dtype, const Widths& width,
                 const Widths& array_width, const Triple& strides, const std::array<bool, 3>& staggered,
                 Index components, Index component_stride,
                 const std::array<std::pair<Fill, Fill>, 3>& fills) {
  const auto sides = [&](int axis) { return halo::Fills{fills[axis].first, fills[axis].second}; };
  return {{.data = array.memory.data(),
           .element_bytes = array.memory.itemsize(),
           .options = {.width = width_of(width),
                       .strides = strides,
                       .staggered = staggered,
                       .array_width = width_of(array_width),
                       .components = components,
                       .component_stride = component_stride,
                       .boundary = {sides(0), sides(1), sides(2)},
                       .number = number_named(dtype)},
           .owned = grid.get().owned()},
          array};
}

using Bytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using ConstBytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void gather_field(Grid& grid, const Field& field, const Bytes& whole, int root, std::uintptr_t stream) {
  const auto bytes = std::as_writable_bytes(std::span(whole.data(), whole.size()));
  grid.use([&](const halo::Grid& on) { halo::gather_bytes(on, field.view, bytes, root, stream_at(stream)); });
}

void scatter_field(Grid& grid, const Field& field, const ConstBytes& whole, int root, std::uintptr_t stream) {
  const auto bytes = std::as_bytes(std::span(whole.data(), whole.size()));
  grid.use(
      [&](const halo::Grid& on) { halo::scatter_bytes(on, field.view, bytes, root, stream_at(stream)); });
}

}  // namespace

void bind_grid(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Fill>(module, "Fill")
      .def(nb::init<>())
      .def_static("value", &constant_fill, "cell"_a, "dtype"_a)
      .def_static("zero_gradient", &Fill::zero_gradient)
      .def_static("mirror", &Fill::mirror, "flipped"_a)
      .def_static("odd_mirror", &Fill::odd_mirror)
      .def_static("function", &function_fill, "row_bytes"_a, "cell_bytes"_a, "dtype"_a);
  const nb::class_<Field> field(module, "Field");

  nb::class_<Grid>(module, "Grid")
      .def_static("make", &make_grid, "comm"_a.none(), "cells"_a, "periodic"_a, "ranks"_a, "blocks"_a,
                  "owned"_a.none())
      .def("rank", [](const Grid& grid) { return grid.get().rank(); })
      .def("size", [](const Grid& grid) { return grid.get().size(); })
      .def(
          "ranks", [](const Grid& grid, int axis) { return grid.get().ranks(axis); }, "axis"_a)
      .def(
          "owned", [](const Grid& grid, int rank) { return corners_of(grid.get().owned(rank)); }, "rank"_a)
      .def(
          "interior", [](const Grid& grid, Index reach) { return corners_of(grid.get().interior(reach)); },
          "reach"_a)
      .def(
          "rim",
          [](const Grid& grid, Index reach) {
            std::vector<Corners> boxes;
            for (const halo::Box& box : grid.get().rim(reach)) boxes.push_back(corners_of(box));
            return boxes;
          },
          "reach"_a)
      .def("field", &make_field, "array"_a, "dtype"_a, "width"_a, "array_width"_a, "strides"_a, "staggered"_a,
           "components"_a, "component_stride"_a, "fills"_a)
      .def("gather", &gather_field, "field"_a, "whole"_a.noconvert(), "root"_a, "stream"_a)
      .def("scatter", &scatter_field, "field"_a, "whole"_a.noconvert(), "root"_a, "stream"_a)
      .def(
          "agree",
          [](Grid& grid, const std::string& subject, const std::string& complaint) {
            grid.use([&](const halo::Grid& on) { agree_on_input(on.comm(), subject, complaint); });
          },
          "subject"_a, "complaint"_a)
      .def(
          "same_on_all",
          [](Grid& grid, const std::string& text) {
            return grid.use([&](const halo::Grid& on) { return same_on_all(on.comm(), text); });
          },
          "text"_a)
      .def("close", &Grid::close)
      .def("drop", &Grid::drop);
}

}  // namespace multigrain::python
