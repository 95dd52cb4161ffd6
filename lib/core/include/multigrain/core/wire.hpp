// Turns records with strings and lists into bytes for gather_all or broadcast, and back. Not a storage
// format.
#pragma once

#include <multigrain/core/error.hpp>

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace multigrain::wire {

/// Each value is trivially copyable, or a string or vector of such values, nested to any depth.
template <class... Values>
std::string pack(const Values&... values) {
  std::string bytes;
  const auto append = [&]<class T>(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      bytes += pack(value.size());
      for (const auto& element : value) bytes += pack(element);
    }
  };
  (append(values), ...);
  return bytes;
}

/// Reads what pack() wrote for the same types, and returns the bytes that are left.
template <class... Values>
std::string_view unpack(std::string_view bytes, Values&... values) {
  const auto take = [&]<class T>(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (bytes.size() < sizeof value) throw Error("a message between ranks ended early");
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes.remove_prefix(sizeof value);
    } else {
      std::size_t size = 0;
      bytes = unpack(bytes, size);
      value.resize(size);
      for (auto& element : value) bytes = unpack(bytes, element);
    }
  };
  (take(values), ...);
  return bytes;
}

}  // namespace multigrain::wire
