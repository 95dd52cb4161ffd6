#pragma once

#include <multigrain/halo/field.hpp>
#include <multigrain/io/types.hpp>

#include <functional>
#include <memory>

namespace multigrain::io {

namespace detail {
template <class Array>
concept OwnsField = requires(Array& array) {
  array.field();
  array.executor();
};
template <class Array>
concept Container = !OwnsField<Array> && requires(Array & array) {
  array.data() + array.size();
};
}  // namespace detail

/// A name in a file, and the caller's field or number that goes with it. It refers to an array or a number
/// and copies neither, so one list serves a whole run, even where arrays are swapped.
///
/// A field with several components is one variable with a dimension NAME_component. With a name for each, as
/// in "h,hu,hv", each is a variable. The numbers of an element such as std::complex count as components.
struct Variable {
  /// A halo::Array. The work on its own stream is waited for.
  template <detail::OwnsField Array>
  Variable(std::string key, Array& array) : name(std::move(key)), is_const(std::is_const_v<Array>) {
    field = [&array](const halo::Grid&) {
      array.executor().wait();
      return array.field();
    };
  }

  /// A vector, span or Buffer, as for halo::view.
  template <detail::Container Array>
  Variable(std::string key, Array& array, const halo::FieldOptions& options = {})
      : Variable(std::move(key), array.data(), options) {
    field = [&array, options](const halo::Grid& grid) {
      halo::Field seen = view(array.data(), grid, options);
      seen.capacity = static_cast<Index>(array.size());
      return seen;
    };
  }

  /// The array that is at that address.
  template <class T>
  Variable(std::string key, T* data, const halo::FieldOptions& options = {})
      : name(std::move(key)),
        field([data, options](const halo::Grid& grid) { return view(data, grid, options); }),
        is_const(std::is_const_v<T>) {}

  /// The array that an exchange would take.
  Variable(std::string key, const halo::Field& seen)
      : name(std::move(key)), field([seen](const halo::Grid&) { return seen; }) {}

  /// A number that is the same on all ranks, such as the time.
  template <Storable T>
  Variable(std::string key, T& value)
      : Variable(std::move(key), type_of<T>(), const_cast<std::remove_const_t<T>*>(&value)) {
    is_const = std::is_const_v<T>;
  }
  template <Storable T>
  Variable(std::string key, const T&& value)
      : name(std::move(key)), number(std::make_shared<T>(value)), type(type_of<T>()), is_const(true) {}
  Variable(std::string key, Type of_value, void* value)
      : name(std::move(key)), number(std::shared_ptr<void>(), value), type(of_value) {}

  std::string name;
  std::function<halo::Field(const halo::Grid&)> field;  ///< Empty for a number.
  std::shared_ptr<void> number;                         ///< It owns only a temporary's copy.
  Type type = Type::float64;                            ///< Of the number.
  bool is_const = false;                                ///< It can then be saved, but not loaded.

 private:
  template <class T>
  static halo::Field view(T* data, const halo::Grid& grid, const halo::FieldOptions& options) {
    return halo::view(const_cast<std::remove_const_t<T>*>(data), grid, options);
  }
};

using Variables = std::vector<Variable>;

}  // namespace multigrain::io
