#include "contents.hpp"

#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/gather.hpp>

#include <algorithm>
#include <cmath>

namespace multigrain::io::detail {
namespace {

std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(',', begin), list.size());
    std::string name = list.substr(begin, end - begin);
    name.erase(name.find_last_not_of(' ') + 1);
    name.erase(0, name.find_first_not_of(' '));
    if (name.empty()) throw InputError("a name is empty");
    names.push_back(std::move(name));
    begin = end + 1;
  }
  return names;
}

Dimension dimension_of(const halo::Grid& grid, const halo::FieldOptions& field, int axis,
                       const Options& options) {
  return {options.axes[axis] + std::string(field.staggered[axis] ? face_ending : ""),
          halo::whole_box(grid, field).size(axis)};
}

/// Makes each number of an element a component.
void split_elements(const halo::Grid& grid, Index number_bytes, halo::Field& field) {
  const auto bytes = static_cast<Index>(field.element_bytes);
  if (bytes == number_bytes) return;
  if (bytes % number_bytes != 0)
    throw InputError("its elements are not made of such numbers as `number` says");
  if (field.options.components > 1)
    throw InputError("it has components, and several numbers in each; give each component as a variable");
  const Index numbers = bytes / number_bytes;
  halo::FieldOptions& options = field.options;
  options.strides = halo::layout(grid, options).strides;
  for (Index& stride : options.strides) stride *= numbers;
  options.components = numbers;
  options.component_stride = 1;
  options.boundary = {};
  field.element_bytes = number_bytes;
  field.offset *= numbers;
  field.capacity = -1;
}

void add_items(const halo::Grid& grid, const Variable& variable, const Options& options,
               std::vector<Item>& items) {
  const std::vector<std::string> names = names_in(variable.name);
  Item item{.declared = {.type = variable.type}, .number = variable.number.get()};
  if (variable.field) {
    item.field = variable.field(grid);
    halo::check_field(grid, item.field);
    item.declared.type = type_of(item.field.options.number);
    split_elements(grid, bytes_of(item.declared.type), item.field);
    const Index components = item.field.options.components;
    item.has_component_dimension = components > 1 && names.size() == 1;
    if (item.has_component_dimension)
      item.declared.dimensions.push_back({names[0] + "_component", components});
    for (int axis = grid.dimensions() - 1; axis >= 0; --axis)
      item.declared.dimensions.push_back(dimension_of(grid, item.field.options, axis, options));
  } else if (item.number == nullptr || gpu::is_device_memory(item.number)) {
    throw InputError("a number needs an address in host memory");
  }
  if (names.size() > 1 && std::ssize(names) != item.field.options.components)
    throw InputError("it has " + std::to_string(names.size()) + " names, but `components` is " +
                     std::to_string(item.field.options.components));
  for (const std::string& name : names) {
    if (std::ranges::any_of(items, [&](const Item& other) { return other.declared.name == name; }))
      throw InputError("the name '" + name + "' is given twice");
    item.declared.name = name;
    items.push_back(item);
    ++item.first_component;
  }
}

void check_axis(const halo::Grid& grid, const Options& options, int axis) {
  const std::string& name = options.axes[axis];
  if (name.empty() || name == time_name ||
      std::ranges::count(options.axes.begin(), options.axes.begin() + axis, name) > 0)
    throw InputError("each of the grid's axes needs a name of its own in `axes`, other than 'time'");
  const std::vector<double>& given = options.coordinates[axis];
  if (given.empty()) {
    if (!std::isfinite(options.origin[axis]) || !std::isfinite(options.spacing[axis]) ||
        options.spacing[axis] == 0)
      throw InputError("along " + name + ", `origin` and `spacing` must be finite, and `spacing` not 0");
    return;
  }
  const Index cells = grid.cells(axis);
  if (std::ssize(given) != cells && std::ssize(given) != cells + 1)
    throw InputError("there are " + std::to_string(given.size()) + " coordinates along " + name +
                     "; give those of its " + std::to_string(cells) + " cells, or of its " +
                     std::to_string(cells + 1) + " faces");
  const auto turns = [&](double a, double b) { return given.front() < given.back() ? a >= b : a <= b; };
  if (!std::ranges::all_of(given, [](double x) { return std::isfinite(x); }) ||
      std::ranges::adjacent_find(given, turns) != given.end())
    throw InputError("the coordinates along " + name + " must be finite, and all rise or all fall");
}

}  // namespace

