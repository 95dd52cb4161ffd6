#pragma once

#include <multigrain/halo/field.hpp>
#include <multigrain/io/types.hpp>

#include <functional>
#include <memory>

namespace multigrain::io {

namespace detail {
template <class Array>
using ElementOf = std::remove_pointer_t<decltype(std::declval<Array&>().data())>;
template <class Array>
concept KnowsItsField = requires(Array& array) {
  halo::Field(array.field());
};
}  // namespace detail

/// A name in a file, and the caller's field or number that goes with it. It refers to an array or a number
/// and copies neither, so one list serves a whole run, even where arrays are swapped.
///
/// A field with several components is one variable with a dimension NAME_component. With a name for each, as
/// in "h,hu,hv", each is a variable.
struct Variable {
  /// A halo::Array.
  template <detail::KnowsItsField Array>
  Variable(std::string key, Array& array)
      : name(std::move(key)),
        type(type_of<detail::ElementOf<Array>>()),
        field([&array](const halo::Grid&) { return halo::Field(array.field()); }),
        is_const(std::is_const_v<Array>) {}

  /// A vector, span or Buffer, as for halo::view.
  template <class Array>
  requires(Storable<detail::ElementOf<Array>> && !detail::KnowsItsField<Array>)
      Variable(std::string key, Array& array, const halo::FieldOptions& options = {})
      : Variable(std::move(key), array.data(), options) {
    field = [&array, options](const halo::Grid& grid) {
      halo::Field seen = view(array.data(), grid, options);
      seen.capacity = static_cast<Index>(array.size());
      return seen;
    };
  }

  /// The array that is at that address.
  template <Storable T>
  Variable(std::string key, T* data, const halo::FieldOptions& options = {})
      : name(std::move(key)),
        type(type_of<T>()),
        field([data, options](const halo::Grid& grid) { return view(data, grid, options); }),
        is_const(std::is_const_v<T>) {}

  /// A view, whose elements are of that type.
  Variable(std::string key, const halo::Field& seen, Type elements)
      : name(std::move(key)), type(elements), field([seen](const halo::Grid&) { return seen; }) {}

  /// A number that is the same on all ranks, such as the time.
  template <Storable T>
  Variable(std::string key, T& value)
      : Variable(std::move(key), type_of<T>(), const_cast<std::remove_const_t<T>*>(&value)) {
    is_const = std::is_const_v<T>;
  }
  template <Storable T>
  Variable(std::string key, T&& value)
      : name(std::move(key)), type(type_of<T>()), number(std::make_shared<T>(value)), is_const(true) {}
  Variable(std::string key, Type of_value, void* value)
      : name(std::move(key)), type(of_value), number(std::shared_ptr<void>(), value) {}

  std::string name;
  Type type;
  std::function<halo::Field(const halo::Grid&)> field;  ///< Empty for a number.
  std::shared_ptr<void> number;                         ///< It owns only a temporary's copy.
  bool is_const = false;                                ///< It can then be saved, but not loaded.

 private:
  template <class T>
  static halo::Field view(T* data, const halo::Grid& grid, const halo::FieldOptions& options) {
    return halo::view(const_cast<std::remove_const_t<T>*>(data), grid, options);
  }
};

using Variables = std::vector<Variable>;

}  // namespace multigrain::io
