#include "drivers_input.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "common/solver/fingerprint.hpp"

namespace multigrain::python {
namespace {

using HostValues = nb::ndarray<nb::ro, nb::device::cpu>;

app::InputArray view_of_values(const HostValues& values) {
  using Type = app::InputArray::Type;
  app::InputArray array{.data = {std::make_shared<HostValues>(values), values.data()}};
  if (values.dtype() == nb::dtype<float>())
    array.type = Type::float32;
  else if (values.dtype() == nb::dtype<std::uint8_t>())
    array.type = Type::uint8;
  else if (values.dtype() != nb::dtype<double>())
    throw InputError("expected an array of float64, float32 or uint8");
  for (std::size_t axis = 0; axis < values.ndim(); ++axis) {
    array.shape.push_back(static_cast<Index>(values.shape(axis)));
    array.strides.push_back(values.stride(axis) * static_cast<Index>(values.itemsize()));
  }
  return array;
}

/// A file's name need not be UTF-8.
std::string bytes_of_text(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

/// One that no double can hold counts as infinite, which its reader refuses.
app::Entry::Node node_of_integer(nb::handle value) {
  constexpr auto kind = app::Entry::Kind::number;
  double number = 0;
  if (!nb::try_cast(value, number)) return {.kind = kind, .number = HUGE_VAL};
  return {.kind = kind, .number = number, .text = nb::str(value).c_str()};
}

/// Builds the tree, and the digest of all but the arrays' values.
class DictionaryReader {
 public:
  std::uint64_t digest = 0;
  std::vector<std::shared_ptr<const app::InputArray>> arrays;

  app::Entry::Node read(nb::handle value) {
    using Kind = app::Entry::Kind;
    app::Entry::Node node;
    if (nb::isinstance<nb::bool_>(value)) {
      node = {.kind = Kind::boolean, .number = nb::cast<bool>(value) ? 1.0 : 0.0};
    } else if (nb::isinstance<nb::float_>(value)) {
      node = {.kind = Kind::number, .number = nb::cast<double>(value)};
    } else if (nb::isinstance<nb::int_>(value)) {
      node = node_of_integer(value);
    } else if (nb::isinstance<nb::str>(value)) {
      node = {.kind = Kind::text, .text = bytes_of_text(value)};
    } else if (nb::isinstance<nb::list>(value)) {
      node.kind = Kind::list;
      for (const nb::handle item : value) {
        // As in an array, NaN marks a gap.
        app::Entry::Node& element = node.children.emplace_back(read(item));
        if (std::isnan(element.number)) element = {};
      }
    } else if (nb::isinstance<nb::dict>(value)) {
      node.kind = Kind::table;
      for (const auto [key, member] : nb::borrow<nb::dict>(value))
        note(node.children.emplace_back(read(member)).key = bytes_of_text(key));
    } else if (!value.is_none()) {
      node.array = arrays.emplace_back(std::make_shared<app::InputArray>(nb::cast<app::InputArray>(value)));
    }
    note(node.text);
    digest = app::fingerprint(digest + app::fingerprint(node.number, static_cast<Index>(node.kind)),
                              std::ssize(node.children));
    return node;
  }

 private:
  void note(const std::string& text) { digest = app::fingerprint(digest + app::fingerprint_of_all(text), 0); }
};

std::uint64_t digest_of_array(const app::InputArray& array) {
  std::string labels = array.name + array.zone.value_or("none");
  for (const Index length : array.shape) labels.append(" ").append(std::to_string(length));
  for (const std::string& dimension : array.dimensions) labels.append(" ").append(dimension);
  for (const auto& [key, text] : array.attributes) labels.append(key).append(text);
  std::uint64_t sum = app::fingerprint_of_all(labels);
  Index place = 0;
  array.for_each(std::vector<Index>(array.shape.size()), array.shape,
                 [&](double value) { sum += app::fingerprint(std::isnan(value) ? NAN : value, place++); });
  for (const app::InputArray& coordinate : array.coordinates) sum += digest_of_array(coordinate);
  return sum;
}

}  // namespace

Dictionary read_dictionary(nb::handle values, const std::string& name) {
  DictionaryReader reader;
  auto root = std::make_shared<const app::Entry>(reader.read(values), name);
  return {std::move(root), [reader] {
            std::uint64_t digest = reader.digest;
            for (const auto& array : reader.arrays)
              digest = app::fingerprint(digest + digest_of_array(*array), 0);
            return digest;
          }};
}

void bind_input_array(nb::module_& module) {
  using namespace nb::literals;
  using app::InputArray;
  nb::class_<InputArray>(module, "InputArray")
      .def(
          "__init__",
          [](InputArray* self, const HostValues& values) { new (self) InputArray(view_of_values(values)); },
          "values"_a, nb::sig("def __init__(self, values: object) -> None"))
      .def_rw("zone", &InputArray::zone)
      .def_rw("name", &InputArray::name)
      .def_rw("dimensions", &InputArray::dimensions)
      .def_rw("attributes", &InputArray::attributes)
      .def_rw("coordinates", &InputArray::coordinates);
}

}  // namespace multigrain::python