Type type_of(halo::Number number) {
  using halo::Number;
  constexpr std::array<std::pair<Number, Type>, 12> types{{{Number::float32, Type::float32},
                                                           {Number::float64, Type::float64},
                                                           {Number::complex64, Type::float32},
                                                           {Number::complex128, Type::float64},
                                                           {Number::int8, Type::int8},
                                                           {Number::int16, Type::int16},
                                                           {Number::int32, Type::int32},
                                                           {Number::int64, Type::int64},
                                                           {Number::uint8, Type::uint8},
                                                           {Number::uint16, Type::uint16},
                                                           {Number::uint32, Type::uint32},
                                                           {Number::uint64, Type::uint64}}};
  for (const auto& [listed, type] : types)
    if (listed == number) return type;
  throw InputError("the type of its numbers is not known; give it as `number`");
}

Hyperslab Item::block(const halo::Grid& grid, std::vector<Index> outer, Index component) const {
  if (has_component_dimension) outer.push_back(component);
  return Hyperslab::of(outer, halo::owned_box(grid, field.options, grid.rank()), grid.dimensions());
}

std::vector<Item> items_of(const std::string& path, const halo::Grid& grid, const Variables& variables,
                           const Options& options) {
  multigrain::detail::check_mpi_thread();
  std::vector<Item> items;
  agree(grid.comm(), [&] {
    for (const Variable& variable : variables) {
      try {
        add_items(grid, variable, options, items);
      } catch (const InputError& error) {
        throw InputError(path + ": the variable '" + variable.name + "': " + error.what());
      }
    }
  });
  std::string texts;
  for (const Item& item : items) texts += item.declared.text();
  multigrain::detail::require_same(grid.comm(), texts, path + ": the variables' names, types and shapes");
  return items;
}

double Coordinate::at(Index i, const halo::Grid& grid, const Options& options) const {
  const std::vector<double>& given = options.coordinates[axis];
  if (given.empty())
    return options.origin[axis] + (static_cast<double>(i) + (on_faces ? 0 : 0.5)) * options.spacing[axis];
  const Index cells = grid.cells(axis);
  if (on_faces == (std::ssize(given) > cells)) return given[i];
  if (!on_faces) return (given[i] + given[i + 1]) / 2;
  if (cells == 1) return given[0] + (static_cast<double>(i) - 0.5) * options.spacing[axis];
  // Half way between two centres, or as far beyond the outermost.
  const Index below = std::clamp<Index>(i - 1, 0, cells - 2);
  return std::lerp(given[below], given[below + 1], static_cast<double>(i - below) - 0.5);
}

std::vector<Coordinate> coordinates_of(const halo::Grid& grid, const std::vector<Item>& items,
                                       const Options& options) {
  std::vector<Coordinate> all;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    all.push_back({dimension_of(grid, {}, axis, options), axis});
    const auto staggered =
        std::ranges::find_if(items, [&](const Item& item) { return item.field.options.staggered[axis]; });
    if (staggered != items.end())
      all.push_back({dimension_of(grid, staggered->field.options, axis, options), axis, true});
  }
  return all;
}

void check_options(const std::string& path, const halo::Grid& grid, const Options& options) {
  multigrain::detail::check_mpi_thread();
  std::string bytes =
      wire::pack(options.spacing, options.origin, options.single_precision, options.append, options.record);
  for (int axis = 0; axis < 3; ++axis) bytes += wire::pack(options.axes[axis], options.coordinates[axis]);
  for (const Attribute& one : options.attributes) bytes += wire::pack(one.name, one.text, one.numbers);
  multigrain::detail::require_same(grid.comm(), path, "a file's name");
  multigrain::detail::require_same(grid.comm(), bytes, path + ": the options");
  try {
    if (grid.rehearsal() != nullptr) throw InputError("a rehearsed grid has no files");
    for (int axis = 0; axis < grid.dimensions(); ++axis) check_axis(grid, options, axis);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

}  // namespace multigrain::io::detail
