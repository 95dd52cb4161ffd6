#include <multigrain/io/types.hpp>

#include <array>

namespace multigrain::io {

std::string_view name(Type type) {
  constexpr std::array names{"int8",  "uint8",  "int16",   "uint16",  "int32", "uint32",
                             "int64", "uint64", "float32", "float64", "text"};
  return names.at(static_cast<int>(type));
}

Index bytes_of(Type type) { return std::array{1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 1}.at(static_cast<int>(type)); }

std::string Declaration::text() const {
  std::string list = has_records ? "time" : "";
  for (const Dimension& dimension : dimensions)
    list += (list.empty() ? "" : ", ") + dimension.name + " = " + std::to_string(dimension.length);
  return std::string(io::name(type)) + " " + name + (list.empty() ? "" : "(" + list + ")");
}

}  // namespace multigrain::io
